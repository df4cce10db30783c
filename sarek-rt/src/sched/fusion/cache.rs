//! The fused kernels that a device's windows can use. Never drops one, since work may be queued on it.

use super::FusedKernel;
use crate::base::ones;
use crate::sched::Key;

/// The most kernels. A set of them is the bits of a word.
pub(super) const CAPACITY: usize = u64::BITS as usize;

/// A kernel gives way to a new one only if this many runs have ended since it was last used.
const IDLE_RUNS: u64 = 1024;

struct Entry {
    members: Vec<Key>,
    fused: FusedKernel,
    last_used: u64,
}

#[derive(Default)]
pub(super) struct Cache {
    entries: Vec<Entry>,
    /// The entries that have not failed to launch.
    pub usable: u64,
    /// How many runs of two or more launches have ended.
    pub clock: u64,
}

impl Cache {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn contains(&self, members: &[Key]) -> bool {
        self.entries.iter().any(|entry| entry.members == members)
    }

    /// Those of the `candidates` that have `key` as their member at `position`.
    #[inline]
    pub fn narrow(&self, candidates: u64, position: usize, key: Key) -> u64 {
        let matches = |slot: &usize| self.entries[*slot].members.get(position) == Some(&key);
        let slots = ones(candidates).filter(matches);
        slots.fold(0, |set, slot| set | 1 << slot)
    }

    /// Whether one of the `candidates` has more than `len` members.
    #[inline]
    pub fn any_longer(&self, candidates: u64, len: usize) -> bool {
        ones(candidates).any(|slot| self.entries[slot].members.len() > len)
    }

    /// The slot and the length of the longest kernel with which these launches begin.
    #[inline]
    pub fn longest(&self, launches: &[Key]) -> Option<(usize, usize)> {
        let slots = ones(self.usable).map(|slot| (slot, &self.entries[slot].members));
        let fitting = slots.filter(|(_, members)| launches.starts_with(members));
        let lens = fitting.map(|(slot, members)| (slot, members.len()));
        lens.max_by_key(|(_, len)| *len)
    }

    /// A kernel that is about to run.
    #[inline]
    pub fn use_slot(&mut self, slot: usize) -> &mut FusedKernel {
        let entry = &mut self.entries[slot];
        entry.last_used = self.clock;
        &mut entry.fused
    }

    /// Where a new kernel would go: a free slot, or else the one that has been idle for longest.
    pub fn room(&self) -> Option<usize> {
        if self.len() < CAPACITY {
            return Some(self.len());
        }
        let oldest = (0..CAPACITY).min_by_key(|slot| self.entries[*slot].last_used);
        oldest.filter(|slot| self.clock - self.entries[*slot].last_used >= IDLE_RUNS)
    }

    /// Puts a kernel where there is [room](Self::room), and gives the one that it replaces.
    pub fn insert(
        &mut self,
        slot: usize,
        members: Vec<Key>,
        fused: FusedKernel,
    ) -> Option<FusedKernel> {
        let entry = Entry {
            members,
            fused,
            last_used: self.clock,
        };
        self.usable |= 1 << slot;
        if slot == self.len() {
            self.entries.push(entry);
            return None;
        }
        Some(std::mem::replace(&mut self.entries[slot], entry).fused)
    }
}
