//! A chain of element-wise math: a sine, an exponential, a square root and a hyperbolic tangent.

use sarek::prelude::*;

#[device]
pub fn ripple(x: f32, y: f32) -> f32 {
    let wave = (8.0 * x).sin() * (-y * y).exp();
    (wave.mul_add(wave, 1.0).sqrt() + x).tanh()
}

#[kernel]
pub fn chain(#[each] x: f32, #[each] y: f32, #[each] out: &mut f32) {
    *out = ripple(x, y);
}
