//! A quantised 3 x 3 convolution layer with a ReLU, with a thread for each output.

use crate::prelude::*;

#[kernel]
fn conv_i8(
    batch: usize,
    inputs: usize,
    outputs: usize,
    side: usize,
    x: &[i8],
    weights: &[i8],
    out: &mut [i8],
) {
    let i = global_id().x;
    let out_side = side - 2;
    if i >= batch * outputs * out_side * out_side {
        return;
    }
    let col = i % out_side;
    let row = i / out_side % out_side;
    let filter = i / (out_side * out_side) % outputs;
    let image = i / (out_side * out_side * outputs);
    let mut sum = 0;
    for c in 0..inputs {
        for r in 0..3 {
            for s in 0..3 {
                let pixel = x[((image * inputs + c) * side + row + r) * side + col + s];
                sum += pixel as i32 * weights[((filter * inputs + c) * 3 + r) * 3 + s] as i32;
            }
        }
    }
    out[i] = (sum >> 10).clamp(0, 127) as i8;
}

pub fn draft(scale: Scale) -> Draft {
    let (batch, inputs, outputs, side) = scale.pick((2, 2, 3, 9), (16, 16, 32, 58));
    let n = batch * outputs * (side - 2) * (side - 2);
    Draft::threads(conv_i8::compiled(), n)
        .ints([batch, inputs, outputs, side])
        .input(batch * inputs * side * side, |rng| rng.i8(..))
        .input(outputs * inputs * 9, |rng| rng.i8(..))
        .output::<i8>(n)
}
