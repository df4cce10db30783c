//! A 2D convolution: bound by reads from the L1 cache.

use std::array;

use super::prelude::*;
use crate::kernels::convolution::{TAPS, convolution as kernel};

pub fn convolution(race: &Race) -> Result<Row> {
    let n = race.size.pick(75, 4096, 8192);
    let width = n + TAPS - 1;
    let (image, weights) = (random(0, width * width), random(1, TAPS * TAPS));
    let filter: [[f32; TAPS]; TAPS] = array::from_fn(|y| array::from_fn(|x| weights[y * TAPS + x]));
    let host = |out: &mut [f32]| {
        out.par_chunks_mut(n).enumerate().for_each(|(y, out)| {
            let (filter, n) = (filter, out.len());
            let rows: [_; TAPS] = array::from_fn(|dy| &image[(y + dy) * width..][..n + TAPS - 1]);
            for (x, out) in out.iter_mut().enumerate() {
                let mut sum = 0.0;
                for (weights, row) in filter.iter().zip(rows) {
                    for (dx, weight) in weights.iter().enumerate() {
                        // SAFETY: the row has `n + TAPS - 1` pixels.
                        sum = weight.mul_add(unsafe { *row.get_unchecked(x + dx) }, sum);
                    }
                }
                *out = sum;
            }
        });
    };
    let expected = after(vec![0.0; n * n], host);
    race.run(Workload {
        size: format!("{n} x {n}, filter {TAPS} x {TAPS}"),
        work: Work::Flops(2 * (n * TAPS).pow(2)),
        sarek: &|gpu| {
            let image = gpu.upload(image)?;
            Ok(trial(gpu.zeros(n * n)?, move |out| {
                kernel::launch(gpu, Grid::threads((n, n)), n, filter, &image, out)
            }))
        },
        cuda: &|module| {
            let call = module.call("convolution", (n, n), (32, 8))?;
            let call = call.int(n).value(filter).input(image)?;
            // SAFETY: the image has the margin that the filter needs.
            Ok(unsafe { call.writing([module.zeros(n * n)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; n * n], host)),
        verify: &|out| equal(out, &expected),
    })
}
