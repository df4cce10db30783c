//! Store-to-load forwarding and redundant-load elimination: what a thread knows writable memory to
//! hold, from its own latest accesses.
//!
//! Parameters do not alias, and another thread's write need not appear before a barrier or a fence.
//! Two indices match only if they are the same operand, so a store forgets the rest of its memory.

use crate::ir::{Address, Memory, Operand};

/// How many accesses are remembered.
const MAX_KNOWN: usize = 32;

#[derive(Default)]
pub(super) struct Contents {
    known: Vec<Entry>,
    depth: usize,
}

struct Entry {
    at: Address,
    value: Operand,
    /// How deep the list is in which this was learnt.
    depth: usize,
}

impl Contents {
    pub(super) fn get(&self, at: Address) -> Option<Operand> {
        let entry = self.known.iter().find(|entry| entry.at == at)?;
        Some(entry.value)
    }

    pub(super) fn remember(&mut self, at: Address, value: Operand) {
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        let depth = self.depth;
        self.known.push(Entry { at, value, depth });
    }

    pub(super) fn forget(&mut self, memory: Memory) {
        self.known.retain(|entry| entry.at.memory != memory);
    }

    pub(super) fn forget_all(&mut self) {
        self.known.clear();
    }

    pub(super) fn enter(&mut self) {
        self.depth += 1;
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
        self.known.retain(|entry| entry.depth <= self.depth);
    }
}
