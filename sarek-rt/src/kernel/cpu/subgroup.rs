//! Shuffles and votes on the CPU, through a double buffer.
//!
//! One subgroup runs at a time, in rounds. At a subgroup operation each lane *offers* its value and
//! yields. In the next round each lane reads the last round's offers, and goes on to its next offer.

use std::cell::Cell;

use sarek_core::ir::ShuffleOp;
use sarek_core::target::CPU_SUBGROUP_SIZE;

/// The offers of the subgroup that is running.
#[derive(Debug, Default)]
pub struct Exchange {
    rounds: [Round; 2],
    /// Which of them takes new offers.
    current: Cell<bool>,
    /// The threads in the subgroup.
    present: Cell<u32>,
    offered: Cell<bool>,
}

#[derive(Debug, Default)]
struct Round {
    values: [Cell<u64>; CPU_SUBGROUP_SIZE as usize],
    /// The lowest bit of each value.
    votes: Cell<u64>,
}

impl Exchange {
    /// Starts a round of a subgroup that has this many threads.
    #[inline(always)]
    pub(super) fn start_round(&self, present: u32) {
        self.current.set(!self.current.get());
        self.rounds[usize::from(self.current.get())].votes.set(0);
        self.present.set(present);
        self.offered.set(false);
    }

    /// Whether the round ended in offers, and not at a barrier or at the kernel's end.
    #[inline(always)]
    pub(super) fn has_offers(&self) -> bool {
        self.offered.get()
    }

    /// Shows a value to the other lanes, which all do the same before this one goes on.
    #[inline(always)]
    pub fn offer(&self, lane: u32, value: u64) -> impl Future<Output = ()> + use<> {
        self.put(lane, value);
        super::barrier()
    }

    #[inline(always)]
    pub(super) fn put(&self, lane: u32, value: u64) {
        let round = &self.rounds[usize::from(self.current.get())];
        round.values[lane as usize].set(value);
        round.votes.set(round.votes.get() | (value & 1) << lane);
        self.offered.set(true);
    }

    /// The value that a lane has offered, if it is the only one to have run since the last call.
    #[inline(always)]
    pub(super) fn take_offer(&self, lane: usize) -> Option<u64> {
        let round = &self.rounds[usize::from(self.current.get())];
        self.offered.take().then(|| round.values[lane].get())
    }

    #[inline(always)]
    fn last_round(&self) -> &Round {
        &self.rounds[usize::from(!self.current.get())]
    }

    /// The offer that a shuffle gives `lane`.
    #[inline(always)]
    pub fn shuffle(&self, op: ShuffleOp, lane: u32, operand: u32) -> u64 {
        let source = op.source(lane, operand);
        let source = source.filter(|source| *source < self.present.get());
        self.last_round().values[source.unwrap_or(lane) as usize].get()
    }

    /// A bit for each lane that offered `true`.
    #[inline(always)]
    pub fn ballot(&self) -> u64 {
        self.last_round().votes.get()
    }

    /// Whether any lane offered `true`.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.ballot() != 0
    }

    /// Whether every lane offered `true`.
    #[inline(always)]
    pub fn all(&self) -> bool {
        self.ballot().count_ones() == self.present.get()
    }
}
