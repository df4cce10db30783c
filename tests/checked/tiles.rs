//! Tiles' loads, stores and products.

use sarek::prelude::*;

use crate::{is_quiet, reports};

/// Each thread writes its row of a shared matrix, except the first `unwritten`. The block squares the matrix.
#[kernel(block = 32)]
fn square(unwritten: usize, syncs: [bool; 2], mut y: ArrayMut<f32, 2>) {
    let matrix = shared::<[f32; 32 * 32]>();
    let t = thread_id().x;
    for column in unwritten..32 {
        matrix[32 * t + column] = 1.0; // @fill
    }
    if syncs[0] {
        barrier();
    }
    let view = Array::from_slice(&matrix[..], [32, 32]).tile::<32, 32>([0, 0]);
    let product = Tile::<f32, 32, 32>::product(view, view); // @product
    if syncs[1] {
        barrier();
    }
    matrix[32 * t] = 2.0; // @overwrite
    y.store([0, 0], product);
}

#[test]
fn a_product_needs_barriers_around_it_though_it_has_its_own() {
    let launch = |unwritten: usize, syncs: [bool; 2]| {
        move |gpu: &Device| {
            let mut y = gpu.zeros(32 * 32)?;
            let array = ArrayMut::new(&mut y, [32, 32])?;
            square::launch(gpu, Grid::blocks(1), unwritten, syncs, array)?;
            assert_eq!(y.to_vec()?, [32.0; 32 * 32]);
            Ok(())
        }
    };
    is_quiet(launch(0, [true, true]));
    reports(
        launch(0, [false, true]),
        "kernel `square` faulted at @product: data race on shared `matrix[0]`: thread 0 of block 0 \
         writes it at @fill, and block 0 multiplies it in a tile at @product",
    );
    reports(
        launch(0, [true, false]),
        "kernel `square` faulted at @overwrite: data race on shared `matrix[0]`: block 0 multiplies \
         it in a tile at @product, and thread 0 of block 0 writes it at @overwrite",
    );
    reports(
        launch(1, [true, true]),
        "kernel `square` faulted at @product: nothing has written shared `matrix[0]`, and block 0 \
         multiplies it in a tile at @product",
    );
}

/// Adds one to a tile in place twice. Each block's tile starts `step` rows after the last block's.
#[kernel(block = 32)]
fn increment(step: usize, peeks: bool, mut y: ArrayMut<f32, 2>) {
    let origin = [block_id().x * step, 0];
    for _ in 0..2 {
        let tile = y.tile::<16, 16>(origin).load(); // @load
        y.store(origin, tile + 1.0); // @store
    }
    if peeks && thread_id().x == 0 {
        y[origin] = 0.0; // @peek
    }
}

#[test]
fn a_tile_may_be_updated_in_place_but_no_thread_owns_an_entry() {
    let launch = |step: usize, peeks: bool| {
        move |gpu: &Device| {
            let mut y = gpu.zeros(32 * 16)?;
            let array = ArrayMut::new(&mut y, [32, 16])?;
            increment::launch(gpu, Grid::blocks(2), step, peeks, array)?;
            assert_eq!(y.to_vec()?, [2.0; 32 * 16]);
            Ok(())
        }
    };
    is_quiet(launch(16, false));
    reports(
        launch(15, false),
        "kernel `increment` faulted at @load: data race on `y[240]`: block 0 stores it from a tile at \
         @store, and block 1 loads it in a tile at @load",
    );
    reports(
        launch(16, true),
        "kernel `increment` faulted at @peek: data race on `y[0]`: block 0 stores it from a tile at \
         @store, and thread 0 of block 0 writes it at @peek",
    );
}

/// Threads pass numbers to their neighbours, with a product of held tiles where a barrier should be.
#[kernel(block = 32)]
fn pass_on(syncs: bool, mut y: ArrayMut<f32, 2>) {
    let numbers = shared::<[f32; 32]>();
    let t = thread_id().x;
    numbers[t] = 1.0; // @write
    let ones = Tile::<f32, 16, 16>::fill(1.0);
    let product = Tile::<f32, 16, 16>::product(ones, ones.t());
    if syncs {
        barrier();
    }
    let received = numbers[t ^ 1]; // @read
    y.store([0, 0], product.map(|entry| entry + received));
}

#[test]
fn a_product_orders_no_other_accesses() {
    let launch = |syncs: bool| {
        move |gpu: &Device| {
            let mut y = gpu.zeros(16 * 16)?;
            pass_on::launch(
                gpu,
                Grid::blocks(1),
                syncs,
                ArrayMut::new(&mut y, [16, 16])?,
            )?;
            assert_eq!(y.to_vec()?, [17.0; 16 * 16]);
            Ok(())
        }
    };
    is_quiet(launch(true));
    reports(
        launch(false),
        "kernel `pass_on` faulted at @read: data race on shared `numbers[1]`: thread 1 of block 0 \
         writes it at @write, and thread 0 of block 0 reads it at @read",
    );
}
