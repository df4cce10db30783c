//! Sums by a two-pass tree reduction: each block adds its tiles into a partial sum, and a second launch
//! of one block adds the partial sums.
//!
//! There are no atomics, so the order of the additions is fixed and float sums are reproducible.

use super::scalar::by_width;
use super::tile::{BLOCK, blocks_for, put_for_block, tile_len, visit_share};
use super::word::{Word, add, identity};
use super::{Scalar, require};
use crate::__private::{Instance, reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Result, Slice};

/// The sum of the elements. Integers wrap.
///
/// Floats are added in a tree that depends only on the length and the device, so each run gives the
/// same bits. As in std, the sum of no floats is -0.0.
pub fn sum<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<T> {
    let mut total = scratch(gpu, 1)?;
    sum_into(gpu, values, &mut total)?;
    Ok(total.to_vec()?[0])
}

/// Queues a [`sum`] whose result goes to `total`, which has one element.
pub fn sum_into<T: Scalar>(gpu: &Device, values: &Slice<T>, total: &mut Slice<T>) -> Result<()> {
    require("sum_into", total.len() == 1, || {
        format!("`total` has {} elements, and must have 1", total.len())
    })?;
    by_width!(T, W => {
        let values = reinterpret(values)?;
        let mut total = reinterpret_mut(total)?;
        if T::IS_FLOAT {
            sum_words::<W, true>(gpu, &values, &mut total)
        } else {
            sum_words::<W, false>(gpu, &values, &mut total)
        }
    })
}

fn sum_words<W: Word, const FLOAT: bool>(
    gpu: &Device,
    values: &Slice<W>,
    total: &mut Slice<W>,
) -> Result<()>
where
    sum_shares<W, FLOAT>: Instance,
{
    let launch = |values: &Slice<W>, sums: &mut Slice<W>| {
        sum_shares::<W, FLOAT>::launch(gpu, Grid::blocks(sums.len()), values, sums)
    };
    // The partial sums must fit the single tile that the second launch reads.
    let blocks = blocks_for::<W>(values.len(), tile_len::<W>());
    if blocks == 1 {
        return launch(values, total);
    }
    let mut partials = scratch(gpu, blocks)?;
    launch(values, &mut partials)?;
    launch(&partials, total)
}

#[kernel(block = BLOCK, instances(W = [u32, u64], FLOAT = [false, true]))]
fn sum_shares<W: Word, const FLOAT: bool>(values: &[W], sums: &mut [W]) {
    let mut sum = identity::<W, FLOAT>();
    visit_share(values, |_, value| sum = add::<W, FLOAT>(sum, value));
    put_for_block(sums, block::reduce(sum, add::<W, FLOAT>));
}
