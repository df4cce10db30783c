//! Fault lowering: turns checks and prints into plain accesses to the
//! [report](crate::layout::report), and makes a kernel end once any thread has faulted. GPUs have
//! no exceptions, and a trap loses the device.
//!
//! A failed check keeps its message and arguments in locals, and breaks to a reporting sequence
//! that many checks share. A check that passes costs one branch:
//!
//! ```text
//! check %4 msg2(%1)        'checked: {
//! store m0 u32[%1] %5  =>      if !%4 { message = 2; arg = %1; break 'checked }
//!                              store m0 u32[%1] %5
//!                              return
//!                          }
//!                          if atomic_or(FAULTED, 1) == 0 { write the record }
//! ```
//!
//! A thread that has faulted is *dead*. Under [`FaultMode::Exit`] it returns. Where that could
//! leave its block waiting at a barrier, it goes on through a backward slice of the convergent
//! statements: see [`skeleton`]. No thread is left waiting if every check that comes before a
//! convergent statement is uniform, so such a kernel needs no skeleton.
//!
//! **Soundness.** Three things must hold.
//!
//! - *A dead thread has no effect.* It has left the kernel, or it skips every statement outside the
//!   skeleton. The skeleton only writes [copies](shadow) of the thread's own variables, and guards
//!   its own loads and divisions.
//! - *A group stays together.* Uniformity analysis has shown that all threads of a group compute
//!   the skeleton's conditions alike, and the skeleton reads nothing that a skipped statement
//!   writes. The exception is a value that is only marked uniform, which is [broadcast] from one
//!   thread.
//! - *The kernel ends.* A loop may be waiting for a store that a dead thread will not make. So each
//!   loop that [`plan`] cannot show to end polls the flag, and stops if it is set.

mod broadcast;
mod checks;
mod plan;
mod report;
mod shadow;
mod skeleton;

use crate::ir::{Builder, Kernel};
use crate::target::FaultMode;
use checks::Lowerer;
use plan::FaultPlan;

/// Replaces every `Check` and `Print` of the kernel whose id is `id`.
///
/// A loop that another thread's fault could leave spinning looks at
/// [`FAULTED`](crate::layout::report::FAULTED) every 1,024 iterations, and stops its thread if that
/// is set. The result is naive, and meant for [`simplify`](crate::opt::simplify).
///
/// # Panics
///
/// Under [`FaultMode::ReachBarriers`], if an earlier pass has added view offsets to indices, which
/// could then not be compared with their buffers' lengths.
pub(crate) fn lower_faults(kernel: Kernel, id: u64, mode: FaultMode) -> Kernel {
    let plan = FaultPlan::of(&kernel, mode);
    let (b, body) = Builder::rebuild(kernel);
    let lowerer = Lowerer::new(b, &body, id, &plan);
    match &plan.skeleton {
        Some(skeleton) => skeleton::lower(lowerer, skeleton, body),
        None => lowerer.exit_on_fault(body),
    }
}

#[cfg(test)]
mod tests;
