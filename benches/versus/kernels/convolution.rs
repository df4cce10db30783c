//! A 2D convolution with a small filter passed by value, one pixel for each thread.

use sarek::prelude::*;

/// The filter's side.
#[device]
pub const TAPS: usize = 5;

/// `out` is `n` pixels square, and `image` has `TAPS - 1` more along each side.
#[kernel(block = (32, 8))]
pub fn convolution(n: usize, filter: [[f32; TAPS]; TAPS], image: &[f32], out: &mut [f32]) {
    let (x, y) = (global_id().x, global_id().y);
    if x < n && y < n {
        let width = n + TAPS - 1;
        let mut sum = 0.0f32;
        for dy in 0..TAPS {
            for dx in 0..TAPS {
                sum = filter[dy][dx].mul_add(image[(y + dy) * width + x + dx], sum);
            }
        }
        out[y * n + x] = sum;
    }
}
