//! Which statements may differ between the threads of a block.
//!
//! Never counts a failed check as a way to differ: lowering keeps a faulted thread in step.

use super::dependence::{Dependence, Influence};
use super::outline::Site;
use crate::ids::IdMap;
use crate::ir::{Input, Op, Span, StmtKind};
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
///
/// Threads differ through their ids, through atomics, and through what they read from shared
/// memory or from a buffer that may be written. A private array counts as one variable, unless
/// only constants index it.
pub fn divergent_barriers(kernel: &Verified) -> Vec<DivergentBarrier> {
    let dependence = Dependence::of(kernel);
    let (sites, divergence) = (&dependence.outline.sites, divergence(&dependence));
    let barriers = sites
        .iter()
        .filter(|(_, info)| info.stmt.kind == StmtKind::Barrier);
    let divergent = barriers.filter_map(|(site, info)| {
        let cause = sites[divergence[site]?.branch?].stmt.span;
        let barrier = info.stmt.span;
        Some(DivergentBarrier { barrier, cause })
    });
    divergent.collect()
}

/// The statements whose result, or whether they run, may differ between the threads of a block.
pub(crate) fn divergence(dependence: &Dependence) -> IdMap<Site, Option<Influence>> {
    let kernel = dependence.kernel;
    let alone = kernel.signature.block_size() == 1;
    dependence.influenced_by(|op| match *op {
        _ if alone => false,
        Op::Input(Input::ThreadId(axis)) => kernel.signature.block[axis as usize] > 1,
        Op::Load(at) => !kernel.is_read_only(at.memory) && !kernel.is_private(at.memory),
        _ => op.address().is_some(),
    })
}

#[cfg(test)]
mod tests;
