//! A sparse matrix (CSR) times a vector: bound by memory, and by reads that are not coalesced.

use std::iter;

use super::prelude::*;
use crate::kernels::spmv::spmv as kernel;

/// How many columns, from the diagonal on, a row's entries are scattered over.
const BAND: usize = 512;

pub fn spmv(race: &Race) -> Result<Row> {
    let rows = race.size.pick(3_000, 1 << 21, 1 << 22);
    let lengths = draw(0, rows, |rng| 4 + rng.next_u32() % 9);
    let ends = lengths.iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    let starts: Vec<u32> = iter::once(0).chain(ends).collect();
    let entries = |row: usize| starts[row] as usize..starts[row + 1] as usize;
    let mut columns = draw(1, starts[rows] as usize, |rng| rng.next_u32() % BAND as u32);
    for row in 0..rows {
        let columns = columns[entries(row)].iter_mut();
        columns.for_each(|column| *column += row as u32);
    }
    let (values, x) = (random(0, columns.len()), random(1, rows + BAND));
    let host = |y: &mut [f32]| {
        y.par_iter_mut().enumerate().for_each(|(row, y)| {
            let terms = values[entries(row)].iter().zip(&columns[entries(row)]);
            *y = terms.fold(0.0, |sum, (value, &at)| value.mul_add(x[at as usize], sum));
        });
    };
    let expected = after(vec![0.0; rows], host);
    race.run(Workload {
        size: format!("{rows} rows of 4 to 12 entries"),
        work: Work::Bytes(8 * columns.len() + 12 * rows),
        sarek: &|gpu| {
            let (starts, columns) = (gpu.upload(&starts)?, gpu.upload(&columns)?);
            let (values, x) = (gpu.upload(values)?, gpu.upload(x)?);
            Ok(trial(gpu.zeros(rows)?, move |y| {
                kernel::launch(gpu, Grid::threads(rows), &starts, &columns, &values, &x, y)
            }))
        },
        cuda: &|module| {
            let call = module.call("spmv", (rows, 1), (256, 1))?.int(rows);
            let call = call
                .input(&starts)?
                .input(&columns)?
                .input(values)?
                .input(x)?;
            // SAFETY: the host has followed the same starts and columns, with checks.
            Ok(unsafe { call.writing([module.zeros(rows)?]) })
        },
        rayon: Some(&|| on_host(vec![0.0; rows], host)),
        verify: &|y| equal(y, &expected),
    })
}
