//! `c = alpha * a * b + beta * c`, with each sum accumulated in `c`.

use crate::prelude::*;

#[kernel(block = (32, 8))]
fn gemm(
    m: usize,
    n: usize,
    depth: usize,
    alpha: f32,
    beta: f32,
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
) {
    let j = global_id().x;
    let i = global_id().y;
    if i < m && j < n {
        c[i * n + j] *= beta;
        for k in 0..depth {
            c[i * n + j] += alpha * a[i * depth + k] * b[k * n + j];
        }
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (m, n, depth) = scale.pick((10, 37, 9), (800, 900, 1000));
    Draft::threads(gemm::compiled(), (n, m))
        .ints([m, n, depth])
        .values([1.5f32, 0.5])
        .input(m * depth, signed)
        .input(depth * n, signed)
        .in_place(m * n, signed)
}
