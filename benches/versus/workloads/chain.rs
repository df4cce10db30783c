//! A chain of math functions: bound by memory and by the math library alike.

use super::prelude::*;
use crate::kernels::chain::{chain as kernel, ripple};

pub fn chain(race: &Race) -> Result<Row> {
    let n = race.size.pick(10_004, 1 << 22, 1 << 26);
    let (x, y) = (random(0, n), random(1, n));
    let host = |out: &mut [f32]| {
        (out, x, y)
            .into_par_iter()
            .for_each(|(out, x, y)| *out = ripple(*x, *y))
    };
    let expected = after(vec![0.0; n], host);
    race.run(Workload {
        size: format!("{n} elements"),
        work: Work::Bytes(3 * size_of_val(x)),
        sarek: &|gpu| {
            let (x, y) = (gpu.upload(x)?, gpu.upload(y)?);
            Ok(trial(gpu.zeros(n)?, move |out| {
                kernel::launch(gpu, &x, &y, out)
            }))
        },
        cuda: &|module| {
            let call = module.call("chain", (n / 4, 1), (256, 1))?;
            let call = call.int(n / 4).input(x)?.input(y)?;
            // SAFETY: each buffer has `n` elements.
            Ok(unsafe { call.writing([module.zeros(n)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; n], host)),
        // The three math libraries differ in the last bits.
        verify: &|out| close(out, &expected, 1e-6),
    })
}
