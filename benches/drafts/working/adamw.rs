//! A step of the AdamW optimiser, with `bf16` gradients and `f32` state.

use half::bf16;

use crate::prelude::*;

#[kernel(block = 512)]
fn adamw(
    n: usize,
    rate: f32,
    beta1: f32,
    beta2: f32,
    correction1: f32,
    correction2: f32,
    decay: f32,
    gradients: &[bf16],
    weights: &mut [f32],
    m: &mut [f32],
    v: &mut [f32],
) {
    let i = global_id().x;
    if i >= n {
        return;
    }
    let g = gradients[i].to_f32();
    m[i] = beta1 * m[i] + (1.0 - beta1) * g;
    v[i] = beta2 * v[i] + (1.0 - beta2) * g * g;
    let update = (m[i] / correction1) / ((v[i] / correction2).sqrt() + 1e-8);
    weights[i] -= rate * (update + decay * weights[i]);
}

pub fn draft(scale: Scale) -> Draft {
    let n: usize = scale.pick(700, 7_087_872);
    Draft::threads(adamw::compiled(), n)
        .values([n])
        .values([0.01f32, 0.9, 0.999, 0.65, 0.3, 0.1])
        .input(n, |rng| {
            bf16::from_f32((0.1 + rng.f32()).copysign(signed(rng)))
        })
        .in_place(n, signed)
        .in_place(n, signed)
        .in_place(n, |rng| 0.1 + rng.f32())
}
