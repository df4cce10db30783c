//! Runs a kernel on the host, one thread at a time: the oracle for every pass and emitter, and the
//! engine of the `checked` device.
//!
//! It runs source IR and lowered IR alike, and stops at what hardware leaves undefined. Blocks run
//! in order. The threads of a block take turns, each until a barrier, a subgroup operation, its
//! end, or some thousands of iterations of a loop. Shared and private memory start as a pattern
//! that is not zero.
//!
//! ```
//! use sarek_core::interp::{self, Arg, Launch};
//!
//! let kernel = sarek_core::verify::parse(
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
//! `program` compiles the kernel to bytecode, `machine` schedules threads, and `step` runs one.

mod inst;
mod launch;
mod machine;
mod memory;
mod program;
mod step;
mod subgroup;
mod watch;

use std::borrow::Cow;

use crate::ir::{Location, MessageId, Notes, OverflowOp};
use crate::verify::Verified;

pub use launch::{Arg, Launch};
pub use memory::MAX_SCRATCH_BYTES;
pub use program::Program;
pub use watch::{Access, AccessKind, Event, Watcher};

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
    /// An operation in the kernel's [`Notes`] overflowed.
    #[error("{0}: {message}", message = .1.message())]
    Overflow(Location, OverflowOp),
    /// The [`Watcher`] refused an access.
    #[error("the launch was halted")]
    Halted,
    /// Each thread of a block that can run is in a loop, such as this one, and changes nothing.
    /// Only a watched launch looks for that.
    #[error("{0}: this loop never ends")]
    Stuck(Location),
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
    let program = Program::new(Cow::Borrowed(kernel), &Notes::default());
    Ok(program.finish(launch, None)?.0)
}

impl Program<'_> {
    /// Like [`run`], before a watcher. Gives the steps that the launch took.
    pub fn watch(&self, launch: &mut Launch, watcher: &mut dyn Watcher) -> Result<u64, Stop> {
        Ok(self.finish(launch, Some(watcher))?.1)
    }

    fn finish<'a>(
        &'a self,
        launch: &'a mut Launch,
        watcher: Option<&'a mut dyn Watcher>,
    ) -> Result<(Printed, u64), Stop> {
        launch
            .check(&self.kernel.signature)
            .map_err(Stop::BadLaunch)?;
        let mut machine = machine::Machine::new(self, launch, watcher)?;
        machine.run_grid()?;
        Ok((machine.printed, machine.step_limit - machine.steps_left))
    }
}

#[cfg(test)]
mod tests;
