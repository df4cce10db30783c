//! Prints SPIR-V and GLSL, for the Vulkan back end.
//!
//! A shader is Vulkan 1.2, with an extension only where its kernel needs one. `interface` decides
//! what it declares, and `spirv` and `glsl` print that and the body. The public functions here read
//! or patch a finished module when a device loads it, whether Sarek or shaderc built it.

mod addresses;
mod coherence;
mod encode;
mod float_controls;
mod glsl;
#[cfg(feature = "shaderc")]
mod glslang;
mod interface;
mod limits;
mod needs;
mod patches;
#[cfg(any(test, not(feature = "shaderc")))]
mod spirv;
mod subgroups;
#[cfg(test)]
mod tests;

pub use addresses::with_addresses;
pub use float_controls::{FloatControls, FloatModes, adapt};
pub use needs::{Requirement, fixed_shared_bytes, requirements};
pub use patches::{
    has_fence, with_fused_fma, with_half_conversions, with_shared_lens, without_no_contraction,
};
pub use subgroups::for_subgroups;

use crate::layout::Layout;
use crate::verify::Verified;
use interface::Interface;

/// Why a shader could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Prints SPIR-V, directly or through shaderc. `layout` is that of the kernel's source IR.
pub(super) fn emit_spirv(kernel: &Verified, layout: &Layout) -> Result<Vec<u32>, Error> {
    let interface = Interface::of(kernel, layout)?;
    #[cfg(feature = "shaderc")]
    let spirv = glslang::build(&glsl::emit(kernel, &interface), kernel, &interface)?;
    #[cfg(not(feature = "shaderc"))]
    let spirv = spirv::emit(kernel, &interface);
    limits::IDS.check("the kernel", spirv[encode::BOUND] as usize)?;
    Ok(spirv)
}

/// Prints GLSL. `layout` is that of the kernel's source IR.
pub(super) fn emit_glsl(kernel: &Verified, layout: &Layout) -> Result<String, Error> {
    Ok(glsl::emit(kernel, &Interface::of(kernel, layout)?))
}
