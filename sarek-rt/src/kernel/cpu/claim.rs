//! A run-time dependence test: confirms, for one launch, that no two threads touch the same element.
//!
//! The compiler gives a buffer plain, non-atomic accesses if every index is one affine function of the
//! thread's position. The coefficients may be arguments, so only a launch can tell whether that function
//! is injective. If the test fails, the launch runs on one worker.
//!
//! The test sorts the axes by stride, and asks that each stride exceeds the span of all finer axes
//! together, as with the digits of a mixed-radix number. Two different positions then differ last along
//! some axis, and the finer axes cannot make up that difference.
//!
//! For `y[row * n + column]` with `n = 10` and the guard `column < 10`, the columns span 9 and the rows'
//! stride is 10, so the test passes. With 16 unguarded columns the span is 15, and it fails.

use sarek_core::analysis::OWNED_SPAN;

/// The one element of a buffer that a thread may touch. Its number is linear in the thread's
/// position, with wrapping arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    element: u64,
    /// Threads at or past these positions touch nothing.
    limits: [u64; 3],
}

impl Claim {
    /// A claim that every thread makes.
    pub fn new(element: u64) -> Self {
        let limits = [u64::MAX; 3];
        Self { element, limits }
    }

    /// Leaves out the threads at or past `limit` along an axis.
    pub fn below(mut self, axis: usize, limit: u64) -> Self {
        self.limits[axis] = self.limits[axis].min(limit);
        self
    }

    /// Leaves out the threads past `limit` along an axis.
    pub fn up_to(self, axis: usize, limit: u64) -> Self {
        self.below(axis, limit.saturating_add(1))
    }
}

/// Whether no two of a grid's `threads` meet in any of the claims that `at` gives for a position.
pub(super) fn are_apart<const N: usize>(
    threads: [u64; 3],
    at: &dyn Fn([u64; 3]) -> [Claim; N],
) -> bool {
    let origin = at([0; 3]);
    let next = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(at);
    origin.iter().enumerate().all(|(which, claim)| {
        never_meet([0, 1, 2].map(|axis| {
            let stride = next[axis][which].element.wrapping_sub(claim.element) as i64;
            (stride.unsigned_abs(), threads[axis].min(claim.limits[axis]))
        }))
    })
}

/// Whether each axis, given as a stride and a count, steps over all that the finer ones span.
fn never_meet(mut axes: [(u64, u64); 3]) -> bool {
    axes.sort_unstable();
    let mut steps = axes.iter().filter(|(_, count)| *count > 1);
    let span = steps.try_fold(0, |span: u64, &(stride, count)| {
        let wider = stride.checked_mul(count - 1)?.checked_add(span)?;
        (stride > span && wider < OWNED_SPAN).then_some(wider)
    });
    span.is_some() || axes.iter().any(|(_, count)| *count == 0)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::{Claim, are_apart};

    fn element(strides: [i64; 3], position: [u64; 3]) -> u64 {
        let terms = strides.into_iter().zip(position);
        terms.fold(7, |sum, (stride, at)| {
            sum.wrapping_add(at.wrapping_mul(stride as u64))
        })
    }

    #[test]
    fn threads_that_are_confirmed_never_meet() {
        let strides = [0, 1, -1, 2, 3, -3, 6, 9, 1 << 62, i64::MIN];
        let triples =
            |len: usize| (0..len.pow(3)).map(move |n| [n % len, n / len % len, n / len / len]);
        let mut confirmed = 0;
        for strides in triples(strides.len()).map(|picks| picks.map(|at| strides[at])) {
            for threads in [[5, 1, 1], [3, 2, 1], [1, 3, 3], [3, 2, 2]] {
                if are_apart(threads, &|at| [Claim::new(element(strides, at))]) {
                    let positions = triples(5).map(|at| at.map(|each| each as u64));
                    let inside = positions.filter(|at| (0..3).all(|axis| at[axis] < threads[axis]));
                    let elements: HashSet<_> = inside.map(|at| element(strides, at)).collect();
                    let count: u64 = threads.iter().product();
                    assert_eq!(elements.len() as u64, count, "{strides:?}");
                    confirmed += 1;
                }
            }
        }
        assert!(confirmed > 1000, "only {confirmed} were confirmed");
    }

    #[test]
    fn bounds_keep_rows_apart() {
        let rows = |at| Claim::new(element([1, 10, 0], at));
        assert!(are_apart([16, 16, 1], &|at| [rows(at).below(0, 10)]));
        assert!(are_apart([16, 16, 1], &|at| [rows(at).up_to(0, 9)]));
        assert!(!are_apart([16, 16, 1], &|at| [rows(at).up_to(0, 10)]));
        let one_unbounded = |at| [rows(at).below(0, 10), rows(at)];
        assert!(!are_apart([16, 16, 1], &one_unbounded));
        assert!(!are_apart([16, 16, 2], &|at| [rows(at).below(0, 10)]));
    }
}
