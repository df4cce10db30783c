//! The support library of a kernel's CPU code. The Rust emitter's output calls it as `rt`, and users do not.
//!
//! A kernel without barriers or subgroup operations runs as loops over a [`Row`] of threads. In any other
//! kernel each thread is a future, and [`Block::interleave`] polls the futures in turn.
//!
//! Nothing here checks an index, since the IR's own checks come before every access.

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
pub use entry::{Entry, Input, entry};
pub(crate) use log::Log;
pub use row::Row;
pub use sarek_core::ir::ShuffleOp;
pub(crate) use scratch::Scratch;
pub use subgroup::Exchange;
