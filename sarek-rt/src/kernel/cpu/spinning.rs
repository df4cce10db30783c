//! Schedules a block that has spin loops, whose threads may yield anywhere and at different times.
//!
//! Each thread's reason for waiting is kept, so that a barrier or a subgroup operation holds its
//! threads for as long as another spins. [`Block::interleave`] needs none of that, and is quicker.

use std::pin::Pin;
use std::task::{Context, Waker};

use sarek_core::target::CPU_SUBGROUP_SIZE;

use super::Block;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    AtBarrier,
    /// At a subgroup operation, with the value that it offers.
    Offering(u64),
    Ended,
}

struct Thread<F> {
    state: State,
    future: F,
}

impl Block<'_> {
    /// Ends an iteration of a spin loop, and lets the block's other threads run.
    #[inline(always)]
    pub fn spin(&self) -> impl Future<Output = ()> + use<> {
        self.has_spun.set(true);
        super::barrier()
    }

    /// As [`Block::interleave`], for threads that may [`spin`](Block::spin).
    #[inline(always)]
    pub fn interleave_spinning<F: Future<Output = ()>>(
        &self,
        count: u32,
        start: impl Fn(u32) -> F,
    ) {
        let thread = |index| Thread {
            state: State::Ready,
            future: start(index),
        };
        self.scratch.with_frames(
            count,
            thread,
            #[inline(always)]
            |threads| self.run_to_end(threads),
        );
    }

    #[inline(always)]
    fn run_to_end<F: Future<Output = ()>>(&self, threads: &mut [Thread<F>]) {
        loop {
            let mut spins = false;
            for subgroup in threads.chunks_mut(CPU_SUBGROUP_SIZE as usize) {
                spins |= self.run_subgroup(subgroup);
                if self.faulted() {
                    return;
                }
            }
            if spins {
                continue;
            }
            let waiting = threads.iter_mut().filter(|it| it.state == State::AtBarrier);
            if waiting.map(|thread| thread.state = State::Ready).count() == 0 {
                return;
            }
        }
    }

    /// Runs a subgroup until each lane spins, waits for another lane that does, is at a barrier or
    /// has ended. Says whether any spins.
    #[inline(always)]
    fn run_subgroup<F: Future<Output = ()>>(&self, lanes: &mut [Thread<F>]) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        loop {
            let mut spins = false;
            let mut has_offers = false;
            for (lane, thread) in lanes.iter_mut().enumerate() {
                if thread.state == State::Ready {
                    // SAFETY: a future never moves, and is dropped in place.
                    let future = unsafe { Pin::new_unchecked(&mut thread.future) };
                    thread.state = if future.poll(&mut context).is_ready() {
                        State::Ended
                    } else if self.has_spun.take() {
                        State::Ready
                    } else {
                        let offer = self.lanes.take_offer(lane);
                        offer.map_or(State::AtBarrier, State::Offering)
                    };
                    if self.faulted() {
                        return false;
                    }
                }
                spins |= thread.state == State::Ready;
                has_offers |= matches!(thread.state, State::Offering(_));
            }
            if spins || !has_offers {
                return spins;
            }
            // Other subgroups may have run since the first of these offers, so all are made again.
            let present = lanes.len() as u32;
            self.lanes.start_round(present);
            for (lane, thread) in (0..).zip(&mut *lanes) {
                if let State::Offering(value) = thread.state {
                    self.lanes.put(lane, value);
                    thread.state = State::Ready;
                }
            }
            self.lanes.start_round(present);
        }
    }
}
