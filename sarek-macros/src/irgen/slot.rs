//! Storage for references, in an IR without pointers.
//!
//! A *slot* lists each referent that has been written to it, which is its points-to set. Locals
//! hold which referent it has now, and the indices into that:
//!
//! ```text
//! let mut r = &a[i];     which = 0; index0 = i
//! if c { r = &b[j] }     if c { which = 1; index1 = j }
//! *r                     if which == 0 { load a[index0] }  if which == 1 { load b[index1] }
//! ```
//!
//! A read covers only the referents written before it in the source. In a loop, a later write can
//! add one that the next iteration must allow for, so the loop is lowered again until no such set
//! grows. Most slots only ever have one referent, and then need no branch.

use std::collections::{BTreeMap, BTreeSet};

use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{self, CompareOp, Local, Operand, Scalar};

use super::value::{Place, Purity, Referent, SlotId, Value, ValueKind, Window};
use super::{Flow, IrGen};

#[derive(Default)]
pub(super) struct Slots {
    slots: IdMap<SlotId, Slot>,
    /// Counts reads, to order them.
    clock: u32,
    writes: u32,
    /// Each slot that gained a referent after a read, with the time of that read.
    outgrown: Vec<(SlotId, u32)>,
    pub(super) spilled: Spilled,
}

/// The storage that stands in for a computed scalar or reference that a slot points to.
#[derive(Default)]
pub(super) struct Spilled {
    scalars: BTreeMap<ir::Value, Local>,
    pointers: Vec<(Value, SlotId)>,
}

/// The slots from outside a function that its body reads, each with its number of referents then.
#[derive(Default)]
pub(super) struct SlotReads(Vec<(SlotId, usize)>);

#[derive(Clone, Default)]
struct Slot {
    cases: Vec<SlotCase>,
    chosen: Option<Local>,
    window: Option<Window<Local>>,
    last_read: u32,
}

#[derive(Clone)]
struct SlotCase {
    value: Value,
    frozen: bool,
    indices: Vec<Local>,
}

/// The slots and the time before one iteration of a loop, or a function, is lowered.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    slots: usize,
    clock: u32,
}

impl Mark {
    pub(super) fn precedes(self, slot: SlotId) -> bool {
        self.slots <= slot.index()
    }
}

impl Slots {
    pub(super) fn add(&mut self) -> SlotId {
        self.slots.push(Slot::default())
    }

    /// How many writes to any slot have been lowered so far.
    pub(super) fn writes(&self) -> u32 {
        self.writes
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            slots: self.slots.len(),
            clock: self.clock,
        }
    }

    /// Whether code since `mark` read an older slot, which then gained a referent. On a loop's next
    /// iteration, that read would have to allow for it.
    pub(super) fn outgrew(&self, mark: Mark) -> bool {
        self.outgrown
            .iter()
            .any(|(slot, read)| slot.index() < mark.slots && *read > mark.clock)
    }

    /// What code since `mark` has read of older slots.
    pub(super) fn reads_since(&self, mark: Mark) -> SlotReads {
        let older = self.slots.iter().take(mark.slots);
        let read = older.filter(|(_, slot)| slot.last_read > mark.clock);
        SlotReads(read.map(|(id, slot)| (id, slot.cases.len())).collect())
    }

    /// Whether those reads allow for every referent that their slots have now.
    pub(super) fn are_current(&self, reads: &SlotReads) -> bool {
        (reads.0.iter()).all(|(id, count)| self.slots[*id].cases.len() == *count)
    }

    /// Notes a call of a function that makes those reads, and that may write slots.
    pub(super) fn note_call(&mut self, reads: &SlotReads) {
        self.writes += 1;
        self.clock += 1;
        for (id, _) in &reads.0 {
            self.slots[*id].last_read = self.clock;
        }
    }

    /// The locals of the slots that are older than `mark`. A slot gets those when it is written.
    pub(super) fn locals_before(&self, mark: Mark) -> BTreeSet<Local> {
        let mut locals = BTreeSet::new();
        for slot in self.slots.values().take(mark.slots) {
            locals.extend(slot.chosen);
            locals.extend(slot.window.iter().flat_map(|it| [it.start, it.len]));
            locals.extend(slot.cases.iter().flat_map(|case| &case.indices));
        }
        locals
    }
}

impl IrGen<'_> {
    pub(super) fn read_slot(&mut self, id: SlotId) -> Place {
        self.slots.clock += 1;
        self.slots.slots[id].last_read = self.slots.clock;
        let slot = self.slots.slots[id].clone();
        let chosen = slot
            .chosen
            .filter(|_| slot.cases.len() > 1)
            .map(|chosen| self.b.get(chosen));
        let mut referents = Vec::new();
        for (at, case) in (0u32..).zip(slot.cases) {
            let is_chosen = chosen.map(|chosen| self.b.compare(CompareOp::Eq, chosen, at));
            referents.push(Referent {
                guard: is_chosen.unwrap_or(true.into()),
                indices: case
                    .indices
                    .iter()
                    .map(|index| self.b.get(*index))
                    .collect(),
                value: case.value,
                frozen: case.frozen,
            });
        }
        let window = slot.window.map(|locals| Window {
            start: self.b.get(locals.start),
            len: self.b.get(locals.len),
        });
        Place { referents, window }
    }

    pub(super) fn write_slot(&mut self, id: SlotId, pointee: &Place) -> Flow<()> {
        self.slots.writes += 1;
        let slot = &self.slots.slots[id];
        if pointee.referents.is_empty() && pointee.window.is_none() {
            return Ok(());
        } else if !slot.cases.is_empty() && slot.window.is_some() != pointee.window.is_some() {
            return self.refuse_part();
        }
        if let Some(Window { start, len }) = pointee.window {
            let locals = &mut self.slots.slots[id].window;
            let locals = *locals.get_or_insert_with(|| Window {
                start: self.b.local(Scalar::U64, Some("start")),
                len: self.b.local(Scalar::U64, Some("len")),
            });
            self.b.set(locals.start, start);
            self.b.set(locals.len, len);
        }
        self.dispatch(pointee, |cx, referent| {
            let value = cx.spill(&referent.value)?;
            cx.refuse_escape(id, &value)?;
            let b = &mut cx.b;
            let slot = &mut cx.slots.slots[id];
            let outgrown = &mut cx.slots.outgrown;
            let known = slot
                .cases
                .iter()
                .position(|case| case.value == value && case.frozen == referent.frozen);
            let at = known.unwrap_or_else(|| {
                let indices = referent
                    .indices
                    .iter()
                    .map(|_| b.local(Scalar::U64, Some("index")))
                    .collect();
                slot.cases.push(SlotCase {
                    value,
                    frozen: referent.frozen,
                    indices,
                });
                outgrown.extend((slot.last_read > 0).then_some((id, slot.last_read)));
                slot.cases.len() - 1
            });
            let chosen = *slot
                .chosen
                .get_or_insert_with(|| b.local(Scalar::U32, Some("target")));
            b.set(chosen, at as u32);
            for (local, index) in slot.cases[at].indices.iter().zip(&referent.indices) {
                b.set(*local, *index);
            }
            Ok(())
        })
    }

    /// Moves the SSA values in `value` into locals, since their definitions may not dominate a later
    /// read of the slot.
    pub(super) fn spill(&mut self, value: &Value) -> Flow<Value> {
        if value.purity() != Purity::Computed {
            return Ok(value.clone());
        }
        let mut each = |parts: &[Value]| {
            parts
                .iter()
                .map(|part| self.spill(part))
                .collect::<Flow<Vec<_>>>()
        };
        Ok(Value::new(match value.kind() {
            ValueKind::Fields(parts) => ValueKind::Fields(each(parts)?),
            ValueKind::List(parts) => ValueKind::List(each(parts)?),
            ValueKind::Repeat(part, len) => ValueKind::Repeat(self.spill(part)?, *len),
            ValueKind::View(pointer) => ValueKind::View(self.spill(pointer)?),
            ValueKind::Erased(ty, value) => ValueKind::Erased(ty.clone(), self.spill(value)?),
            ValueKind::Scalar(Operand::Value(computed)) => {
                let local = *self
                    .slots
                    .spilled
                    .scalars
                    .entry(*computed)
                    .or_insert_with(|| self.b.local(self.b.ty(*computed), None));
                self.b.set(local, *computed);
                ValueKind::Local(local)
            }
            ValueKind::Pointer(pointee) => {
                let known = self
                    .slots
                    .spilled
                    .pointers
                    .iter()
                    .find(|(pointer, _)| pointer == value)
                    .map(|(_, slot)| *slot);
                let slot = known.unwrap_or_else(|| {
                    let slot = self.slots.add();
                    self.slots.spilled.pointers.push((value.clone(), slot));
                    slot
                });
                self.write_slot(slot, pointee)?;
                ValueKind::Slot(slot)
            }
            _ => return Ok(value.clone()),
        }))
    }
}
