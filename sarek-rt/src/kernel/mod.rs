//! A kernel apart from any device: its embedded code, the launch plan that is derived from its IR,
//! the precondition of its unchecked variant, its coarsened and tiled variants, and the support
//! library of its CPU code.

mod coarse;
mod compiled;
pub mod cpu;
pub(crate) mod dump;
mod explain;
pub(crate) mod limits;
mod plan;
mod precondition;
mod tiled;

pub(crate) use coarse::{CoarseVariants, Facts, Launch, Origin};
pub(crate) use compiled::parse_written;
pub use compiled::{Compiled, Embedded};
pub(crate) use explain::Explainer;
pub(crate) use plan::{InputSource, LaunchPlan, put};
pub(crate) use precondition::UncheckedVariant;
pub(crate) use tiled::TiledVariants;
