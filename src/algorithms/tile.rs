//! Coalesced, vectorised reads of a slice, for algorithms that take elements in any order.
//!
//! A block reads a *tile* of 16 KiB. Each thread loads four *runs* of 16 bytes, and neighbouring
//! threads load neighbouring runs:
//!
//! ```text
//! run in the tile   0  1  ..  255  256  257  ..  1023
//! thread            0  1  ..  255    0    1  ..   255
//! ```
//!
//! Which thread gets an element depends on its index and the slice's length, and not on its address.
//! So a float sum gives the same bits wherever a view starts.

pub use tiles::{BLOCK, get_or, put, put_for_block, run_len, tile_len, visit_share, visit_tile};

use crate::Integer;

/// The blocks to launch for `len` elements: one for each tile, clamped to `1..=most`.
pub fn blocks_for<T: Integer>(len: usize, most: usize) -> usize {
    len.div_ceil(tile_len::<T>()).clamp(1, most)
}

#[sarek::device]
mod tiles {
    use sarek::prelude::*;

    pub const BLOCK: usize = 256;

    /// The runs that a thread loads from each tile, all in flight at once.
    const RUNS: usize = 4;

    /// The elements in a run, which is one 16-byte load.
    pub fn run_len<T: Integer>() -> usize {
        (128 / T::BITS) as usize
    }

    pub fn tile_len<T: Integer>() -> usize {
        BLOCK * RUNS * run_len::<T>()
    }

    /// Calls `visit(index, value)` for this thread's elements of a tile, in order of index. The last
    /// tile of `values` may be partial.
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
            // A short input takes only this path, so it too keeps four loads in flight.
            #[unroll(1)]
            for round in 0..run_len::<T>() {
                let at = |run: usize| start + (round * RUNS + run) * BLOCK + t;
                if at(0) >= values.len() {
                    break;
                }
                let loaded: [T; RUNS] = std::array::from_fn(|run| get_or(values, at(run), T::ZERO));
                for (run, value) in loaded.into_iter().enumerate() {
                    if at(run) < values.len() {
                        visit(at(run), value);
                    }
                }
            }
        }
    }

    /// Calls [`visit_tile`] in a grid-stride loop over the tiles of `values`.
    pub fn visit_share<T: Integer>(values: &[T], mut visit: impl FnMut(usize, T)) {
        // If the range ended at the number of tiles, the optimiser would narrow the indices to 32
        // bits, and each run would then need an alignment test of its own.
        #[unroll(1)]
        for tile in (block_id().x..1 << 32).step_by(grid_dim().x.max(1)) {
            if tile * tile_len::<T>() >= values.len() {
                break;
            }
            visit_tile(values, tile, &mut visit);
        }
    }

    /// `values[at]`, or `other` if `at` is out of bounds. A kernel with no bounds check needs no
    /// unchecked variant, which halves its compile time.
    pub fn get_or<T: Copy>(values: &[T], at: usize, other: T) -> T {
        if at < values.len() { values[at] } else { other }
    }

    /// Stores a value, unless `at` is past the end.
    pub fn put<T>(values: &mut [T], at: usize, value: T) {
        if at < values.len() {
            values[at] = value;
        }
    }

    /// Stores thread 0's `value` at the block's index in `results`.
    pub fn put_for_block<T>(results: &mut [T], value: T) {
        if thread_id().x == 0 {
            put(results, block_id().x, value);
        }
    }
}
