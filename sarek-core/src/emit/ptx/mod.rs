//! Prints PTX, for the CUDA back end.
//!
//! Each SSA value and each local becomes a virtual register, which `ptxas` allocates. Structured
//! control flow becomes labels and predicated branches. The entry's parameters are the fields of
//! the kernel's [`Layout`](crate::layout::Layout) and then its buffers' addresses, each at the
//! layout's offset. `saxpy.ptx` in this folder is a whole module.

mod assembly;
mod carries;
mod halves;
mod matrices;
mod module;
mod ops;
mod places;
mod stmts;
mod subgroups;
#[cfg(test)]
mod tests;

pub(super) use module::emit;

use crate::ir::Signature;
use crate::target::{CudaArch, IsaVersion};

/// The name of the kernel's entry in its PTX module.
pub fn entry_name(signature: &Signature) -> String {
    format!("sarek_{}", super::names::identifier(&signature.name))
}

fn header(arch: CudaArch) -> String {
    let IsaVersion { major, minor } = arch.isa;
    format!(".version {major}.{minor}\n.target {arch}\n")
}

/// Replaces the header of one of Sarek's modules with that of `arch`, which must be no older than
/// the module's own architecture. The newer ISA version stays.
///
/// A module for `sm_62` or older gets the lock-step scheduling of those architectures on any
/// device. With the device's own architecture, the threads of a warp make progress independently.
pub fn retarget(text: &str, arch: CudaArch) -> String {
    let parse = |version: &str| {
        let (major, minor) = version.trim().split_once('.')?;
        Some(IsaVersion {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        })
    };
    let mut out = String::with_capacity(text.len() + 2);
    for line in text.split_inclusive('\n') {
        if let Some(own) = line.strip_prefix(".version ") {
            out.push_str(&header(arch.at_least(parse(own).unwrap_or_default())));
        } else if !line.starts_with(".target ") {
            out.push_str(line);
        }
    }
    out
}
