//! Softmax and layer norm, which reduce each row twice. Both are bound by memory.

use super::prelude::*;
use crate::kernels::{layer_norm, softmax};

const EPSILON: f32 = 1e-5;

/// What `row` writes, given each row of `x`.
fn by_rows(x: &[f32], width: usize, row: impl Fn(&[f32], &mut [f32]) + Sync) -> Vec<f32> {
    let mut y = vec![0.0; x.len()];
    let rows = x.par_chunks(width).zip(y.par_chunks_mut(width));
    rows.for_each(|(x, y)| row(x, y));
    y
}

fn sum(values: impl Iterator<Item = f32>) -> f32 {
    values.map(f64::from).sum::<f64>() as f32
}

pub fn softmax(race: &Race) -> Result<Row> {
    use softmax::{BLOCK, QUADS, softmax as kernel};
    let rows = race.size.pick(3, 1024, 16_384);
    let width = BLOCK * QUADS * 4;
    let x = random(0, rows * width);
    let expected = by_rows(x, width, |x, y| {
        y.iter_mut().zip(x).for_each(|(y, x)| *y = x.exp());
        let sum = sum(y.iter().copied());
        y.iter_mut().for_each(|y| *y /= sum);
    });
    race.run(Workload {
        size: format!("{rows} rows of {width}"),
        work: Work::Bytes(2 * size_of_val(x)),
        sarek: &|gpu| {
            let x = gpu.upload(quads(x))?;
            let trial = trial(gpu.zeros(x.len())?, move |y| {
                kernel::launch(gpu, Grid::blocks(rows), &x, y)
            });
            Ok(converted(trial, Vec::into_flattened))
        },
        cuda: &|module| {
            let call = module.call("softmax", (rows * BLOCK, 1), (BLOCK, 1))?;
            // SAFETY: both buffers have a row for each block.
            Ok(unsafe { call.input(x)?.writing([module.zeros(x.len())?]) })
        },
        rayon: None,
        // An element is about `1 / width`, and one missed in the sum would move it by that part.
        verify: &|y| close(y, &expected, 5e-6 / width as f32),
    })
}

pub fn layer_norm(race: &Race) -> Result<Row> {
    use layer_norm::{BLOCK, QUADS, layer_norm as kernel};
    let rows = race.size.pick(3, 1024, 16_384);
    let width = BLOCK * QUADS * 4;
    let (x, gains, biases) = (random(0, rows * width), random(1, width), random(2, width));
    let expected = by_rows(x, width, |x, y| {
        let mean = sum(x.iter().copied()) / width as f32;
        let variance = sum(x.iter().map(|x| (x - mean).powi(2))) / width as f32;
        let deviation = (variance + EPSILON).sqrt();
        for (at, y) in y.iter_mut().enumerate() {
            *y = (x[at] - mean) / deviation * gains[at] + biases[at];
        }
    });
    race.run(Workload {
        size: format!("{rows} rows of {width}"),
        work: Work::Bytes(2 * size_of_val(x)),
        sarek: &|gpu| {
            let (gains, biases) = (gpu.upload(quads(gains))?, gpu.upload(quads(biases))?);
            let x = gpu.upload(quads(x))?;
            let trial = trial(gpu.zeros(x.len())?, move |y| {
                kernel::launch(gpu, Grid::blocks(rows), EPSILON, &gains, &biases, &x, y)
            });
            Ok(converted(trial, Vec::into_flattened))
        },
        cuda: &|module| {
            let call = module.call("layer_norm", (rows * BLOCK, 1), (BLOCK, 1))?;
            let call = call.value(EPSILON).input(gains)?.input(biases)?.input(x)?;
            // SAFETY: the gains and biases have one row, and the others a row for each block.
            Ok(unsafe { call.writing([module.zeros(x.len())?]) })
        },
        rayon: None,
        verify: &|y| close(y, &expected, 5e-6),
    })
}
