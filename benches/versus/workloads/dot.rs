//! A dot product: bound by memory.

use super::prelude::*;
use crate::kernels::dot::{BLOCK, dot as kernel};

/// About how many elements each thread multiplies.
const PER_THREAD: usize = 64;

pub fn dot(race: &Race) -> Result<Row> {
    let n = race.size.pick(50_000, 1 << 22, 1 << 26);
    let x = random(0, n);
    let y = random(1, n);
    let threads = n / PER_THREAD;
    let products = x
        .par_iter()
        .zip(y)
        .map(|(&x, &y)| f64::from(x) * f64::from(y));
    let expected = products.sum::<f64>() as f32;
    race.run(Workload {
        size: format!("{n} elements"),
        work: Work::Bytes(2 * size_of_val(x)),
        sarek: &|gpu| {
            let (x, y) = (gpu.upload(quads(x))?, gpu.upload(quads(y))?);
            Ok(trial(gpu.zeros(1)?, move |total| {
                kernel::launch(gpu, Grid::threads(threads), &x, &y, total)
            }))
        },
        cuda: &|module| {
            let call = module.call("dot", (threads, 1), (BLOCK, 1))?;
            let call = call.int(n / 4).input(x)?.input(y)?;
            // SAFETY: both inputs have `n` elements, and the total has one.
            Ok(unsafe { call.writing([module.zeros(1)?]) })
        },
        rayon: None,
        // The blocks add up in any order. An average missed product would be 0.25.
        verify: &|total| close(total, &[expected], 0.05),
    })
}
