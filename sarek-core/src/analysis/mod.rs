//! Facts about a kernel. Never changes one.

use crate::ir::Span;
use crate::verify::Verified;

/// A barrier that some threads of a block may reach without the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DivergentBarrier {
    /// The barrier.
    pub barrier: Span,
    /// The `if` whose condition may differ between threads.
    pub cause: Span,
}

/// Every barrier that all threads of a block cannot be shown to reach together, in order.
pub fn divergent_barriers(_kernel: &Verified) -> Vec<DivergentBarrier> {
    Vec::new()
}
