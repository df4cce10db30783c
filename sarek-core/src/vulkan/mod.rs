//! SPIR-V and GLSL, for the Vulkan back end.
//!
//! Never computes an offset or a binding's number: `layout` owns those.

mod module;

pub use module::{FloatControls, FloatModes, Requirement, adapt, requirements};

/// What a shader may assume of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Whether it has [`Requirement::BufferFloat32AtomicAdd`]. Without it, adding to an atomic
    /// `f32` takes a compare-exchange loop.
    pub float_atomics: bool,
}

impl Default for Options {
    fn default() -> Self {
        let float_atomics = true;
        Self { float_atomics }
    }
}

/// One kernel as a compute shader. It asks for every float-control mode: see [`adapt`].
#[derive(Clone, Debug, PartialEq, Eq)]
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
