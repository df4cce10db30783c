//! Runs a kernel that rustc never saw on the interpreter, over copies of its buffers.

use sarek_core::ids::Id;
use sarek_core::interp::{self, Record, Stop};

use super::host;
use crate::base::Result;
use crate::hal::Dispatch;
use crate::kernel::cpu::Log;

/// Runs the whole grid.
///
/// # Safety
///
/// As for [`Queue::dispatch`](crate::hal::Queue::dispatch).
pub(super) unsafe fn run(dispatch: &Dispatch<'_>, log: Log<'_>) -> Result<()> {
    // SAFETY: the caller's contract is the same.
    let mut launch = unsafe { host::copy_in(dispatch)? };
    let outcome = interp::run(&dispatch.plan.kernel, &mut launch);
    // SAFETY: as above.
    unsafe { host::copy_out(dispatch, &launch) };
    let (printed, fault) = match outcome {
        Ok(printed) => (printed, None),
        Err(Stop::Fault { fault, printed }) => (printed, Some(fault)),
        Err(stop) => return Err(host::refusal(&stop)),
    };
    for Record { message, args, .. } in printed {
        log.print(message.index() as u32, &args);
    }
    if let Some(Record { message, args, .. }) = fault {
        log.fault(message.index() as u32, &args);
    }
    Ok(())
}
