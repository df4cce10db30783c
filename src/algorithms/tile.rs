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
    pub fn visit_tile<T: Integer>(values: &[T], tile: u32, mut visit: impl FnMut(usize, T)) {
        let (start, t) = (tile as usize * tile_len::<T>(), thread_id().x);
        if start + tile_len::<T>() <= values.len() {
            let position = |run: usize, k: usize| start + (run * BLOCK + t) * run_len::<T>() + k;
            #[unroll]
            for run in 0..RUNS {
                #[unroll]
                for k in 0..run_len::<T>() {
                    visit(position(run, k), values[position(run, k)]);
                }
            }
        } else {
            let mut at = start + t;
            while at < values.len() {
                visit(at, values[at]);
                at += BLOCK;
            }
        }
    }

    /// The same for all of `values`, whose tiles the blocks take in turn.
    pub fn visit_share<T: Integer>(values: &[T], mut visit: impl FnMut(usize, T)) {
        let tiles = values.len().div_ceil(tile_len::<T>()) as u32;
        let mut tile = block_id().x as u32;
        #[unroll(1)]
        while tile < tiles {
            visit_tile(values, tile, |at, value| visit(at, value));
            tile += grid_dim().x as u32;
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
