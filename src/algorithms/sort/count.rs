//! The first step of a radix pass (the *upsweep*): a histogram of each tile's digits, counted with
//! atomics in shared memory.

use super::digit::{COUNTERS, Digit, ROWS, clear_counters};
use crate::algorithms::tile::{BLOCK, put, visit_tile};
use crate::prelude::*;

/// `counts` has a row for each digit value and a column for each tile. A block counts `1 << span_bits`
/// neighbouring tiles, so that its stores to a row fill up to a whole 32-byte cache sector.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
pub fn count_digits<W: Integer>(digit: Digit<W>, span_bits: u32, keys: &[W], counts: &mut [u32]) {
    let (t, counters) = (thread_id().x, shared::<[Atomic<u32>; COUNTERS]>());
    clear_counters(counters);
    let first = (block_id().x as u32) << span_bits;
    let stride = (grid_dim().x as u32) << span_bits;
    let span = (1usize << span_bits).min(ROWS);
    #[unroll(1)]
    for row in 0..span {
        visit_tile(keys, first as usize + row, |_, key| {
            counters[row * BLOCK + digit.of(key)].fetch_add(1);
        });
    }
    barrier();
    #[unroll(1)]
    for round in 0..span {
        let cell = (round * BLOCK + t) as u32;
        let (value, row) = (cell >> span_bits, cell & (span as u32 - 1));
        let count = counters[(row as usize * BLOCK + value as usize) % COUNTERS].load();
        // With fewer digits than threads, the last cells are past the end.
        put(counts, (value * stride + first + row) as usize, count);
    }
}
