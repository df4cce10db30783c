//! The body of every tiled product kernel.
//!
//! A block computes one tile of `c` after another. For each, it walks along k, and adds the product of a
//! strip of `a` and a strip of `b` at each step. The compiler stages those strips, and may fetch the next
//! tile's while this tile is stored.

use super::epilogue::{Epilogue, finish_tile};
use crate::algorithms::schedule::{div_rem, grouped_cell};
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

#[device]
mod sums {
    use sarek::prelude::*;

    use super::Factors;

    /// The terms of one tile of `R` x `C` sums. They are added in steps of `K`.
    pub struct Terms<'a, T, const R: usize, const C: usize, const K: usize> {
        pub factors: Factors<'a, T>,
        /// The factors' two batch indices, and the tile's first row and column.
        pub origin: [usize; 4],
        /// The range of k.
        pub start: usize,
        pub end: usize,
    }

    impl<'a, T: TileInput, const R: usize, const C: usize, const K: usize> Terms<'a, T, R, C, K> {
        fn a(&self, k: usize) -> TileView<'a, T, R, K> {
            let [outer, inner, row, _] = self.origin;
            self.factors.a.tile([outer, inner, row, k])
        }

        fn b(&self, k: usize) -> TileView<'a, T, K, C> {
            let [outer, inner, _, column] = self.origin;
            self.factors.b.tile([outer, inner, k, column])
        }

        /// The sums, in the order of the tensor cores if there are any.
        pub fn sum(&self) -> Tile<T::Sum, R, C> {
            let mut sum = Tile::<T::Sum, R, C>::zeros();
            for k in (self.start..self.end).step_by(K) {
                sum.add_product(self.a(k), self.b(k));
            }
            sum
        }
    }

    impl<const R: usize, const C: usize, const K: usize> Terms<'_, f32, R, C, K> {
        /// The sums, with each factor cut to TF32.
        pub fn tf32_sum(&self) -> Tile<f32, R, C> {
            let mut sum = Tile::<f32, R, C>::zeros();
            for k in (self.start..self.end).step_by(K) {
                sum.add_product_tf32(self.a(k), self.b(k));
            }
            sum
        }

        /// The bits of a loop of `mul_add`s. Past the end of k, both strips hold 0.0, whose product would
        /// turn a sum of -0.0 into 0.0. So a ragged strip of `a` is filled with -0.0.
        pub fn exact_sum(&self) -> Tile<f32, R, C> {
            let ragged = self.end - self.end % K;
            let mut sum = Self {
                end: ragged,
                ..*self
            }
            .sum();
            if ragged < self.end {
                sum.add_product(self.a(ragged).load_or(-0.0), self.b(ragged));
            }
            sum
        }
    }
}
pub use sums::Terms;

/// Computes this block's tiles of `R` rows and `C` columns. `sum` adds up each tile's terms.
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
    sum: impl Fn(Terms<'_, T, R, C, K>) -> Tile<S, R, C>,
) {
    let tiles = [
        c.extent(2).div_ceil(R) as u32,
        c.extent(3).div_ceil(C) as u32,
    ];
    let matrix_tiles = tiles[0] * tiles[1];
    let all_tiles = c.extent(0) * c.extent(1) * matrix_tiles as usize;

    let mut index = block_id().x;
    while index < all_tiles {
        let (matrix, tile) = div_rem(index as u32, matrix_tiles);
        let cell = grouped_cell(tile, tiles, (GROUP_ROWS / R) as u32);
        let (row, column) = (cell[0] * R, cell[1] * C);
        let (outer, inner) = div_rem(matrix, c.extent(1) as u32);
        let (source, part) = div_rem(outer, factors.parts);
        let start = (part * factors.part_terms) as usize;
        let sum = sum(Terms {
            factors,
            origin: [source as usize, inner as usize, row, column],
            start,
            end: factors.a.extent(3).min(start + factors.part_terms as usize),
        });
        finish_tile(
            epilogue,
            sum,
            [outer as usize, inner as usize, row, column],
            &mut c,
        );
        index += grid_dim().x;
    }
}
