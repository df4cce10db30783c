//! One step of heat diffusion with a 5-point stencil. The border keeps its values.

use sarek::prelude::*;

#[kernel(block = (32, 8))]
pub fn stencil(n: usize, rate: f32, old: &[f32], new: &mut [f32]) {
    let (x, y) = (global_id().x, global_id().y);
    if x >= n || y >= n {
        return;
    }
    let i = y * n + x;
    let centre = old[i];
    new[i] = if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let around = old[i - 1] + old[i + 1] + old[i - n] + old[i + n];
        rate.mul_add(centre.mul_add(-4.0, around), centre)
    } else {
        centre
    };
}
