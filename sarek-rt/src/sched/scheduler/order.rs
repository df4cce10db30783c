//! Stream ordering, by hazard tracking on byte ranges, as a task-graph runtime infers its dependencies.
//! It makes several streams give the results of program order, and the host does not wait.
//!
//! A stream numbers its operations, and an operation's number is its *epoch*. Before an operation is queued,
//! `history` gives each other stream's last epoch that conflicts with it: read after write, write after
//! read, or write after write. The stream then follows a fence at or after that epoch, unless it has
//! already followed one.
//!
//! ```text
//! stream 1, epoch 1: write x[0..4]
//! stream 2, epoch 1: write x[4..8]    no conflict, so the two overlap
//! stream 2, epoch 2: read  x[2..6]    conflicts with (1, 1): stream 1 signals, and stream 2 follows
//! stream 2, epoch 3: read  x[0..1]    conflicts with (1, 1), which stream 2 has followed already
//! ```
//!
//! **Why it is sound.** The device's lock puts all operations in one order. Take two that conflict. On one
//! stream, the queue runs them in order. On two streams, if the first is unfinished, the history has its
//! access, or a horizon at or past it, or an access to the same bytes that follows it and conflicts with
//! at least as much. In each case the second operation follows a fence that comes after the first.
//! Operations that do not conflict commute, so every execution equals program order. A stream follows
//! only fences that have been submitted, so waits cannot form a cycle.
//!
//! A device with one stream keeps no history, and skips all of this.

use std::mem::take;
use std::sync::Arc;

use super::Scheduler;
use crate::base::Result;
use crate::hal::Fence;
use crate::sched::MemoryAccess;

/// The most fences that a stream keeps.
const MAX_FENCES: usize = 64;

/// A transfer of this many bytes is long.
const LONG_BYTES: u64 = 256 << 10;

/// A fence is usually made only when another stream needs one, and then covers all work so far. So a
/// long operation gets a fence on each side at once. Streams that depend on its neighbours then do not
/// wait for it too.
pub(super) fn is_long(accesses: &[MemoryAccess]) -> bool {
    accesses.iter().any(|access| access.bytes.len >= LONG_BYTES)
}

impl Scheduler {
    /// Begins an operation on a stream: follows its conflicts, and gives it the next epoch.
    #[inline]
    pub(super) fn order(
        &mut self,
        at: usize,
        accesses: &[MemoryAccess],
        is_long: bool,
    ) -> Result<()> {
        if self.history.is_some() {
            self.wait_for_conflicts(at, accesses, is_long)?;
        }
        let stream = &mut self.streams[at];
        stream.epoch += 1;
        stream.is_busy = true;
        if let Some(history) = &mut self.history {
            history.note(accesses, at, stream.epoch);
        }
        Ok(())
    }

    /// The same, for the launch that was last packed for a kernel.
    #[inline]
    pub(super) fn order_launch(
        &mut self,
        stream: usize,
        kernel: usize,
        is_long: bool,
    ) -> Result<()> {
        let Some(history) = &mut self.history else {
            return self.order(stream, &[], is_long);
        };
        let mut accesses = take(&mut history.scratch);
        accesses.clear();
        accesses.extend(self.kernels[kernel].accesses());
        let outcome = self.order(stream, &accesses, is_long);
        if let Some(history) = &mut self.history {
            history.scratch = accesses;
        }
        outcome
    }

    fn wait_for_conflicts(
        &mut self,
        stream: usize,
        accesses: &[MemoryAccess],
        is_long: bool,
    ) -> Result<()> {
        if is_long && self.streams[stream].is_busy {
            self.signal(stream)?;
        }
        let history = self.history.as_ref().expect("there are several streams");
        let conflicts = history.conflicts(accesses).into_iter().enumerate();
        for (other, epoch) in conflicts.take(self.streams.len()) {
            if other != stream && epoch > self.streams[stream].followed[other] {
                let (epoch, fence) = self.signal_after(other, epoch)?;
                self.follow(stream, other, &*fence)?;
                self.streams[stream].followed[other] = epoch;
            }
        }
        Ok(())
    }

    /// Holds a stream's later work back until a fence of another is reached.
    pub fn follow(&mut self, stream: usize, other: usize, fence: &dyn Fence) -> Result<()> {
        self.ledger.follow(stream, other);
        self.streams[stream].queue.follow(fence)
    }

    /// Starts a stream's work so far, and gives the point at which it ends.
    pub fn signal(&mut self, stream: usize) -> Result<Arc<dyn Fence>> {
        Ok(self.signal_after(stream, self.streams[stream].epoch)?.1)
    }

    /// A stream's first fence after an epoch, with the last epoch that it covers.
    fn signal_after(&mut self, at: usize, epoch: u64) -> Result<(u64, Arc<dyn Fence>)> {
        let mut fences = self.streams[at].fences.iter();
        if let Some(fence) = fences.find(|(last, _)| *last >= epoch) {
            return Ok(fence.clone());
        }
        self.release(at);
        let stream = &mut self.streams[at];
        let fence = (stream.epoch, stream.queue.signal()?);
        if stream.fences.len() == MAX_FENCES {
            stream.fences.pop_front();
        }
        stream.fences.push_back(fence.clone());
        Ok(fence)
    }
}
