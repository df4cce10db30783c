//! The byte ranges that each stream's unfinished operations read and write, for `order` to test against.
//!
//! The table is bounded. When an access is dropped from it, its stream's *horizon* rises to that access's
//! epoch, and all work up to a horizon counts as conflicting with everything.

use super::stream::{MAIN, MAX_STREAMS};
use crate::sched::MemoryAccess;

/// The most uses that are remembered one by one.
const MAX_USES: usize = 256;

struct Use {
    access: MemoryAccess,
    stream: usize,
    epoch: u64,
}

pub(super) struct History {
    /// From the oldest on.
    uses: Vec<Use>,
    /// For each stream, the last epoch whose uses are forgotten, and so conflict with everything.
    horizon: [u64; MAX_STREAMS],
    /// A launch's accesses, kept for their capacity.
    pub scratch: Vec<MemoryAccess>,
}

impl History {
    /// It knows nothing of the main stream's work up to `epoch`.
    pub fn new(epoch: u64) -> Self {
        let mut horizon = [0; MAX_STREAMS];
        horizon[MAIN] = epoch;
        Self {
            uses: Vec::with_capacity(MAX_USES),
            horizon,
            scratch: Vec::new(),
        }
    }

    /// For each stream, the last epoch that conflicts with these accesses, or 0.
    pub fn conflicts(&self, accesses: &[MemoryAccess]) -> [u64; MAX_STREAMS] {
        let mut epochs = self.horizon;
        for used in &self.uses {
            if accesses.iter().any(|access| access.conflicts(used.access)) {
                epochs[used.stream] = used.epoch.max(epochs[used.stream]);
            }
        }
        epochs
    }

    /// Notes an operation that follows all of its conflicts.
    pub fn note(&mut self, accesses: &[MemoryAccess], stream: usize, epoch: u64) {
        for &access in accesses.iter().filter(|access| access.bytes.len > 0) {
            // Whatever would conflict with such a use conflicts with this one, which follows it.
            let is_covered = |used: &Use| {
                used.access.bytes == access.bytes
                    && (access.writes || (used.stream == stream && !used.access.writes))
            };
            self.uses.retain(|used| !is_covered(used));
            if self.uses.len() == MAX_USES {
                let oldest = self.uses.remove(0);
                self.horizon[oldest.stream] = oldest.epoch.max(self.horizon[oldest.stream]);
            }
            self.uses.push(Use {
                access,
                stream,
                epoch,
            });
        }
    }

    /// Forgets a stream's work, which has all finished.
    pub fn forget(&mut self, stream: usize) {
        self.uses.retain(|used| used.stream != stream);
        self.horizon[stream] = 0;
    }
}
