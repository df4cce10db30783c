//! Turns checks and prints into plain accesses to the report words, and makes a kernel end once
//! any thread has faulted.
//!
//! A failed check keeps its message and arguments in locals, and breaks to a reporting sequence
//! that many checks share. A check that passes costs one branch.
//!
//! Never knows a target: the caller says what a faulted thread may do there.

mod agree;
mod checks;
mod plan;
mod report;
mod shadow;
mod skeleton;

use std::mem::take;

use crate::ids::Id;
use crate::ir::{Builder, Kernel, Span};
use crate::target::FaultMode;
use checks::Lowerer;
use plan::Plan;

/// Replaces every `Check` and `Print` of the kernel whose id is `id`.
///
/// A loop that another thread's fault could leave spinning looks at
/// [`FAULTED`](crate::layout::report::FAULTED) every 1,024 trips, and stops its thread if that is
/// set. The result is naive, and meant for [`simplify`](crate::opt::simplify).
///
/// # Panics
///
/// Under [`FaultMode::ReachBarriers`], if an earlier pass has added view offsets to indices, which
/// could then not be compared with their buffers' lengths.
pub(crate) fn lower_faults(mut kernel: Kernel, id: u64, mode: FaultMode) -> Kernel {
    let plan = Plan::of(&kernel, mode);
    let body = take(&mut kernel.body);
    let lowerer = Lowerer::new(Builder::new(kernel, Span::new(0)), &body, id, &plan);
    match &plan.skeleton {
        Some(skeleton) => skeleton::lower(lowerer, skeleton, body),
        None => lowerer.exit_on_fault(body),
    }
}

#[cfg(test)]
mod tests;
