//! Lowers closures: making one, and calling it.
//!
//! A closure's value has a field for each place that it captures: the place's value, or a reference
//! to it. A call rebuilds each outer variable from those fields, with only the captured parts.

use sarek_core::ir::Label;

use super::value::{Place, Purity, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::ast::NodeId;
use crate::typeck::{PlaceElem, Ty};

impl IrGen<'_> {
    /// A closure's value: what it captures.
    pub(super) fn capture(&mut self, node: NodeId) -> Flow<Value> {
        let typed = self.frame().typed.clone();
        let captured = typed.captures[&node].captures.iter().map(|capture| {
            let mut place = self.frame().vars.get(&capture.var).cloned().ok_or(Failed)?;
            for step in &capture.steps {
                place = match step {
                    PlaceElem::Field(at) => place.field(*at),
                    PlaceElem::Deref => self.deref(&place),
                };
            }
            if capture.holds_value() {
                self.read(&place)
            } else {
                Ok(place.pointer())
            }
        });
        Value::try_fields(captured)
    }

    pub(super) fn call_closure(
        &mut self,
        ty: &Ty,
        (def, node): (DefId, NodeId),
        callee: &Place,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        let [generics @ .., _, _] = ty.args() else {
            return Err(Failed);
        };
        let mut frame = self.frame_for(def, generics.to_vec())?;
        frame.is_closure = true;
        let typed = frame.typed.clone();
        let closure = &typed.closures[&node];
        let mut captured = Vec::new();
        for (at, capture) in typed.captures[&node].captures.iter().enumerate() {
            let mut place = callee.field(at);
            let mut referents = place.referents.iter();
            let is_fixed = referents.any(|it| it.value.purity() != Purity::Stored);
            if !capture.holds_value() {
                place = self.deref(&place);
            } else if is_fixed {
                // A closure that is called once may change what it owns without being `mut`.
                let ty = self.normalize(capture.ty.subst(generics));
                if typed.body().vars[capture.var].mutable || self.holds_cell(&ty, 0)? {
                    let value = self.read(&place)?;
                    place = self.stored(&ty, None, &value)?;
                }
            }
            captured.push((capture, place));
        }
        for var in &closure.captures {
            let own = captured.iter().filter(|(capture, _)| capture.var == *var);
            let parts: Vec<_> = own
                .map(|(capture, place)| (&capture.steps[..], place))
                .collect();
            frame.vars.insert(*var, assemble(&parts));
        }
        self.inline(frame, Some(node), args, none)
    }
}

/// A place from which each list of steps leads to the place beside it, and any other to nothing.
fn assemble(parts: &[(&[PlaceElem], &Place)]) -> Place {
    let after = |step| {
        let rest = parts
            .iter()
            .filter_map(|(steps, place)| Some((steps.strip_prefix(&[step])?, *place)));
        assemble(&rest.collect::<Vec<_>>())
    };
    match parts {
        [] => Place::among([]),
        [([], whole), ..] => (*whole).clone(),
        [([PlaceElem::Deref, ..], _), ..] => after(PlaceElem::Deref).pointer().place(),
        [([PlaceElem::Field(_), ..], _), ..] => {
            let positions = parts.iter().filter_map(|(steps, _)| match steps.first()? {
                PlaceElem::Field(at) => Some(*at),
                PlaceElem::Deref => None,
            });
            let fields = (0..=positions.max().unwrap_or(0)).map(|at| after(PlaceElem::Field(at)));
            Value::new(ValueKind::Captured(fields.collect())).place()
        }
    }
}
