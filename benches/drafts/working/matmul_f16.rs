//! A product of `f16` matrices through tiles in shared memory, summed in `f32`.

use half::f16;

use crate::prelude::*;

#[device]
const TILE: usize = 16;

#[kernel(block = (TILE, TILE))]
fn matmul_f16(n: usize, a: &[f16], b: &[f16], c: &mut [f16]) {
    let a_tile = shared::<[[f16; TILE]; TILE]>();
    let b_tile = shared::<[[f16; TILE]; TILE]>();
    let (tx, ty) = (thread_id().x, thread_id().y);
    let col = block_id().x * TILE + tx;
    let row = block_id().y * TILE + ty;
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + col];
        barrier();
        for k in 0..TILE {
            sum += a_tile[ty][k].to_f32() * b_tile[k][tx].to_f32();
        }
        barrier();
    }
    c[row * n + col] = f16::from_f32(sum);
}

pub fn draft(scale: Scale) -> Draft {
    let n = scale.pick(32, 960);
    Draft::threads(matmul_f16::compiled(), (n, n))
        .ints([n])
        .input(n * n, signed_f16)
        .input(n * n, signed_f16)
        .output::<f16>(n * n)
}
