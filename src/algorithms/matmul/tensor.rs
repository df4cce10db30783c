//! The product on tensor cores, as a multi-stage software pipeline.
//!
//! A block's tile is split into *patches*, one for each subgroup of 32 threads, and a patch into 16 x 16
//! *fragments* (cooperative matrices). Two pipelines keep the tensor cores busy: asynchronous copies fill
//! shared memory several steps ahead, and fragments are loaded from there one product ahead.
//! The matrices must be whole tiles (see `padding`).

pub use tiles::{LANES, SIDE, multiply_tile};

/// The longest stride that a fragment's load or store takes. Every tile's width divides it.
pub const MAX_COLUMNS: usize = 1 << 24;

#[sarek::device]
mod tiles {
    use sarek::prelude::*;

    pub const LANES: usize = 32;

    /// The side of a fragment.
    pub const SIDE: usize = 16;

    /// The width of a patch, in fragments.
    const ACROSS: usize = 4;

    /// Starts this thread's copies for part `share` of `shares` of a step's rows. Each row has `width`
    /// entries, and starts at `from[start(row)]`.
    fn fetch<T: Copy, const ROWS: usize, const LEN: usize>(
        to: &mut [[T; LEN]; ROWS],
        (from, width): (&[T], usize),
        start: impl Fn(usize) -> usize,
        (share, shares): (usize, usize),
    ) {
        let (t, piece) = (thread_id().x, LEN - width);
        let across = width / piece;
        let down = block_dim().x / across;
        let rounds = ROWS / down;
        #[unroll]
        for round in 0..rounds {
            // Each share has a run of the rounds. Constant bounds let the compiler prove the checks.
            if ((round + 1) * shares - 1) / rounds != share {
                continue;
            }
            let (row, column) = (round * down + t / across, t % across * piece);
            copy_async(
                &mut to[row][column..][..piece],
                &from[start(row) + column..][..piece],
            );
        }
    }

    /// Computes the block's tile of `c` in `steps` steps.
    ///
    /// | Parameter | Meaning |
    /// |---|---|
    /// | `K` | a fragment's length along k |
    /// | `DOWN` | a patch's height, in fragments |
    /// | `ROWS` | the tile's height |
    /// | `DEPTH` | a step's length along k |
    /// | `LEFT`, `RIGHT` | the row strides of `a` and `b` in shared memory: `DEPTH` and the tile's width, each plus 16 bytes to avoid bank conflicts |
    /// | `STAGES` | the steps that shared memory holds; copies run `STAGES - 1` steps ahead |
    pub fn multiply_tile<
        T: MatrixInput + Default,
        const K: usize,
        const DOWN: usize,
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
        let (width, stages) = (RIGHT - (LEFT - DEPTH), STAGES as u32);
        let (top, first) = (block_id().y * ROWS, block_id().x * width);
        let (n, parts) = (grid_dim().x * width, DEPTH / K);

        // The remainder changes nothing, but shows the compiler that the patch is in the tile.
        let patch = subgroup::id() % (block_dim().x / LANES);
        let patches = width / (ACROSS * SIDE);
        let (y, x) = (
            patch / patches * DOWN * SIDE,
            patch % patches * ACROSS * SIDE,
        );

        // The steps past the end fetch the last one again.
        let fetch_step = |left: &mut [_; STAGES], right: &mut [_; STAGES], step: u32, share| {
            let (stage, step) = ((step % stages) as usize, step.min(steps - 1) as usize);
            let in_a = |row: usize| ((top + row) * steps as usize + step) * DEPTH;
            let in_b = |row: usize| (step * DEPTH + row) * n + first;
            fetch(&mut left[stage], (a, DEPTH), in_a, share);
            fetch(&mut right[stage], (b, width), in_b, share);
        };
        #[unroll(1)]
        for step in 0..stages - 1 {
            fetch_step(left, right, step, (0, 1));
            commit_copies();
        }

        // A step has `parts` fragments along k. Each part's fragments are loaded while the previous
        // part multiplies, so the very first products are of zeros. Copies are issued between products.
        let mut sums = [[MatrixC::<T::Sum, SIDE, SIDE, K>::fill(T::Sum::ZERO); ACROSS]; DOWN];
        let mut rows = [MatrixA::<T, SIDE, SIDE, K>::fill(T::default()); DOWN];
        let mut columns = [MatrixB::<T, SIDE, SIDE, K>::fill(T::default()); ACROSS];
        // NVIDIA's Vulkan driver would unroll this until it ran out of registers.
        #[unroll(1)]
        for step in 0..steps {
            if STAGES == 1 {
                fetch_step(left, right, step, (0, 1));
            }
            wait_copies(STAGES.saturating_sub(2));
            barrier();
            let stage = (step % stages) as usize;
            #[unroll]
            for part in 0..parts {
                let (of_a, of_b) = (left[stage].as_flattened(), right[stage].as_flattened());
                let next_columns = std::array::from_fn(|j| {
                    MatrixB::load_row_major(&of_b[part * K * RIGHT + x + j * SIDE..], RIGHT)
                });
                let next_rows = std::array::from_fn(|i| {
                    MatrixA::load_row_major(&of_a[(y + i * SIDE) * LEFT + part * K..], LEFT)
                });
                #[unroll]
                for i in 0..DOWN {
                    #[unroll]
                    for j in 0..ACROSS {
                        sums[i][j] = rows[i].mul_add(columns[j], sums[i][j]);
                    }
                    if STAGES > 1 {
                        let share = (part * DOWN + i, parts * DOWN);
                        fetch_step(left, right, step + stages - 1, share);
                    }
                }
                (rows, columns) = (next_rows, next_columns);
            }
            match STAGES {
                1 => barrier(),
                _ => commit_copies(),
            }
        }
        wait_copies(0);
        #[unroll]
        for i in 0..DOWN {
            #[unroll]
            for j in 0..ACROSS {
                let start = (top + y + i * SIDE) * n + first + x + j * SIDE;
                let sum = rows[i].mul_add(columns[j], sums[i][j]);
                sum.store_row_major(&mut c[start..], n);
            }
        }
    }
}
