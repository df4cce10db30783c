//! PTX, for the CUDA back end.
//!
//! Never computes a parameter offset: `layout` owns those.

mod matrices;
mod module;
mod ops;
mod places;
mod stmts;
mod subgroups;
mod target;
#[cfg(test)]
mod tests;

pub(crate) use module::emit;
pub use target::{Target, retarget};

use crate::ir::Signature;

/// The name of the kernel's entry in its PTX module.
pub fn entry_name(signature: &Signature) -> String {
    format!("sarek_{}", crate::emit::names::identifier(&signature.name))
}
