//! The printers, which write legalised IR in a target's language.

mod lines;
mod names;
pub mod ptx;
pub(crate) mod rust;
pub mod vulkan;
