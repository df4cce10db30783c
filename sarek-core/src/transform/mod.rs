//! Passes that a kernel's meaning needs, and the tools that all passes share.

pub(crate) mod copy;
mod each;
mod faults;
pub(crate) mod pack;
pub(crate) mod rewrite;

pub(crate) use copy::copy;
pub(crate) use each::coarsen;
pub use each::elements_per_thread;
pub(crate) use faults::{FaultMode, lower_faults};

use crate::ir::Kernel;
use crate::verify::{MAX_LOWERED_DEPTH, Verified, verify_to_depth};

/// Applies a pass, and verifies what it gives.
///
/// # Panics
///
/// If the pass breaks the IR. That is a bug in Sarek, and the message names the pass.
pub(crate) fn run(name: &str, kernel: Verified, pass: impl FnOnce(Kernel) -> Kernel) -> Verified {
    verified(name, pass(kernel.into_inner()))
}

pub(crate) fn verified(pass: &str, kernel: Kernel) -> Verified {
    verify_to_depth(kernel, MAX_LOWERED_DEPTH).unwrap_or_else(|error| {
        panic!("a bug in Sarek: the pass `{pass}` broke the IR: {error}");
    })
}
