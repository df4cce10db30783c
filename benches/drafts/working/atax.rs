//! The second half of `y = transpose(a) * (a * x)`, in `f64`, with a thread for each column.

use crate::prelude::*;

#[kernel]
fn atax(rows: usize, cols: usize, a: &[f64], ax: &[f64], y: &mut [f64]) {
    let j = global_id().x;
    if j < cols {
        y[j] = 0.0;
        for i in 0..rows {
            y[j] += a[i * cols + j] * ax[i];
        }
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, cols) = scale.pick((11, 300), (400, 40_000));
    Draft::threads(atax::compiled(), cols)
        .ints([rows, cols])
        .input(rows * cols, signed_f64)
        .input(rows, signed_f64)
        .output::<f64>(cols)
}
