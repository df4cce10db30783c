//! The verifier: checks a kernel's tables, scopes and types, and wraps it in [`Verified`].
//!
//! Later stages index tables without checks, so each id is checked here before it is followed. The
//! verifier does not prove that checks keep accesses in bounds: the interpreter finds those that do
//! not.

mod body;
mod tables;
mod tiles;
mod types;

pub use tiles::MAX_TILE_DEPTH;

use std::ops::Deref;

use crate::ir::{Kernel, Notes};
pub use crate::ir::{MAX_DEPTH, MAX_TYPE_DEPTH};
use crate::layout::{Layout, MAX_BLOCK_BYTES};
use crate::text::{self, SyntaxError};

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

/// Why some text is not a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// The text is not in the IR's syntax.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The text describes a kernel that breaks a rule.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
}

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

/// Reads and checks what [`text::print`] wrote.
pub fn parse(text: &str) -> Result<Verified, ParseError> {
    Ok(verify(text::parse(text)?)?)
}

/// Reads and checks what [`text::print_noted`] wrote. Text without notes has none.
pub fn parse_noted(text: &str) -> Result<(Verified, Notes), ParseError> {
    let (kernel, notes) = text::parse_noted(text)?;
    Ok((verify(kernel)?, notes))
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
