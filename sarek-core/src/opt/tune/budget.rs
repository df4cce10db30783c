//! The limits on unrolling, for one loop and for a whole kernel. Sizes are in statements.

use crate::ir::{Kernel, Unroll};
use crate::opt::bounds::has_checks;

/// The most that a loop may become.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    size: usize,
    copies: usize,
}

impl Limit {
    const fn new(size: usize, copies: usize) -> Self {
        Self { size, copies }
    }

    /// How many copies of a body of this size are within the limit.
    pub fn copies(self, each: usize) -> usize {
        (self.size / each).clamp(1, self.copies)
    }
}

/// What a loop becomes at most when that may keep an array in registers.
const FOR_AN_ARRAY: usize = 6144;

/// A loop may meet any one of the limits for its kind.
pub(super) struct Limits {
    /// For unrolling a loop fully.
    pub full: &'static [Limit],
    /// For unrolling part of a loop whose iterations are a constant multiple of the copies.
    pub whole: Limit,
    /// For unrolling part of any other, if it has no check.
    pub part: Limit,
    /// The largest such body that gets [`SHORTEST_COPIES`]. More copies of a longer one would take
    /// too many registers.
    pub shortest: usize,
}

/// For part of a loop that has a check, which a driver would leave as it is.
pub(super) const CHECKED_PART: Limit = Limit::new(128, 4);

pub(super) const SHORTEST_COPIES: usize = 16;

const EAGER: Limits = Limits {
    full: &[Limit::new(320, usize::MAX), Limit::new(2048, 8)],
    whole: Limit::new(768, 16),
    part: CHECKED_PART,
    shortest: 16,
};

/// For the checked variant, which runs only when a launch fails the precondition. It should cost
/// little to compile, and drivers unroll a loop without checks a few times anyway.
const FRUGAL: Limits = Limits {
    full: &[Limit::new(96, usize::MAX)],
    whole: Limit::new(0, 1),
    part: Limit::new(0, 1),
    shortest: 0,
};

pub(super) struct Budget {
    pub limits: &'static Limits,
    /// The statements that the kernel may still gain from loops without a hint.
    automatic: usize,
    /// The same for loops under `#[unroll]`.
    asked: usize,
}

impl Budget {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let is_fallback = kernel.ceilings.is_empty() && has_checks(&kernel.body);
        Self {
            limits: if is_fallback { &FRUGAL } else { &EAGER },
            automatic: 2 * FOR_AN_ARRAY,
            asked: 65_536,
        }
    }

    /// What is left for a loop with this hint.
    pub(super) fn left(&mut self, hint: Unroll) -> &mut usize {
        match hint {
            Unroll::Auto => &mut self.automatic,
            _ => &mut self.asked,
        }
    }

    /// The most iterations of a loop that is unrolled fully, if each has this size.
    pub(super) fn max_iterations(
        &mut self,
        hint: Unroll,
        each: usize,
        indexes_array: bool,
    ) -> usize {
        let iterations = match hint {
            Unroll::Full => usize::MAX,
            Unroll::By(1) => 0,
            Unroll::By(copies) => copies as usize,
            Unroll::Auto if indexes_array => FOR_AN_ARRAY / each,
            Unroll::Auto => {
                let limits = self.limits.full.iter();
                limits.fold(1, |most, limit| most.max(limit.copies(each)))
            }
        };
        iterations.min(*self.left(hint) / each)
    }
}
