//! The `f32` product in 128 x 128 tiles, which fit any GPU's shared memory.
//!
//! Each thread keeps 8 x 8 sums in registers. The matrices must be whole tiles (see `padding`).

use super::padding::Tile;
use crate::prelude::*;

pub const TILE: Tile = [SIDE, SIDE, DEPTH];

#[device]
const SIDE: usize = 128;

/// The length of a step along k.
#[device]
const DEPTH: usize = 8;

/// A thread's entries are four squares of 4 x 4, half a tile apart. There is no explicit double
/// buffering: the optimiser prefetches each step's loads during the step before.
#[kernel(block = (16, 16))]
#[inline]
pub fn multiply_medium(steps: u32, a: &[[f32; 4]], b: &[[f32; 4]], c: &mut [[f32; 4]]) {
    let left = shared::<[[f32; SIDE + 4]; DEPTH]>();
    let right = shared::<[[[f32; 4]; SIDE / 4]; DEPTH]>();
    let (t, steps, width) = (thread_id(), steps as usize, grid_dim().x * (SIDE / 4));
    let (id, top, first) = (
        t.y * 16 + t.x,
        block_id().y * SIDE,
        block_id().x * (SIDE / 4),
    );
    let mut sums = [[[0.0f32; 4]; 2]; 8];
    for step in 0..steps {
        let quad = a[((top + id / 2) * steps + step) * 2 + id % 2];
        for k in 0..4 {
            left[id % 2 * 4 + k][id / 2] = quad[k];
        }
        right[id / 32][id % 32] = b[(step * DEPTH + id / 32) * width + first + id % 32];
        barrier();
        for term in 0..DEPTH {
            let x: [f32; 8] = std::array::from_fn(|i| left[term][i / 4 * 64 + t.y * 4 + i % 4]);
            let y = [right[term][t.x], right[term][16 + t.x]];
            for i in 0..8 {
                for j in 0..8 {
                    sums[i][j / 4][j % 4] = x[i].mul_add(y[j / 4][j % 4], sums[i][j / 4][j % 4]);
                }
            }
        }
        barrier();
    }
    for i in 0..8 {
        let at = (top + i / 4 * 64 + t.y * 4 + i % 4) * width + first + t.x;
        (c[at], c[at + 16]) = (sums[i][0], sums[i][1]);
    }
}
