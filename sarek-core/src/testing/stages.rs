//! The two halves of [`pipeline::vulkan`](crate::pipeline::vulkan), for a tool that edits what lies
//! between them.

use crate::emit::vulkan::{self, Error, Shader, Target};
use crate::layout::Layout;
use crate::pipeline::pipelines::{self, Source};
use crate::verify::Verified;

/// The IR that the Vulkan emitters are given for `source`.
pub fn lower_for_vulkan(source: &Verified, target: Target) -> Verified {
    pipelines::vulkan(&Source::new(source), target)
}

/// Prints IR that is lowered already, under its own [`Layout`].
pub fn emit_for_vulkan(lowered: &Verified) -> Result<Shader, Error> {
    vulkan::emit(lowered, &Layout::of(lowered))
}
