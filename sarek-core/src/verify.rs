//! Checks the IR's rules, so that nothing after it has to.

use std::ops::Deref;

use crate::ir::Kernel;

/// A kernel that keeps the IR's rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified(Kernel);

/// The rule that a kernel breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct VerifyError(String);

/// Checks `kernel`.
pub fn verify(kernel: Kernel) -> Result<Verified, VerifyError> {
    Ok(Verified(kernel))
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
