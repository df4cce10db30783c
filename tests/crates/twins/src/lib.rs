//! The library, which has the same name as the binary.

pub mod shared;

/// Differs from the binary's.
#[sarek::device]
pub const FACTOR: u32 = 100;
