//! A dot product: threads stride over the inputs, and each block adds its sum to the total.

use sarek::prelude::*;

#[device]
pub const BLOCK: usize = 256;

#[kernel(block = BLOCK)]
pub fn dot(x: &[[f32; 4]], y: &[[f32; 4]], total: &[Atomic<f32>]) {
    let mut sum = 0.0f32;
    for i in (global_id().x..x.len()).step_by(grid_dim().x * BLOCK) {
        let (u, v) = (x[i], y[i]);
        for j in 0..4 {
            sum = u[j].mul_add(v[j], sum);
        }
    }
    let sum = block::sum(sum);
    if thread_id().x == 0 {
        total[0].fetch_add(sum);
    }
}
