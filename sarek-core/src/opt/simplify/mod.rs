//! The clean-up that follows a naive front end or a lowering. Each round runs a [`forward`] pass,
//! then [dead-code elimination](dce), then [scalar replacement](private) of private arrays.
//!
//! It keeps every result's bits, but for a NaN's payload, and keeps which check fails first. It
//! runs after legalisation too, so it must not bring back what that removes: it makes no narrow
//! value, no choice between `bool`s and no longer break than it was given.
//!
//! A load that has lost its check may start ahead of an earlier iteration's checks. It is then kept
//! in bounds by its loop's clamps and exits alone. So [`simplify`] treats a check in a loop as a
//! statement that control always passes: the check settles only its own repeats, and what follows a
//! `check false` stays.

mod contents;
pub(super) mod dce;
mod forward;
mod identities;
mod knowledge;
mod private;
mod shapes;

use super::compact;
use crate::analysis::AfterFault;
use crate::ir::{Kernel, size};

/// One round can uncover work for the next. The limit keeps the time linear.
const MAX_ROUNDS: usize = 8;

/// Folds constants, forwards locals, merges repeated work and loads, and removes dead code and the
/// checks that the integers' ranges settle.
///
/// It keeps the numbering of memories, messages and spans, so it is safe after any lowering. No
/// atomic on private or read-only memory is left.
pub(crate) fn simplify(kernel: Kernel) -> Kernel {
    rounds(kernel, AfterFault::ReachableInLoops)
}

/// Also removes what follows a `check false` in a loop. That is safe before any check has been
/// proved, and after the last pass that moves a load ahead of a check.
pub(super) fn simplify_and_prune(kernel: Kernel) -> Kernel {
    rounds(kernel, AfterFault::Unreachable)
}

fn rounds(kernel: Kernel, after_fault: AfterFault) -> Kernel {
    let mut kernel = private::plain_atomics(kernel);
    for _ in 0..MAX_ROUNDS {
        let before = size(&kernel.body);
        kernel = forward::run(kernel, after_fault);
        dce::run(&mut kernel);
        if !private::promote(&mut kernel) && size(&kernel.body) == before {
            break;
        }
    }
    compact::variables(&mut kernel);
    kernel
}

#[cfg(test)]
mod tests;
