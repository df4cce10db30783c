//! Checks the IR's rules, so that nothing after it has to.
//!
//! Never trusts an id before it has checked it, and never knows a target. It does not prove that
//! checks keep accesses in bounds: the interpreter finds those that do not.

mod body;
mod tables;
mod types;

use std::ops::Deref;

use crate::ir::Kernel;
use crate::layout::{Layout, MAX_BLOCK_BYTES};

/// The most blocks, loops and `if`s that may enclose a statement.
pub const MAX_DEPTH: usize = 256;

/// The deepest that a parameter's type, or the choices of a message, may nest.
pub const MAX_TYPE_DEPTH: usize = 64;

/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// Lowering wraps statements in a few levels of its own, so its output has a higher limit.
pub(crate) const MAX_LOWERED_DEPTH: usize = MAX_DEPTH + 64;

/// A kernel that keeps the IR's rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified(Kernel);

/// The rule that a kernel breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(String);

/// Nothing, or the rule that is broken.
type Checked<T = ()> = Result<T, String>;

/// Returns the formatted complaint unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($complaint:tt)+) => {
        if !$holds {
            return Err(format!($($complaint)+));
        }
    };
}
use ensure;

/// Checks `kernel`.
pub fn verify(kernel: Kernel) -> Result<Verified, VerifyError> {
    verify_to_depth(kernel, MAX_DEPTH)
}

pub(crate) fn verify_to_depth(kernel: Kernel, max_depth: usize) -> Result<Verified, VerifyError> {
    check(&kernel, max_depth).map_err(VerifyError)?;
    Ok(Verified(kernel))
}

fn check(kernel: &Kernel, max_depth: usize) -> Checked {
    tables::check(kernel)?;
    body::check(kernel, max_depth)?;
    let bytes = Layout::of(kernel).size_with_addresses();
    ensure!(
        bytes <= MAX_BLOCK_BYTES,
        "the parameters take {bytes} bytes, and the limit is {MAX_BLOCK_BYTES}"
    );
    Ok(())
}

impl Verified {
    /// The kernel, to change it.
    pub fn into_inner(self) -> Kernel {
        self.0
    }
}

impl Deref for Verified {
    type Target = Kernel;
    fn deref(&self) -> &Kernel {
        &self.0
    }
}

#[cfg(test)]
mod tests;
