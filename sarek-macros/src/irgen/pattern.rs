//! Lowers patterns: first a test of the whole pattern, then its bindings.
//!
//! ```text
//! Some(x @ 1..=9)    =>    tag == 1 && payload >= 1 && payload <= 9,  then  x = payload
//! ```
//!
//! There is no decision tree. An or-pattern is one test too, unless `alternatives` has to expand
//! it.

use sarek_core::ir::{BinaryOp, CompareOp, Label, Operand};

use super::alternatives::Alternative;
use super::control::has_let;
use super::value::{Place, Value};
use super::{Failed, Flow, IrGen};
use crate::syntax::ast::{Expr, NodeId, Pat, PatKind, Sequence};
use crate::typeck::{Head, Resolution, Ty};

/// The guard of a match arm.
#[derive(Clone, Copy)]
pub(super) struct Guard<'a> {
    pub condition: &'a Expr,
    /// Whether its pattern is the first that the `match` tries.
    pub is_first: bool,
}

/// A part of a pattern, with the place that it matches.
type Part<'a> = (&'a Pat, Place);

impl IrGen<'_> {
    /// Binds a pattern that is known to match a value.
    pub(super) fn bind_value(&mut self, pat: &Pat, value: Value) -> Flow<()> {
        let node = self.node(pat.id);
        let is_direct = node.adjustments.is_empty();
        let place = match pat.kind {
            // The variable gets storage of its own if it needs any.
            PatKind::Bind {
                by_ref: None,
                inner: None,
                ..
            } => value.place(),
            _ if is_direct => self.temporary(&node.ty.clone(), value, pat.borrows_mutably())?,
            _ => value.place(),
        };
        self.irrefutable(pat, &place)
    }

    /// Binds a pattern that is known to match.
    pub(super) fn irrefutable(&mut self, pat: &Pat, place: &Place) -> Flow<()> {
        match pat.kind {
            PatKind::Bind { inner: None, .. } => self.bind(pat, place, &[]),
            _ => self.matches(pat, place, None, None),
        }
    }

    /// Binds a pattern, or goes to `failed`.
    pub(super) fn matches(
        &mut self,
        pat: &Pat,
        place: &Place,
        guard: Option<Guard>,
        failed: Option<Label>,
    ) -> Flow<()> {
        let alternatives = self.alternatives(pat, guard)?;
        if let [only] = &alternatives[..] {
            return self.match_one(pat, place, only, guard, failed);
        }
        if guard.is_some_and(|guard| has_let(guard.condition)) {
            return self.refuse_alternatives(pat, "share a guard that has a `let`");
        }
        let vars = pat.vars();
        let typed = self.frame().typed.clone();
        let ty = self.monomorphize(&Ty::tuple(vars.iter().map(|var| typed.vars[*var].clone())));
        let bound = self.labelled(ty, None, |cx, done| {
            let try_one = |cx: &mut Self, alternative: &Alternative, failed| {
                cx.match_one(pat, place, alternative, guard, failed)?;
                let values = vars
                    .iter()
                    .map(|var| cx.read(&cx.frame().vars.get(var).cloned().ok_or(Failed)?));
                Value::try_fields(values)
            };
            let (last, most) = alternatives.split_last().ok_or(Failed)?;
            most.iter().try_for_each(|alternative| {
                cx.case(done, |cx, next| try_one(cx, alternative, Some(next)))
            })?;
            try_one(cx, last, failed)
        })?;
        vars.iter()
            .enumerate()
            .try_for_each(|(at, var)| self.declare(*var, bound.field(at)))
    }

    fn match_one(
        &mut self,
        pat: &Pat,
        place: &Place,
        alternative: &[(NodeId, usize)],
        guard: Option<Guard>,
        failed: Option<Label>,
    ) -> Flow<()> {
        if let Some(failed) = failed {
            let matched = self.test(pat, place, alternative)?;
            self.leave_unless(matched, failed)?;
        }
        if let Some(guard) = guard {
            self.refuse_moved_cells(pat, guard.condition)?;
        }
        self.bind(pat, place, alternative)?;
        guard.zip(failed).map_or(Ok(()), |(guard, failed)| {
            self.condition(guard.condition, failed)
        })
    }

    /// The place behind the references that the pattern sees through.
    fn peeled(&mut self, pat: &Pat, place: &Place) -> Place {
        let node = self.node(pat.id);
        let (ty, references) = (node.ty.clone(), node.adjustments.len());
        let mut place = (0..references).fold(place.clone(), |place, _| self.deref(&place));
        self.fix_array_len(&mut place, &ty);
        place
    }

    pub(super) fn is_variant(&mut self, place: &Place, variant: u32) -> Flow<Operand> {
        let tag = self.read_scalar(&place.field(0))?;
        Ok(self.b.compare(CompareOp::Eq, tag, variant))
    }

    /// The variant that a pattern names, if it is an enum's.
    fn variant_of(&self, id: NodeId) -> Option<u32> {
        let node = self.node(id);
        match (node.ty.head, &node.resolution) {
            (Head::Adt(def), Resolution::Variant(variant)) => {
                self.tcx.is_enum(def).then_some(*variant)
            }
            _ => None,
        }
    }

    /// The same, if the enum has other variants to tell it from.
    pub(super) fn tested_variant(&self, id: NodeId) -> Option<u32> {
        let has_others =
            matches!(self.node(id).ty.head, Head::Adt(def) if self.tcx.fields(def).len() > 1);
        self.variant_of(id).filter(|_| has_others)
    }

    /// Whether the pattern matches.
    pub(super) fn test(
        &mut self,
        pat: &Pat,
        place: &Place,
        alternative: &[(NodeId, usize)],
    ) -> Flow<Operand> {
        let place = self.peeled(pat, place);
        let outer = match &pat.kind {
            PatKind::Wild | PatKind::Bind { inner: None, .. } => return Ok(true.into()),
            PatKind::Value(value) => return self.equals(pat, &place, value),
            PatKind::Range {
                low,
                high,
                inclusive,
            } => {
                let ty = self.type_of(pat.id);
                let found = self.read(&place)?;
                let mut within = true.into();
                let below = if *inclusive {
                    CompareOp::Le
                } else {
                    CompareOp::Lt
                };
                for (op, bound) in [(CompareOp::Ge, low), (below, high)] {
                    if let Some(bound) = bound {
                        let bound = self.expr(bound)?;
                        let holds = self.compare(op, &ty, &found, &bound)?;
                        within = self.both(within, holds);
                    }
                }
                return Ok(within);
            }
            PatKind::Or(cases) if alternative.iter().all(|(id, _)| *id != pat.id) => {
                return cases.iter().try_fold(false.into(), |any, case| {
                    self.short_circuit(BinaryOp::Or, any, |cx| cx.test(case, &place, alternative))
                });
            }
            PatKind::Slice(elements) => {
                let slice = self.slice(&place);
                let len = self.len(&slice)?;
                let op = if elements.rest.is_some() {
                    CompareOp::Ge
                } else {
                    CompareOp::Eq
                };
                self.b.compare(op, len, elements.min_len() as u64)
            }
            _ => self
                .tested_variant(pat.id)
                .map_or(Ok(true.into()), |variant| self.is_variant(&place, variant))?,
        };
        self.short_circuit(BinaryOp::And, outer, |cx| {
            let parts = cx.parts(pat, &place, alternative)?;
            parts.iter().try_fold(true.into(), |all, (part, place)| {
                cx.short_circuit(BinaryOp::And, all, |cx| cx.test(part, place, alternative))
            })
        })
    }

    fn equals(&mut self, pat: &Pat, place: &Place, value: &Expr) -> Flow<Operand> {
        if let Some(variant) = self.tested_variant(value.id) {
            return self.is_variant(place, variant);
        }
        if matches!(self.node(value.id).resolution, Resolution::Variant(_)) {
            return Ok(true.into());
        }
        let ty = self.type_of(pat.id);
        let expected = self.expr(value)?;
        if ty.prim().is_some() {
            let found = self.read(place)?;
            return self.compare(CompareOp::Eq, &ty, &found, &expected);
        }
        self.at(pat.site);
        let sides = [place.clone().pointer(), expected.place().pointer()];
        let equal = self.call_library(("PartialEq", "eq"), [ty.clone(), ty], sides, None)?;
        self.scalar(&equal)
    }

    fn bind(&mut self, pat: &Pat, place: &Place, alternative: &[(NodeId, usize)]) -> Flow<()> {
        let place = self.peeled(pat, place);
        if let PatKind::Bind { var, ref inner, .. } = pat.kind {
            let value = match self.node(pat.id).resolution {
                Resolution::ByRef => place.clone().pointer(),
                _ => self.read(&place)?,
            };
            self.declare(var, value)?;
            if inner.is_none() {
                return Ok(());
            }
        }
        self.parts(pat, &place, alternative)?
            .iter()
            .try_for_each(|(part, place)| self.bind(part, place, alternative))
    }

    /// The patterns inside one that matches `place`.
    fn parts<'a>(
        &mut self,
        pat: &'a Pat,
        place: &Place,
        alternative: &[(NodeId, usize)],
    ) -> Flow<Vec<Part<'a>>> {
        let fields = self.variant_of(pat.id).map_or_else(
            || place.clone(),
            |variant| place.field(variant as usize + 1),
        );
        Ok(match &pat.kind {
            PatKind::Bind {
                inner: Some(inner), ..
            } => vec![(inner, place.clone())],
            PatKind::Slice(elements) => self.slice_parts(elements, place)?,
            PatKind::Ref(_, inner) => vec![(inner, self.deref(place))],
            PatKind::Or(cases) => alternative
                .iter()
                .filter(|(id, _)| *id == pat.id)
                .map(|(_, case)| (&cases[*case], place.clone()))
                .collect(),
            _ => {
                let parts = self.tcx.field_patterns(pat, self.node(pat.id));
                let placed = |(at, part)| (part, fields.field(at));
                parts.into_iter().map(placed).collect()
            }
        })
    }

    fn slice_parts<'a>(&mut self, elements: &'a Sequence, place: &Place) -> Flow<Vec<Part<'a>>> {
        let slice = self.slice(place);
        let mut parts = Vec::new();
        let len = self.len(&slice)?;
        for (at, part) in (0u64..).zip(&elements.before) {
            parts.push((part, self.element(&slice, at.into())?));
        }
        if let Some(rest) = &elements.rest {
            let rest_len = self.b.binary(BinaryOp::Sub, len, elements.min_len() as u64);
            let start = elements.before.len() as u64;
            parts.push((rest, self.window(&slice, start.into(), rest_len)));
        }
        for (from_end, part) in (1..=elements.after.len() as u64).rev().zip(&elements.after) {
            let at = self.b.binary(BinaryOp::Sub, len, from_end);
            parts.push((part, self.element(&slice, at)?));
        }
        Ok(parts)
    }
}
