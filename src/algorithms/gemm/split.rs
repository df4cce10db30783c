//! Split-k, for products whose result has too few tiles to fill the device.
//!
//! The terms of each sum are divided into parts. One launch writes every part's sums to scratch memory,
//! as a batch of products. A second adds the parts in order, and applies the epilogue. The parts depend
//! only on the shape and the device, so a product gives the same bits on every run.

use half::{bf16, f16};

use super::candidates::{Candidate, in_tiles};
use super::epilogue::{Epilogue, finish_entry};
use super::tiled::Factors;
use crate::__private::{Instance, scratch};
use crate::Result;
use crate::algorithms::schedule::multiprocessors;
use crate::prelude::*;

/// What the terms in a part are a multiple of: the longest step of any kernel.
const PART_STEP: usize = 256;

/// When splitting pays, which depends on how fast the terms are added.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// The entries of `c` that keep one multiprocessor busy.
    entries: usize,
    /// The fewest terms in a part. Shorter parts would not repay the second launch.
    terms: usize,
}

impl Thresholds {
    pub const TENSOR_CORES: Self = Self {
        entries: 128 * 64,
        terms: 1024,
    };
    pub const EXACT: Self = Self {
        entries: 256 * 64,
        terms: PART_STEP,
    };
}

/// Multiplies with the `whole` candidates, or by parts with the `partial` ones.
pub fn multiply<T: TileInput<Sum = f32>, O: Number>(
    gpu: &Device,
    thresholds: Thresholds,
    whole: &[Candidate<T, O>],
    partial: &[Candidate<T, f32>],
    mut factors: Factors<T>,
    epilogue: Epilogue<f32>,
    c: ArrayMut<O, 4>,
) -> Result<()>
where
    add_parts<O>: Instance,
{
    let [outer, inner, m, n] = c.shape();
    let k = factors.a.extent(3);
    // A thin matrix still takes whole tiles.
    let entries = outer * inner * m.next_multiple_of(64) * n.next_multiple_of(64);
    let wanted = (multiprocessors(gpu) * thresholds.entries / entries).min(k / thresholds.terms);
    if wanted < 2 {
        return in_tiles(gpu, whole, factors, epilogue, c);
    }
    let part_terms = k.div_ceil(wanted).next_multiple_of(PART_STEP);
    let parts = k.div_ceil(part_terms);
    (factors.parts, factors.part_terms) = (parts as u32, part_terms as u32);

    let mut sums = scratch(gpu, parts * c.len())?;
    let mut sums = ArrayMut::new(&mut sums, [outer * parts, inner, m, n])?;
    let mut partial_sums = sums.view_mut();
    // Tiles are taller than they are wide, so a wide product is computed as its transpose.
    if m < n {
        (factors.a, factors.b) = (factors.b.t(), factors.a.t());
        partial_sums = partial_sums.t();
    }
    in_tiles(gpu, partial, factors, Epilogue::default(), partial_sums)?;
    let grid = Grid::threads((m * n, inner, outer));
    add_parts::<O>::launch(gpu, grid, sums.view(), parts as u32, epilogue, c)
}

/// A thread for each entry of `c`.
#[kernel(instances(O = [f32, f16, bf16]))]
pub fn add_parts<O: Number>(
    sums: Array<f32, 4>,
    parts: u32,
    epilogue: Epilogue<'_, f32>,
    mut c: ArrayMut<O, 4>,
) {
    let (id, columns) = (global_id(), c.extent(3).max(1));
    let (row, column) = (id.x / columns, id.x % columns);
    if row < c.extent(2) {
        let first = id.z * parts as usize;
        let part = |part: u32| sums[[first + part as usize, id.y, row, column]];
        let sum = (0..parts).map(part).sum();
        finish_entry(epilogue, sum, column, &mut c[[id.z, id.y, row, column]]);
    }
}
