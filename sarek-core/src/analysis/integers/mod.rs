//! What is known of a kernel's integers.
//!
//! | Question | Ask | Module |
//! |---|---|---|
//! | What defines this value, and under which conditions? | [`Ssa`] | `ssa`, `construct` |
//! | How does this loop parameter move? | [`Ssa::recurrence`] | `ssa` |
//! | How do two indices relate? | [`Ssa::sum`] | `sums`, `poly` |
//! | What can this integer be, and how often can this loop go round? | [`Integers`] | `ranges`, `interval` |
//! | How many of its low bits are zero? | [`Alignment`] | `zeros` |
//!
//! [`Integers`] dereferences to its [`Ssa`], which alone is cheaper to build. Neither borrows the
//! kernel, so a pass can ask about the old values while it adds new ones.

mod construct;
mod interval;
mod poly;
mod ranges;
mod ssa;
mod sums;
mod zeros;

pub(crate) use interval::Interval;
pub(crate) use poly::{Atom, Monomial, Poly};
pub(crate) use ranges::Integers;
pub(crate) use ssa::{Cause, Comparison, Merge, MergeId, Phi, Point, Ssa, Step};
pub(crate) use sums::is_small;
pub(crate) use zeros::{Alignment, Zeros};

#[cfg(test)]
mod tests;
