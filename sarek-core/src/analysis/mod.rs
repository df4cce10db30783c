//! Facts about a kernel: what depends on what, which barriers are safe, and which loops end.
//!
//! Never changes a kernel.

mod definitions;
mod dependence;
mod indices;
mod induction;
mod interval;
mod knowledge;
mod loops;
mod matrices;
mod outline;
mod ownership;
mod poly;
mod position;
mod ranges;
mod sensitivity;
mod uniformity;
pub(crate) mod usage;
mod variables;

pub use matrices::{Misuse, has_matrices, matrix_misuses, matrix_types};
pub use ownership::OWNED_SPAN;
pub use sensitivity::{Sensitivity, sensitivities};
pub use uniformity::{DivergentBarrier, divergent_barriers};

pub(crate) use definitions::Definitions;
pub(crate) use dependence::Dependence;
pub(crate) use indices::{Sums, is_small};
pub(crate) use induction::{
    Counter, Ending, assignments, counters, ending, exit_test, last_set, latest_ending,
    upper_bounds,
};
pub(crate) use interval::Interval;
pub(crate) use knowledge::Knowledge;
pub(crate) use matrices::{Holder, Matrices};
pub(crate) use outline::{Outline, Site};
pub(crate) use ownership::{Bound, Claim, Part, claims};
pub(crate) use poly::{Atom, Monomial, Poly};
pub(crate) use position::Positions;
pub(crate) use ranges::Ranges;
pub(crate) use uniformity::{divergence, out_of_step};
pub(crate) use variables::constant_indexed;
