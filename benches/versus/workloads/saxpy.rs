//! `y = a * x + y`: bound by memory.

use super::{CHUNK, prelude::*};
use crate::kernels::saxpy::saxpy as kernel;

const A: f32 = 0.7;

pub fn saxpy(race: &Race) -> Result<Row> {
    let n = race.size.pick(10_004, 1 << 25, 1 << 26);
    let (x, y) = (random(0, n), random(1, n));
    let host = |y: &mut [f32]| {
        let chunks = y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK));
        chunks.for_each(|(y, x)| {
            y.iter_mut()
                .zip(x)
                .for_each(|(y, x)| *y = A.mul_add(*x, *y))
        });
    };
    let expected = after(y.to_vec(), host);
    race.run(Workload {
        size: format!("{n} elements"),
        work: Work::Bytes(3 * size_of_val(x)),
        sarek: &|gpu| {
            let x = gpu.upload(x)?;
            Ok(trial(gpu.upload(y)?, move |y| {
                kernel::launch(gpu, A, &x, y)
            }))
        },
        cuda: &|module| {
            let call = module.call("saxpy", (n / 4, 1), (256, 1))?;
            let call = call.int(n / 4).value(A).input(x)?;
            // SAFETY: both buffers have `n` elements.
            Ok(unsafe { call.writing([module.upload(y)?]) })
        },
        rayon: Some(&|| on_host(y.to_vec(), host)),
        verify: &|y| equal(y, &expected),
    })
}
