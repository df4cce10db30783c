//! A Jacobi sweep for Poisson's equation in three dimensions, on a one-dimensional grid of threads.

use crate::prelude::*;

#[kernel]
fn jacobi(nx: usize, ny: usize, nz: usize, source: &[f64], u: &[f64], next: &mut [f64]) {
    let i = global_id().x;
    let x = i % nx;
    let y = i / nx % ny;
    let z = i / (nx * ny);
    if x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1 {
        let around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
        next[i] = (around - source[i]) / 6.0;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (nx, ny, nz) = scale.pick((11, 9, 7), (220, 200, 180));
    let n = nx * ny * nz;
    Draft::threads(jacobi::compiled(), n)
        .ints([nx, ny, nz])
        .input(n, signed_f64)
        .input(n, signed_f64)
        .output::<f64>(n)
}
