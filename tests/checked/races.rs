//! Races that barriers alone decide.

use sarek::prelude::*;

use crate::{is_quiet, reports};

#[kernel(block = 8)]
fn shift(wait: bool, y: &mut [u32]) {
    let i = global_id().x;
    let next = y[(i + 1) % y.len()]; // @load
    if wait {
        barrier();
    }
    y[i] = next; // @store
}

#[test]
fn a_barrier_orders_a_buffer_within_its_block_only() {
    let launch = |wait, len| {
        move |gpu: &Device| shift::launch(gpu, Grid::threads(len), wait, &mut gpu.zeros(len)?)
    };
    reports(
        launch(false, 8),
        "kernel `shift` faulted at @store: data race on `y[1]`: thread 0 of block 0 reads it at \
         @load, and thread 1 of block 0 writes it at @store",
    );
    is_quiet(launch(true, 8));
    reports(
        launch(true, 16),
        "kernel `shift` faulted at @load: data race on `y[0]`: thread 0 of block 0 writes it at \
         @store, and thread 7 of block 1 reads it at @load",
    );
}

#[test]
fn launches_and_the_parts_of_a_buffer_do_not_race() {
    #[kernel(block = 4)]
    fn cross(front: &mut [u8], back: &mut [u8]) {
        let t = thread_id().x;
        front[t] = back[3 - t] + 1;
        back[3 - t] = front[t] + 2;
    }
    is_quiet(|gpu| {
        let mut both = gpu.zeros(9)?;
        let mut view = both.view_mut(1..)?;
        let (mut front, mut back) = view.split_at_mut(4)?;
        cross::launch(gpu, Grid::blocks(1), &mut front, &mut back)?;
        cross::launch(gpu, Grid::blocks(1), &mut back, &mut front)?;
        assert_eq!(both.to_vec()?, [0, 4, 4, 4, 4, 2, 2, 2, 2]);
        Ok(())
    });
}

#[test]
fn a_race_names_the_index_in_its_view_and_each_axis() {
    #[kernel(block = (2, 2))]
    fn columns(y: &mut [u64]) {
        y[global_id().x + 2 * thread_id().y] = 7; // @store
    }
    reports(
        |gpu| {
            columns::launch(
                gpu,
                Grid::blocks((2, 3)),
                &mut gpu.zeros(20)?.view_mut(5..)?,
            )
        },
        "kernel `columns` faulted at @store: data race on `y[2]`: thread (0, 1) of block (0, 0) \
         writes it at @store, and thread (0, 0) of block (1, 0) writes it at @store",
    );
}

#[test]
fn a_write_races_with_any_of_many_reads() {
    #[kernel(block = 8)]
    fn overwrite(writer: usize, y: &mut [u32]) {
        let _unused = y[0]; // @load
        let _ = subgroup::any(true);
        if thread_id().x == writer {
            y[0] = 1; // @store
        }
    }
    for (writer, reader) in [(0, 7), (3, 0), (7, 0)] {
        reports(
            |gpu| overwrite::launch(gpu, Grid::blocks(1), writer, &mut gpu.zeros(1)?),
            &format!(
                "kernel `overwrite` faulted at @store: data race on `y[0]`: thread {reader} of \
                 block 0 reads it at @load, and thread {writer} of block 0 writes it at @store"
            ),
        );
    }
    is_quiet(|gpu| overwrite::launch(gpu, Grid::blocks(3), 8, &mut gpu.zeros(1)?));
}

#[test]
fn a_loop_needs_a_barrier_after_its_reads_too() {
    #[kernel(block = 4)]
    fn rotate(twice: bool, y: &mut [u32]) {
        let ring = shared::<[u32; 4]>();
        let t = thread_id().x;
        let tile = shared::<[[u32; 2]; 2]>();
        ring[t] = 0;
        for _ in 0..2 {
            tile[t / 2][t % 2] = y[t]; // @store
            barrier();
            y[t] = tile.as_flattened()[(t + 3) % 4] + ring[t]; // @load
            if twice {
                barrier();
            }
        }
    }
    reports(
        |gpu| rotate::launch(gpu, Grid::blocks(1), false, &mut gpu.zeros(4)?),
        "kernel `rotate` faulted at @load: data race on shared `tile[0]`: thread 0 of block 0 \
         writes it at @store, and thread 1 of block 0 reads it at @load",
    );
    is_quiet(|gpu| {
        let mut y = gpu.upload(&[1, 2, 3, 4])?;
        rotate::launch(gpu, Grid::blocks(1), true, &mut y)?;
        assert_eq!(y.to_vec()?, [3, 4, 1, 2]);
        Ok(())
    });
}

#[test]
fn a_block_function_does_not_replace_a_barrier() {
    #[kernel(block = 64)]
    fn mirror(wait: bool, #[shared] pairs: &mut [[u32; 2]], y: &mut [u32]) {
        let t = thread_id().x;
        pairs[t] = [1, 2]; // @store
        let total = block::sum(1u32);
        if wait {
            barrier();
        }
        y[global_id().x] = pairs[63 - t][1] + total; // @load
    }
    reports(
        |gpu| mirror::launch(gpu, Grid::blocks(2), false, 64, &mut gpu.zeros(128)?),
        "kernel `mirror` faulted at @load: data race on shared `pairs[63]`: thread 63 of block 0 \
         writes it at @store, and thread 0 of block 0 reads it at @load",
    );
    is_quiet(|gpu| mirror::launch(gpu, Grid::blocks(2), true, 64, &mut gpu.zeros(128)?));
}

#[test]
fn the_fields_of_an_element_are_apart() {
    #[kernel(block = 2)]
    fn fields(clash: u32, whole: &mut [(u8, u8, f64)], #[soa] split: &mut [(u16, f32)]) {
        if thread_id().x == 0 {
            whole[2].0 = 1;
            whole[2].2 = 1.0; // @whole
            split[3].1 = 1.0; // @split
        } else {
            whole[2].1 = 2;
            split[3].0 = 2;
            match clash {
                1 => whole[2].2 = 2.0, // @again
                2 => split[3].1 = 2.0, // @again
                _ => {}
            }
        }
    }
    let launch = |clash| {
        move |gpu: &Device| {
            let mut whole = gpu.zeros(4)?;
            let mut split = gpu.upload_soa(&[(0, 0.0); 4])?;
            fields::launch(gpu, Grid::blocks(1), clash, &mut whole, &mut split)
        }
    };
    is_quiet(launch(0));
    for (clash, name, index) in [(1, "whole", 2), (2, "split", 3)] {
        reports(
            launch(clash),
            &format!(
                "kernel `fields` faulted at @again: data race on `{name}[{index}]`: thread 0 of \
                 block 0 writes it at @{name}, and thread 1 of block 0 writes it at @again"
            ),
        );
    }
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    #[kernel(block = 4)]
    fn count(swap: bool, total: &[Atomic<u32>]) {
        let pair = shared::<[Atomic<u32>; 2]>();
        if thread_id().x < 2 {
            pair[thread_id().x].store(0);
        }
        barrier();
        pair[0].fetch_add(1); // @add
        if swap && thread_id().x == 3 {
            pair.swap(0, 1); // @swap
        }
        barrier();
        total[0].fetch_add(pair[0].load());
        total[1].store(total[0].load());
    }
    is_quiet(|gpu| {
        let mut total = gpu.zeros(2)?;
        count::launch(gpu, Grid::blocks(3), false, &mut total)?;
        assert_eq!(total.to_vec()?[0], 48);
        Ok(())
    });
    reports(
        |gpu| count::launch(gpu, Grid::blocks(1), true, &mut gpu.zeros(2)?),
        "kernel `count` faulted at @swap: data race on shared `pair[0]`: thread 0 of block 0 \
         updates it atomically at @add, and thread 3 of block 0 reads it at @swap",
    );
}
