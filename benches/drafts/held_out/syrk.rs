//! The lower triangle of `c = alpha * a * transpose(a) + beta * c`.

use crate::prelude::*;

#[kernel(block = (32, 8))]
fn syrk(n: usize, m: usize, alpha: f32, beta: f32, a: &[f32], c: &mut [f32]) {
    let j = global_id().x;
    let i = global_id().y;
    if i < n && j <= i {
        c[i * n + j] *= beta;
        for k in 0..m {
            c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
        }
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (n, m) = scale.pick((35, 7), (900, 500));
    Draft::threads(syrk::compiled(), (n, n))
        .ints([n, m])
        .values([1.5f32, 0.5])
        .input(n * m, signed)
        .in_place(n * n, signed)
}
