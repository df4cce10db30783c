//! What the Rust emitter's code calls. Nothing here is for users.
//!
//! Never checks an index: the IR's own checks come before every access.

mod access;
mod block;
mod log;
mod subgroup;

pub use std::cmp::{max, min};
pub use std::sync::atomic::Ordering::{Relaxed, SeqCst};
pub use std::sync::atomic::fence;

pub use access::{Word, atomic, compare_exchange, float_add, load, read, store, write};
#[cfg(feature = "cpu")]
pub(crate) use block::Launch;
pub use block::{Block, barrier};
pub(crate) use log::Log;
pub use sarek_core::ir::ShuffleOp;
pub use subgroup::Lanes;

pub use crate::__cpu_entry as entry;

/// A kernel as code that rustc compiled: the function that runs one block.
#[derive(Clone, Copy, Debug)]
pub struct Entry(pub unsafe fn(&mut Block<'_>));

/// Evaluates a block of generated code in a module of its own, where no name of the user's is in
/// scope. A module cannot see the imports of the block around it, so `$crate` carries the path in.
#[doc(hidden)]
#[macro_export]
macro_rules! __cpu_entry {
    ($code:block) => {{
        // Lints are named singly: allowing a group fails where the user forbids any member of it.
        #[allow(invalid_nan_comparisons, unreachable_code, unused_assignments)]
        #[allow(unused_comparisons, unused_labels, unused_mut, unused_unsafe)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        mod kernel {
            use $crate::cpu as rt;
            pub(super) const ENTRY: rt::Entry = $code;
        }
        kernel::ENTRY
    }};
}
