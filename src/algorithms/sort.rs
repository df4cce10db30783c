//! A stable radix sort, from the lowest digit to the highest.
//!
//! A pass counts each tile's digits, scans the counts to learn where each tile's keys go, and moves
//! them. Never lets one block wait for another.

use super::order::Order;
use super::payload::{move_elements, words_in};
use super::scalar::by_width;
use super::tile::{BLOCK, get_or, put, tile_len, visit_tile};
use super::{Scalar, exclusive_scan, require_same_len};
use crate::__private::{Instance, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The widest digit, which has one value for each thread.
#[device]
const DIGIT_BITS: u32 = BLOCK.ilog2();

/// The counters that a block has for ranking keys, or for counting those of several tiles.
#[device]
const COUNTERS: usize = MOST_SPAN * BLOCK;

/// The most tiles that one block counts. Their counts of a digit then fill a 32-byte sector.
#[device]
const MOST_SPAN: usize = 8;

/// Blocks count one tile each until there are this many of them.
const ENOUGH_BLOCKS: usize = 1024;

/// The 32-bit words in a tile of keys.
#[device]
const TILE_WORDS: usize = 4096;

/// Queues the sorting of the elements into rising order, which for floats is that of `total_cmp`.
///
/// It borrows device memory for a copy of them, and an eighth as much again.
pub fn sort<T: Scalar>(gpu: &Device, values: &mut Slice<T>) -> Result<()> {
    sort_with(gpu, values, &mut scratch(gpu, 0)?)
}

/// Queues the [`sort`] of `keys`, and moves each of as many `values` with its key. Values with equal
/// keys keep their order.
///
/// A value is any element whose size on the device is a multiple of 4 bytes.
pub fn sort_by_key<K: Scalar, V: Element>(
    gpu: &Device,
    keys: &mut Slice<K>,
    values: &mut Slice<V>,
) -> Result<()> {
    require_same_len(
        "sort_by_key",
        ("keys", keys.len()),
        ("values", values.len()),
    )?;
    words_in::<V>("sort_by_key")?;
    sort_with(gpu, keys, &mut reinterpret_mut(values)?)
}

/// `values` has the same number of words for each key.
fn sort_with<K: Scalar>(gpu: &Device, keys: &mut Slice<K>, values: &mut Slice<u32>) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    by_width!(K, W => sort_words(gpu, Order::<W>::of::<K>(), &mut reinterpret_mut(keys)?, values))
}

fn sort_words<W: Integer>(
    gpu: &Device,
    order: Order<W>,
    keys: &mut Slice<W>,
    values: &mut Slice<u32>,
) -> Result<()>
where
    count_digits<W>: Instance,
    move_keys<W>: Instance,
{
    let digits = digits_for(gpu.info().subgroup_size.threads as usize);
    // An even number of passes ends in the caller's memory. Digits may overlap.
    let passes = W::BITS.div_ceil(digits.ilog2()).next_multiple_of(2);
    let tiles = keys.len().div_ceil(tile_len::<W>());
    let span_bits = (tiles / ENOUGH_BLOCKS).clamp(1, MOST_SPAN).ilog2();
    let stride = tiles.next_multiple_of(1 << span_bits);
    // A single tile needs no counts but its own.
    let table = if tiles == 1 { 0 } else { digits * stride };
    let (mut counts, mut places) = (scratch(gpu, table)?, scratch(gpu, table)?);
    let mut spare = (scratch(gpu, keys.len())?, scratch(gpu, values.len())?);
    let words = (values.len() / keys.len()) as u32;

    let (mut from, mut to) = ((keys, values), (&mut *spare.0, &mut *spare.1));
    for pass in 0..passes {
        let digit = Digit {
            order,
            shift: pass * W::BITS / passes,
            mask: digits as u32 - 1,
        };
        if tiles > 1 {
            let grid = Grid::blocks(stride >> span_bits);
            count_digits::<W>::launch(gpu, grid, digit, span_bits, from.0, &mut counts)?;
            exclusive_scan(gpu, &counts, &mut places)?;
        }
        let (grid, stride) = (Grid::blocks(tiles), stride as u32);
        move_keys::<W>::launch(
            gpu, grid, digit, stride, &places, from.0, to.0, words, from.1, to.1,
        )?;
        (from, to) = (to, from);
    }
    Ok(())
}

/// The values of a digit. Each subgroup needs a counter for each, so small subgroups mean fewer.
#[device]
fn digits_for(subgroup_size: usize) -> usize {
    (COUNTERS / BLOCK * subgroup_size).min(BLOCK)
}

use digits::Digit;

#[device]
mod digits {
    use sarek::prelude::*;

    use crate::algorithms::order::Order;

    /// The bits of a key's rank that one pass sorts by.
    #[derive(Clone, Copy)]
    pub struct Digit<W> {
        pub order: Order<W>,
        pub shift: u32,
        pub mask: u32,
    }

    impl<W: Integer> Digit<W> {
        pub fn of(self, key: W) -> usize {
            (self.order.rank(key) >> self.shift).to_usize() & (self.mask & 255) as usize
        }
    }
}

/// `counts` has a row for each digit, with a column for each tile. A block counts `1 << span_bits`.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
fn count_digits<W: Integer>(digit: Digit<W>, span_bits: u32, keys: &[W], counts: &mut [u32]) {
    let (t, counters) = (thread_id().x, cleared_counters());
    let (first, stride) = (
        (block_id().x as u32) << span_bits,
        (grid_dim().x as u32) << span_bits,
    );
    let span = (1 << span_bits).min(MOST_SPAN);
    #[unroll(1)]
    for row in 0..span {
        visit_tile(keys, first + row as u32, |_, key| {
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

#[device]
fn cleared_counters<'a>() -> &'a [Atomic<u32>; COUNTERS] {
    let counters = shared::<[Atomic<u32>; COUNTERS]>();
    for row in 0..MOST_SPAN {
        counters[row * BLOCK + thread_id().x].store(0);
    }
    barrier();
    counters
}

/// How often this subgroup has had `digit` before, in earlier calls or in lower lanes. `counter` is
/// the subgroup's own for that digit.
#[device]
fn rank_in_subgroup(digit: u32, counter: &Atomic<u32>) -> u32 {
    let lane = subgroup::lane() as u32;
    let mut peers = u64::MAX >> (64 - subgroup::size());
    #[unroll]
    for bit in 0..DIGIT_BITS {
        let is_set = digit & (1 << bit) != 0;
        let votes = subgroup::ballot(is_set);
        peers &= if is_set { votes } else { !votes };
    }
    let (below, last) = (
        (peers & ((1 << lane) - 1)).count_ones(),
        63 - peers.leading_zeros(),
    );
    let earlier = if lane == last {
        counter.fetch_add(below + 1)
    } else {
        0
    };
    subgroup::shuffle(earlier, last as usize % subgroup::size()) + below
}

/// Turns each subgroup's count of a digit into the place in the sorted tile of its first such key.
/// Gives each thread the place where the digit with its number starts.
#[device]
fn counts_to_places(counters: &[Atomic<u32>; COUNTERS], digits: usize) -> u32 {
    let t = thread_id().x;
    let rows = if t < digits { subgroup::count() } else { 0 };
    let counter = |row: usize| &counters[(row * digits + t) % COUNTERS];
    barrier();
    let mut total = 0;
    for row in 0..rows {
        total += counter(row).load();
    }
    let start = block::exclusive_sum(total);
    let mut place = start;
    for row in 0..rows {
        let count = counter(row).load();
        counter(row).store(place);
        place += count;
    }
    barrier();
    start
}

/// Sorts a tile by one digit in shared memory, so that it writes each digit's keys side by side.
///
/// `places` is the scan of what [`count_digits`] wrote, whose rows have `stride` columns.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
fn move_keys<W: Integer>(
    digit: Digit<W>,
    stride: u32,
    places: &[u32],
    keys: &[W],
    sorted: &mut [W],
    words: u32,
    values: &[u32],
    moved: &mut [u32],
) {
    let (t, tile) = (thread_id().x, block_id().x as u32);
    let (len, digits) = (tile_len::<W>(), digits_for(subgroup::size()));
    let (held, parts) = (len / BLOCK, TILE_WORDS / len);
    let start = tile * len as u32;
    let present = (keys.len() as u32 - start).min(len as u32) as usize;
    let (stage, shifts) = (shared::<[u32; TILE_WORDS]>(), shared::<[u32; BLOCK]>());

    // A subgroup holds neighbouring keys. What fills a short tile sorts after them all.
    let first = (subgroup::id() * held * subgroup::size() + subgroup::lane()) as u32;
    let origin = |k: usize| first + (k * subgroup::size()) as u32;
    let filler = digit.order.bits(W::MAX);
    let mut own = [W::ZERO; TILE_WORDS / BLOCK];
    #[unroll]
    for k in 0..held {
        own[k] = get_or(keys, (start + origin(k)) as usize, filler);
    }
    let place = get_or(places, (t as u32 * stride + tile) as usize, 0);

    let counters = cleared_counters();
    let counter = |key: W| &counters[(subgroup::id() * digits + digit.of(key)) % COUNTERS];
    let mut ranks = [0; TILE_WORDS / BLOCK];
    #[unroll]
    for k in 0..held {
        ranks[k] = rank_in_subgroup(digit.of(own[k]) as u32, counter(own[k]));
    }
    let digit_start = counts_to_places(counters, digits);
    shifts[t] = if places.is_empty() {
        0
    } else {
        place.wrapping_sub(digit_start)
    };
    #[unroll]
    for k in 0..held {
        ranks[k] += counter(own[k]).load();
        for part in 0..parts {
            let word = (own[k] >> (32 * part as u32)).to_usize() as u32;
            stage[part * len + ranks[k] as usize % len] = word;
        }
    }
    barrier();

    let destination = |digit: usize, at: usize| shifts[digit % BLOCK].wrapping_add(at as u32);
    #[unroll(4)]
    for k in 0..held {
        let (at, mut key) = (k * BLOCK + t, W::ZERO);
        for part in 0..parts {
            key |= W::from_usize(stage[part * len + at] as usize) << (32 * part as u32);
        }
        let to = destination(digit.of(key), at);
        if at < present {
            put(sorted, to as usize, key);
        }
    }
    if words == 0 {
        return;
    }

    barrier();
    #[unroll]
    for k in 0..held {
        stage[ranks[k] as usize % len] = origin(k) << DIGIT_BITS | digit.of(own[k]) as u32;
    }
    barrier();
    move_elements(values, moved, words, present as u32, |at| {
        let entry = stage[at as usize % len];
        (
            start + (entry >> DIGIT_BITS),
            destination(entry as usize, at as usize),
        )
    });
}
