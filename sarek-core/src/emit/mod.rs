//! The printers, which write [legalised](Legalized) IR in a target's language.
//!
//! A printer makes no decision that a pass could: it spells each statement, and declares what the
//! statements use. A user's name reaches generated code only through `names`, which makes it inert.

mod lines;
mod names;
pub mod ptx;
mod rust;
pub mod vulkan;

use crate::legalize::Legalized;
use crate::target::Language;

/// Each printer panics if the kernel was legalised for another language.
impl Legalized {
    /// A PTX module, whose one entry is named by [`ptx::entry_name`].
    pub fn ptx(&self) -> String {
        let Language::Ptx(arch) = self.target.language else {
            panic!("the kernel is legal for {:?}", self.target.language);
        };
        ptx::emit(&self.kernel, &self.layout, arch, self.tensor_maps.len())
    }

    /// A SPIR-V 1.5 compute shader for Vulkan 1.2, whose entry point is `main`. Under the `shaderc`
    /// feature it is built from the [GLSL](Self::glsl). It asks for every float-control mode,
    /// except the rounding mode under `fast_math`: see [`vulkan::adapt`].
    ///
    /// # Errors
    ///
    /// If the shader would pass a limit of SPIR-V's, such as 65,532 entries in a constant table, or
    /// if shaderc fails.
    pub fn spirv(&self) -> Result<Vec<u32>, vulkan::Error> {
        assert_eq!(self.target.language, Language::Spirv);
        vulkan::emit_spirv(&self.kernel, &self.layout)
    }

    /// The same shader in GLSL 4.60.
    ///
    /// # Errors
    ///
    /// If the shader would pass a limit of SPIR-V's.
    pub fn glsl(&self) -> Result<String, vulkan::Error> {
        assert_eq!(self.target.language, Language::Spirv);
        vulkan::emit_glsl(&self.kernel, &self.layout)
    }

    /// A Rust expression of type `sarek_rt::cpu::Entry`. Where it is placed, `rt` must name that
    /// module.
    pub fn rust(&self) -> String {
        assert_eq!(self.target.language, Language::Rust);
        rust::emit(&self.kernel)
    }
}
