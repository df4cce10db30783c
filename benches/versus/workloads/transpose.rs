//! A tiled transpose: bound by memory.

use super::prelude::*;
use crate::kernels::transpose::{ROWS, TILE, transpose as kernel};

pub fn transpose(race: &Race) -> Result<Row> {
    let n = race.size.pick(3 * TILE, 2048, 8192);
    let src = random(0, n * n);
    let threads = (n, n / TILE * ROWS);
    let mut expected = vec![0.0; n * n];
    let bands = expected.par_chunks_mut(TILE * n).enumerate();
    bands.for_each(|(band, dst)| {
        for (column, src) in src.chunks(n).enumerate() {
            for (row, &value) in src[band * TILE..][..TILE].iter().enumerate() {
                dst[row * n + column] = value;
            }
        }
    });
    race.run(Workload {
        size: format!("{n} x {n}"),
        work: Work::Bytes(2 * size_of_val(src)),
        sarek: &|gpu| {
            let src = gpu.upload(src)?;
            Ok(trial(gpu.zeros(n * n)?, move |dst| {
                kernel::launch(gpu, Grid::threads(threads), n, &src, dst)
            }))
        },
        cuda: &|module| {
            let call = module.call("transpose", threads, (TILE, ROWS))?;
            // SAFETY: whole tiles cover both matrices.
            Ok(unsafe { call.int(n).input(src)?.writing([module.zeros(n * n)?]) })
        },
        rayon: None,
        verify: &|dst| equal(dst, &expected),
    })
}
