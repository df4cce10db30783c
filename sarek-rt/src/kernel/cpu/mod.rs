//! What the Rust emitter's code calls. Nothing here is for users.
//!
//! Never checks an index: the IR's own checks come before every access.

mod access;
mod block;
mod claim;
mod entry;
mod log;
mod row;
mod scratch;
mod spinning;
mod subgroup;

pub use std::cmp::{max, min};
pub use std::sync::atomic::Ordering::{Relaxed, SeqCst};
pub use std::sync::atomic::fence;

pub use access::{Word, atomic, compare_exchange, float_add, load, read, store, write};
#[cfg(feature = "cpu")]
pub(crate) use block::Launch;
pub use block::{Block, barrier};
pub use claim::Claim;
pub use entry::{Entry, Input};
pub(crate) use log::Log;
pub use row::Row;
pub use sarek_core::ir::ShuffleOp;
pub(crate) use scratch::Scratch;
pub use subgroup::Exchange;

pub use crate::__cpu_entry as entry;
