//! Rust's types as device code has them, what items say about them, and the trait solver.
//!
//! Never looks inside a function's body.

mod advice;
mod builtin;
mod convert;
mod query;
mod select;
mod solver;
mod structural;
mod ty;

pub use query::Queries;
pub use select::Source;
pub use solver::{Answer, Goal, Solver, VarKind};
pub use ty::{Head, MAX_PARTS, Pred, Prim, Ty, too_large};
