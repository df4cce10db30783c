//! The two halves of [`compile::vulkan`](crate::compile::vulkan), for a tool that edits what lies
//! between them.

use crate::compile::pipelines::{self, Source};
use crate::layout::Layout;
use crate::verify::Verified;
use crate::vulkan::{self, Error, Shader, Target};

/// The IR that the Vulkan emitters are given for `source`.
pub fn lower_for_vulkan(source: &Verified, target: Target) -> Verified {
    pipelines::vulkan(&Source::new(source), target)
}

/// Prints IR that is lowered already, under its own [`Layout`].
pub fn emit_for_vulkan(lowered: &Verified) -> Result<Shader, Error> {
    vulkan::emit(lowered, &Layout::of(lowered))
}
