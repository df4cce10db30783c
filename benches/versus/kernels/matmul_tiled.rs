//! A matrix product through tiles of shared memory, with 8 x 8 entries in each thread's registers.

use sarek::prelude::*;

/// The side of the square that a block computes.
#[device]
pub const TILE: usize = 128;

/// How many terms of each sum a block holds in shared memory at once.
#[device]
const DEPTH: usize = 8;

/// `n` is a multiple of `TILE`. A thread's entries are four squares of 4 x 4, half a tile apart,
/// which keeps its reads of shared memory wide and free of bank conflicts.
#[kernel(block = (16, 16))]
pub fn matmul_tiled(n: usize, a: &[[f32; 4]], b: &[[f32; 4]], c: &mut [[f32; 4]]) {
    let a_tile = shared::<[[f32; TILE + 4]; DEPTH]>();
    let b_tile = shared::<[[[f32; 4]; TILE / 4]; DEPTH]>();
    let t = thread_id();
    let id = t.y * 16 + t.x;
    let (width, top, left) = (n / 4, block_id().y * TILE, block_id().x * (TILE / 4));
    let mut sums = [[0.0f32; 8]; 8];
    for step in 0..n / DEPTH {
        let quad = a[(top + id / 2) * width + step * 2 + id % 2];
        for j in 0..4 {
            a_tile[id % 2 * 4 + j][id / 2] = quad[j];
        }
        b_tile[id / 32][id % 32] = b[(step * DEPTH + id / 32) * width + left + id % 32];
        barrier();
        for k in 0..DEPTH {
            let (mut x, mut y) = ([0.0f32; 8], [0.0f32; 8]);
            for i in 0..8 {
                x[i] = a_tile[k][i / 4 * 64 + t.y * 4 + i % 4];
                y[i] = b_tile[k][i / 4 * 16 + t.x][i % 4];
            }
            for i in 0..8 {
                for j in 0..8 {
                    sums[i][j] = x[i].mul_add(y[j], sums[i][j]);
                }
            }
        }
        barrier();
    }
    for (i, sums) in sums.iter().enumerate() {
        let at = (top + i / 4 * 64 + t.y * 4 + i % 4) * width + left + t.x;
        c[at] = [sums[0], sums[1], sums[2], sums[3]];
        c[at + 16] = [sums[4], sums[5], sums[6], sums[7]];
    }
}
