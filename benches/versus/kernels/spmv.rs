//! A sparse matrix in compressed rows times a vector. Rows are short, so each has one thread.

use sarek::prelude::*;

#[kernel]
pub fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id().x;
    if row < y.len() {
        let mut sum = 0.0f32;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum = values[k].mul_add(x[columns[k] as usize], sum);
        }
        y[row] = sum;
    }
}
