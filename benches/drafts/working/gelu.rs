//! The GELU activation of `f16`s, by its `tanh` approximation.

use half::f16;

use crate::prelude::*;

#[kernel]
fn gelu(x: &[f16], out: &mut [f16]) {
    let i = global_id().x;
    if i < out.len() {
        let v = x[i].to_f32();
        let inner = 0.797_884_6 * (v + 0.044715 * v * v * v);
        out[i] = f16::from_f32(0.5 * v * (1.0 + inner.tanh()));
    }
}

pub fn draft(scale: Scale) -> Draft {
    let n = scale.pick(700, 8 * 1024 * 3072);
    Draft::threads(gelu::compiled(), n)
        .input(n, |rng| f16::from_f32(3.0 * signed(rng)))
        .output::<f16>(n)
        .len_for_cpp(n)
}
