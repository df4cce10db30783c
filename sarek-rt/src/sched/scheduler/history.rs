//! Remembers which bytes each lane's unfinished work touches. Never calls an engine.

use super::stream::{MAIN, MAX_LANES};
use crate::sched::Touch;

/// The most uses that are remembered one by one.
const MAX_USES: usize = 256;

struct Use {
    touch: Touch,
    lane: usize,
    epoch: u64,
}

pub(super) struct History {
    /// From the oldest on.
    uses: Vec<Use>,
    /// For each lane, the last epoch whose uses are forgotten, and so conflict with everything.
    horizon: [u64; MAX_LANES],
    /// A launch's touches, kept for their capacity.
    pub scratch: Vec<Touch>,
}

impl History {
    /// It knows nothing of the main lane's work up to `epoch`.
    pub fn new(epoch: u64) -> Self {
        let mut horizon = [0; MAX_LANES];
        horizon[MAIN] = epoch;
        Self {
            uses: Vec::with_capacity(MAX_USES),
            horizon,
            scratch: Vec::new(),
        }
    }

    /// For each lane, the last epoch that conflicts with these touches, or 0.
    pub fn conflicts(&self, touches: &[Touch]) -> [u64; MAX_LANES] {
        let mut epochs = self.horizon;
        for used in &self.uses {
            if touches.iter().any(|touch| touch.conflicts(used.touch)) {
                epochs[used.lane] = used.epoch.max(epochs[used.lane]);
            }
        }
        epochs
    }

    /// Notes an operation that follows all of its conflicts.
    pub fn note(&mut self, touches: &[Touch], lane: usize, epoch: u64) {
        for &touch in touches.iter().filter(|touch| touch.bytes.len > 0) {
            // Whatever would conflict with such a use conflicts with this one, which follows it.
            let is_covered = |used: &Use| {
                used.touch.bytes == touch.bytes
                    && (touch.writes || (used.lane == lane && !used.touch.writes))
            };
            self.uses.retain(|used| !is_covered(used));
            if self.uses.len() == MAX_USES {
                let oldest = self.uses.remove(0);
                self.horizon[oldest.lane] = oldest.epoch.max(self.horizon[oldest.lane]);
            }
            self.uses.push(Use { touch, lane, epoch });
        }
    }

    /// Forgets a lane's work, which has all finished.
    pub fn forget(&mut self, lane: usize) {
        self.uses.retain(|used| used.lane != lane);
        self.horizon[lane] = 0;
    }
}
