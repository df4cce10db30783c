//! Runs a shuffle or a vote, once every live thread of a subgroup waits at it.

use super::inst::Reg;
use super::machine::Thread;
use super::program::Program;
use crate::ir::{Const, MAX_SUBGROUP_SIZE, Op, VoteOp};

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

    /// Gives each waiting thread its result, and leaves them in the order of their lanes.
    pub(super) fn exchange(&mut self, program: &Program, to: Reg, op: Op) {
        self.waiting.sort_by_key(|thread| thread.lane);
        match op {
            Op::Shuffle(op, a, n) => {
                let mut offered = [None; MAX_SUBGROUP_SIZE as usize];
                for thread in &self.waiting {
                    offered[thread.lane as usize] = Some(program.read(&thread.registers, a));
                }
                let ty = program.kernel.ty(a);
                for thread in &mut self.waiting {
                    let lane = thread.lane;
                    let registers = &mut thread.registers;
                    let source = match op.source(lane, program.read(registers, n).bits() as u32) {
                        Some(source) if source < self.threads => source,
                        _ => lane,
                    };
                    registers[to] = match offered[source as usize] {
                        Some(value) => value.bits(),
                        None => Const::new(ty, ABSENT ^ u64::from(lane)).bits(),
                    };
                }
            }
            Op::Vote(op, test) => {
                let mut ayes = 0;
                for thread in &self.waiting {
                    ayes |= program.read(&thread.registers, test).bits() << thread.lane;
                }
                let result = match op {
                    VoteOp::Any => (ayes != 0).into(),
                    VoteOp::All => (ayes.count_ones() == self.live).into(),
                    VoteOp::Ballot => ayes,
                };
                for thread in &mut self.waiting {
                    thread.registers[to] = result;
                }
            }
            _ => unreachable!("no other operation waits for a subgroup"),
        }
    }
}
