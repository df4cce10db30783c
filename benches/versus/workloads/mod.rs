//! The workloads, one to a file. A new one implements `Workload`, and is listed here.

mod mandelbrot;
mod matmul;
mod reduction;
mod saxpy;

use anyhow::Result;

use crate::measure::{Plan, Row, measure};
use crate::workload::Workload;

pub const ALL: &[Entry] = &[
    entry::<saxpy::Saxpy>(),
    entry::<reduction::Reduction>(),
    entry::<matmul::Matmul>(),
    entry::<mandelbrot::Mandelbrot>(),
];

pub struct Entry {
    pub name: &'static str,
    pub measure: fn(&Plan) -> Result<Row>,
}

const fn entry<W: Workload>() -> Entry {
    Entry {
        name: W::NAME,
        measure: measure::<W>,
    }
}
