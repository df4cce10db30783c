//! The Mandelbrot set: bound by arithmetic.

use super::prelude::*;
use crate::kernels::mandelbrot::{escape_count, mandelbrot as kernel};

const LIMIT: u32 = 512;

/// A step has four fused multiply-adds, a product and a sum.
const FLOPS_PER_STEP: usize = 10;

pub fn mandelbrot(race: &Race) -> Result<Row> {
    let n = race.size.pick(50, 768, 4096);
    let step = 2.5 / n as f32;
    let host = |counts: &mut [u32]| {
        counts
            .par_chunks_mut(n)
            .enumerate()
            .for_each(|(row, counts)| {
                for (column, count) in counts.iter_mut().enumerate() {
                    *count = escape_count(column, row, step, LIMIT);
                }
            });
    };
    let expected = after(vec![0; n * n], host);
    let steps: usize = expected.iter().map(|&count| count as usize).sum();
    race.run(Workload {
        size: format!("{n} x {n}, up to {LIMIT} steps"),
        work: Work::Flops(FLOPS_PER_STEP * steps),
        sarek: &|gpu| {
            Ok(trial(gpu.zeros(n * n)?, move |counts| {
                kernel::launch(gpu, Grid::threads((n, n)), n, step, LIMIT, counts)
            }))
        },
        cuda: &|module| {
            let call = module.call("mandelbrot", (n, n), (16, 16))?;
            let call = call.int(n).value(step).value(LIMIT);
            // SAFETY: there are `n * n` counts.
            Ok(unsafe { call.writing([module.zeros(n * n)?]) })
        },
        rayon: Some(&|| on_host(vec![0; n * n], host)),
        verify: &|counts| equal(counts, &expected),
    })
}
