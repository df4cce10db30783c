//! The trait solver.

mod builtin;
mod select;
mod solver;
mod structural;

pub use select::ImplSource;
pub use solver::{EvalResult, Goal, Solver, VarKind};
