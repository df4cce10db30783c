//! Privatised histograms: each block counts in shared memory, and then adds its counts to the global
//! ones with atomics.
//!
//! `byte_histogram` indexes the counters with the byte itself. For `histogram`, the host computes the
//! bins' edges as ranks (see [`Order`]), and the kernel finds an element's bin by binary search. So the
//! device does no float arithmetic, and every device puts a value in the same bin.

use std::ops::Range;

use super::order::Order;
use super::scalar::{Kind, by_width, same_bits};
use super::tile::{BLOCK, blocks_for, get_or, visit_share};
use super::{Scalar, require};
use crate::__private::{Instance, aligned_start, reinterpret};
use crate::prelude::*;
use crate::{Result, Slice};

/// About as many blocks as a large GPU holds at once. Each further block would add to every global count.
const MAX_BLOCKS: usize = 1024;

/// A block's counters for each byte value. Neighbouring threads use different copies, in different banks
/// of shared memory, which reduces contention.
#[device]
const COPIES: usize = 16;

/// The bins that a block counts in shared memory. Higher bins are counted directly in global memory.
#[device]
const SHARED_BINS: usize = 4096;

/// Queues a count of `bytes` that sets `counts[b]` to how often `b` occurs. `counts` has 256 elements.
#[inline]
pub fn byte_histogram(gpu: &Device, bytes: &Slice<u8>, counts: &mut Slice<u32>) -> Result<()> {
    require("byte_histogram", counts.len() == 256, || {
        format!("`counts` has {} elements, and must have 256", counts.len())
    })?;
    counts.fill(0)?;
    let start = aligned_start(bytes).min(bytes.len());
    let end = bytes.len() - (bytes.len() - start) % 4;
    let head = bytes.view(..start)?;
    let middle = bytes.view(start..end)?;
    let tail = bytes.view(end..)?;
    let words = reinterpret(&middle)?;
    let grid = Grid::blocks(blocks_for::<u32>(words.len(), MAX_BLOCKS));
    count_bytes::launch(gpu, grid, &head, &words, &tail, counts)
}

/// Reads the aligned middle of the input as `words`, which takes a quarter of the registers that bytes
/// would. `head` and `tail` are the few bytes before and after it.
#[kernel(block = BLOCK)]
#[inline]
fn count_bytes(head: &[u8], words: &[u32], tail: &[u8], counts: &[Atomic<u32>]) {
    let (t, counters) = (thread_id().x, shared::<[Atomic<u32>; 256 * COPIES]>());
    for row in 0..COPIES {
        counters[row * BLOCK + t].store(0);
    }
    barrier();
    let note = |byte: u8| _ = counters[usize::from(byte) * COPIES + t % COPIES].fetch_add(1);
    visit_share(words, |_, word| {
        for k in 0..4 {
            note((word >> (8 * k)) as u8);
        }
    });
    let note_few = |bytes: &[u8]| {
        if global_id().x < bytes.len() {
            note(bytes[global_id().x]);
        }
    };
    note_few(head);
    note_few(tail);
    barrier();
    let mut count = 0;
    for copy in 0..COPIES {
        // Starting at different copies keeps the threads in different banks.
        count += counters[t * COPIES + (copy + t / 2) % COPIES].load();
    }
    add_to(counts, t, count);
}

#[device]
fn add_to(counts: &[Atomic<u32>], bin: usize, count: u32) {
    if (count != 0) && bin < counts.len() {
        counts[bin].fetch_add(count);
    }
}

/// Splits `range` into `counts.len()` equal bins, and queues a count that sets each of `counts` to
/// the number of `values` in its bin. NaNs, and values outside the range, are not counted.
///
/// An integer `x` is in bin `(x - start) * bins / (end - start)`, worked out exactly. For floats, bin
/// `i` starts at `start + (end - start) * i / bins`, worked out in `f64` and rounded to `T`.
pub fn histogram<T: Scalar>(
    gpu: &Device,
    values: &Slice<T>,
    range: Range<T>,
    counts: &mut Slice<u32>,
) -> Result<()> {
    require("histogram", !counts.is_empty(), || {
        "`counts` is empty, so there are no bins".into()
    })?;
    require("histogram", range.start < range.end, || {
        format!("the range {range:?} is empty")
    })?;
    let width = range.end.to_f64() - range.start.to_f64();
    require("histogram", width.is_finite(), || {
        format!("the width of {range:?} is not finite")
    })?;
    by_width!(T, W => histogram_of_words::<T, W>(gpu, values, range, counts))
}

fn histogram_of_words<T: Scalar, W: Integer>(
    gpu: &Device,
    values: &Slice<T>,
    range: Range<T>,
    counts: &mut Slice<u32>,
) -> Result<()>
where
    count_in_bins<W>: Instance,
{
    let order = Order::<W>::of::<T>();
    let bins = counts.len();
    let edges: Vec<_> = (0..=bins).map(|at| edge(order, &range, at, bins)).collect();
    let edges = gpu.upload(&edges)?;
    let values = reinterpret(values)?;
    counts.fill(0)?;
    let grid = Grid::blocks(blocks_for::<W>(values.len(), MAX_BLOCKS));
    count_in_bins::<W>::launch(gpu, grid, order, &edges, &values, counts)
}

/// The rank at which bin `at` starts. For `at == bins` it is the end of the range.
fn edge<T: Scalar, W: Integer>(order: Order<W>, range: &Range<T>, at: usize, bins: usize) -> W {
    let rank = |value: T| order.rank(same_bits(value));
    if T::KIND != Kind::Float {
        let width = (rank(range.end) - rank(range.start)).to_usize() as u128;
        let offset = (width * at as u128).div_ceil(bins as u128);
        return rank(range.start) + W::from_usize(offset as usize);
    }
    let start = range.start.to_f64();
    let end = range.end.to_f64();
    let offset = match (end - start) * at as f64 {
        product if product.is_finite() => product / bins as f64,
        _ => (end - start) / bins as f64 * at as f64,
    };
    let edge = T::from_f64(if at == bins {
        end
    } else {
        end.min(start + offset)
    });
    // The two zeros are equal, so no edge may lie between them.
    rank(if edge == T::ZERO {
        T::from_f64(-0.0)
    } else {
        edge
    })
}

/// `edges` holds `counts.len() + 1` ranks in rising order.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
fn count_in_bins<W: Integer>(order: Order<W>, edges: &[W], values: &[W], counts: &[Atomic<u32>]) {
    let (t, counters) = (thread_id().x, shared::<[Atomic<u32>; SHARED_BINS]>());
    #[unroll(1)]
    for row in 0..SHARED_BINS / BLOCK {
        counters[row * BLOCK + t].store(0);
    }
    barrier();
    let (bins, edge) = (counts.len() as u32, |at: u32| {
        get_or(edges, at as usize, W::MAX)
    });
    let steps = u32::BITS - (bins - 1).leading_zeros();
    #[unroll(1)]
    for at in (global_id().x..values.len()).step_by(grid_dim().x.max(1) * BLOCK) {
        let rank = order.rank(values[at]);
        let (mut bin, mut candidates) = (0, bins);
        #[unroll(1)]
        for _ in 0..steps {
            let half = candidates / 2;
            if edge(bin + half) <= rank {
                bin += half;
            }
            candidates -= half;
        }
        if (edge(0) <= rank) & (rank < edge(bins)) {
            match counters.get(bin as usize) {
                Some(counter) => _ = counter.fetch_add(1),
                None => add_to(counts, bin as usize, 1),
            }
        }
    }
    barrier();
    #[unroll(1)]
    for row in 0..SHARED_BINS / BLOCK {
        add_to(counts, row * BLOCK + t, counters[row * BLOCK + t].load());
    }
}
