//! The product of `f32` matrices, with many entries in each thread's registers.
//!
//! Never sees part of a tile: its caller pads the matrices.

pub use tiles::{ROWS, multiply_tile};

#[sarek::device]
mod tiles {
    use sarek::prelude::*;

    /// The rows of the tile that a block of 256 threads computes.
    pub const ROWS: usize = 128;

    /// Four neighbouring entries.
    type Quad = [f32; 4];

    /// A block's tile is `WIDTH` quads wide, of which each thread has `QUADS` in each of 8 rows. It
    /// takes `DEPTH` terms of each sum in a step, and a row of `a` has `steps` of those.
    ///
    /// Shared memory has two stages, so a step needs one barrier, and the next step's loads are in
    /// flight while this one multiplies. A warp's lanes form 4 rows of 8, whose reads of shared memory
    /// each take one pass.
    pub fn multiply_tile<const DEPTH: usize, const WIDTH: usize, const QUADS: usize>(
        steps: u32,
        a: &[Quad],
        b: &[Quad],
        c: &mut [Quad],
    ) {
        let left = shared::<[[[f32; ROWS + 4]; DEPTH]; 2]>();
        let right = shared::<[[[Quad; WIDTH]; DEPTH]; 2]>();
        let (t, width) = (thread_id().x, grid_dim().x * WIDTH);
        let (top, first) = (block_id().y * ROWS, block_id().x * WIDTH);
        let (y, x) = (
            t / 64 * 32 + t % 32 / 8 * 4,
            t / 32 % 2 * (WIDTH / 2) + t % 8,
        );

        // Where this thread's share of a step is, in its part of `a` and then of `b`.
        let in_a = |part: usize| (t / 2, 2 * part + t % 2);
        let in_b = |part: usize| ((256 * part + t) / WIDTH, (256 * part + t) % WIDTH);
        let (a_parts, b_parts) = (DEPTH / 8, DEPTH * WIDTH / 256);
        let (mut from_a, mut from_b) = ([[0.0f32; 4]; 2], [[0.0f32; 4]; 4]);
        let mut sums = [[[0.0f32; 4]; QUADS]; 8];

        // The first trip only fetches, and the last fetches the last step again.
        for trip in 0..steps + 1 {
            let (next, stage) = (trip.min(steps - 1) as usize, trip as usize % 2);
            #[unroll]
            for part in 0..a_parts {
                let (row, quad) = in_a(part);
                from_a[part] = a[((top + row) * steps as usize + next) * (DEPTH / 4) + quad];
            }
            #[unroll]
            for part in 0..b_parts {
                let (row, quad) = in_b(part);
                from_b[part] = b[(next * DEPTH + row) * width + first + quad];
            }
            if trip > 0 {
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
            for part in 0..a_parts {
                let (row, quad) = in_a(part);
                #[unroll]
                for k in 0..4 {
                    left[stage][4 * quad + k][row] = from_a[part][k];
                }
            }
            #[unroll]
            for part in 0..b_parts {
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
}
