//! Grids that the device does not take at once, and ids that pass 32 bits.

use sarek::prelude::*;
use sarek::{Backend, Error};

use crate::harness::{is_host, on_each_device};

/// The most blocks that one dispatch has along each axis. The CPU stands in with Vulkan's least.
fn limits(gpu: &Device) -> [usize; 3] {
    match gpu.backend() {
        Backend::Cpu => [65_535; 3],
        _ => gpu.info().limits.dispatch.map(|blocks| blocks as usize),
    }
}

/// The last `seen.len()` blocks along `axis` add what their second thread knows of itself.
#[kernel(block = 2)]
fn last_blocks(axis: usize, seen: &mut [[usize; 3]]) {
    let along = |size: Dim3| [size.x, size.y, size.z][axis];
    let id = along(block_id());
    let blocks = along(grid_dim());
    let cell = shared::<usize>();
    if id + seen.len() < blocks {
        return;
    }
    if thread_id().x == 1 {
        *cell = along(global_id());
    }
    barrier();
    if thread_id().x == 0 {
        let [runs, block, thread] = &mut seen[blocks - 1 - id];
        *runs += 1;
        *block = id;
        *thread = *cell;
    }
}

/// A grid that is three blocks too long along one axis.
fn past_the_limit(gpu: &Device, axis: usize) -> (Grid, usize) {
    let mut size = [1; 3];
    size[axis] = (limits(gpu)[axis] + 3).min(u32::MAX as usize);
    (Grid::blocks((size[0], size[1], size[2])), size[axis])
}

fn expected(axis: usize, blocks: usize, runs: usize) -> Vec<[usize; 3]> {
    let thread = |id| if axis == 0 { 2 * id + 1 } else { id };
    let last = (0..blocks).rev().take(6);
    last.map(|id| [runs, id, thread(id)]).collect()
}

#[test]
fn blocks_on_both_sides_of_each_limit_know_their_places() {
    on_each_device(|gpu| {
        for axis in 0..3 {
            let (grid, blocks) = past_the_limit(gpu, axis);
            let mut seen = gpu.zeros(6)?;
            last_blocks::launch(gpu, grid, axis, &mut seen)?;
            assert_eq!(seen.to_vec()?, expected(axis, blocks, 1), "{grid:?}");
        }
        Ok(())
    });
}

#[test]
fn a_split_grid_replays_whole() {
    on_each_device(|gpu| {
        let (grid, blocks) = past_the_limit(gpu, 1);
        let mut seen = gpu.zeros(6)?;
        let graph = gpu.record(|| last_blocks::launch(gpu, grid, 1, &mut seen))?;
        (0..2).try_for_each(|_| graph.replay())?;
        assert_eq!(seen.to_vec()?, expected(1, blocks, 2));
        Ok(())
    });
}

#[test]
fn a_fault_in_the_last_part_of_a_split_grid_has_its_true_index() {
    #[kernel(block = 1)]
    fn poke(y: &mut [u8]) {
        y[global_id().z] = 1;
    }
    on_each_device(|gpu| {
        let (grid, blocks) = past_the_limit(gpu, 2);
        poke::launch(gpu, grid, &mut gpu.zeros(blocks - 1)?)?;
        let fault = gpu.sync().unwrap_err().to_string();
        let last = blocks - 1;
        let expected = format!("the len is {last} but the index is {last}");
        assert!(fault.ends_with(&expected), "{fault}");
        Ok(())
    });
}

#[test]
fn each_element_runs_once_when_their_blocks_are_past_the_limit() {
    #[kernel(block = 1)]
    fn number(#[each] y: &mut u32) {
        *y += global_id().x as u32 + 1;
    }
    // A thread may take several elements.
    const LEN: u32 = 17 << 16;
    on_each_device(|gpu| {
        let mut y = gpu.zeros(LEN as usize)?;
        number::launch(gpu, &mut y)?;
        assert!(y.to_vec()?.into_iter().eq(1..=LEN));
        Ok(())
    });
}

#[test]
fn ids_pass_32_bits_on_a_gpu() {
    #[kernel(block = 1024)]
    fn sample(step: usize, ids: &mut [usize]) {
        let id = global_id().x;
        if id % (1 << 30) == 5 {
            ids[id >> 30] = id * step;
        }
    }
    on_each_device(|gpu| {
        if is_host(gpu) {
            return Ok(());
        }
        let mut ids = gpu.zeros(9)?;
        sample::launch(gpu, Grid::threads((8 << 30) + 6), 3, &mut ids)?;
        let expected = (0..9).map(|at| ((at << 30) + 5) * 3);
        assert_eq!(ids.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn a_grid_that_could_never_end_is_refused() {
    let most = u32::MAX as usize;
    on_each_device(|gpu| {
        for grid in [
            Grid::threads(usize::MAX),
            Grid::blocks((1, 1, most + 1)),
            Grid::blocks((most, most, 1)),
            Grid::blocks((most, most, most)),
        ] {
            let launched = last_blocks::launch(gpu, grid, 0, &mut gpu.zeros(1)?);
            assert!(matches!(launched, Err(Error::Limit { .. })), "{grid:?}");
        }
        Ok(())
    });
}
