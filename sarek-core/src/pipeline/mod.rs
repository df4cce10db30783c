//! Compiles source IR for each target: its list of lowering passes, then its emitter.
//!
//! Never knows a device.

pub(crate) mod pipelines;

use crate::emit::{ptx, vulkan};
use crate::legalize::subgroups;
use crate::verify::Verified;
use pipelines::Source;

/// The lanes of a subgroup in the code that [`rust`] writes.
pub const CPU_SUBGROUP_SIZE: u32 = 32;

/// Compiles `kernel` to a PTX module, whose one entry is named by [`ptx::entry_name`].
///
/// The entry's parameters are the fields of the kernel's [`Layout`](crate::layout::Layout) and then
/// its buffers' addresses, each at the layout's offset. Matrices and copies that the target lacks
/// are emulated.
pub fn ptx(kernel: &Verified, target: ptx::Target) -> String {
    to_ptx(&Source::for_warps(kernel), target)
}

/// Compiles `kernel` to a Vulkan 1.2 compute shader, whose entry point is `main`.
///
/// # Errors
///
/// If the shader would pass a limit of SPIR-V's, such as 65,532 entries in a constant table, or if
/// shaderc fails.
pub fn vulkan(kernel: &Verified, target: vulkan::Target) -> Result<vulkan::Shader, vulkan::Error> {
    to_vulkan(&Source::new(kernel), target)
}

/// Compiles `kernel` to PTX for the oldest target that it allows, and to a shader for any Vulkan
/// device. The passes that the two have in common run once.
///
/// # Errors
///
/// As for [`vulkan()`].
pub fn for_any_gpu(kernel: &Verified) -> Result<(String, vulkan::Shader), vulkan::Error> {
    let source = Source::new(kernel);
    let shader = to_vulkan(&source, vulkan::Target::default())?;
    let source = match subgroups::are_used(kernel) {
        true => Source::for_warps(kernel),
        false => source,
    };
    Ok((to_ptx(&source, ptx::Target::oldest(kernel)), shader))
}

fn to_ptx(source: &Source, target: ptx::Target) -> String {
    ptx::emit(&pipelines::ptx(source, target), &source.layout, target)
}

fn to_vulkan(source: &Source, target: vulkan::Target) -> Result<vulkan::Shader, vulkan::Error> {
    vulkan::emit(&pipelines::vulkan(source, target), &source.layout)
}

/// Compiles `kernel` to a Rust expression of type `sarek_rt::cpu::Entry`. Where it is placed, `rt`
/// must name that module.
pub fn rust(kernel: &Verified) -> String {
    crate::emit::rust::emit(pipelines::for_host(kernel).as_ref().unwrap_or(kernel))
}
