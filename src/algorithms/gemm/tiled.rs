//! The body of every tiled product kernel.
//!
//! A block computes one tile of `c` after another. For each, it walks along k, and adds the product of a
//! strip of `a` and a strip of `b` at each step. The compiler stages those strips, and may fetch the next
//! tile's while this tile is stored.

use super::epilogue::{Epilogue, finish_tile};
use crate::algorithms::schedule::grouped_cell;
use crate::prelude::*;

/// The rows of `c` whose tiles are computed together, so that their strips of `a` stay in the L2 cache.
#[device]
const GROUP_ROWS: usize = 2048;

/// Two batches of matrices, whose product may be split along k into parts that are summed apart.
///
/// Part `p` of `a[i] * b[i]` goes to `c[i * parts + p]`.
#[device]
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    pub a: Array<'a, T, 4>,
    pub b: Array<'a, T, 4>,
    pub parts: u32,
    /// The terms in each part but the last. With several parts, it is a multiple of every kernel's step.
    pub part_terms: u32,
}

impl<'a, T> Factors<'a, T> {
    /// The factors of a product that is not split.
    pub fn whole(a: Array<'a, T, 4>, b: Array<'a, T, 4>) -> Self {
        Self {
            a,
            b,
            parts: 1,
            part_terms: a.extent(3) as u32,
        }
    }
}

/// A tile of `a` and a tile of `b`, and the terms that their product has before the end of k.
#[device]
pub struct Strips<'a, T, const R: usize, const C: usize, const K: usize> {
    pub a: TileView<'a, T, R, K>,
    pub b: TileView<'a, T, K, C>,
    pub terms: usize,
}

/// Computes this block's tiles of `R` rows and `C` columns. `step` adds `K` terms to each sum.
#[device]
pub fn multiply_tiles<
    T: Copy,
    S: Number,
    O: Number,
    const R: usize,
    const C: usize,
    const K: usize,
>(
    factors: Factors<'_, T>,
    epilogue: Epilogue<'_, S>,
    mut c: ArrayMut<O, 4>,
    step: impl Fn(&mut Tile<S, R, C>, Strips<'_, T, R, C, K>),
) {
    let tiles = [
        c.extent(2).div_ceil(R) as u32,
        c.extent(3).div_ceil(C) as u32,
    ];
    let matrix_tiles = (tiles[0] * tiles[1]).max(1);
    let inner_batch = (c.extent(1) as u32).max(1);
    let parts = factors.parts.max(1);
    let all_tiles = (c.extent(0) as u32 * inner_batch * matrix_tiles) as usize;

    for index in (block_id().x..all_tiles).step_by(grid_dim().x.max(1)) {
        let matrix = index as u32 / matrix_tiles;
        let cell = grouped_cell(index as u32 % matrix_tiles, tiles, (GROUP_ROWS / R) as u32);
        let (row, column) = (cell[0] * R, cell[1] * C);
        let (outer, inner) = (matrix / inner_batch, (matrix % inner_batch) as usize);
        let source = (outer / parts) as usize;
        let start = (outer % parts * factors.part_terms) as usize;
        let end = factors.a.extent(3).min(start + factors.part_terms as usize);

        let mut sum = Tile::<S, R, C>::zeros();
        for k in (start..end).step_by(K) {
            let strips = Strips {
                a: factors.a.tile([source, inner, row, k]),
                b: factors.b.tile([source, inner, k, column]),
                terms: end - k,
            };
            step(&mut sum, strips);
        }
        finish_tile(epilogue, sum, [outer as usize, inner, row, column], &mut c);
    }
}

/// A step on tensor cores, where there are any.
#[device]
pub fn step<T: TileInput, const R: usize, const C: usize, const K: usize>(
    sum: &mut Tile<T::Sum, R, C>,
    strips: Strips<'_, T, R, C, K>,
) {
    sum.add_product(strips.a, strips.b);
}

/// A step that rounds its factors to TF32.
#[device]
pub fn tf32_step<const R: usize, const C: usize, const K: usize>(
    sum: &mut Tile<f32, R, C>,
    strips: Strips<'_, f32, R, C, K>,
) {
    sum.add_product_tf32(strips.a, strips.b);
}

/// A step that gives the bits of a loop of `mul_add`s. Past the end of k, both strips hold 0.0, whose
/// product would turn a sum of -0.0 into 0.0. So the last strip of `a` is filled with -0.0.
#[device]
pub fn exact_step<const R: usize, const C: usize, const K: usize>(
    sum: &mut Tile<f32, R, C>,
    strips: Strips<'_, f32, R, C, K>,
) {
    if strips.terms >= K {
        sum.add_product(strips.a, strips.b);
    } else {
        sum.add_product(strips.a.load_or(-0.0), strips.b);
    }
}
