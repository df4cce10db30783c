//! An `#[each]` kernel beside CUDA's own copy, which shows how fast the card's memory is.

use super::prelude::*;
use crate::kernels::scale::scale;

pub fn copy(race: &Race) -> Result<Row> {
    let n = race.size.pick(10_001, 1 << 20, 1 << 27);
    let x = random(0, n);
    race.run(Workload {
        size: format!("{n} elements"),
        work: Work::Bytes(2 * size_of_val(x)),
        sarek: &|gpu| {
            let x = gpu.upload(x)?;
            Ok(trial(gpu.zeros(n)?, move |y| {
                scale::launch(gpu, 1.0, &x, y)
            }))
        },
        cuda: &|module| {
            let x = module.upload(x)?;
            Ok(trial(module.zeros(n)?, move |y| {
                module.stream.memcpy_dtod(&x, y)
            }))
        },
        rayon: None,
        verify: &|y| equal(y, x),
    })
}
