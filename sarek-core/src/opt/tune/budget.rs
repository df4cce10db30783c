//! How far a kernel's loops may be unrolled. Sizes are in statements. Never looks at a loop.

use crate::ir::{Kernel, Unroll};
use crate::opt::bounds::has_checks;

/// The most that a loop may become, and the most copies of its body in that.
pub(super) type Limit = (usize, usize);

/// What a loop becomes at most when that may keep an array in registers.
const FOR_AN_ARRAY: usize = 6144;

/// A loop may meet any one of the limits for its kind.
pub(super) struct Limits {
    /// For unrolling a loop fully.
    pub full: &'static [Limit],
    /// For unrolling part of a loop whose trips are a constant multiple of the copies.
    pub whole: Limit,
    /// For unrolling part of any other, if it has no check.
    pub part: Limit,
    /// The largest such body that gets [`SHORTEST_COPIES`]. More copies of a longer one would take
    /// too many registers.
    pub shortest: usize,
}

/// For part of a loop that has a check, which a driver would leave as it is.
pub(super) const CHECKED_PART: Limit = (128, 4);

pub(super) const SHORTEST_COPIES: usize = 16;

const EAGER: Limits = Limits {
    full: &[(320, usize::MAX), (2048, 8)],
    whole: (768, 16),
    part: CHECKED_PART,
    shortest: 16,
};

/// For the form that runs only when a launch proves nothing. It should cost little to compile, and
/// drivers unroll a loop without checks a few times anyway.
const FRUGAL: Limits = Limits {
    full: &[(96, usize::MAX)],
    whole: (0, 1),
    part: (0, 1),
    shortest: 0,
};

pub(super) struct Budget {
    pub limits: &'static Limits,
    /// What the kernel may still gain unasked, and where the user asks.
    automatic: usize,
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

    /// The most trips of a loop that is unrolled fully, if each has this size.
    pub(super) fn trips(&mut self, hint: Unroll, each: usize, indexes_array: bool) -> usize {
        let trips = match hint {
            Unroll::Full => usize::MAX,
            Unroll::By(1) => 0,
            Unroll::By(copies) => copies as usize,
            Unroll::Auto if indexes_array => FOR_AN_ARRAY / each,
            Unroll::Auto => {
                let limits = self.limits.full.iter();
                limits.fold(1, |most, limit| most.max(copies(*limit, each)))
            }
        };
        trips.min(*self.left(hint) / each)
    }
}

/// How many copies of a body of this size are within a limit.
pub(super) fn copies((size, copies): Limit, each: usize) -> usize {
    (size / each).clamp(1, copies)
}
