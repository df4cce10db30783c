//! A stable least-significant-digit (LSD) radix sort, in the reduce-then-scan style.
//!
//! Keys are sorted by their ranks (see [`Order`]), one digit per pass. A pass has three launches, so no
//! block ever waits for another:
//!
//! 1. `count` builds a histogram of each tile's digits, in a table with one row per digit value.
//! 2. An exclusive scan of the table gives the output position of each tile's first key of each digit.
//! 3. `place` sorts each tile by the digit in shared memory, and scatters it to those positions.
//!
//! ```text
//! digits     tile 0: 1 0 1     tile 1: 0 0 1
//! counts     digit 0: [1, 2]   digit 1: [2, 1]
//! places     digit 0: [0, 1]   digit 1: [3, 5]
//! ```
//!
//! Keys with equal digits keep their order between tiles because the scan runs along each row, and
//! within a tile because `place` ranks them in order. Every pass is thus stable, which LSD needs.

mod count;
mod digit;
mod peers;
mod place;
mod stage;

use count::count_digits;
use digit::{Digit, ROWS, digits_for};
use place::move_keys;

use super::order::Order;
use super::payload::words_in;
use super::scalar::by_width;
use super::tile::tile_len;
use super::{Scalar, exclusive_scan, require_same_len};
use crate::__private::{Instance, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Element, Result, Slice};

/// The counting kernel gives a block several tiles only if that leaves at least this many blocks.
const ENOUGH_BLOCKS: usize = 1024;

/// Queues a sort of the elements into rising order, which for floats is that of `total_cmp`.
///
/// It takes scratch memory for a copy of the elements, and an eighth as much again for counts.
pub fn sort<T: Scalar>(gpu: &Device, values: &mut Slice<T>) -> Result<()> {
    sort_with(gpu, values, &mut scratch(gpu, 0)?)
}

/// Queues a [`sort`] of `keys` that moves `values[i]` with `keys[i]`. The slices must be equally long.
/// Values with equal keys keep their order.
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
    // Passes alternate between two buffers, so an even number ends in the caller's. Rounding up makes
    // some digits overlap, which does not change the result.
    let passes = W::BITS.div_ceil(digits.ilog2()).next_multiple_of(2);
    let tiles = keys.len().div_ceil(tile_len::<W>());
    let span_bits = (tiles / ENOUGH_BLOCKS).clamp(1, ROWS).ilog2();
    let stride = tiles.next_multiple_of(1 << span_bits);
    // A single tile needs no counts but its own.
    let table = if tiles == 1 { 0 } else { digits * stride };
    let mut counts = scratch(gpu, table)?;
    let mut places = scratch(gpu, table)?;
    let mut spare_keys = &mut *scratch(gpu, keys.len())?;
    let mut spare_values = &mut *scratch(gpu, values.len())?;
    let words = (values.len() / keys.len()) as u32;

    let (mut keys, mut values) = (keys, values);
    for pass in 0..passes {
        let digit = Digit {
            order,
            shift: pass * W::BITS / passes,
            mask: digits as u32 - 1,
        };
        if tiles > 1 {
            let grid = Grid::blocks(stride >> span_bits);
            count_digits::<W>::launch(gpu, grid, digit, span_bits, keys, &mut counts)?;
            exclusive_scan(gpu, &counts, &mut places)?;
        }
        move_keys::<W>::launch(
            gpu,
            Grid::blocks(tiles),
            digit,
            stride as u32,
            &places,
            keys,
            spare_keys,
            words,
            values,
            spare_values,
        )?;
        std::mem::swap(&mut keys, &mut spare_keys);
        std::mem::swap(&mut values, &mut spare_values);
    }
    Ok(())
}
