//! Permutes `[batch, time, 3, heads, width]` into queries, keys and values of `[batch, heads, time, width]`.

use crate::prelude::*;

#[kernel]
fn split_heads(
    batch: usize,
    time: usize,
    heads: usize,
    width: usize,
    qkv: &[f32],
    q: &mut [f32],
    k: &mut [f32],
    v: &mut [f32],
) {
    let i = global_id().x;
    if i < batch * heads * time * width {
        let b = i / (heads * time * width);
        let h = i / (time * width) % heads;
        let t = i / width % time;
        let d = i % width;
        let from = ((b * time + t) * 3 * heads + h) * width + d;
        q[i] = qkv[from];
        k[i] = qkv[from + heads * width];
        v[i] = qkv[from + 2 * heads * width];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (batch, time, heads, width) = scale.pick((2, 5, 3, 12), (9, 1000, 12, 64));
    let n = batch * heads * time * width;
    Draft::threads(split_heads::compiled(), n)
        .ints([batch, time, heads, width])
        .input(3 * n, signed)
        .output::<f32>(n)
        .output::<f32>(n)
        .output::<f32>(n)
}
