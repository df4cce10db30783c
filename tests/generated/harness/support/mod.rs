//! The types, traits and helpers that generated functions use, as `#[device]` code.
#![allow(dead_code, reason = "a short range of seeds does not use every item")]

mod digest;
mod helpers;
mod numbers;
mod types;

pub use digest::items::*;
pub use helpers::items::*;
pub use numbers::items::*;
pub use types::items::*;
