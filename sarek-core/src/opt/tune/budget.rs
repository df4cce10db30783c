//! The limits on unrolling, for one loop and for a whole kernel. Sizes are in statements.

use super::loops::has_loops;
use crate::ir::{Kernel, Op, Stmt, StmtKind, Unroll, contains, size};
use crate::opt::bounds::has_checks;

/// The most that a loop may become.
#[derive(Clone, Copy)]
struct Limit {
    size: usize,
    copies: usize,
}

impl Limit {
    const fn new(size: usize, copies: usize) -> Self {
        Self { size, copies }
    }

    /// How many copies of a body of this size are within the limit.
    fn copies(self, each: usize) -> usize {
        (self.size / each).clamp(1, self.copies)
    }
}

/// What a loop becomes at most when that may keep an array in registers.
const FOR_AN_ARRAY: usize = 6144;

/// A loop may meet any one of the limits for its kind.
struct Limits {
    /// For unrolling a loop fully.
    full: &'static [Limit],
    /// The same for an innermost loop that waits for no other thread. Its indices become constant
    /// offsets, its loads start together, and what an outer loop repeats can leave that loop.
    innermost: Limit,
    /// For unrolling part of a loop whose trip count is a constant.
    counted: Limit,
    /// For unrolling part of any other, if it has no check.
    part: Limit,
    /// The largest such body that gets [`SHORTEST_COPIES`], without its reads and writes of locals.
    /// More copies of a longer one would take too many registers.
    shortest: usize,
}

/// For part of a loop that has a check, which a driver would leave as it is.
const CHECKED_PART: Limit = Limit::new(192, 4);

/// For part of a loop whose loads a driver cannot start together, such as one that calls `exp`.
const BRANCHING_PART: Limit = Limit::new(256, 4);

/// How many statements inside an `if` count as one there. Most handle a function's rare cases.
const RARITY: usize = 4;

/// For part of a loop with a barrier. Its loads are then [prefetched](super::prefetch) that many
/// iterations ahead, and a short iteration hides little of a load's latency.
const WAITING_PART: Limit = Limit::new(256, 4);

const SHORTEST_COPIES: usize = 16;

const EAGER: Limits = Limits {
    full: &[Limit::new(320, usize::MAX), Limit::new(2048, 8)],
    innermost: Limit::new(1024, 64),
    counted: Limit::new(768, 16),
    part: Limit::new(128, 4),
    shortest: 12,
};

/// For the checked variant, which runs only when a launch fails the precondition. It should cost
/// little to compile, and drivers unroll a loop without checks a few times anyway.
const FRUGAL: Limits = Limits {
    full: &[Limit::new(96, usize::MAX)],
    innermost: Limit::new(0, 1),
    counted: Limit::new(0, 1),
    part: Limit::new(0, 1),
    shortest: 0,
};

pub(super) struct Budget {
    limits: &'static Limits,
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

    /// The most iterations of a loop that is unrolled fully.
    pub(super) fn max_iterations(
        &mut self,
        hint: Unroll,
        body: &[Stmt],
        indexes_array: bool,
    ) -> usize {
        let each = size(body).max(1);
        let iterations = match hint {
            Unroll::Full => usize::MAX,
            Unroll::By(1) => 0,
            Unroll::By(copies) => copies as usize,
            Unroll::Auto if indexes_array => FOR_AN_ARRAY / each,
            Unroll::Auto => {
                let waits = contains(body, StmtKind::is_convergent);
                let least = if !waits && !has_loops(body) {
                    self.limits.innermost.copies(each)
                } else {
                    1
                };
                let limits = self.limits.full.iter();
                limits.fold(least, |most, limit| most.max(limit.copies(each)))
            }
        };
        iterations.min(*self.left(hint) / each)
    }

    /// How many copies a loop that has no hint gets when it is unrolled in part. That is a power of
    /// two, so that an aligned run of accesses stays aligned.
    pub(super) fn copies(
        &self,
        body: &[Stmt],
        iterations: Option<usize>,
        has_obstacles: bool,
    ) -> usize {
        let each = size(body).max(1);
        if contains(body, StmtKind::waits_for_block) {
            let is_eager = self.limits.shortest > 0;
            let copies = if is_eager {
                WAITING_PART.copies(each)
            } else {
                1
            };
            return 1 << copies.min(iterations.unwrap_or(copies)).max(1).ilog2();
        }
        let has_matrices = contains(body, |stmt| stmt.matrix().is_some());
        let part = if has_checks(body) && has_matrices && iterations.is_none() {
            // A matrix has several checks, and those of a stride that is no constant are wide.
            1
        } else if has_checks(body) {
            CHECKED_PART.copies(each)
        } else if has_obstacles && self.limits.shortest > 0 {
            BRANCHING_PART.copies(body.len() + (each - body.len()) / RARITY)
        } else if each - moves(body) <= self.limits.shortest {
            SHORTEST_COPIES
        } else {
            self.limits.part.copies(each)
        };
        let copies = match iterations {
            Some(iterations) if has_matrices => part.min(iterations),
            Some(iterations) => part.max(self.limits.counted.copies(each)).min(iterations),
            None => part,
        };
        1 << copies.max(1).ilog2()
    }
}

fn moves(body: &[Stmt]) -> usize {
    let is_move =
        |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Let(_, Op::Get(_)) | StmtKind::Set(..));
    body.iter().filter(is_move).count()
}
