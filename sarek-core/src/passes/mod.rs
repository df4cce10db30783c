//! Rewrites of the IR that every target shares.
//!
//! Never knows a target's syntax.

mod compact;
mod faults;
mod simplify;

pub use faults::{FaultMode, lower_faults};
pub use simplify::simplify;

use crate::ir::Kernel;
use crate::verify::{MAX_LOWERED_DEPTH, Verified, verify_to_depth};

/// Applies a pass, and verifies what it gives.
///
/// # Panics
///
/// If the pass breaks the IR. That is a bug in Sarek, and the message names the pass.
pub fn run(name: &str, kernel: Verified, pass: impl FnOnce(Kernel) -> Kernel) -> Verified {
    verify_to_depth(pass(kernel.into_inner()), MAX_LOWERED_DEPTH).unwrap_or_else(|error| {
        panic!("a bug in Sarek: the pass `{name}` broke the IR: {error}");
    })
}

/// Turns the front end's output into the IR that is embedded, and that every target starts from.
///
/// It [simplifies](simplify) the kernel, and then drops the memories, messages and spans that
/// nothing uses.
pub fn optimize(kernel: Verified) -> Verified {
    let kernel = run("simplify", kernel, simplify);
    run("compact", kernel, compact::declarations)
}
