//! A module of both crates, in each of which it means something else.

/// Multiplies by the factor of the crate that it is compiled in.
#[sarek::device]
pub fn scaled(x: u32) -> u32 {
    x * crate::FACTOR
}
