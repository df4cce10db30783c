//! A mixture of experts on the tensor cores: each 32 tokens are multiplied by their expert's weights.

use half::f16;

use crate::prelude::*;

#[kernel(block = 128)]
fn expert_matmul(
    n: usize,
    depth: usize,
    experts: &[u32],
    x: &[f16],
    weights: &[f16],
    out: &mut [f32],
) {
    let row = block_id().y * 32;
    let col = (block_id().x * 4 + subgroup::id()) * 16;
    let expert = experts[block_id().y] as usize;
    let mut sums = [MatrixC::<f32, 16, 16, 16>::fill(0.0); 2];
    for k in (0..depth).step_by(16) {
        let b = MatrixB::load_row_major(&weights[(expert * depth + k) * n + col..], n);
        for i in 0..2 {
            let a =
                MatrixA::<f16, 16, 16, 16>::load_row_major(&x[(row + i * 16) * depth + k..], depth);
            sums[i] = a.mul_add(b, sums[i]);
        }
    }
    for i in 0..2 {
        sums[i].store_row_major(&mut out[(row + i * 16) * n + col..], n);
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (tokens, n, depth, experts) = scale.pick((64, 64, 32, 3), (4096, 1408, 1024, 8));
    Draft::blocks(expert_matmul::compiled(), (n / 64, tokens / 32))
        .ints([n, depth])
        .input(tokens / 32, |rng| rng.u32(..experts as u32))
        .input(tokens * depth, signed_f16)
        .input(experts * depth * n, signed_f16)
        .output::<f32>(tokens * n)
}
