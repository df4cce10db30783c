//! The product on tensor cores, for subgroups of 32 threads.
//!
//! Never sees part of a tile: its caller pads the matrices.

pub use tiles::{LANES, SIDE, multiply_tile};

/// The longest stride that a matrix takes. Every tile's width divides it.
pub const MAX_COLUMNS: usize = 1 << 24;

#[sarek::device]
mod tiles {
    use sarek::prelude::*;

    pub const LANES: usize = 32;

    /// The side of the square that one subgroup computes, and of each of its matrices.
    const PATCH: usize = 64;
    pub const SIDE: usize = 16;

    /// Computes a tile of `ROWS` rows, with a subgroup for each patch.
    ///
    /// A step takes `DEPTH` terms of each sum, in matrices that take `K`, and a row of `a` has `steps`
    /// of those. Copies run `STAGES - 1` steps ahead. `LEFT` and `RIGHT` are the lengths of the rows in
    /// shared memory: 16 bytes more than a step and the tile are wide, which puts the rows of a matrix
    /// in different banks.
    pub fn multiply_tile<
        T: MatrixInput,
        const K: usize,
        const ROWS: usize,
        const DEPTH: usize,
        const LEFT: usize,
        const RIGHT: usize,
        const STAGES: usize,
    >(
        steps: u32,
        a: &[T],
        b: &[T],
        c: &mut [T::Sum],
    ) {
        let left = shared::<[[[T; LEFT]; ROWS]; STAGES]>();
        let right = shared::<[[[T; RIGHT]; DEPTH]; STAGES]>();
        let (piece, threads) = (LEFT - DEPTH, block_dim().x);
        let (columns, stages) = (RIGHT - piece, STAGES as u32);
        let (t, n) = (thread_id().x, grid_dim().x * columns);
        let (top, first) = (block_id().y * ROWS, block_id().x * columns);

        // The remainder changes nothing, but shows the compiler that the patch is in the tile.
        let patch = subgroup::id() % (threads / LANES);
        let (y, x) = (
            patch / (columns / PATCH) * PATCH,
            patch % (columns / PATCH) * PATCH,
        );
        let mut sums = [[MatrixC::<T::Sum, SIDE, SIDE, K>::fill(T::Sum::ZERO); 4]; 4];

        // The first trips only fetch, and the last ones fetch the last step again.
        for trip in 0..steps + stages - 1 {
            wait_copies(STAGES - 2);
            barrier();
            let (next, stage) = (trip.min(steps - 1) as usize, (trip % stages) as usize);
            #[unroll]
            for part in 0..ROWS * DEPTH / piece / threads {
                let across = DEPTH / piece;
                let (row, column) = (part * (threads / across) + t / across, t % across * piece);
                let start = ((top + row) * steps as usize + next) * DEPTH + column;
                copy_async(
                    &mut left[stage][row][column..][..piece],
                    &a[start..][..piece],
                );
            }
            #[unroll]
            for part in 0..DEPTH * columns / piece / threads {
                let across = columns / piece;
                let (row, column) = (part * (threads / across) + t / across, t % across * piece);
                let start = (next * DEPTH + row) * n + first + column;
                copy_async(
                    &mut right[stage][row][column..][..piece],
                    &b[start..][..piece],
                );
            }
            commit_copies();
            if trip >= stages - 1 {
                let stage = ((trip + 1) % stages) as usize;
                let (left, right) = (left[stage].as_flattened(), right[stage].as_flattened());
                #[unroll]
                for part in 0..DEPTH / K {
                    let columns: [MatrixB<T, SIDE, SIDE, K>; 4] = std::array::from_fn(|j| {
                        MatrixB::load_row_major(&right[part * K * RIGHT + x + j * SIDE..], RIGHT)
                    });
                    #[unroll]
                    for i in 0..4 {
                        let row = MatrixA::load_row_major(
                            &left[(y + i * SIDE) * LEFT + part * K..],
                            LEFT,
                        );
                        #[unroll]
                        for j in 0..4 {
                            sums[i][j] = row.mul_add(columns[j], sums[i][j]);
                        }
                    }
                }
            }
        }
        wait_copies(0);
        #[unroll]
        for i in 0..4 {
            #[unroll]
            for j in 0..4 {
                let start = (top + y + i * SIDE) * n + first + x + j * SIDE;
                sums[i][j].store_row_major(&mut c[start..], n);
            }
        }
    }
}
