//! Stream compaction in three steps: count each tile's set flags, scan the counts, and scatter.
//!
//! ```text
//! flags, in tiles   1 0 1 | 0 0 1 | 1 1 0
//! counts            2       1       2
//! ends              2       3       5        tile t fills dst[ends[t - 1]..ends[t]]
//! ```
//!
//! The host reads the total before the scatter, so nothing is written if `dst` is too short.

use super::payload::{move_elements, words_in};
use super::tile::{BLOCK, get_or, put_for_block};
use super::{inclusive_scan, require, require_same_len};
use crate::__private::{reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The neighbouring flags that a thread reads.
#[device]
const FLAGS: usize = 16;

#[device]
const TILE: usize = BLOCK * FLAGS;

/// Copies each element of `src` whose flag is set to the front of `dst`, in order, and returns how
/// many there are. The rest of `dst` is unchanged, and it is an error if `dst` is too short.
///
/// An element is of any type whose size on the device is a multiple of 4 bytes.
pub fn compact<T: Element>(
    gpu: &Device,
    src: &Slice<T>,
    flags: &Slice<bool>,
    dst: &mut Slice<T>,
) -> Result<usize> {
    require_same_len("compact", ("src", src.len()), ("flags", flags.len()))?;
    let words = words_in::<T>("compact")?;
    let tiles = src.len().div_ceil(TILE);
    if tiles == 0 {
        return Ok(0);
    }
    let grid = Grid::blocks(tiles);
    let mut counts = scratch(gpu, tiles)?;
    let mut ends = scratch(gpu, tiles)?;
    count_flags::launch(gpu, grid, flags, &mut counts)?;
    inclusive_scan(gpu, &counts, &mut ends)?;
    let kept = ends.view(tiles - 1..)?.to_vec()?[0] as usize;
    require("compact", kept <= dst.len(), || {
        format!("{kept} flags are set, but `dst` has {} elements", dst.len())
    })?;
    let src = reinterpret(src)?;
    let mut dst = reinterpret_mut(dst)?;
    move_flagged::launch(gpu, grid, flags, &ends, words, &src, &mut dst)?;
    Ok(kept)
}

/// This thread's flags, as a bit mask.
#[device]
fn own_flags(flags: &[bool]) -> u32 {
    let (first, mut bits) = (global_id().x as u32 * FLAGS as u32, 0);
    for k in 0..FLAGS as u32 {
        bits |= u32::from(get_or(flags, (first + k) as usize, false)) << k;
    }
    bits
}

#[kernel(block = BLOCK)]
#[inline]
fn count_flags(flags: &[bool], counts: &mut [u32]) {
    put_for_block(counts, block::sum(own_flags(flags).count_ones()));
}

/// Lists the indices of a tile's flagged elements in shared memory, and then copies those elements
/// with coalesced stores. `ends[t]` is the number of flags that are set in tiles `0..=t`.
#[kernel(block = BLOCK)]
#[inline]
fn move_flagged(flags: &[bool], ends: &[u32], words: u32, src: &[u32], dst: &mut [u32]) {
    let (tile, origins) = (block_id().x as u32, shared::<[u32; TILE]>());
    let start = get_or(ends, tile.wrapping_sub(1) as usize, 0);
    let count = get_or(ends, tile as usize, 0) - start;
    let mut bits = own_flags(flags);
    let mut place = block::exclusive_sum(bits.count_ones());
    for _ in 0..bits.count_ones() {
        origins[place as usize % TILE] = (global_id().x * FLAGS) as u32 + bits.trailing_zeros();
        (bits, place) = (bits & (bits - 1), place + 1);
    }
    barrier();
    move_elements(src, dst, words, count, |at| {
        (origins[at as usize % TILE], start + at)
    });
}
