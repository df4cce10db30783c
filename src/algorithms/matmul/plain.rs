//! The product of types that tiles do not multiply, in 64 x 64 squares with 4 x 4 sums in each thread's registers.
//!
//! It loads single entries and tests each against the matrix's edges, so it takes any size and alignment.

#![expect(
    clippy::needless_range_loop,
    reason = "an index into a thread's registers is a row or a column too"
)]

use crate::prelude::*;

/// The side of the square that a block computes.
#[device]
pub const SIDE: usize = 64;

/// The length of a step along k.
#[device]
const DEPTH: usize = 16;

#[device]
mod terms {
    use sarek::prelude::*;

    pub trait Term: Number {
        /// What pads `a`. Its product with `ZERO`, which pads `b`, leaves every sum unchanged.
        const BLANK: Self;

        /// `self * other + sum`, which a float rounds once.
        fn times_plus(self, other: Self, sum: Self) -> Self;
    }

    impl Term for f64 {
        const BLANK: Self = -0.0;

        fn times_plus(self, other: Self, sum: Self) -> Self {
            self.mul_add(other, sum)
        }
    }

    impl Term for u32 {
        const BLANK: Self = 0;

        fn times_plus(self, other: Self, sum: Self) -> Self {
            self.wrapping_mul(other).wrapping_add(sum)
        }
    }

    impl Term for u64 {
        const BLANK: Self = 0;

        fn times_plus(self, other: Self, sum: Self) -> Self {
            self.wrapping_mul(other).wrapping_add(sum)
        }
    }
}
use terms::Term;

/// An entry of a row-major matrix, or `blank` outside it.
#[device]
fn entry<T: Term>(
    matrix: &[T],
    [rows, columns]: [usize; 2],
    [row, column]: [usize; 2],
    blank: T,
) -> T {
    match matrix.get(row * columns + column) {
        Some(entry) if row < rows && column < columns => *entry,
        _ => blank,
    }
}

/// Each thread has 4 x 4 entries.
#[kernel(block = (16, 16), instances(T = [f64, u32, u64]))]
pub fn multiply<T: Term>(size: [u32; 3], a: &[T], b: &[T], c: &mut [T]) {
    let (left, right) = (
        shared::<[[T; SIDE + 4]; DEPTH]>(),
        shared::<[[T; SIDE]; DEPTH]>(),
    );
    let ([m, n, k], t) = (size.map(|size| size as usize), thread_id());
    let (top, first) = (block_id().y * SIDE, block_id().x * SIDE);
    let mut sums = [[T::ZERO; 4]; 4];
    for step in 0..k.div_ceil(DEPTH) {
        for part in 0..4 {
            let (row, column) = (16 * part + t.y, 16 * part + t.x);
            left[t.x][row] = entry(a, [m, k], [top + row, step * DEPTH + t.x], T::BLANK);
            right[t.y][column] = entry(b, [k, n], [step * DEPTH + t.y, first + column], T::ZERO);
        }
        barrier();
        #[unroll(4)]
        for term in 0..DEPTH {
            for i in 0..4 {
                for j in 0..4 {
                    sums[i][j] =
                        left[term][4 * t.y + i].times_plus(right[term][4 * t.x + j], sums[i][j]);
                }
            }
        }
        barrier();
    }
    for i in 0..4 {
        for j in 0..4 {
            let (row, column) = (top + 4 * t.y + i, first + 4 * t.x + j);
            if let (Some(entry), true) = (c.get_mut(row * n + column), row < m && column < n) {
                *entry = sums[i][j];
            }
        }
    }
}
