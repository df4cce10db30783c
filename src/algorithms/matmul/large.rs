//! The `f32` product in 128 x 256 tiles, with register tiling and double buffering.
//!
//! Each thread keeps 8 x 16 sums in registers. The matrices must be whole tiles (see `padding`).

use super::padding::Tile;
use crate::prelude::*;

pub const TILE: Tile = [ROWS, 4 * WIDTH, DEPTH];

/// Four neighbouring entries.
#[device]
type Quad = [f32; 4];

/// A tile's rows, and the quads in each.
#[device]
const ROWS: usize = 128;
#[device]
const WIDTH: usize = 64;

/// The length of a step along k.
#[device]
const DEPTH: usize = 16;

/// The quads that a thread has in each of its 8 rows.
#[device]
const QUADS: usize = 4;

/// The quads of `a` and of `b` that a thread fetches for a step.
#[device]
const A_PARTS: usize = ROWS * DEPTH / 4 / 256;
#[device]
const B_PARTS: usize = DEPTH * WIDTH / 256;

/// Shared memory has two stages, so a step needs only one barrier, and the next step's loads are in
/// flight while this step multiplies. A warp's lanes form 4 rows of 8, which avoids bank conflicts.
#[kernel(block = 256)]
#[inline]
pub fn multiply_large(steps: u32, a: &[Quad], b: &[Quad], c: &mut [Quad]) {
    let left = shared::<[[[f32; ROWS + 4]; DEPTH]; 2]>();
    let right = shared::<[[[Quad; WIDTH]; DEPTH]; 2]>();
    let (t, width) = (thread_id().x, grid_dim().x * WIDTH);
    let (top, first) = (block_id().y * ROWS, block_id().x * WIDTH);
    let (y, x) = (
        t / 64 * 32 + t % 32 / 8 * 4,
        t / 32 % 2 * (WIDTH / 2) + t % 8,
    );

    // The (row, quad) that this thread fetches from a step's strip of `a`, and of `b`.
    let in_a = |part: usize| (t / 2, 2 * part + t % 2);
    let in_b = |part: usize| ((256 * part + t) / WIDTH, (256 * part + t) % WIDTH);
    let (mut from_a, mut from_b) = ([[0.0f32; 4]; A_PARTS], [[0.0f32; 4]; B_PARTS]);
    let mut sums = [[[0.0f32; 4]; QUADS]; 8];

    // The first iteration only fetches, and the last fetches the last step again.
    for iteration in 0..steps + 1 {
        let (next, stage) = (iteration.min(steps - 1) as usize, iteration as usize % 2);
        #[unroll]
        for part in 0..A_PARTS {
            let (row, quad) = in_a(part);
            from_a[part] = a[((top + row) * steps as usize + next) * (DEPTH / 4) + quad];
        }
        #[unroll]
        for part in 0..B_PARTS {
            let (row, quad) = in_b(part);
            from_b[part] = b[(next * DEPTH + row) * width + first + quad];
        }
        if iteration > 0 {
            #[unroll]
            for term in 0..DEPTH {
                #[unroll]
                for i in 0..8 {
                    let factor = left[1 - stage][term][y + i / 4 * 16 + i % 4];
                    #[unroll]
                    for j in 0..QUADS {
                        let quad = right[1 - stage][term][x + 8 * j];
                        #[unroll]
                        for k in 0..4 {
                            sums[i][j][k] = factor.mul_add(quad[k], sums[i][j][k]);
                        }
                    }
                }
            }
        }
        #[unroll]
        for part in 0..A_PARTS {
            let (row, quad) = in_a(part);
            #[unroll]
            for k in 0..4 {
                left[stage][4 * quad + k][row] = from_a[part][k];
            }
        }
        #[unroll]
        for part in 0..B_PARTS {
            let (row, quad) = in_b(part);
            right[stage][row][quad] = from_b[part];
        }
        barrier();
    }
    #[unroll]
    for i in 0..8 {
        #[unroll]
        for j in 0..QUADS {
            c[(top + y + i / 4 * 16 + i % 4) * width + first + x + 8 * j] = sums[i][j];
        }
    }
}
