//! SPIR-V and GLSL, for the Vulkan back end.
//!
//! A shader is Vulkan 1.2, with an extension only where its kernel needs one. Vulkan lets a driver
//! flush subnormals and split `fma`. A [`Probe`] finds what one does, and a shader that is compiled
//! for the resulting [`Target`] makes up for it.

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
mod probe;
#[cfg(any(test, not(feature = "shaderc")))]
mod spirv;
mod subgroups;
mod target;
#[cfg(test)]
mod tests;

pub use float_controls::{FloatControls, FloatModes, adapt};
pub use needs::{Requirement, fixed_shared_bytes, requirements};
pub use patches::{has_fence, with_fused_fma, with_shared_lens, without_no_contraction};
pub use probe::Probe;
pub use subgroups::for_subgroups;
pub use target::{Target, with_loop_check};

pub use crate::legalize::ieee::{FloatFaults, WidthFaults};

use crate::layout::Layout;
use crate::verify::Verified;
use interface::Interface;

/// One kernel as a compute shader. It asks for every float-control mode, but for the rounding mode
/// under `fast_math`: see [`adapt`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shader {
    /// Its GLSL 4.60 source.
    pub glsl: String,
    /// Its SPIR-V 1.5 module: emitted directly, or built from the GLSL under the `shaderc` feature.
    pub spirv: Vec<u32>,
}

/// Why a shader could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Prints a kernel that is lowered for Vulkan. `layout` is that of its source IR.
pub(crate) fn emit(kernel: &Verified, layout: &Layout) -> Result<Shader, Error> {
    let interface = Interface::of(kernel, layout)?;
    let glsl = glsl::emit(kernel, &interface);
    #[cfg(feature = "shaderc")]
    let spirv = glslang::build(&glsl, kernel, &interface)?;
    #[cfg(not(feature = "shaderc"))]
    let spirv = spirv::emit(kernel, &interface);
    limits::IDS.check("the kernel", spirv[encode::BOUND] as usize)?;
    Ok(Shader { glsl, spirv })
}
