//! How a block reads a slice when the order of the elements does not matter.
//!
//! Never lets a view's alignment decide which thread sees an element.

pub use tiles::{BLOCK, get_or, put, put_for_block, run_len, tile_len, visit_share, visit_tile};

use crate::Integer;

/// One block for each tile of this many `T`s, but at least one and at most `most`.
pub fn blocks_for<T: Integer>(len: usize, most: usize) -> usize {
    len.div_ceil(tile_len::<T>()).clamp(1, most)
}

#[sarek::device]
mod tiles {
    use sarek::prelude::*;

    pub const BLOCK: usize = 256;

    /// The runs that a thread loads before it waits for any.
    const RUNS: usize = 4;

    /// The elements in a *run*, which one instruction loads.
    pub fn run_len<T: Integer>() -> usize {
        (128 / T::BITS) as usize
    }

    pub fn tile_len<T: Integer>() -> usize {
        BLOCK * RUNS * run_len::<T>()
    }

    /// Shows `visit` this thread's elements of a tile, each with its position, in rising order. The
    /// tile may be cut short by the end of `values`.
    pub fn visit_tile<T: Integer>(values: &[T], tile: usize, mut visit: impl FnMut(usize, T)) {
        let (start, t) = (tile * tile_len::<T>(), thread_id().x);
        if start + tile_len::<T>() <= values.len() {
            let first = start + t * run_len::<T>();
            #[unroll]
            for run in 0..RUNS {
                #[unroll]
                for k in 0..run_len::<T>() {
                    let at = first + run * BLOCK * run_len::<T>() + k;
                    visit(at, values[at]);
                }
            }
        } else {
            // Four loads at a time, since a short input is nothing but this.
            #[unroll(1)]
            for round in 0..run_len::<T>() {
                let at = |run: usize| start + (round * RUNS + run) * BLOCK + t;
                if at(0) >= values.len() {
                    break;
                }
                let loaded: [T; RUNS] = std::array::from_fn(|run| get_or(values, at(run), T::ZERO));
                for run in 0..RUNS {
                    if at(run) < values.len() {
                        visit(at(run), loaded[run]);
                    }
                }
            }
        }
    }

    /// The same for all of `values`, whose tiles the blocks take in turn.
    pub fn visit_share<T: Integer>(values: &[T], mut visit: impl FnMut(usize, T)) {
        // With the tiles' number as its end, positions would be narrowed to 32 bits, and then each
        // run would test its alignment for itself.
        #[unroll(1)]
        for tile in (block_id().x..1 << 32).step_by(grid_dim().x.max(1)) {
            if tile * tile_len::<T>() >= values.len() {
                break;
            }
            visit_tile(values, tile, |at, value| visit(at, value));
        }
    }

    /// An element, or `other` if `at` is past the end. A kernel with no check needs no second form,
    /// which halves its time to compile.
    pub fn get_or<T: Copy>(values: &[T], at: usize, other: T) -> T {
        if at < values.len() { values[at] } else { other }
    }

    /// Stores a value, unless `at` is past the end.
    pub fn put<T>(values: &mut [T], at: usize, value: T) {
        if at < values.len() {
            values[at] = value;
        }
    }

    /// Stores the first thread's value as the block's element of `results`.
    pub fn put_for_block<T>(results: &mut [T], value: T) {
        if thread_id().x == 0 {
            put(results, block_id().x, value);
        }
    }
}
