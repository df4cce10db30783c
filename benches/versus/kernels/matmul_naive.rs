//! A matrix product straight from memory, one entry for each thread.

use sarek::prelude::*;

#[kernel(block = (32, 8))]
pub fn matmul_naive(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let (row, column) = (global_id().y, global_id().x);
    if row < n && column < n {
        let mut sum = 0.0f32;
        for k in 0..n {
            sum = a[row * n + k].mul_add(b[k * n + column], sum);
        }
        c[row * n + column] = sum;
    }
}
