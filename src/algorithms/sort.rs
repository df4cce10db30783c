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
    let span = (1usize << span_bits).min(MOST_SPAN);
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

/// The spare ones at the end show that a digit is in bounds from the start of any subgroup's row.
#[device]
type Counters = [Atomic<u32>; COUNTERS + BLOCK];

#[device]
fn cleared_counters<'a>() -> &'a Counters {
    let counters = shared::<Counters>();
    for row in 0..MOST_SPAN {
        counters[row * BLOCK + thread_id().x].store(0);
    }
    barrier();
    counters
}

/// The counter for a digit, in a subgroup's row of them.
#[device]
fn counter(counters: &Counters, subgroup: usize, digit: usize) -> &Atomic<u32> {
    &counters[subgroup * digits_for(subgroup::size()) % COUNTERS + digit]
}

/// Turns each subgroup's count of a digit into the place in the sorted tile of its first such key.
/// Gives each thread the place where the digit with its number starts.
#[device]
fn counts_to_places(counters: &Counters) -> u32 {
    let t = thread_id().x;
    let is_digit = t < digits_for(subgroup::size());
    let mut total = 0;
    barrier();
    if is_digit {
        for row in 0..subgroup::count() {
            total += counter(counters, row, t).load();
        }
    }
    let start = block::exclusive_sum(total);
    if is_digit {
        let mut place = start;
        for row in 0..subgroup::count() {
            let count = counter(counters, row, t).load();
            counter(counters, row, t).store(place);
            place += count;
        }
    }
    barrier();
    start
}

/// Takes the next places from `counter`, one for each lane that has this digit, in the lanes' order.
#[device]
fn take_place(digit: u32, counter: &Atomic<u32>) -> u32 {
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
    let mut first = below + 1;
    if lane == last {
        first = counter.fetch_add(first);
    }
    subgroup::shuffle(first, last as usize % subgroup::size()) + below
}

/// A tile of keys in shared memory. The high words of 64-bit keys follow all the low ones.
#[device]
mod stage {
    use sarek::prelude::*;

    pub const WORDS: usize = 4096;

    fn len<W: Integer>() -> usize {
        WORDS * 32 / W::BITS as usize
    }

    pub fn store<W: Integer>(stage: &mut [u32; WORDS], at: usize, key: W) {
        for part in 0..W::BITS / 32 {
            let word = (key >> (32 * part)).to_usize() as u32;
            stage[part as usize * len::<W>() + at % len::<W>()] = word;
        }
    }

    pub fn load<W: Integer>(stage: &[u32; WORDS], at: usize) -> W {
        let mut key = W::ZERO;
        for part in 0..W::BITS / 32 {
            let word = stage[part as usize * len::<W>() + at % len::<W>()];
            key |= W::from_usize(word as usize) << (32 * part);
        }
        key
    }
}

/// The most keys that a thread holds.
#[device]
const HELD: usize = stage::WORDS / BLOCK;

/// The thread's keys, which lie a subgroup's size apart. `filler` stands in for those past the end.
#[device]
fn load_keys<W: Integer>(keys: &[W], first: usize, filler: W) -> [W; HELD] {
    let (held, mut own) = (tile_len::<W>() / BLOCK, [filler; HELD]);
    let position = |k: usize| first + k * subgroup::size();
    if position(held - 1) < keys.len() {
        #[unroll]
        for k in 0..held {
            own[k] = keys[position(k)];
        }
    } else {
        #[unroll]
        for k in 0..held {
            own[k] = get_or(keys, position(k), filler);
        }
    }
    own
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
    let (t, tile, len) = (thread_id().x, block_id().x as u32, tile_len::<W>());
    let (start, held) = (tile * len as u32, len / BLOCK);
    let present = (keys.len() as u32 - start).min(len as u32);
    let (stage, shifts) = (shared::<[u32; stage::WORDS]>(), shared::<[u32; BLOCK]>());

    // A subgroup holds neighbouring keys. What fills a short tile sorts after them all.
    let first = subgroup::id() * held * subgroup::size() + subgroup::lane();
    let own = load_keys(keys, block_id().x * len + first, digit.order.bits(W::MAX));
    let place = get_or(places, (t as u32 * stride + tile) as usize, 0);

    let counters = cleared_counters();
    let own_counter = |key: W| counter(counters, subgroup::id(), digit.of(key));
    #[unroll]
    for k in 0..held {
        own_counter(own[k]).fetch_add(1);
    }
    let digit_start = counts_to_places(counters);
    shifts[t] = if places.is_empty() {
        0
    } else {
        place.wrapping_sub(digit_start)
    };
    let mut taken = [0; HELD];
    #[unroll]
    for k in 0..held {
        taken[k] = take_place(digit.of(own[k]) as u32, own_counter(own[k])) as usize % len;
        stage::store(stage, taken[k], own[k]);
    }
    barrier();

    let destination = |digit: usize, at: u32| shifts[digit % BLOCK].wrapping_add(at);
    let left = present.saturating_sub(t as u32);
    #[unroll]
    for k in 0..held {
        let key: W = stage::load(stage, k * BLOCK + t);
        let to = destination(digit.of(key), (k * BLOCK) as u32).wrapping_add(t as u32);
        if ((k * BLOCK) as u32) < left {
            put(sorted, to as usize, key);
        }
    }
    if words == 0 {
        return;
    }

    // Each place in the stage now learns its key's digit, and where in the tile the key came from.
    #[unroll(1)]
    for k in 0..held {
        stage[k * BLOCK + t] = digit.of(stage::load(stage, k * BLOCK + t)) as u32;
    }
    barrier();
    #[unroll]
    for k in 0..held {
        stage[taken[k] % len] += ((first + k * subgroup::size()) as u32) << DIGIT_BITS;
    }
    barrier();
    move_elements(values, moved, words, present, |at| {
        let entry = stage[at as usize % len];
        (
            start + (entry >> DIGIT_BITS),
            destination(entry as usize, at),
        )
    });
}
