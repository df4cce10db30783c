//! `min`, `max`, `argmin` and `argmax`, as one reduction over (rank, index) pairs.
//!
//! Each block finds its least pair, and the host picks the least of those, so the lowest index wins a
//! tie. A maximum is a minimum in the reversed [`Order`]. Ranks are measured from that of the leading
//! infinity with wrapping subtraction, which puts the NaNs of both signs after every number.

use super::Scalar;
use super::order::Order;
use super::scalar::{by_width, same_bits};
use super::tile::{BLOCK, blocks_for, put_for_block, visit_share};
use crate::__private::{Instance, reinterpret, scratch};
use crate::prelude::*;
use crate::{Result, Slice};

/// Enough to fill a large GPU twice, and few enough to read back at once.
const MAX_BLOCKS: usize = 2048;

/// The least element, if there is any. A NaN loses to a number, and -0.0 is less than 0.0.
pub fn min<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<Option<T>> {
    Ok(argmin(gpu, values)?.map(|(_, value)| value))
}

/// The greatest element, if there is any. A NaN loses to a number, and -0.0 is less than 0.0.
pub fn max<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<Option<T>> {
    Ok(argmax(gpu, values)?.map(|(_, value)| value))
}

/// The first position of the [`min`], and its value.
pub fn argmin<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<Option<(usize, T)>> {
    by_width!(T, W => first_in(gpu, values, Order::<W>::of::<T>(), f64::NEG_INFINITY))
}

/// The first position of the [`max`], and its value.
pub fn argmax<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<Option<(usize, T)>> {
    by_width!(T, W => first_in(gpu, values, Order::<W>::of::<T>().reversed(), f64::INFINITY))
}

/// The index and value of the first element in `order`. `limit` is the infinity that no number precedes.
fn first_in<T: Scalar, W: Integer>(
    gpu: &Device,
    values: &Slice<T>,
    order: Order<W>,
    limit: f64,
) -> Result<Option<(usize, T)>>
where
    find_first<W>: Instance,
{
    // Only NaNs rank before `origin`, so subtracting it wraps them round to the far end.
    let origin = order.rank(same_bits(T::from_f64(limit)));
    let mut candidates = scratch(gpu, blocks_for::<W>(values.len(), MAX_BLOCKS))?;
    let grid = Grid::blocks(candidates.len());
    find_first::<W>::launch(
        gpu,
        grid,
        order,
        origin,
        &*reinterpret(values)?,
        &mut candidates,
    )?;
    let first = candidates.to_vec()?.into_iter().min();
    Ok(first.filter(|_| !values.is_empty()).map(|(distance, at)| {
        let bits = order.bits(distance.wrapping_add(origin));
        (at as usize, same_bits(bits))
    }))
}

/// Each block writes the least `rank - origin` among its elements, and the first index that has it.
#[kernel(block = BLOCK, instances(W = [u32, u64]))]
fn find_first<W: Integer>(order: Order<W>, origin: W, values: &[W], candidates: &mut [(W, u32)]) {
    // If this initial pair wins, every element's distance is `W::MAX`, so index 0 is right.
    let (mut least, mut position) = (W::MAX, 0);
    visit_share(values, |at, value| {
        let distance = order.rank(value).wrapping_sub(origin);
        if distance < least {
            (least, position) = (distance, at as u32);
        }
    });
    let first = block::reduce((least, position), |a, b| {
        let is_earlier = (b.0 < a.0) | ((b.0 == a.0) & (b.1 < a.1));
        if is_earlier { b } else { a }
    });
    put_for_block(candidates, first);
}
