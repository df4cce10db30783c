//! The naive product is bound by the caches, and the tiled one by arithmetic.

use anyhow::{Context, ensure};

use super::prelude::*;
use crate::kernels::matmul_naive::matmul_naive as naive;
use crate::kernels::matmul_tiled::{TILE, matmul_tiled as tiled};

pub fn matmul_naive(race: &Race) -> Result<Row> {
    let n = race.size.pick(45, 768, 3072);
    let (a, b) = (random(0, n * n), random(1, n * n));
    let host = |c: &mut [f32]| {
        c.par_chunks_mut(n).zip(a.par_chunks(n)).for_each(|(c, a)| {
            for (column, c) in c.iter_mut().enumerate() {
                let terms = a.iter().zip(b.chunks_exact(n));
                *c = terms.fold(0.0, |sum, (a, b)| a.mul_add(b[column], sum));
            }
        });
    };
    race.run(Workload {
        size: format!("{n} x {n}"),
        work: Work::Flops(2 * n.pow(3)),
        sarek: &|gpu| {
            let (a, b) = (gpu.upload(a)?, gpu.upload(b)?);
            Ok(trial(gpu.zeros(n * n)?, move |c| {
                naive::launch(gpu, Grid::threads((n, n)), n, &a, &b, c)
            }))
        },
        cuda: &|module| {
            let call = module.call("matmul_naive", (n, n), (32, 8))?;
            let call = call.int(n).input(a)?.input(b)?;
            // SAFETY: each matrix has `n * n` elements.
            Ok(unsafe { call.writing([module.zeros(n * n)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; n * n], host)),
        verify: &|c| verify(n, a, b, c),
    })
}

pub fn matmul_tiled(race: &Race) -> Result<Row> {
    let n = race.size.pick(2 * TILE, 768, 4096);
    let a = random(0, n * n);
    let b = random(1, n * n);
    let threads = (n / 8, n / 8);
    race.run(Workload {
        size: format!("{n} x {n}"),
        work: Work::Flops(2 * n.pow(3)),
        sarek: &|gpu| {
            let (a, b) = (gpu.upload(quads(a))?, gpu.upload(quads(b))?);
            let trial = trial(gpu.zeros(n * n / 4)?, move |c| {
                tiled::launch(gpu, Grid::threads(threads), n, &a, &b, c)
            });
            Ok(converted(trial, Vec::into_flattened))
        },
        cuda: &|module| {
            let call = module.call("matmul_tiled", threads, (16, 16))?;
            let call = call.int(n).input(a)?.input(b)?;
            // SAFETY: whole tiles cover each matrix.
            Ok(unsafe { call.writing([module.zeros(n * n)?]) })
        },
        rayon: None,
        verify: &|c| verify(n, a, b, c),
    })
}

/// Freivalds' check: `c v` is `a (b v)`, for a vector of random signs. Every entry of `c` counts in
/// full, and the tolerance is far below the 0.25 of an average missed term.
fn verify(n: usize, a: &[f32], b: &[f32], c: &[f32]) -> Result<()> {
    ensure!(c.len() == n * n, "the output has {} elements", c.len());
    let times = |matrix: &[f32], v: &[f64]| -> Vec<f64> {
        let dot = |row: &[f32]| {
            row.iter()
                .zip(v)
                .map(|(&m, v)| f64::from(m) * v)
                .sum::<f64>()
        };
        matrix.par_chunks(n).map(dot).collect()
    };
    let v = draw(2, n, |rng| f64::from(rng.within(-1.0..1.0).signum()));
    let [found, expected] = [times(c, &v), times(a, &times(b, &v))]
        .map(|sums| sums.into_iter().map(|sum| sum as f32).collect::<Vec<_>>());
    close(&found, &expected, 0.02).context("in the rows' signed sums")
}
