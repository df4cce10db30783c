//! Runs a kernel on the host, one thread at a time: the oracle for every pass and emitter.
//!
//! It runs source IR and lowered IR alike, and stops at what hardware leaves undefined. Blocks run
//! in order. The threads of a block take turns, each until a barrier, a subgroup operation, its end,
//! or some thousands of trips round a loop. Shared and private memory start as a pattern that is not zero.
//!
//! ```
//! use sarek_core::interp::{self, Arg, Launch};
//!
//! let kernel = sarek_core::text::parse(
//!     r#"kernel "iota" block 3 1 1
//!     param "out" slice write u8
//!     memory "out" buffer p0 0
//!     spans "main.rs" 1
//!     body { %0 u32 = thread_id x  store m0 u8[%0] %0 }"#,
//! )?;
//! let mut launch = Launch::new([1, 1, 1], vec![Arg::buffer(3, vec![9; 3])]);
//! interp::run(&kernel, &mut launch)?;
//! assert_eq!(launch.args[0].bytes(), [0, 1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Never knows a target, and never defines a pure operation: [`Op::eval`](crate::ir::Op::eval) does.

mod launch;
mod machine;
mod memory;
mod program;
mod subgroup;

use crate::ir::{Location, MessageId};
use crate::verify::Verified;

pub use launch::{Arg, Launch};
pub use memory::MAX_SCRATCH_BYTES;

/// What a failed check or a print says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The message.
    pub message: MessageId,
    /// Each argument's bits, zero-extended.
    pub args: Vec<u64>,
    /// The message with its arguments filled in.
    pub text: String,
    /// The location that the message names.
    pub location: Location,
}

/// What a launch printed, in order.
pub type Printed = Vec<Record>;

/// Why a launch did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// A check failed.
    #[error("{}: {}", fault.location, fault.text)]
    Fault {
        /// The first check that failed.
        fault: Record,
        /// What was printed before it.
        printed: Printed,
    },
    /// The launch took more steps than this limit.
    #[error("the kernel did not end within {0} steps")]
    StepLimit(u64),
    /// An access that no check kept in bounds.
    #[error("{location}: an unchecked access to `{memory}` at index {index} is out of bounds")]
    OutOfBounds {
        /// The access.
        location: Location,
        /// The memory's name.
        memory: String,
        /// The index, in scalars.
        index: u64,
    },
    /// A wide access whose offset, with its view's, is no multiple of its size.
    #[error("{0}: a wide access is not aligned")]
    Misaligned(Location),
    /// An integer division by zero, or of `MIN` by -1, that no check excluded.
    #[error("{0}: an unchecked division by zero or with overflow")]
    BadDivision(Location),
    /// Some threads wait at this barrier, and others of their block never come.
    #[error("{0}: not every thread of the block reaches this barrier")]
    DivergentBarrier(Location),
    /// Some threads wait at this subgroup operation, and others of their subgroup never come.
    #[error("{0}: not every thread of the subgroup reaches this operation")]
    DivergentSubgroup(Location),
    /// The launch does not fit the kernel.
    #[error("{0}")]
    BadLaunch(String),
}

/// Runs every block of the launch, whose buffers then hold the results.
pub fn run(kernel: &Verified, launch: &mut Launch) -> Result<Printed, Stop> {
    launch.check(&kernel.signature).map_err(Stop::BadLaunch)?;
    let lowered = crate::compile::pipelines::for_host(kernel);
    let kernel = lowered.as_ref().unwrap_or(kernel);
    let program = program::flatten(kernel);
    machine::Machine::new(kernel, &program, launch)?.run_grid()
}

#[cfg(test)]
mod tests;
