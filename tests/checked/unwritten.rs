//! Reads of shared memory that nothing wrote.

use sarek::prelude::*;

use crate::{is_quiet, reports};

#[kernel(block = 8)]
fn reverse(syncs: bool, x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 8]>();
    let t = thread_id().x;
    let i = global_id().x;
    if i < x.len() {
        tile[t] = x[i]; // @store
    }
    if syncs {
        barrier();
    }
    y[i] = 100 / tile[7 - t]; // @load
}

fn launch(syncs: bool, len: usize) -> impl Fn(&Device) -> sarek::Result<()> {
    move |gpu| {
        let (x, mut y) = (gpu.upload(&vec![5; len])?, gpu.zeros(16)?);
        reverse::launch(gpu, Grid::blocks(2), syncs, &x, &mut y)
    }
}

#[test]
fn an_earlier_block_leaves_nothing_behind() {
    is_quiet(launch(true, 16));
    reports(
        launch(true, 15),
        "kernel `reverse` faulted at @load: nothing has written shared `tile[7]`, and thread 0 of \
         block 1 reads it at @load",
    );
}

#[test]
fn a_read_that_comes_before_its_write_is_a_race() {
    reports(
        launch(false, 16),
        "kernel `reverse` faulted at @store: data race on shared `tile[4]`: thread 3 of block 0 \
         reads it at @load, and thread 4 of block 0 writes it at @store",
    );
}

#[test]
fn an_atomic_must_follow_a_store() {
    #[kernel(block = 4)]
    fn tally(stores: usize, syncs: bool) {
        let count = shared::<Atomic<u32>>();
        if thread_id().x < stores {
            count.store(0); // @store
        }
        if syncs {
            barrier();
        }
        count.fetch_add(1); // @add
    }
    let launch =
        |stores, syncs| move |gpu: &Device| tally::launch(gpu, Grid::blocks(2), stores, syncs);
    is_quiet(launch(1, true));
    is_quiet(launch(4, false));
    reports(
        launch(0, true),
        "kernel `tally` faulted at @add: nothing has written shared `count`, and thread 0 of block \
         0 updates it atomically at @add",
    );
    reports(
        launch(1, false),
        "kernel `tally` faulted at @add: shared `count` may not be written yet: thread 0 of block 0 \
         writes it atomically at @store, and with no barrier between, thread 1 of block 0 updates \
         it atomically at @add",
    );
}

#[test]
fn a_variant_without_fields_is_written_in_full() {
    #[kernel(block = 2)]
    fn optional(writers: usize, y: &mut [Option<u32>]) {
        let slots = shared::<[Option<u32>; 2]>();
        if thread_id().x < writers {
            slots[thread_id().x] = None;
        }
        barrier();
        y[thread_id().x] = slots[thread_id().x]; // @load
    }
    is_quiet(|gpu| optional::launch(gpu, Grid::blocks(1), 2, &mut gpu.zeros(2)?));
    reports(
        |gpu| optional::launch(gpu, Grid::blocks(1), 1, &mut gpu.zeros(2)?),
        "kernel `optional` faulted at @load: nothing has written shared `slots_tag[1]`, and thread \
         1 of block 0 reads it at @load",
    );
}
