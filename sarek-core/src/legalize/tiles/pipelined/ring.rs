//! The ring of slots between producers and consumers.
//!
//! Each slot has two `mbarrier`s. `full` completes a phase when the slot's copies have landed, and `empty`
//! when every consumer warp has released the slot. Both roles walk the slots in order, and flip a parity at
//! each lap. A fresh barrier counts as having completed a phase of parity 1, so a producer's first lap does
//! not wait.
//!
//! The barrier `stop` completes when every consumer warp has ended.
//!
//! The producer warps own the slots in turn, and each fills its own slots alone. One warp's arithmetic for a
//! slot can take longer than the product of small tiles.
//!
//! ```text
//! | slot 0 | slot 1 | ... | scratch | outboxes | full 0 | empty 0 | full 1 | empty 1 | ... | stop | zero |
//! ```

use super::super::counted;
use super::panels::Panels;
use super::resources::Resources;
use super::{address_of, define, emit, fence_async_proxy, is_first_lane};
use crate::ir::math::Math;
use crate::ir::{
    Axis, Builder, Input, Local, LoopHints, Memory, Op, Operand, Scalar, StmtKind, VoteOp,
};

/// How long a producer sleeps between tests of a barrier, in nanoseconds.
const PAUSE: u32 = 100;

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
        let fillers = if has_maps { 1 } else { 32 };
        let thread = b.input(Input::ThreadId(Axis::X));
        let is_first = b.equal(thread, 0u32);
        let warps = resources.consumers / 32;
        let initialise = |b: &mut Builder, barrier: Operand, arrivals: u32| {
            emit(
                b,
                format!("mbarrier.init.shared.b64 [#0], {arrivals};"),
                &[barrier],
            );
        };
        b.when(is_first, |b| {
            for number in 0..resources.slots {
                let slot = ring.slot_at(b, number.into());
                initialise(b, slot.full, fillers);
                initialise(b, slot.empty, warps);
            }
            let [stop, zero] = ring.stop_and_zero(b);
            initialise(b, stop, warps);
            emit(b, "st.shared.u32 [#0], 0;", &[zero]);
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

    /// The address of a consumer warp's outbox.
    pub fn outbox(&self, b: &mut Builder, warp: Operand) -> Operand {
        let scratch = self.scratch(b);
        let first = b.add(scratch, self.resources.scratch_bytes);
        let before = b.mul(warp, self.resources.outbox_bytes);
        b.add(first, before)
    }

    fn slot_at(&self, b: &mut Builder, number: Operand) -> Slot {
        let (before, barriers) = (
            b.mul(number, self.resources.slot_bytes),
            b.mul(number, 16u32),
        );
        let barriers = b.add(self.start, barriers);
        let first = self.resources.data_bytes();
        Slot {
            data: b.add(self.start, before),
            full: b.add(barriers, first),
            empty: b.add(barriers, first + 8),
        }
    }

    /// The addresses of the barrier `stop`, and of a word that holds zero.
    fn stop_and_zero(&self, b: &mut Builder) -> [Operand; 2] {
        let beyond = self.slot_at(b, self.resources.slots.into());
        [beyond.full, beyond.empty]
    }

    /// A zero that is read anew each time.
    pub fn opaque_zero(&self, b: &mut Builder) -> Operand {
        let [_, zero] = self.stop_and_zero(b);
        define(
            b,
            "ld.volatile.shared.u32 #0, [#1];",
            &[Scalar::U32],
            &[zero],
        )[0]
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
        arrive_as_warp(b, slot.empty);
    }

    /// A consumer warp has ended.
    pub fn stop_producers(&self, b: &mut Builder) {
        let [stop, _] = self.stop_and_zero(b);
        arrive_as_warp(b, stop);
    }

    /// Whether the producer warp of this number in the block fills a slot.
    fn is_owner(&self, b: &mut Builder, warp: Operand, number: Operand) -> Operand {
        let difference = b.sub(warp, number);
        let turn = b.and(difference, self.resources.producers / 32 - 1);
        b.equal(turn, 0u32)
    }

    /// A producer warp that owns no slot returns.
    pub fn dismiss_idle(&self, b: &mut Builder, warp: Operand) {
        let first_slot = b.and(warp, self.resources.producers / 32 - 1);
        let is_idle = b.ge(first_slot, self.resources.slots);
        b.when(is_idle, |b| b.push(StmtKind::Return));
    }

    /// The producer warp that owns the next slot waits until it is empty, runs `fill`, and hands the slot to
    /// the consumers. It returns instead if the consumers have ended.
    pub fn fill(&self, b: &mut Builder, warp: Operand, fill: &mut dyn FnMut(&mut Builder, &Slot)) {
        let (number, parity) = (b.get(self.slot), b.get(self.parity));
        let is_own = self.is_owner(b, warp, number);
        b.when(is_own, |b| {
            let (slot, last_lap) = (self.slot_at(b, number), b.xor(parity, 1u32));
            self.acquire(b, slot.empty, last_lap);
            fill(b, &slot);
            if self.resources.arch.has_tensor_maps() {
                let is_first = is_first_lane(b);
                emit(b, "@#1 mbarrier.arrive.shared.b64 _, [#0];", &[slot.full, is_first]);
            } else {
                let text = "cp.async.mbarrier.arrive.shared.b64 [#0];\nmbarrier.arrive.shared.b64 _, [#0];";
                emit(b, text, &[slot.full]);
            }
        });
        self.next(b);
    }

    fn acquire(&self, b: &mut Builder, empty: Operand, parity: Operand) {
        let (test, stop) = (self.test("#1", "#2"), self.stop_and_zero(b)[0]);
        // Unlike `try_wait`, `test_wait` does not yield to the consumers.
        let pause = match self.resources.arch.has_tensor_maps() {
            true => String::new(),
            false => format!("@!ready nanosleep.u32 {PAUSE};\n"),
        };
        let text = format!(
            "{{\n.reg .pred ready, stops;\nagain: {test}\n@ready bra end;\n\
             mbarrier.test_wait.parity.shared.b64 stops, [#3], 0;\n{pause}@!stops bra again;\nend: selp.u32 #0, 0, 1, ready;\n}}"
        );
        let gave_up = define(b, text, &[Scalar::U32], &[empty, parity, stop])[0];
        return_if_any(b, gave_up);
    }

    /// A producer warp returns if the consumers have ended.
    pub fn poll(&self, b: &mut Builder) {
        let [stop, _] = self.stop_and_zero(b);
        let text = "{\n.reg .pred stops;\nmbarrier.test_wait.parity.shared.b64 stops, [#1], 0;\nselp.u32 #0, 1, 0, stops;\n}";
        let seen = define(b, text, &[Scalar::U32], &[stop])[0];
        return_if_any(b, seen);
    }

    /// A producer warp has filled part of a slot with its own stores.
    pub fn stored(&self, b: &mut Builder) {
        if self.resources.arch.has_tensor_maps() {
            fence_async_proxy(b);
            emit(b, "bar.warp.sync 0xffffffff;", &[]);
        }
    }

    /// A producer warp waits for the latest copies to its slots, since a block must not end before those.
    pub fn drain(&self, b: &mut Builder, warp: Operand) {
        let (current, parity) = (b.get(self.slot), b.get(self.parity));
        counted(
            b,
            self.resources.slots,
            LoopHints::ROLLED,
            &mut |b, number| {
                let (is_of_this_lap, last_lap) = (b.lt(number, current), b.xor(parity, 1u32));
                let parity = b.select(is_of_this_lap, parity, last_lap);
                let (full, is_own) = (self.slot_at(b, number).full, self.is_owner(b, warp, number));
                b.when(is_own, |b| self.wait(b, full, parity));
            },
        );
    }
}

/// One lane arrives for the warp, once all have come here.
fn arrive_as_warp(b: &mut Builder, barrier: Operand) {
    let is_first = is_first_lane(b);
    let text = "bar.warp.sync 0xffffffff;\n@#1 mbarrier.arrive.shared.b64 _, [#0];";
    emit(b, text, &[barrier, is_first]);
}

/// A warp must agree, or a slot that only some of its threads have filled would never complete.
fn return_if_any(b: &mut Builder, flag: Operand) {
    let is_set = b.unequal(flag, 0u32);
    let stops = b.op(Scalar::Bool, Op::Vote(VoteOp::Any, is_set));
    b.when(stops, |b| b.push(StmtKind::Return));
}
