//! The threads of one subgroup, and what they get from an operation that they run together.
//!
//! Never runs a thread.

use super::machine::Thread;
use crate::ir::{Const, Op, Value, VoteOp};

/// What a shuffle reads from a thread that has ended, before the reader's lane is mixed in.
const ABSENT: u64 = 0xa5a5_a5a5_a5a5_a5a5;

pub(super) struct Subgroup {
    /// How many threads it started with.
    pub(super) threads: u32,
    /// How many have not ended.
    pub(super) live: u32,
    /// Those that wait at an operation.
    pub(super) waiting: Vec<Thread>,
}

impl Subgroup {
    pub(super) fn new(threads: u32) -> Self {
        Self {
            threads,
            live: threads,
            waiting: Vec::new(),
        }
    }

    /// Whether every live thread waits, and there is one.
    pub(super) fn is_gathered(&self) -> bool {
        self.live > 0 && self.waiting.len() == self.live as usize
    }

    /// Defines `value` in each waiting thread, and leaves them in the order of their lanes.
    pub(super) fn exchange(&mut self, value: Value, op: Op) {
        self.waiting.sort_by_key(|thread| thread.lane);
        let results = self.waiting.iter().map(|thread| self.result(thread, op));
        for (result, thread) in results
            .collect::<Vec<_>>()
            .into_iter()
            .zip(&mut self.waiting)
        {
            thread.values[value] = result;
        }
    }

    fn result(&self, thread: &Thread, op: Op) -> Const {
        match op {
            Op::Shuffle(op, a, n) => {
                let source = op.source(thread.lane, thread.read(n).bits() as u32);
                let source = source.filter(|lane| *lane < self.threads);
                let source = source.unwrap_or(thread.lane);
                match self
                    .waiting
                    .binary_search_by_key(&source, |other| other.lane)
                {
                    Ok(at) => self.waiting[at].read(a),
                    Err(_) => Const::new(thread.read(a).ty(), ABSENT ^ u64::from(thread.lane)),
                }
            }
            Op::Vote(op, test) => {
                let mut ayes = self
                    .waiting
                    .iter()
                    .filter(|other| other.read(test).is_true());
                match op {
                    VoteOp::Any => ayes.next().is_some().into(),
                    VoteOp::All => (ayes.count() == self.waiting.len()).into(),
                    VoteOp::Ballot => ayes.map(|other| 1u64 << other.lane).sum::<u64>().into(),
                }
            }
            _ => unreachable!("no other operation waits for a subgroup"),
        }
    }
}
