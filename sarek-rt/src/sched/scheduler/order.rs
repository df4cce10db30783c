//! Makes a lane wait for the work of others that conflicts with its own. Never makes the host wait.

use std::mem::take;
use std::sync::Arc;

use super::Queue;
use crate::base::Result;
use crate::hal::Fence;
use crate::sched::Touch;

/// The most fences that a lane keeps.
const MAX_MARKS: usize = 64;

/// A transfer of this many bytes is long.
const LONG_BYTES: u64 = 256 << 10;

/// A fence is made only when another lane needs one, and then covers all work so far. So a long
/// operation gets one on each side at once, and nobody waits for it without cause.
pub(super) fn is_long(touches: &[Touch]) -> bool {
    touches.iter().any(|touch| touch.bytes.len >= LONG_BYTES)
}

impl Queue {
    /// Begins an operation on a lane.
    #[inline]
    pub(super) fn order(&mut self, at: usize, touches: &[Touch], is_long: bool) -> Result<()> {
        if self.history.is_some() {
            self.follow_conflicts(at, touches, is_long)?;
        }
        let lane = &mut self.lanes[at];
        (lane.epoch, lane.is_busy) = (lane.epoch + 1, true);
        if let Some(history) = &mut self.history {
            history.note(touches, at, lane.epoch);
        }
        Ok(())
    }

    /// The same, for the launch that was last packed for a kernel.
    #[inline]
    pub(super) fn order_launch(&mut self, lane: usize, kernel: usize, is_long: bool) -> Result<()> {
        let Some(history) = &mut self.history else {
            return self.order(lane, &[], is_long);
        };
        let mut touches = take(&mut history.scratch);
        touches.clear();
        touches.extend(self.kernels[kernel].touches());
        let outcome = self.order(lane, &touches, is_long);
        if let Some(history) = &mut self.history {
            history.scratch = touches;
        }
        outcome
    }

    fn follow_conflicts(&mut self, lane: usize, touches: &[Touch], is_long: bool) -> Result<()> {
        if is_long && self.lanes[lane].is_busy {
            self.mark(lane)?;
        }
        let history = self.history.as_ref().expect("there are several streams");
        let conflicts = history.conflicts(touches).into_iter().enumerate();
        for (other, epoch) in conflicts.take(self.lanes.len()) {
            if other != lane && epoch > self.lanes[lane].followed[other] {
                let (epoch, fence) = self.mark_after(other, epoch)?;
                self.follow(lane, other, &*fence)?;
                self.lanes[lane].followed[other] = epoch;
            }
        }
        Ok(())
    }

    /// Holds a lane's later work back until a fence of another is reached.
    pub fn follow(&mut self, lane: usize, other: usize, fence: &dyn Fence) -> Result<()> {
        self.ledger.follow(lane, other);
        self.lanes[lane].engine.follow(fence)
    }

    /// Starts a lane's work so far, and gives the point at which it ends.
    pub fn mark(&mut self, lane: usize) -> Result<Arc<dyn Fence>> {
        Ok(self.mark_after(lane, self.lanes[lane].epoch)?.1)
    }

    /// A lane's first fence after an epoch, with the last epoch that it covers.
    fn mark_after(&mut self, at: usize, epoch: u64) -> Result<(u64, Arc<dyn Fence>)> {
        if let Some(mark) = self.lanes[at].marks.iter().find(|mark| mark.0 >= epoch) {
            return Ok(mark.clone());
        }
        self.release(at);
        let lane = &mut self.lanes[at];
        let mark = (lane.epoch, lane.engine.mark()?);
        if lane.marks.len() == MAX_MARKS {
            lane.marks.pop_front();
        }
        lane.marks.push_back(mark.clone());
        Ok(mark)
    }
}
