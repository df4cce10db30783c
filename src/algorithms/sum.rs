//! Sums in two launches: each block adds its share, and then one block adds the shares.
//!
//! Never lets timing or a view's alignment decide the order of the additions.

use super::scalar::by_width;
use super::word::{Word, add, nothing};
use super::{Scalar, require};
use crate::__private::{Instance, reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{Result, Slice};

#[device]
const BLOCK: usize = 256;

/// The runs of four elements that a thread loads before it waits for any.
#[device]
const QUADS: usize = 4;

#[device]
const TILE: usize = BLOCK * QUADS * 4;

/// Their sums make one tile for the second launch.
const MOST_BLOCKS: usize = TILE;

/// The sum of the elements. Integers wrap.
///
/// Floats are added in a tree that depends only on the length and the device, so each run gives the
/// same bits. As in std, the sum of no floats is -0.0.
pub fn sum<T: Scalar>(gpu: &Device, values: &Slice<T>) -> Result<T> {
    let mut total = scratch(gpu, 1)?;
    sum_into(gpu, values, &mut total)?;
    Ok(total.to_vec()?[0])
}

/// Queues the writing of the [`sum`] to `total`, which has one element.
pub fn sum_into<T: Scalar>(gpu: &Device, values: &Slice<T>, total: &mut Slice<T>) -> Result<()> {
    require("sum_into", total.len() == 1, || {
        format!("`total` has {} elements, and must have 1", total.len())
    })?;
    by_width!(T, W => {
        let (values, mut total) = (reinterpret(values)?, reinterpret_mut(total)?);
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
    if values.len() <= TILE {
        return launch(values, total);
    }
    let mut shares = scratch(gpu, values.len().div_ceil(TILE).min(MOST_BLOCKS))?;
    launch(values, &mut shares)?;
    launch(&shares, total)
}

/// Blocks take the whole tiles in turn, and then the elements that are left.
#[kernel(block = BLOCK, instances(W = [u32, u64], FLOAT = [false, true]))]
fn sum_shares<W: Word, const FLOAT: bool>(values: &[W], sums: &mut [W]) {
    let (t, tiles) = (thread_id().x, values.len() / TILE);
    let mut lanes = [nothing::<W, FLOAT>(); 4];
    let mut tile = block_id().x;
    #[unroll(1)]
    while tile < tiles {
        for quad in 0..QUADS {
            for k in 0..4 {
                let value = values[tile * TILE + 4 * (quad * BLOCK + t) + k];
                lanes[k] = add::<W, FLOAT>(lanes[k], value);
            }
        }
        tile += grid_dim().x;
    }
    let add = add::<W, FLOAT>;
    let mut sum = add(add(lanes[0], lanes[1]), add(lanes[2], lanes[3]));
    let mut at = tiles * TILE + global_id().x;
    #[unroll(1)]
    while at < values.len() {
        sum = add(sum, values[at]);
        at += grid_dim().x * BLOCK;
    }
    let sum = block::reduce(sum, add);
    if t == 0 {
        sums[block_id().x] = sum;
    }
}
