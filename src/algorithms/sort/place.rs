//! The last step of a radix pass (the *downsweep*): scatters each tile's keys and values.
//!
//! A block first sorts its tile by the digit with a counting sort in shared memory. Each subgroup counts
//! its digits, a scan turns the counts into places, and `peers` hands the places out in the keys'
//! original order. Keys of one digit are then neighbours, so the stores to global memory are coalesced.

use super::digit::{COUNTERS, DIGIT_BITS, Digit, clear_counters, digits_for};
use super::peers::take_place;
use super::stage::{Stage, WORDS, key_at, set_key};
use crate::algorithms::payload::move_elements;
use crate::algorithms::tile::{BLOCK, get_or, tile_len};
use crate::prelude::*;

/// The counter for a digit, in a subgroup's row of them.
#[device]
fn counter(counters: &Stage, subgroup: usize, digit: usize) -> &Atomic<u32> {
    &counters[subgroup * digits_for(subgroup::size()) % COUNTERS + digit]
}

/// Replaces each subgroup's count of a digit with the place, in the sorted tile, of its first key with
/// that digit. Thread `d` returns the place where digit `d` starts.
#[device]
fn counts_to_places(counters: &Stage) -> u32 {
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

/// The most keys that a thread holds.
#[device]
const HELD: usize = WORDS / BLOCK;

/// Loads this thread's keys, which are a subgroup's size apart. Keys past the end become `filler`.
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
        for (k, key) in own[..held].iter_mut().enumerate() {
            *key = get_or(keys, position(k), filler);
        }
    }
    own
}

/// Moves one tile of `keys` to `sorted`, and its `values` to `moved`.
///
/// `places` is the scan of what `count_digits` wrote, whose rows have `stride` columns. It is empty
/// if there is only one tile. `values` has `words` words for each key, which may be 0.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
pub fn move_keys<W: Integer>(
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
    let (stage, shifts) = (&*shared::<Stage>(), shared::<[u32; BLOCK]>());

    // A subgroup holds neighbouring keys. A partial tile is filled with the highest rank, which sorts last.
    let first = subgroup::id() * held * subgroup::size() + subgroup::lane();
    let own = load_keys(keys, block_id().x * len + first, digit.order.bits(W::MAX));
    let place = get_or(places, (t as u32 * stride + tile) as usize, 0);

    clear_counters(stage);
    let own_counter = |key: W| counter(stage, subgroup::id(), digit.of(key));
    #[unroll]
    for &key in &own[..held] {
        own_counter(key).fetch_add(1);
    }
    let digit_start = counts_to_places(stage);
    // How far each digit's keys move from the sorted tile to the output.
    shifts[t] = if places.is_empty() {
        0
    } else {
        place.wrapping_sub(digit_start)
    };
    let mut taken = [0; HELD];
    #[unroll]
    for k in 0..held {
        taken[k] = take_place(digit.of(own[k]) as u32, own_counter(own[k])) as usize % len;
    }
    barrier();
    #[unroll]
    for k in 0..held {
        set_key(stage, taken[k], own[k]);
    }
    barrier();

    let destination = |digit: usize, at: u32| shifts[digit % BLOCK].wrapping_add(at);
    let left = present.saturating_sub(t as u32);
    // A load is not moved above a branch, so all the loads come before the first conditional store.
    let (mut ordered, mut to) = (own, [0; HELD]);
    #[unroll]
    for (k, key) in ordered[..held].iter_mut().enumerate() {
        *key = key_at(stage, k * BLOCK + t);
    }
    #[unroll]
    for k in 0..held {
        to[k] = destination(digit.of(ordered[k]), (k * BLOCK) as u32).wrapping_add(t as u32);
    }
    #[unroll]
    for k in 0..held {
        if (((k * BLOCK) as u32) < left) & ((to[k] as usize) < sorted.len()) {
            sorted[to[k] as usize] = ordered[k];
        }
    }
    if words == 0 {
        return;
    }

    // To move the values, replace each staged key with `index in the tile << DIGIT_BITS | digit`.
    #[unroll(1)]
    for k in 0..held {
        stage[k * BLOCK + t].store(digit.of(key_at(stage, k * BLOCK + t)) as u32);
    }
    barrier();
    #[unroll]
    for k in 0..held {
        stage[taken[k] % len].fetch_add(((first + k * subgroup::size()) as u32) << DIGIT_BITS);
    }
    barrier();
    move_elements(values, moved, words, present, |at| {
        let entry = stage[at as usize % len].load();
        let origin = start + (entry >> DIGIT_BITS);
        (origin, destination(entry as usize, at))
    });
}
