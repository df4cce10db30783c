//! Makes a stream wait for the work of others that conflicts with its own. Never makes the host wait.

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

/// A fence is made only when another stream needs one, and then covers all work so far. So a long
/// operation gets one on each side at once, and nobody waits for it without cause.
pub(super) fn is_long(accesses: &[MemoryAccess]) -> bool {
    accesses.iter().any(|access| access.bytes.len >= LONG_BYTES)
}

impl Scheduler {
    /// Begins an operation on a stream.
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
        (stream.epoch, stream.is_busy) = (stream.epoch + 1, true);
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
        if let Some(mark) = self.streams[at].marks.iter().find(|mark| mark.0 >= epoch) {
            return Ok(mark.clone());
        }
        self.release(at);
        let stream = &mut self.streams[at];
        let mark = (stream.epoch, stream.queue.signal()?);
        if stream.marks.len() == MAX_FENCES {
            stream.marks.pop_front();
        }
        stream.marks.push_back(mark.clone());
        Ok(mark)
    }
}
