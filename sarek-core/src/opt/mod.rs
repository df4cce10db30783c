//! Rewrites of the IR that every target shares.
//!
//! Never knows a target's syntax.

mod bounds;
mod compact;
mod cost;
mod licm;
mod simplify;
mod tune;
mod variant;
pub(crate) mod vectorize;

pub(crate) use simplify::simplify;
pub use variant::{Optimized, Precondition, optimize};

pub(crate) use tune::{next_tiles, tune};

#[cfg(test)]
mod tests;
