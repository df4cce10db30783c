//! The kernels that GPT-2 needs beyond `sarek::algorithms`.
//!
//! A pass through the model takes each sequence's last few tokens. So the first of those is at the
//! position `lengths[sequence] - count`, which only the device knows.

use half::f16;
use sarek::prelude::*;

/// The neighbouring numbers that a thread copies: 16 bytes.
#[device]
pub const RUN: usize = 8;

#[device]
const CHOOSERS: usize = 256;

/// Sets `x[sequence][nth]` to the sum of a token's and a position's embeddings. A thread for each entry.
#[kernel]
pub fn embed(
    tokens: Array<u32, 2>,
    lengths: &[u32],
    by_token: Array<f16, 2>,
    by_position: Array<f16, 2>,
    mut x: ArrayMut<f16, 3>,
) {
    let Dim3 {
        x: column,
        y: nth,
        z: sequence,
    } = global_id();
    if column < x.extent(2) {
        let position = lengths[sequence] as usize - x.extent(1) + nth;
        let token = tokens[[sequence, position]] as usize;
        x[[sequence, nth, column]] = by_token[[token, column]] + by_position[[position, column]];
    }
}

/// Copies the new tokens' keys and values to their positions in a cache. A thread for each run.
#[kernel(block = 192)]
pub fn append(new: Array<f16, 3>, lengths: &[u32], mut cache: ArrayMut<f16, 3>) {
    let Dim3 {
        x: run,
        y: nth,
        z: sequence,
    } = global_id();
    if run < new.extent(2) / RUN {
        let position = lengths[sequence] as usize - new.extent(1) + nth;
        let values: [f16; RUN] = std::array::from_fn(|at| new[[sequence, nth, run * RUN + at]]);
        for (at, value) in values.into_iter().enumerate() {
            cache[[sequence, position, run * RUN + at]] = value;
        }
    }
}

/// Adds to each sequence the first token with the greatest logit, and notes it in `last`. A block for each
/// sequence.
#[kernel(block = CHOOSERS)]
pub fn choose(
    logits: Array<f32, 2>,
    mut tokens: ArrayMut<u32, 2>,
    lengths: &mut [u32],
    last: &mut [u32],
) {
    let sequence = block_id().x;
    let better = |a: (f32, u32), b: (f32, u32)| {
        if b.0 > a.0 || (b.0 == a.0 && b.1 < a.1) {
            b
        } else {
            a
        }
    };
    let own = (thread_id().x..logits.extent(1)).step_by(CHOOSERS);
    let own = own.map(|token| (logits[[sequence, token]], token as u32));
    let (_, token) = block::reduce(own.fold((f32::NEG_INFINITY, 0), better), better);
    if thread_id().x == 0 {
        tokens[[sequence, lengths[sequence] as usize]] = token;
        lengths[sequence] += 1;
        last[sequence] = token;
    }
}
