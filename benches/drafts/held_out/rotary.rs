//! Rotary position embedding in `f16` arithmetic. A position's row holds 64 cosines, then 64 sines.

use half::f16;

use crate::prelude::*;

#[kernel(block = (64, 4))]
fn rotary(heads: usize, positions: &[u32], table: &[f16], x: &[f16], out: &mut [f16]) {
    let token = block_id().x;
    let d = thread_id().x;
    let angles = &table[positions[token] as usize * 128..][..128];
    for head in (thread_id().y..heads).step_by(4) {
        let at = (token * heads + head) * 128 + d;
        let (a, b) = (x[at], x[at + 64]);
        out[at] = a * angles[d] - b * angles[d + 64];
        out[at + 64] = b * angles[d] + a * angles[d + 64];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (tokens, heads, context) = scale.pick((3, 6, 10), (10_000, 28, 4096));
    Draft::blocks(rotary::compiled(), tokens)
        .ints([heads])
        .input(tokens, |rng| rng.u32(..context as u32))
        .input(context * 128, signed_f16)
        .input(tokens * heads * 128, signed_f16)
        .output::<f16>(tokens * heads * 128)
}
