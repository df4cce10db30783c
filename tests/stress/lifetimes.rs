//! Everything that queued work uses is dropped before that work has run.

use sarek::Result;
use sarek::prelude::*;

use crate::harness::{
    advance, after, is_host, memory_figure, next, on_each_device, passes_alone, watchdog,
};

/// Queues some milliseconds of work, and gives where it will leave `after(steps, seed)`.
fn long_work(gpu: &Device, seed: u32) -> Result<(Buffer<u32>, u32)> {
    let steps = if is_host(gpu) { 20_000 } else { 4_000_000 };
    let mut y = gpu.zeros(64)?;
    advance::launch(gpu, steps, &gpu.upload(&[seed; 64])?, &mut y)?;
    Ok((y, after(steps, seed)))
}

/// Makes buffers that take the place of any of this length that were dropped too soon.
fn scribble(gpu: &Device, len: usize) -> Result<[Buffer<u32>; 2]> {
    Ok([gpu.upload(&vec![!0; len])?, gpu.upload(&vec![!0; len])?])
}

#[test]
fn more_buffers_than_the_pool_keeps_are_dropped_in_flight() {
    on_each_device(|gpu| {
        let (first, value) = long_work(gpu, 1)?;
        let mut chain = vec![first];
        chain.extend((0..1200).map(|_| gpu.zeros(64).unwrap()));
        for at in 0..1200 {
            let (done, rest) = chain.split_at_mut(at + 1);
            advance::launch(gpu, 1, &done[at], &mut rest[0])?;
        }
        let last = chain.pop().unwrap();
        drop(chain);
        let _others = (scribble(gpu, 64)?, scribble(gpu, 100_000)?);
        assert_eq!(last.to_vec()?, [after(1200, value); 64]);
        Ok(())
    });
}

#[test]
fn streams_graphs_and_transfers_are_dropped_in_flight() {
    on_each_device(|gpu| {
        for seed in 0..4 {
            let one = gpu.stream()?;
            let two = gpu.stream()?;
            let (x, value) = long_work(&one, seed)?;
            let mut y = gpu.zeros(64)?;
            let graph = two.record(|| advance::launch(&two, 1, &x, &mut y))?;
            graph.replay()?;
            let read = one.read_async(&x, gpu.pinned(64)?)?;
            let event = two.event()?;
            // Each of the first two waits for its work, so each goes first in turn.
            match seed {
                0 => drop((graph, read, x, event, one, two)),
                1 => drop((read, graph, x, event, one, two)),
                2 => drop((x, one, two, event, graph, read)),
                _ => drop((x, event, gpu.trim()?, one, graph, two, read)),
            }
            let _others = scribble(gpu, 64)?;
            assert_eq!(y.to_vec()?, [next(value); 64]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it alone, since it measures the process's memory"]
fn chain() -> Result<()> {
    const LAUNCHES: usize = 100_000;
    let _watch = watchdog();
    let gpu = Device::best()?;
    let resident = || memory_figure("self/status", "VmRSS").unwrap_or(0);
    let mut x = gpu.upload(&[7; 3])?;
    let mut settled = 0;
    for at in 0..LAUNCHES {
        // Together they have 800 MB, in many sizes.
        let mut y = gpu.zeros(3 + at * 37 % 4000)?;
        advance::launch(&gpu, 1, &x.view(..3)?, &mut y.view_mut(..3)?)?;
        x = y;
        if at == LAUNCHES / 5 {
            settled = resident();
        }
    }
    let used = gpu.memory_use();
    let growth = resident().saturating_sub(settled);
    assert!(used.buffers + used.pooled < 1 << 20, "{used:?}");
    // This is 50 bytes for each launch.
    assert!(growth < 4 << 20, "the process grew by {growth} bytes");
    assert_eq!(x.view(..3)?.to_vec()?, [after(LAUNCHES as u32, 7); 3]);
    Ok(())
}

#[test]
fn a_hundred_thousand_dependent_launches_on_fresh_buffers_take_bounded_memory() {
    // The layer's own memory and time would hide the runtime's.
    let unvalidated = [("SAREK_VULKAN_VALIDATION", "0")];
    on_each_device(|gpu| passes_alone("lifetimes::chain", gpu, &unvalidated));
}
