//! Asynchronous copies, and matrices' loads and stores.

use sarek::prelude::*;

use crate::{is_quiet, reports};

/// Each thread copies two pieces, and then reads one of thread `t ^ other`.
#[kernel(block = 2)]
fn fetch(waits: u32, syncs: bool, other: usize, piece: usize, x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 16]>();
    let t = thread_id().x;
    for at in [8 * t, 8 * t + 4] {
        copy_async(&mut tile[at..][..4], &x[at..][..4]); // @copy
        commit_copies();
    }
    match waits {
        1 => wait_copies(1),
        2 => wait_copies(0),
        _ => {}
    }
    if syncs {
        barrier();
    }
    y[t] = tile[8 * (t ^ other) + 4 * piece]; // @load
}

#[test]
fn a_copy_needs_its_wait_and_for_others_a_barrier() {
    let launch = |waits, syncs, other: usize, piece: usize| {
        move |gpu: &Device| {
            let x = gpu.upload(&Vec::from_iter(0..16))?;
            let mut y = gpu.zeros(2)?;
            fetch::launch(gpu, Grid::blocks(1), waits, syncs, other, piece, &x, &mut y)?;
            assert_eq!(y.to_vec()?[0] as usize, 8 * other + 4 * piece);
            Ok(())
        }
    };
    is_quiet(launch(1, false, 0, 0));
    is_quiet(launch(1, true, 1, 0));
    is_quiet(launch(2, true, 1, 1));
    for (waits, other, piece) in [(0, 0, 0), (1, 0, 1), (1, 1, 1)] {
        reports(
            launch(waits, true, other, piece),
            &format!(
                "kernel `fetch` faulted at @load: data race on shared `tile[{}]`: thread {other} of \
                 block 0 starts a copy to it at @copy and has not awaited that, and thread 0 of \
                 block 0 reads it at @load",
                8 * other + 4 * piece
            ),
        );
    }
    reports(
        launch(2, false, 1, 0),
        "kernel `fetch` faulted at @copy: data race on shared `tile[8]`: thread 0 of block 0 reads \
         it at @load, and thread 1 of block 0 starts a copy to it at @copy",
    );
}

#[kernel(block = 32)]
fn square(syncs: [bool; 2], c: &mut [i32]) {
    let tile = shared::<[i8; 16]>();
    if thread_id().x == 0 {
        tile.fill(3); // @fill
    }
    if syncs[0] {
        barrier();
    }
    let a = MatrixA::<i8, 4, 4, 4>::load_row_major(tile, 4); // @load
    let product = a.mul_add(MatrixB::load_row_major(tile, 4), MatrixC::fill(0));
    product.store_row_major(c, 4); // @store
    if syncs[1] {
        barrier();
    }
    if thread_id().x == 0 {
        c[5] += 1; // @add
    }
}

#[test]
fn any_thread_of_a_subgroup_may_reach_a_matrix() {
    let launch = |syncs| {
        move |gpu: &Device| {
            let mut c = gpu.zeros(16)?;
            square::launch(gpu, Grid::blocks(1), syncs, &mut c)?;
            assert_eq!(c.to_vec()?[4..7], [36, 37, 36]);
            Ok(())
        }
    };
    is_quiet(launch([true, true]));
    reports(
        launch([false, true]),
        "kernel `square` faulted at @load: data race on shared `tile[0]`: thread 0 of block 0 writes \
         it at @fill, and the subgroup of thread 0 of block 0 loads it in a matrix at @load",
    );
    reports(
        launch([true, false]),
        "kernel `square` faulted at @add: data race on `c[5]`: the subgroup of thread 0 of block 0 \
         stores it from a matrix at @store, and thread 0 of block 0 reads it at @add",
    );
}

#[test]
fn a_subgroup_may_update_its_own_matrix() {
    #[kernel(block = 64)]
    fn accumulate(apart: usize, c: &mut [i32]) {
        let own = &mut c[subgroup::id() * apart..];
        let sum = MatrixC::<i32, 4, 4, 4>::load_row_major(own, 4); // @load
        let sum = MatrixA::<i8, 4, 4, 4>::fill(1).mul_add(MatrixB::fill(2), sum);
        sum.store_row_major(own, 4); // @store
    }
    is_quiet(|gpu| {
        let mut c = gpu.upload(&[1; 32])?;
        accumulate::launch(gpu, Grid::blocks(1), 16, &mut c)?;
        assert_eq!(c.to_vec()?, [9; 32]);
        Ok(())
    });
    reports(
        |gpu| accumulate::launch(gpu, Grid::blocks(1), 12, &mut gpu.zeros(32)?),
        "kernel `accumulate` faulted at @load: data race on `c[12]`: the subgroup of thread 0 of \
         block 0 stores it from a matrix at @store, and the subgroup of thread 32 of block 0 loads \
         it in a matrix at @load",
    );
}
