//! What a thread knows writable memory to hold, from its own latest accesses.
//!
//! Parameters do not overlap, and another thread's write need not appear before a barrier or a
//! fence. Never compares two indices but for being the same operand.

use crate::ir::{Address, Memory, Operand};

/// How many accesses are remembered.
const MAX_KNOWN: usize = 32;

#[derive(Default)]
pub(super) struct Contents {
    /// Each address, what it holds, and how deep the list is in which that was learnt.
    known: Vec<(Address, Operand, usize)>,
    depth: usize,
}

impl Contents {
    pub(super) fn get(&self, at: Address) -> Option<Operand> {
        let entry = self.known.iter().find(|entry| entry.0 == at)?;
        Some(entry.1)
    }

    pub(super) fn remember(&mut self, at: Address, value: Operand) {
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.push((at, value, self.depth));
    }

    pub(super) fn forget(&mut self, memory: Memory) {
        self.known.retain(|entry| entry.0.memory != memory);
    }

    pub(super) fn forget_all(&mut self) {
        self.known.clear();
    }

    pub(super) fn enter(&mut self) {
        self.depth += 1;
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
        self.known.retain(|entry| entry.2 <= self.depth);
    }
}
