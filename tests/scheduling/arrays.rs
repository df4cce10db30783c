//! Launches that take shaped arrays and `Option`s are fused, recorded and specialised like any other.

use sarek::prelude::*;
use sarek::{Result, Slice};

use crate::kernels::words;
use crate::{on_each_device, on_each_gpu, warm_up};

#[kernel(block = (16, 16))]
fn accumulate(x: Array<u32, 2>, bias: Option<Array<u32, 1>>, mut y: ArrayMut<u32, 2>) {
    let (i, j) = (global_id().y, global_id().x);
    if i < y.extent(0) && j < y.extent(1) {
        y[[i, j]] += x[[i, j]] + bias.map_or(0, |bias| bias[j]);
    }
}

/// Adds a square matrix to `y`'s first half, and its transpose and its first row to the second.
/// The halves are split along `axis`.
fn step(n: usize, axis: usize, x: &Slice<u32>, y: &mut Slice<u32>) -> Result<()> {
    let (gpu, grid) = (x.device(), Grid::threads((n, n)));
    let x = Array::new(x, [n, n])?;
    let (first, second) = ArrayMut::new(y, [[2 * n, n], [n, 2 * n]][axis])?.split_at(axis, n);
    accumulate::launch(gpu, grid, x, None, first)?;
    accumulate::launch(gpu, grid, x.t(), Some(x.at(0, 0)), second)
}

fn after(steps: u32, n: usize, axis: usize, x: &[u32]) -> Vec<u32> {
    let entry = |at: usize| {
        let (half, i, j) = match axis {
            0 => (at / n / n, at / n % n, at % n),
            _ => (at / n % 2, at / n / 2, at % n),
        };
        let added = [x[i * n + j], x[j * n + i].wrapping_add(x[j])];
        added[half].wrapping_mul(steps)
    };
    (0..2 * n * n).map(entry).collect()
}

#[test]
fn a_graph_replays_them() {
    on_each_device(|gpu| {
        for axis in 0..2 {
            let input = words(1, 400);
            let (x, mut y) = (gpu.upload(&input)?, gpu.zeros(800)?);
            let graph = gpu.record(|| step(20, axis, &x, &mut y))?;
            (0..3).try_for_each(|_| graph.replay())?;
            assert_eq!(y.to_vec()?, after(3, 20, axis, &input));
        }
        Ok(())
    });
}

#[test]
fn the_window_fuses_them() {
    #[kernel]
    fn bump(by: Option<&[u32]>, mut y: ArrayMut<u32, 1>) {
        if let Some(y) = y.get_mut([global_id().x]) {
            *y += by.map_or(1, |by| by[0]);
        }
    }

    on_each_gpu(|gpu| {
        let (by, mut y) = (gpu.upload(&[3])?, gpu.zeros(8)?);
        let mut iteration = || {
            let (first, second) = ArrayMut::new(&mut y, [8])?.step_by(0, 2).split_at(0, 2);
            bump::launch(gpu, Grid::blocks(1), None, first)?;
            bump::launch(gpu, Grid::blocks(1), Some(&by), second)?;
            gpu.sync()
        };
        let before = gpu.fusion_stats().launches;
        (0..3).try_for_each(|_| warm_up(gpu, &mut iteration))?;
        assert!(gpu.fusion_stats().launches > before);
        assert_eq!(y.to_vec()?, [54, 0, 54, 0, 162, 0, 162, 0]);
        Ok(())
    });
}

#[test]
fn each_layout_is_specialised() {
    on_each_gpu(|gpu| {
        gpu.set_specialization(true)?;
        for axis in 0..2 {
            let input = words(2, 400 * 400);
            let (x, mut y) = (gpu.upload(&input)?, gpu.zeros(2 * input.len())?);
            let before = gpu.specialization_stats().launches;
            (0..2).try_for_each(|_| warm_up(gpu, || step(400, axis, &x, &mut y)))?;
            assert_eq!(y.to_vec()?, after(36, 400, axis, &input));
            let is_limited = gpu.quirks()?.loop_limit.is_some();
            assert!(is_limited || gpu.specialization_stats().launches > before);
        }
        Ok(())
    });
}
