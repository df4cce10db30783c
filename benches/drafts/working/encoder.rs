//! A transformer's first layer, in `bf16`: each token's embedding plus its position's.

use half::bf16;

use crate::prelude::*;

#[kernel]
fn encoder(
    batch: usize,
    time: usize,
    channels: usize,
    tokens: &[i32],
    words: &[bf16],
    positions: &[bf16],
    out: &mut [bf16],
) {
    let i = global_id().x;
    if i < batch * time * channels {
        let c = i % channels;
        let t = i / channels % time;
        let b = i / channels / time;
        let token = tokens[b * time + t] as usize;
        out[i] = words[token * channels + c] + positions[t * channels + c];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (batch, time, channels, words) = scale.pick((2, 7, 40, 30), (24, 1024, 768, 50_257));
    Draft::threads(encoder::compiled(), batch * time * channels)
        .ints([batch, time, channels])
        .input(batch * time, |rng| rng.i32(0..words as i32))
        .input(words * channels, signed_bf16)
        .input(time * channels, signed_bf16)
        .output::<bf16>(batch * time * channels)
}
