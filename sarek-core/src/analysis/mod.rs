//! Facts about a kernel: what depends on what, which barriers are safe, and which loops end.
//!
//! Never changes a kernel.

mod dependence;
mod interval;
mod knowledge;
mod loops;
mod outline;
mod ownership;
mod position;
mod uniformity;
mod variables;

pub use ownership::OWNED_SPAN;
pub use uniformity::{DivergentBarrier, divergent_barriers};

pub(crate) use dependence::Dependence;
pub(crate) use interval::Interval;
pub(crate) use knowledge::Knowledge;
pub(crate) use outline::{Outline, Site};
pub(crate) use ownership::{Bound, Claim, Part, claims};
pub(crate) use position::Positions;
pub(crate) use uniformity::{divergence, out_of_step};
pub(crate) use variables::constant_indexed;
