//! The gradient of a layer norm's input, in `bf16`, with a block for each row.

use half::bf16;

use crate::prelude::*;

#[kernel(block = 256)]
fn layer_norm_backward(
    channels: usize,
    means: &[f32],
    scales: &[f32],
    weight: &[bf16],
    x: &[bf16],
    dy: &[bf16],
    dx: &mut [bf16],
) {
    let sums = shared::<[[f32; 256]; 2]>();
    let row = block_id().x;
    let t = thread_id().x;
    sums[0][t] = 0.0;
    sums[1][t] = 0.0;
    for c in (t..channels).step_by(256) {
        let normal = (x[row * channels + c].to_f32() - means[row]) * scales[row];
        let gradient = weight[c].to_f32() * dy[row * channels + c].to_f32();
        sums[0][t] += gradient;
        sums[1][t] += gradient * normal;
    }
    barrier();
    let mut active = 128;
    while active >= 1 {
        if t < active {
            sums[0][t] += sums[0][t + active];
            sums[1][t] += sums[1][t + active];
        }
        barrier();
        active >>= 1;
    }
    for c in (t..channels).step_by(256) {
        let normal = (x[row * channels + c].to_f32() - means[row]) * scales[row];
        let gradient = weight[c].to_f32() * dy[row * channels + c].to_f32();
        let centred = gradient - (sums[0][0] + normal * sums[1][0]) / channels as f32;
        dx[row * channels + c] = bf16::from_f32(centred * scales[row]);
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, channels) = scale.pick((3, 300), (12_000, 1600));
    Draft::blocks(layer_norm_backward::compiled(), rows)
        .ints([channels])
        .input(rows, signed)
        .input(rows, |rng| 1.0 + rng.f32())
        .input(channels, signed_bf16)
        .input(rows * channels, signed_bf16)
        .input(rows * channels, signed_bf16)
        .output::<bf16>(rows * channels)
}
