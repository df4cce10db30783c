//! Passes that replace what a target lacks with what it has.
//!
//! Each keeps a kernel's meaning under the interpreter, and keeps the numbering of its memories
//! and messages. What changes is that the result no longer relies on the cases in which a target
//! disagrees with Rust.
//!
//! Never knows which target asks: [`compile`](crate::pipeline) has each one's list.

pub(crate) mod atomics;
pub(crate) mod bools;
pub(crate) mod copies;
pub(crate) mod exact;
pub(crate) mod exits;
pub(crate) mod floats;
pub(crate) mod ieee;
pub(crate) mod inputs;
pub(crate) mod ints;
pub(crate) mod matrices;
mod parts;
pub(crate) mod quotients;
pub(crate) mod routines;
pub(crate) mod subgroups;
pub(crate) mod widen;
pub(crate) mod workarounds;

#[cfg(test)]
mod tests;
