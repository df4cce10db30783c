//! A matrix of sparse 16 x 16 tiles times a dense one, on the tensor cores.

use half::f16;

use crate::prelude::*;

#[kernel(block = 64)]
fn block_sparse(
    n: usize,
    per_row: usize,
    columns: &[u32],
    tiles: &[f16],
    dense: &[f16],
    out: &mut [f32],
) {
    let row = block_id().y;
    let col = block_id().x * 32 + subgroup::id() * 16;
    let mut sum = MatrixC::<f32, 16, 16, 16>::fill(0.0);
    for tile in row * per_row..(row + 1) * per_row {
        let a = MatrixA::<f16, 16, 16, 16>::load_row_major(&tiles[tile * 256..], 16);
        let b = MatrixB::load_row_major(&dense[columns[tile] as usize * 16 * n + col..], n);
        sum = a.mul_add(b, sum);
    }
    sum.store_row_major(&mut out[row * 16 * n + col..], n);
}

pub fn draft(scale: Scale) -> Draft {
    let (side, per_row, n) = scale.pick((3, 2, 32), (320, 40, 1120));
    Draft::blocks(block_sparse::compiled(), (n / 32, side))
        .ints([n, per_row])
        .input(side * per_row, |rng| rng.u32(..side as u32))
        .input(side * per_row * 256, signed_f16)
        .input(side * 16 * n, signed_f16)
        .output::<f32>(side * 16 * n)
}
