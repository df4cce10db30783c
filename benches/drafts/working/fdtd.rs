//! The magnetic field's step in a two-dimensional finite-difference time-domain solver.

use crate::prelude::*;

#[kernel(block = (32, 8))]
fn fdtd(nx: usize, ny: usize, ex: &[f64], ey: &[f64], hz: &mut [f64]) {
    let j = global_id().x;
    let i = global_id().y;
    if i < nx - 1 && j < ny - 1 {
        let curl = ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j];
        hz[i * ny + j] -= 0.7 * curl;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (nx, ny) = scale.pick((19, 45), (2400, 2600));
    Draft::threads(fdtd::compiled(), (ny, nx))
        .ints([nx, ny])
        .input(nx * ny, signed_f64)
        .input(nx * ny, signed_f64)
        .in_place(nx * ny, signed_f64)
}
