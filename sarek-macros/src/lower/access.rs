//! Reads and writes places.

use sarek_core::ir::{Address, BinaryOp, CompareOp, Operand, Scalar, StmtKind};

use super::value::{Column, Node, Place, Purity, Target, Value};
use super::{Flow, Lower, Stop};

impl Lower<'_> {
    /// What the place holds now.
    pub(super) fn read(&mut self, place: &Place) -> Flow<Value> {
        if place.window.is_some() {
            return self.read_array(place);
        }
        if let Some(target) = place
            .only()
            .filter(|target| target.node.purity() != Purity::Stored)
        {
            return Ok(target.node.clone());
        }
        match place.targets.first().map(|target| target.node.node()) {
            None | Some(Node::Absent | Node::Text(_)) => Ok(Value::absent()),
            // A closure that reads a whole variable captures all of it.
            Some(Node::Captured(_)) => Err(Stop),
            Some(Node::Scalar(_) | Node::Local(_) | Node::Column(_)) => {
                Ok(self.read_scalar(place)?.into())
            }
            Some(Node::Pointer(_) | Node::Slot(_)) => Ok(self.deref(place).pointer()),
            Some(Node::Fields(fields)) => {
                let fields = (0..fields.len()).map(|at| self.read(&place.field(at)));
                Ok(Value::fields(fields.collect::<Flow<Vec<_>>>()?))
            }
            Some(Node::List(_) | Node::Repeat(..) | Node::View(_) | Node::Array(..)) => {
                self.read_array(place)
            }
        }
    }

    pub(super) fn read_scalar(&mut self, place: &Place) -> Flow<Operand> {
        self.gather(place, |lower, target| match target.node.node() {
            Node::Local(local) => Ok(lower.b.get(*local)),
            Node::Column(column) => {
                let address = lower.address(column, target);
                let stored = lower.b.load(address);
                Ok(match column.last_variant {
                    Some(last) => lower.b.binary(BinaryOp::Min, stored, last),
                    None if column.ty == Scalar::Bool => {
                        lower.b.compare(CompareOp::Ne, stored, 0u8)
                    }
                    None => stored,
                })
            }
            _ => lower.scalar(&target.node),
        })
    }

    /// The scalar that `get` gives for whichever target the place is.
    pub(super) fn gather(
        &mut self,
        place: &Place,
        mut get: impl FnMut(&mut Self, &Target) -> Flow<Operand>,
    ) -> Flow<Operand> {
        if let Some(target) = place.only() {
            return get(self, target);
        }
        let mut result = None;
        self.dispatch(place, |lower, target| {
            let found = get(lower, target)?;
            let local = *result.get_or_insert_with(|| lower.b.local(lower.b.ty(found), None));
            lower.b.set(local, found);
            Ok(())
        })?;
        match result {
            Some(local) => Ok(self.b.get(local)),
            None => self.unreachable(),
        }
    }

    /// Runs what `act` emits for whichever target the place is.
    pub(super) fn dispatch(
        &mut self,
        place: &Place,
        mut act: impl FnMut(&mut Self, &Target) -> Flow<()>,
    ) -> Flow<()> {
        if let Some(target) = place.only() {
            return act(self, target);
        }
        for target in &place.targets {
            let (body, _) = self.body(|lower| act(lower, target));
            self.b.push(StmtKind::If(target.guard, body, Vec::new()));
        }
        Ok(())
    }

    pub(super) fn address(&mut self, column: &Column, target: &Target) -> Address {
        let mut index = Operand::from(0u64);
        for (at, stride) in target.indices.iter().zip(&column.strides) {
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
        let (mut targets, mut window) = (Vec::new(), None);
        for holder in &place.targets {
            let pointee = match holder.node.node() {
                Node::Pointer(pointee) => pointee.clone(),
                Node::Slot(slot) => self.read_slot(*slot),
                _ => continue,
            };
            let is_mixed = window.is_some() != pointee.window.is_some();
            if is_mixed && !targets.is_empty() && !pointee.targets.is_empty() {
                // The error halts the next expression.
                let _ = self.refuse_part::<()>();
            }
            window = match (window, pointee.window) {
                (Some((start, len)), Some(own)) => Some((
                    self.b.select(holder.guard, own.0, start),
                    self.b.select(holder.guard, own.1, len),
                )),
                (earlier, own) => own.or(earlier),
            };
            targets.extend(self.guarded(pointee, holder.guard).targets);
        }
        Place {
            window,
            ..Place::among(targets)
        }
    }

    /// The place that a reference points to.
    pub(super) fn pointee(&mut self, pointer: &Value) -> Place {
        self.deref(&pointer.clone().place())
    }

    /// The place if `guard` holds, and otherwise no place at all.
    pub(super) fn guarded(&mut self, mut place: Place, guard: Operand) -> Place {
        for target in &mut place.targets {
            target.guard = self.both(target.guard, guard);
        }
        place
    }

    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match value.node() {
            Node::Absent | Node::Text(_) => Ok(()),
            Node::Scalar(operand) => {
                self.dispatch(place, |lower, target| lower.write_scalar(target, *operand))
            }
            Node::Pointer(pointee) => {
                self.dispatch(place, |lower, target| match target.node.node() {
                    Node::Slot(slot) => lower.write_slot(*slot, pointee),
                    _ => lower.unreachable(),
                })
            }
            Node::Fields(fields) => fields
                .iter()
                .enumerate()
                .try_for_each(|(at, field)| self.write(&place.field(at), field)),
            _ => self.copy_array(place, &value.clone().place()),
        }
    }

    fn write_scalar(&mut self, target: &Target, value: Operand) -> Flow<()> {
        match target.node.node() {
            Node::Local(local) => self.b.set(*local, value),
            // rustc refuses a write through `&`, and its message is the one to show.
            Node::Column(column) if self.b.kernel.is_read_only(column.memory) => {
                self.program.give_up()
            }
            Node::Column(column) => {
                let address = self.address(column, target);
                let stored = self.b.cast(value, address.ty);
                self.b.push(StmtKind::Store(address, stored));
            }
            _ => return self.unreachable(),
        }
        Ok(())
    }
}
