//! Loads from places and stores to them, one scalar at a time.
//!
//! A place with several possible referents becomes a branch for each:
//!
//! ```text
//! *(if c { &mut a } else { &mut b }) = 1    =>    if which == 0 { a = 1 }  if which == 1 { b = 1 }
//! ```

use sarek_core::ir::{Address, BinaryOp, CompareOp, Operand, Scalar, StmtKind};

use super::value::{Column, Place, Purity, Referent, Value, ValueKind, Window};
use super::{Failed, Flow, IrGen};

impl IrGen<'_> {
    /// What the place holds now.
    pub(super) fn read(&mut self, place: &Place) -> Flow<Value> {
        if place.window.is_some() {
            return self.read_array(place);
        }
        if let Some(referent) = place
            .only()
            .filter(|referent| referent.value.purity() != Purity::Stored)
        {
            return Ok(referent.value.clone());
        }
        match place
            .referents
            .first()
            .map(|referent| referent.value.kind())
        {
            None | Some(ValueKind::Absent | ValueKind::Text(_)) => Ok(Value::absent()),
            // A closure that reads a whole variable captures all of it.
            Some(ValueKind::Captured(_) | ValueKind::Erased(..)) => Err(Failed),
            Some(ValueKind::Scalar(_) | ValueKind::Local(_) | ValueKind::Column(_)) => {
                Ok(self.read_scalar(place)?.into())
            }
            Some(ValueKind::Pointer(_) | ValueKind::Slot(_)) => Ok(self.deref(place).pointer()),
            Some(ValueKind::Fields(fields)) => {
                let fields = (0..fields.len()).map(|at| self.read(&place.field(at)));
                Value::try_fields(fields)
            }
            Some(ValueKind::List(_) | ValueKind::Repeat(..))
            | Some(ValueKind::View(_) | ValueKind::Array(..)) => self.read_array(place),
        }
    }

    pub(super) fn read_scalar(&mut self, place: &Place) -> Flow<Operand> {
        self.gather(place, |cx, referent| match referent.value.kind() {
            ValueKind::Local(local) => Ok(cx.b.get(*local)),
            ValueKind::Column(column) => {
                let address = cx.address(column, referent);
                let stored = cx.b.load(address);
                Ok(match column.last_variant {
                    Some(last) => cx.b.binary(BinaryOp::Min, stored, last),
                    None if column.ty == Scalar::Bool => cx.b.compare(CompareOp::Ne, stored, 0u8),
                    None => stored,
                })
            }
            _ => cx.scalar(&referent.value),
        })
    }

    /// The scalar that `get` gives for whichever referent the place is.
    pub(super) fn gather(
        &mut self,
        place: &Place,
        mut get: impl FnMut(&mut Self, &Referent) -> Flow<Operand>,
    ) -> Flow<Operand> {
        if let Some(referent) = place.only() {
            return get(self, referent);
        }
        let mut result = None;
        self.dispatch(place, |cx, referent| {
            let found = get(cx, referent)?;
            let local = *result.get_or_insert_with(|| cx.b.local(cx.b.ty(found), None));
            cx.b.set(local, found);
            Ok(())
        })?;
        match result {
            Some(local) => Ok(self.b.get(local)),
            None => self.unreachable(),
        }
    }

    /// Runs what `act` emits for whichever referent the place is.
    pub(super) fn dispatch(
        &mut self,
        place: &Place,
        mut act: impl FnMut(&mut Self, &Referent) -> Flow<()>,
    ) -> Flow<()> {
        if let Some(referent) = place.only() {
            return act(self, referent);
        }
        for referent in &place.referents {
            let (body, _) = self.body(|cx| act(cx, referent));
            self.b.push(StmtKind::If(referent.guard, body, Vec::new()));
        }
        Ok(())
    }

    pub(super) fn address(&mut self, column: &Column, referent: &Referent) -> Address {
        let mut index = Operand::from(0u64);
        for (at, stride) in referent.indices.iter().zip(&column.strides) {
            let scaled = if *stride == 1 {
                *at
            } else {
                self.b.binary(BinaryOp::Mul, *at, *stride)
            };
            index = self.add(index, scaled);
        }
        Address {
            memory: column.memory,
            ty: column.ty.stored(),
            index: self.add(index, column.offset.into()),
        }
    }

    /// The sum of two indices.
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        match (a, b) {
            (sum, other) | (other, sum) if other == 0u64.into() => sum,
            _ => self.b.binary(BinaryOp::Add, a, b),
        }
    }

    /// The place that the reference in `place` points to.
    pub(super) fn deref(&mut self, place: &Place) -> Place {
        let mut referents = Vec::new();
        let mut window = None;
        for holder in &place.referents {
            let pointee = match holder.value.kind() {
                ValueKind::Pointer(pointee) => pointee.clone(),
                ValueKind::Slot(slot) => self.read_slot(*slot),
                _ => continue,
            };
            let is_mixed = window.is_some() != pointee.window.is_some();
            if is_mixed && !referents.is_empty() && !pointee.referents.is_empty() {
                // The error halts the next expression.
                let _ = self.refuse_part::<()>();
            }
            window = match (window, pointee.window) {
                (Some(Window { start, len }), Some(own)) => Some(Window {
                    start: self.b.select(holder.guard, own.start, start),
                    len: self.b.select(holder.guard, own.len, len),
                }),
                (earlier, own) => own.or(earlier),
            };
            referents.extend(self.guarded(pointee, holder.guard).referents);
        }
        Place {
            window,
            ..Place::among(referents)
        }
    }

    /// The place that a reference points to.
    pub(super) fn pointee(&mut self, pointer: &Value) -> Place {
        self.deref(&pointer.clone().place())
    }

    /// The place if `guard` holds, and otherwise no place at all.
    pub(super) fn guarded(&mut self, mut place: Place, guard: Operand) -> Place {
        for referent in &mut place.referents {
            referent.guard = self.both(referent.guard, guard);
        }
        place
    }

    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match value.kind() {
            ValueKind::Absent | ValueKind::Text(_) => Ok(()),
            ValueKind::Scalar(operand) => {
                self.dispatch(place, |cx, referent| cx.write_scalar(referent, *operand))
            }
            ValueKind::Pointer(pointee) => {
                self.dispatch(place, |cx, referent| match referent.value.kind() {
                    ValueKind::Slot(slot) => cx.write_slot(*slot, pointee),
                    _ => cx.unreachable(),
                })
            }
            ValueKind::Fields(fields) => fields
                .iter()
                .enumerate()
                .try_for_each(|(at, field)| self.write(&place.field(at), field)),
            _ => self.copy_array(place, &value.clone().place()),
        }
    }

    fn write_scalar(&mut self, referent: &Referent, value: Operand) -> Flow<()> {
        match referent.value.kind() {
            ValueKind::Local(local) => self.b.set(*local, value),
            // rustc refuses a write through `&`, and its message is the one to show.
            ValueKind::Column(column) if self.b.kernel.is_read_only(column.memory) => {
                self.tcx.give_up()
            }
            ValueKind::Column(column) => {
                let address = self.address(column, referent);
                let stored = self.b.cast(value, address.ty);
                self.b.push(StmtKind::Store(address, stored));
            }
            _ => return self.unreachable(),
        }
        Ok(())
    }
}
