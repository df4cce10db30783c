//! A 5-point stencil: bound by memory.

use super::prelude::*;
use crate::kernels::stencil::stencil as kernel;

const RATE: f32 = 0.2;

pub fn stencil(race: &Race) -> Result<Row> {
    let n = race.size.pick(75, 4096, 8192);
    let old = random(0, n * n);
    let host = |new: &mut [f32]| {
        new.par_chunks_mut(n).enumerate().for_each(|(y, new)| {
            let row = |y: usize| &old[y * n..][..n];
            if y == 0 || y == n - 1 {
                return new.copy_from_slice(row(y));
            }
            let above = row(y - 1);
            let here = row(y);
            let below = row(y + 1);
            let new = &mut new[..n];
            (new[0], new[n - 1]) = (here[0], here[n - 1]);
            let inputs = here.windows(3).zip(&above[1..]).zip(&below[1..]);
            for (new, ((here, above), below)) in new[1..].iter_mut().zip(inputs) {
                let around = here[0] + here[2] + above + below;
                *new = RATE.mul_add(here[1].mul_add(-4.0, around), here[1]);
            }
        });
    };
    let expected = after(vec![0.0; n * n], host);
    race.run(Workload {
        size: format!("{n} x {n}"),
        work: Work::Bytes(2 * size_of_val(old)),
        sarek: &|gpu| {
            let old = gpu.upload(old)?;
            Ok(trial(gpu.zeros(n * n)?, move |new| {
                kernel::launch(gpu, Grid::threads((n, n)), n, RATE, &old, new)
            }))
        },
        cuda: &|module| {
            let call = module.call("stencil", (n, n), (32, 8))?;
            let call = call.int(n).value(RATE).input(old)?;
            // SAFETY: both grids have `n * n` elements.
            Ok(unsafe { call.writing([module.zeros(n * n)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; n * n], host)),
        verify: &|new| equal(new, &expected),
    })
}
