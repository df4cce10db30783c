//! Replaces the operations that NVIDIA's Vulkan driver takes from a library of routines.
//!
//! A shader that calls one is optimised a second time, by rules that the driver's back end does not
//! know. Anywhere in that shader, `(x & 1) * y`, saturating sums and more then give wrong values,
//! and a three-way comparison fails to build. Hiding each such pattern is endless, but the routines
//! are few:
//!
//! | Routine | Avoided by |
//! |---|---|
//! | `/` and `%` of 64-bit integers | [`division`] |
//! | a cast from `f32` to any 64-bit type | [`casts`] |
//! | `/` and `sqrt` of `f64`s, and `/` of `f32`s under `RoundingModeRTE` | [`exact`](super::exact); a `fast_math` shader does not ask for that mode |

pub(crate) mod casts;
pub(crate) mod division;

#[cfg(test)]
mod tests;
