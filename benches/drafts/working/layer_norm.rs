//! Normalises a row in each block, with tree reductions in shared memory.

use crate::prelude::*;

#[kernel(block = 128)]
fn layer_norm(channels: usize, x: &[f32], weight: &[f32], bias: &[f32], out: &mut [f32]) {
    let sums = shared::<[f32; 128]>();
    let squares = shared::<[f32; 128]>();
    let row = block_id().x;
    let t = thread_id().x;
    let mut sum = 0.0;
    let mut square = 0.0;
    for c in (t..channels).step_by(block_dim().x) {
        let value = x[row * channels + c];
        sum += value;
        square += value * value;
    }
    sums[t] = sum;
    squares[t] = square;
    barrier();
    let mut stride = block_dim().x / 2;
    while stride > 0 {
        if t < stride {
            sums[t] += sums[t + stride];
            squares[t] += squares[t + stride];
        }
        barrier();
        stride /= 2;
    }
    let mean = sums[0] / channels as f32;
    let scale = 1.0 / (squares[0] / channels as f32 - mean * mean + 1e-5).sqrt();
    for c in (t..channels).step_by(block_dim().x) {
        out[row * channels + c] = (x[row * channels + c] - mean) * scale * weight[c] + bias[c];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, channels) = scale.pick((3, 200), (24_576, 768));
    Draft::blocks(layer_norm::compiled(), rows)
        .ints([channels])
        .input(rows * channels, signed)
        .input(channels, signed)
        .input(channels, signed)
        .output::<f32>(rows * channels)
}
