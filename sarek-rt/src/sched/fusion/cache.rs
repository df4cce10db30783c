//! A device's fused kernels, each under the sequence of its members, with least-recently-used replacement.
//!
//! A window matches its launches against the cache as against a trie: each launch narrows the set of
//! candidates. A replaced kernel is handed back to the caller, since work may still be queued on it.

use super::FusedKernel;
use crate::base::BitSet;
use crate::sched::Key;

/// The most kernels.
pub(super) const CAPACITY: usize = BitSet::CAPACITY;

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
    pub usable: BitSet,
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
    pub fn narrow(&self, candidates: BitSet, position: usize, key: Key) -> BitSet {
        candidates.filter(|slot| self.entries[slot].members.get(position) == Some(&key))
    }

    /// Whether one of the `candidates` has more than `len` members.
    #[inline]
    pub fn any_longer(&self, candidates: BitSet, len: usize) -> bool {
        let is_longer = |slot: usize| self.entries[slot].members.len() > len;
        candidates.iter().any(is_longer)
    }

    /// The slot and the length of the longest kernel with which these launches begin.
    #[inline]
    pub fn longest(&self, launches: &[Key]) -> Option<(usize, usize)> {
        let members = |slot: usize| &self.entries[slot].members;
        let is_prefix = |slot| launches.starts_with(members(slot));
        let slots = self.usable.filter(is_prefix);
        let lens = slots.iter().map(|slot| (slot, members(slot).len()));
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
        self.usable = self.usable.with(slot);
        if slot == self.len() {
            self.entries.push(entry);
            return None;
        }
        Some(std::mem::replace(&mut self.entries[slot], entry).fused)
    }
}
