//! The ring of slots between producers and consumers.
//!
//! Each slot has two `mbarrier`s. `full` completes a phase when the slot's copies have landed, and `empty`
//! when every consumer warp has released the slot. Both roles walk the slots in order, and flip a parity at
//! each lap. A fresh barrier counts as having completed a phase of parity 1, so a producer's first lap does
//! not wait.
//!
//! ```text
//! | slot 0 | slot 1 | ... | scratch | full 0 | empty 0 | full 1 | empty 1 | ... | stop |
//! ```

use super::super::counted;
use super::panels::Panels;
use super::resources::Resources;
use super::{PRODUCERS_BARRIER, address_of, define, emit, fence_async_proxy, meet};
use crate::ir::math::Math;
use crate::ir::{Axis, Builder, Input, Local, LoopHints, Memory, Operand, Scalar, StmtKind};

pub(super) struct Ring<'r> {
    resources: &'r Resources,
    /// The address of the first slot.
    start: Operand,
    /// The thread's current slot, and the parity of its lap.
    slot: Local,
    parity: Local,
}

/// The addresses of one slot.
pub(super) struct Slot {
    pub data: Operand,
    pub full: Operand,
    empty: Operand,
}

impl<'r> Ring<'r> {
    /// Appends what every thread of the block runs first.
    pub fn initialise(b: &mut Builder, resources: &'r Resources, memory: Memory) -> Self {
        let address = address_of(b, memory, Scalar::U32);
        let beyond = b.add(address, Panels::ALIGNMENT - 1);
        let ring = Self {
            resources,
            start: b.and(beyond, !(Panels::ALIGNMENT - 1)),
            slot: b.local(Scalar::U32, Some("slot")),
            parity: b.local(Scalar::U32, Some("parity")),
        };
        let has_maps = resources.arch.has_tensor_maps();
        let fillers = if has_maps { 1 } else { resources.producers };
        let thread = b.input(Input::ThreadId(Axis::X));
        let has_slot = b.lt(thread, resources.slots);
        b.when(has_slot, |b| {
            let slot = ring.slot_at(b, thread);
            for (barrier, arrivals) in
                [(slot.full, fillers), (slot.empty, resources.consumers / 32)]
            {
                emit(
                    b,
                    format!("mbarrier.init.shared.b64 [#0], {arrivals};"),
                    &[barrier],
                );
            }
            ring.set_stop(b, 0);
            if has_maps {
                fence_async_proxy(b);
            }
        });
        b.push(StmtKind::Barrier);
        ring
    }

    /// The address of the room for held factors.
    pub fn scratch(&self, b: &mut Builder) -> Operand {
        b.add(self.start, self.resources.slots * self.resources.slot_bytes)
    }

    fn slot_at(&self, b: &mut Builder, number: Operand) -> Slot {
        let Resources {
            slots,
            slot_bytes,
            scratch_bytes,
            ..
        } = *self.resources;
        let (before, barriers) = (b.mul(number, slot_bytes), b.mul(number, 16u32));
        let barriers = b.add(self.start, barriers);
        let first = slots * slot_bytes + scratch_bytes;
        Slot {
            data: b.add(self.start, before),
            full: b.add(barriers, first),
            empty: b.add(barriers, first + 8),
        }
    }

    /// The address of the word that says that a consumer has ended.
    fn stop(&self, b: &mut Builder) -> Operand {
        self.slot_at(b, self.resources.slots.into()).full
    }

    fn set_stop(&self, b: &mut Builder, value: u32) {
        let stop = self.stop(b);
        emit(b, format!("st.volatile.shared.u32 [#0], {value};"), &[stop]);
    }

    /// The current slot and its parity. The next slot becomes current.
    fn next(&self, b: &mut Builder) -> (Slot, Operand) {
        let (number, parity) = (b.get(self.slot), b.get(self.parity));
        let following = b.add(number, 1u32);
        let wraps = b.equal(following, self.resources.slots);
        let following = b.select(wraps, 0u32, following);
        let flipped = b.xor(parity, 1u32);
        let following_parity = b.select(wraps, flipped, parity);
        b.set(self.slot, following);
        b.set(self.parity, following_parity);
        (self.slot_at(b, number), parity)
    }

    /// The instruction that sets `ready` if a barrier has completed the phase of a parity.
    fn test(&self, barrier: &str, parity: &str) -> String {
        let test = if self.resources.arch.has_tensor_maps() {
            "try_wait"
        } else {
            "test_wait"
        };
        format!("mbarrier.{test}.parity.shared.b64 ready, [{barrier}], {parity};")
    }

    fn wait(&self, b: &mut Builder, barrier: Operand, parity: Operand) {
        let test = self.test("#0", "#1");
        let text = format!("{{\n.reg .pred ready;\nagain: {test}\n@!ready bra again;\n}}");
        emit(b, text, &[barrier, parity]);
    }

    /// A consumer waits until its next slot is full.
    pub fn take(&self, b: &mut Builder) -> Slot {
        let (slot, parity) = self.next(b);
        self.wait(b, slot.full, parity);
        slot
    }

    /// A consumer warp has finished reading a slot.
    pub fn release(&self, b: &mut Builder, slot: &Slot) {
        let thread = b.input(Input::ThreadId(Axis::X));
        let lane = b.and(thread, 31u32);
        let is_first = b.equal(lane, 0u32);
        let text = "bar.warp.sync 0xffffffff;\n@#1 mbarrier.arrive.shared.b64 _, [#0];";
        emit(b, text, &[slot.empty, is_first]);
    }

    /// A consumer has ended.
    pub fn stop_producers(&self, b: &mut Builder) {
        self.set_stop(b, 1);
    }

    /// The producers wait until their next slot is empty. They all return instead if a consumer has ended.
    pub fn acquire(&self, b: &mut Builder) -> Slot {
        let (number, parity) = (b.get(self.slot), b.get(self.parity));
        let (empty, last_lap) = (self.slot_at(b, number).empty, b.xor(parity, 1u32));
        let (test, stop) = (self.test("#1", "#2"), self.stop(b));
        // Unlike `try_wait`, `test_wait` does not yield to the consumers.
        let pause = if self.resources.arch.has_tensor_maps() {
            ""
        } else {
            "@!ready nanosleep.u32 20;\n"
        };
        let text = format!(
            "{{\n.reg .pred ready;\nagain: {test}\nld.volatile.shared.u32 #0, [#3];\n\
             setp.ne.or.u32 ready, #0, 0, ready;\n{pause}@!ready bra again;\n}}"
        );
        let seen = define(b, text, &[Scalar::U32], &[empty, last_lap, stop])[0];
        self.return_if_any(b, seen);
        self.next(b).0
    }

    /// The producers all return if a consumer has ended.
    pub fn poll(&self, b: &mut Builder) {
        let stop = self.stop(b);
        let seen = define(
            b,
            "ld.volatile.shared.u32 #0, [#1];",
            &[Scalar::U32],
            &[stop],
        )[0];
        self.return_if_any(b, seen);
    }

    /// The producers must agree, or a slot that only some have filled would never complete.
    fn return_if_any(&self, b: &mut Builder, seen: Operand) {
        let has_seen = b.unequal(seen, 0u32);
        let text = format!(
            "barrier.red.or.pred #0, {PRODUCERS_BARRIER}, {}, #1;",
            self.resources.producers
        );
        let stops = define(b, text, &[Scalar::Bool], &[has_seen])[0];
        b.when(stops, |b| b.push(StmtKind::Return));
    }

    /// The producers have filled part of a slot with their own stores.
    pub fn stored(&self, b: &mut Builder) {
        if self.resources.arch.has_tensor_maps() {
            fence_async_proxy(b);
            meet(b, PRODUCERS_BARRIER, self.resources.producers);
        }
    }

    /// The producers have started every copy to a slot.
    pub fn publish(&self, b: &mut Builder, slot: &Slot, is_leader: Operand) {
        if self.resources.arch.has_tensor_maps() {
            emit(
                b,
                "@#1 mbarrier.arrive.shared.b64 _, [#0];",
                &[slot.full, is_leader],
            );
        } else {
            let text =
                "cp.async.mbarrier.arrive.shared.b64 [#0];\nmbarrier.arrive.shared.b64 _, [#0];";
            emit(b, text, &[slot.full]);
        }
    }

    /// The producers wait for the latest copies to each slot, since a block must not end before those.
    pub fn drain(&self, b: &mut Builder) {
        let (current, parity) = (b.get(self.slot), b.get(self.parity));
        counted(
            b,
            self.resources.slots,
            LoopHints::ROLLED,
            &mut |b, number| {
                let (is_of_this_lap, last_lap) = (b.lt(number, current), b.xor(parity, 1u32));
                let parity = b.select(is_of_this_lap, parity, last_lap);
                let full = self.slot_at(b, number).full;
                self.wait(b, full, parity);
            },
        );
    }
}
