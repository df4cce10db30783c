//! What fences and atomics put in order.

use sarek::prelude::*;

use crate::{is_quiet, reports};

#[device]
#[derive(Clone, Copy)]
enum Fence {
    None,
    Block,
    Device,
}

#[device]
fn pass(fence: Fence) {
    match fence {
        Fence::None => {}
        Fence::Block => block_fence(),
        Fence::Device => device_fence(),
    }
}

/// The first thread sends a message to the last, and writes once more afterwards.
#[kernel(block = 2)]
fn message(fences: [Fence; 2], at: usize, data: &mut [u32], flag: &[Atomic<u32>]) {
    if global_id().x == 0 {
        data[0] = 7; // @early
        pass(fences[0]);
        flag[0].store(1);
        data[1] = 8; // @late
    } else if global_id().x == 2 * grid_dim().x - 1 && flag[0].load() == 1 {
        pass(fences[1]);
        data[2] = data[at]; // @load
    }
}

#[test]
fn both_sides_must_fence_in_a_scope_that_has_the_other() {
    use Fence::{Block, Device, None};
    for (fences, blocks, at, is_ordered) in [
        ([Device, Device], 2, 0, true),
        ([Block, Block], 1, 0, true),
        ([Block, Device], 1, 0, true),
        ([Device, Block], 1, 0, true),
        ([Device, Device], 2, 1, false),
        ([None, Device], 2, 0, false),
        ([Device, None], 2, 0, false),
        ([Block, Device], 2, 0, false),
        ([Device, Block], 2, 0, false),
        ([Block, None], 1, 0, false),
    ] {
        let launch = |gpu: &sarek::Device| {
            let mut data = gpu.zeros(3)?;
            let mut flag = gpu.zeros(1)?;
            message::launch(gpu, Grid::blocks(blocks), fences, at, &mut data, &mut flag)?;
            assert_eq!(data.to_vec()?, [7, 8, 7]);
            Ok(())
        };
        let store = ["early", "late"][at];
        let last = blocks - 1;
        match is_ordered {
            true => is_quiet(launch),
            false => reports(
                launch,
                &format!(
                    "kernel `message` faulted at @load: data race on `data[{at}]`: thread 0 of \
                     block 0 writes it at @{store}, and thread 1 of block {last} reads it at @load"
                ),
            ),
        }
    }
}

#[test]
fn the_last_block_reads_what_all_others_wrote() {
    #[kernel(block = 4)]
    fn total(style: u32, parts: &mut [u32], done: &[Atomic<u32>]) {
        let t = thread_id().x;
        let mut ticket = 0;
        parts[global_id().x] = 1; // @store
        if style == 1 {
            device_fence();
        }
        if style < 2 {
            barrier();
        }
        if t == 0 {
            if style != 1 {
                device_fence();
            }
            ticket = done[0].fetch_add(1);
        }
        if block::broadcast(ticket, 0) as usize == grid_dim().x - 1 {
            device_fence();
            for at in (t..parts.len()).step_by(4) {
                done[1].fetch_add(parts[at]); // @load
            }
        }
    }
    let launch = |style| {
        move |gpu: &Device| {
            let mut parts = gpu.zeros(2000)?;
            let mut done = gpu.zeros(2)?;
            total::launch(gpu, Grid::threads(2000), style, &mut parts, &mut done)?;
            assert_eq!(done.to_vec()?, [500, 2000]);
            Ok(())
        }
    };
    is_quiet(launch(0));
    is_quiet(launch(1));
    reports(
        launch(2),
        "kernel `total` faulted at @load: data race on `parts[1]`: thread 1 of block 0 writes it \
         at @store, and thread 1 of block 499 reads it at @load",
    );
}

#[test]
fn a_lock_hands_on_what_its_earlier_holders_did() {
    #[kernel(block = 4)]
    fn locked(breaker: usize, log: &mut [u32], lock: &[Atomic<u32>]) {
        let i = global_id().x;
        if i == breaker {
            lock[0].store(0);
        }
        while lock[0].compare_exchange(0, 1).is_err() {}
        device_fence();
        log[i] = log[i / 2] + 1; // @update
        device_fence();
        lock[0].store(0);
    }
    let launch = |breaker| {
        move |gpu: &Device| {
            let mut log = gpu.zeros(1000)?;
            let mut lock = gpu.zeros(1)?;
            locked::launch(gpu, Grid::threads(1000), breaker, &mut log, &mut lock)
        }
    };
    is_quiet(launch(usize::MAX));
    reports(
        launch(9),
        "kernel `locked` faulted at @update: data race on `log[4]`: thread 0 of block 1 writes it \
         at @update, and thread 1 of block 2 reads it at @update",
    );
}

#[test]
fn a_wait_for_a_later_block_is_an_error_and_no_hang() {
    #[kernel(block = 2)]
    fn meet(arrived: &[Atomic<u32>]) {
        // The first thread spins for several turns before the second arrives.
        for _ in 0..20_000 * thread_id().x {}
        arrived[0].fetch_add(1);
        while (arrived[0].fetch_add(0) as usize) < 2 * grid_dim().x {} // @spin
    }
    is_quiet(|gpu| meet::launch(gpu, Grid::blocks(1), &mut gpu.zeros(1)?));
    reports(
        |gpu| meet::launch(gpu, Grid::blocks(2), &mut gpu.zeros(1)?),
        "kernel `meet` faulted at @spin: this loop never ends, since no running thread changes what \
         it reads; no device promises that a later block starts before this one ends",
    );
}
