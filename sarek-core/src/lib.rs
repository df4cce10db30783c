//! Sarek's compiler below the syntax: the IR, its passes, the layout rules and the emitters.
//!
//! Never knows Rust syntax or a driver.
#![forbid(unsafe_code)]

pub mod ids;
pub mod ir;
pub mod layout;
pub mod verify;
