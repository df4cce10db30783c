//! Compiles source IR for each target: its list of lowering passes, then its emitter.
//!
//! Never knows a device.

use crate::verify::Verified;
use crate::{ptx, vulkan};

/// Compiles `kernel` to a PTX module, whose one entry is named by [`ptx::entry_name`].
pub fn ptx(_kernel: &Verified, _target: ptx::Target) -> String {
    unimplemented!("the PTX emitter")
}

/// Compiles `kernel` to a Vulkan 1.2 compute shader, whose entry point is `main`.
pub fn vulkan(
    _kernel: &Verified,
    _options: vulkan::Options,
) -> Result<vulkan::Shader, vulkan::Error> {
    unimplemented!("the Vulkan emitters")
}

/// Compiles `kernel` to a Rust expression of type `sarek_rt::cpu::Entry`. Where it is placed, `rt`
/// must name that module.
pub fn rust(kernel: &Verified) -> String {
    crate::rust::emit(kernel)
}
