//! Read-only analyses of a kernel.
//!
//! | Question | Modules |
//! |---|---|
//! | What depends on what? | `tree`, `variables`, `dependence` |
//! | Do all threads reach this barrier? | `uniformity`, `tiles` |
//! | What can this integer be, and how do two indices relate? | `integers` |
//! | Which integers does the host know before a launch? | `launch_value` |
//! | When does this loop end? | `induction`, `loops` |
//! | Which elements does a thread touch? | `position`, `ownership` |
//! | What must a printer declare? | `usage`, `matrices` |
//! | May two runs differ? | `sensitivity` |

mod dependence;
mod induction;
mod integers;
mod launch_value;
mod loops;
mod matrices;
mod ownership;
mod position;
mod sensitivity;
mod tiles;
mod tree;
mod uniformity;
pub(crate) mod usage;
mod variables;

pub use launch_value::LaunchValue;
pub use matrices::{Misuse, has_matrices, matrix_misuses, matrix_types};
pub use ownership::OWNED_SPAN;
pub use sensitivity::{Sensitivity, sensitivities};
pub use tiles::{divergent_tiles, has_tiles};
pub use uniformity::{DivergentBarrier, divergent_barriers};

pub(crate) use dependence::Dependence;
pub(crate) use induction::{InductionVariable, assignments, exit_test, induction_variables};
pub(crate) use integers::{
    Alignment, Atom, Cause, Comparison, Integers, Interval, Merge, MergeId, Monomial, Phi, Point,
    Poly, Ssa, Step, Zeros, is_small,
};
pub(crate) use matrices::{Holder, Matrices};
pub(crate) use ownership::{Bound, Claim, Part, claims};
pub(crate) use position::Positions;
pub(crate) use tree::{AfterFault, Site, StmtTree};
pub(crate) use uniformity::{divergence, divergent_sites};
pub(crate) use variables::constant_indexed;
