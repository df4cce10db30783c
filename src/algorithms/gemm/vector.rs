//! Products with one row or one column, which are bound by reading the matrix once.
//!
//! Either is taken as `y = matrix * x`. If the matrix's rows are contiguous, a subgroup takes each row's
//! dot product with `x`. Otherwise a block takes a few neighbouring rows, and its threads share the terms.

use std::iter::zip;

use half::{bf16, f16};

use super::epilogue::{Epilogue, finish_entry};
use super::tiled::Factors;
use crate::Result;
use crate::algorithms::runs::{RUN, read_run, whole_run};
use crate::prelude::*;

#[device]
const BLOCK: usize = 128;

/// The rows that a block of `gemv_columns` takes: 32 bytes of halves, which is what memory delivers.
#[device]
const ROWS: usize = 2 * RUN;

/// A batch of products `matrix * x`.
#[device]
#[derive(Clone, Copy)]
pub struct Operands<'a, T> {
    matrix: Array<'a, T, 4>,
    x: Array<'a, T, 3>,
}

type Launch<T, O> = fn(&Device, Grid, Operands<T>, Epilogue<f32>, ArrayMut<O, 3>) -> Result<()>;

/// The kernels that multiply a type and store `O`s.
pub trait VectorKernels<O>: Sized {
    const BY_ROWS: Launch<Self, O>;
    const BY_COLUMNS: Launch<Self, O>;
}

/// Whether [`multiply`] takes a product with this result.
pub fn suits<O>(gpu: &Device, c: &ArrayMut<O, 4>) -> bool {
    (c.extent(2) == 1 || c.extent(3) == 1) && gpu.info().features.subgroups
}

pub fn multiply<T: VectorKernels<O>, O>(
    gpu: &Device,
    Factors { a, b, .. }: Factors<T>,
    mut epilogue: Epilogue<f32>,
    c: ArrayMut<O, 4>,
) -> Result<()> {
    let (matrix, x, y) = if c.extent(2) == 1 {
        (b.t(), a.at(2, 0), c.at(2, 0))
    } else {
        (a, b.at(3, 0), c.at(3, 0))
    };
    let [outer, inner, rows] = y.shape();
    epilogue.bias = epilogue.bias.map(|bias| bias.broadcast([rows]));
    let (launch, block_rows) = if matrix.stride(2) == 1 && rows > 1 {
        (T::BY_COLUMNS, ROWS)
    } else {
        (
            T::BY_ROWS,
            BLOCK / gpu.info().subgroup_size.threads as usize,
        )
    };
    let grid = Grid::blocks((rows.div_ceil(block_rows), inner, outer));
    launch(gpu, grid, Operands { matrix, x }, epilogue, y)
}

/// Computes the entry of `y` that is this subgroup's.
#[device]
fn by_rows<T: Number, O: Number>(
    operands: Operands<'_, T>,
    epilogue: Epilogue<'_, f32>,
    mut y: ArrayMut<O, 3>,
) {
    let block = block_id();
    let row = block.x * subgroup::count() + subgroup::id();
    if row >= y.extent(2) {
        return;
    }
    let weights = operands.matrix.at(0, block.z).at(0, block.y).at(0, row);
    let k = weights.extent(0);
    let x = operands.x.at(0, block.z).at(0, block.y).slice(0, ..k);

    let mut sum = 0.0f32;
    #[unroll(4)]
    for run in (subgroup::lane()..k / RUN).step_by(subgroup::size()) {
        for (weight, x) in zip(whole_run(weights, run * RUN), whole_run(x, run * RUN)) {
            sum += weight * x;
        }
    }
    #[unroll(1)]
    for term in (k / RUN * RUN + subgroup::lane()..k).step_by(subgroup::size()) {
        sum += weights[term].to_f32() * x[term].to_f32();
    }
    let sum = subgroup::sum(sum);
    if subgroup::lane() == 0 {
        finish_entry(epilogue, sum, row, &mut y[[block.z, block.y, row]]);
    }
}

/// Computes this block's `ROWS` entries of `y`. A thread takes one run of them, for a share of the terms.
#[device]
fn by_columns<T: Number, O: Number>(
    operands: Operands<'_, T>,
    epilogue: Epilogue<'_, f32>,
    mut y: ArrayMut<O, 3>,
) {
    const RUNS: usize = ROWS / RUN;
    const SHARES: usize = BLOCK / RUNS;

    let (block, thread) = (block_id(), thread_id().x);
    let matrix = operands.matrix.at(0, block.z).at(0, block.y);
    let k = matrix.extent(1);
    let x = operands.x.at(0, block.z).at(0, block.y).slice(0, ..k);
    let (share, offset) = (thread / RUNS, thread % RUNS * RUN);

    let mut sums = [0.0f32; RUN];
    for term in (share..k).step_by(SHARES) {
        let weights = read_run(matrix.at(1, term), block.x * ROWS + offset, 0.0);
        for (sum, weight) in zip(&mut sums, weights) {
            *sum += weight * x[term].to_f32();
        }
    }
    let shares = shared::<[[f32; ROWS]; SHARES]>();
    shares[share][offset..offset + RUN].copy_from_slice(&sums);
    barrier();

    let row = block.x * ROWS + thread;
    if thread < ROWS && row < y.extent(2) {
        let sum = shares.iter().map(|share| share[thread]).sum();
        finish_entry(epilogue, sum, row, &mut y[[block.z, block.y, row]]);
    }
}

/// Writes both kernels for an entry's type, with an instance for each type of result.
macro_rules! vector_kernels {
    ($entry:ident => [$($output:ident),*], $by_rows:ident, $by_columns:ident) => {
        #[kernel(block = BLOCK, instances(O = [$($output),*]))]
        fn $by_rows<O: Number>(operands: Operands<'_, $entry>, epilogue: Epilogue<'_, f32>, y: ArrayMut<O, 3>) {
            by_rows(operands, epilogue, y);
        }

        #[kernel(block = BLOCK, instances(O = [$($output),*]))]
        fn $by_columns<O: Number>(operands: Operands<'_, $entry>, epilogue: Epilogue<'_, f32>, y: ArrayMut<O, 3>) {
            by_columns(operands, epilogue, y);
        }

        $(impl VectorKernels<$output> for $entry {
            const BY_ROWS: Launch<Self, $output> =
                |gpu, grid, operands, epilogue, y| $by_rows::<$output>::launch(gpu, grid, operands, epilogue, y);
            const BY_COLUMNS: Launch<Self, $output> =
                |gpu, grid, operands, epilogue, y| $by_columns::<$output>::launch(gpu, grid, operands, epilogue, y);
        })*
    };
}

vector_kernels!(f32 => [f32], gemv_f32_rows, gemv_f32_columns);
vector_kernels!(f16 => [f16, f32], gemv_f16_rows, gemv_f16_columns);
vector_kernels!(bf16 => [bf16, f32], gemv_bf16_rows, gemv_bf16_columns);
