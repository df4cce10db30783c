//! The inequalities that hold at one point of a region, each as a polynomial that is not negative.
//!
//! Inside `if i < n` there is the fact `n - i - 1 >= 0`. The machine compared wrapped numbers, so a
//! fact lists as its *needs* whatever rules out a wrap, and the prover shows those before it uses
//! the fact. Facts are indexed by their greatest atom, which is the one that they can eliminate.

use std::rc::Rc;

use super::model::{Conditional, MAX_MAGNITUDE, Meaning, Model, varies};
use crate::analysis::{Atom, Monomial, Poly};
use crate::collections::{CollectVec, MapEach, SortedMap};
use crate::ir::{BinaryOp, CompareOp, Const, Input, Op, Operand, Scalar, UnaryOp};

/// How many comparisons are read from one condition.
const MAX_PARTS: usize = 16;

/// A bound that a type alone gives, or that is further from zero than this, is not what keeps an
/// index in range. To assume it would make a guard that nearly always fails.
const MAX_DELIBERATE: i128 = 1 << 24;

/// What a comparison of integers says.
#[derive(Clone, Copy)]
pub(super) enum Relation {
    /// The first plus the gap is at most the second.
    Below(Operand, i128, Operand),
    Differs(Operand, Operand),
}

impl Relation {
    pub(super) fn of(op: CompareOp, a: Operand, b: Operand) -> impl Iterator<Item = Self> {
        let first = match op {
            CompareOp::Lt => Self::Below(a, 1, b),
            CompareOp::Gt => Self::Below(b, 1, a),
            CompareOp::Le | CompareOp::Eq => Self::Below(a, 0, b),
            CompareOp::Ge => Self::Below(b, 0, a),
            CompareOp::Ne => Self::Differs(a, b),
        };
        std::iter::once(first).chain((op == CompareOp::Eq).then_some(Self::Below(b, 0, a)))
    }
}

/// The relations that follow from `test` being `holds`.
pub(super) fn relations(model: &Model, test: Operand, holds: bool) -> Vec<Relation> {
    let mut pending = vec![(test, holds)];
    let mut found = Vec::new();
    for _ in 0..2 * MAX_PARTS {
        let Some((test, holds)) = pending.pop() else {
            break;
        };
        match (model.definitions.op(test), holds) {
            (Some(Op::Unary(UnaryOp::Not, inner)), _) => pending.push((inner, !holds)),
            (Some(Op::Binary(BinaryOp::And, a, b)), true)
            | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                pending.extend([(b, holds), (a, holds)]);
            }
            (Some(Op::Compare(op, a, b)), _) if model.kernel.ty(a).is_int() => {
                found.extend(Relation::of(if holds { op } else { op.negated() }, a, b));
            }
            _ => {}
        }
    }
    found
}

/// The facts on the way to a point. Each is a polynomial that is not negative if its needs are not.
#[derive(Default)]
pub(super) struct Facts {
    stack: Vec<Rc<Conditional>>,
    /// The positions in the stack of the facts whose greatest atom this is.
    by_top: SortedMap<Atom, Vec<usize>>,
    /// What the guard must check for each fact's needs to be met, once that has been asked.
    pub conditions: Vec<Option<Option<Vec<Poly>>>>,
}

impl Facts {
    pub(super) fn len(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        for fact in self.stack.drain(len..) {
            let top = fact.poly.top().and_then(|top| self.by_top.get_mut(&top));
            top.expect("a fact is listed by its greatest atom").pop();
        }
        self.conditions.truncate(len);
    }

    /// The facts before position `end` that bound `atom`, latest first.
    pub(super) fn about(
        &self,
        atom: Atom,
        end: usize,
    ) -> impl Iterator<Item = (usize, Rc<Conditional>)> {
        let all = self.by_top.get(&atom).map_or(&[][..], Vec::as_slice);
        let visible = &all[..all.partition_point(|at| *at < end)];
        visible
            .iter()
            .rev()
            .map(|at| (*at, self.stack[*at].clone()))
    }

    fn push(&mut self, model: &mut Model, poly: Option<Poly>, needs: Vec<Poly>) {
        let Some(top) = poly.as_ref().and_then(Poly::top).filter(|top| varies(*top)) else {
            return;
        };
        let poly = tightened(model, poly.expect("it has an atom"));
        self.by_top.get_or_default(top).push(self.stack.len());
        self.stack.push(Rc::new(Conditional { poly, needs }));
        self.conditions.push(None);
    }

    /// Records that `a` and `b` differ, so that `a < b` wherever `a <= b`.
    pub(super) fn apart(&mut self, model: &mut Model, a: Operand, b: Operand) {
        let (low, high) = (model.form(a), model.form(b));
        if let Some(room) = high.poly.sub(&low.poly) {
            let needs = [&low.needs[..], &high.needs, std::slice::from_ref(&room)].concat();
            self.push(model, Some(room.plus(-1)), needs);
        }
    }

    /// Records that `a + gap <= b`. If `iteration` is given, the loop that it counts goes on only
    /// while this holds.
    pub(super) fn below(
        &mut self,
        model: &mut Model,
        (a, gap, b): (Operand, i128, Operand),
        iteration: Option<Atom>,
    ) {
        if model.is_fixed(a) && model.is_fixed(b) {
            return;
        }
        let ty = model.kernel.ty(a);
        let low = model.form(a);
        let high = model.form(b);
        let room = high.poly.sub(&low.poly).map(|room| room.plus(-gap));
        let mut needs = [&low.needs[..], &high.needs].concat();
        if let Some(more) =
            iteration.and_then(|iteration| never_wraps(model, ty, [&low, &high], gap, iteration))
        {
            needs.extend(more);
            return self.push(model, room, needs);
        }
        // Wrapping the other way would only make the fact truer.
        needs.extend(model.not_over(&low.poly, ty));
        needs.extend(model.not_under(&high.poly, ty));
        // A small negative number wraps to a large one, which the comparison has ruled out.
        if !ty.is_signed() && model.range(&low.poly).low < 0 {
            let span = (Const::max(ty).int() + 1).min(MAX_MAGNITUDE / 2);
            if let Some(apart) = low.poly.sub(&high.poly) {
                let needs = [&needs[..], &[apart.plus(span - 1)]].concat();
                self.push(model, Some(low.poly.clone()), needs);
            }
        }
        self.push(model, room, needs);
    }
}

/// If one side of a loop's test moves steadily towards the other, the needs under which neither
/// ever wraps: both start out exact, and a step from a value that passed the test cannot wrap.
fn never_wraps(
    model: &Model,
    ty: Scalar,
    [low, high]: [&Conditional; 2],
    gap: i128,
    iteration: Atom,
) -> Option<Vec<Poly>> {
    let is_older = |poly: &Poly| poly.top().is_none_or(|top| top < iteration);
    let rises = low.poly.top() == Some(iteration);
    let (moving, still) = if rises { (low, high) } else { (high, low) };
    let (step, start) =
        (moving.poly.top() == Some(iteration)).then(|| moving.poly.split(iteration))?;
    let mut given = low.needs.iter().chain(&high.needs);
    if !is_older(&step) || !is_older(&still.poly) || !given.all(is_older) {
        return None;
    }
    let (sign, furthest) = if rises {
        (
            step.clone(),
            model.not_over(&still.poly.add(&step)?.plus(-gap), ty),
        )
    } else {
        (
            step.clone().negated(),
            model.not_under(&still.poly.add(&step)?.plus(gap), ty),
        )
    };
    let exact = [&start, &still.poly]
        .map_each(|poly| [model.not_under(poly, ty), model.not_over(poly, ty)]);
    let needs = exact.into_iter().flatten().chain([Some(sign), furthest]);
    Some(needs.flatten().collect_vec())
}

/// Divides a fact by the common factor of its varying terms, and rounds the rest down.
fn tightened(model: &mut Model, poly: Poly) -> Poly {
    let is_varying = |monomial: Monomial| monomial.top().is_some_and(varies);
    let mut factor = 0;
    for &(_, coefficient) in poly.terms().iter().filter(|term| is_varying(term.0)) {
        let mut other = coefficient.abs();
        while other != 0 {
            (factor, other) = (other, factor % other);
        }
    }
    if factor == 1 {
        return poly;
    }
    let rest = model.floor(
        poly.only(|monomial| !is_varying(monomial)),
        Poly::constant(factor),
    );
    let varying = poly.only(is_varying).over((Monomial::ONE, factor));
    varying
        .and_then(|varying| varying.add(&rest))
        .unwrap_or(poly)
}

/// The constant that bounds an atom from below, or else from above, if it is worth relying on.
pub(super) fn constant_bound(model: &Model, atom: Atom, from_below: bool) -> Option<i128> {
    let range = model.range(&Poly::atom(atom));
    let bound = if from_below { range.low } else { range.high };
    let accidental = match *model.meaning(atom) {
        _ if bound == 0 => false,
        Meaning::Value(value) => match model.definitions.op(value.into()) {
            // These depend on the device, and a program sizes its buffers for the one that it has.
            Some(Op::Input(Input::Subgroup(_))) => !from_below,
            Some(Op::Load(_)) => true,
            _ => bound == Const::max(model.kernel.values[value].ty).int(),
        },
        Meaning::Input(Input::ThreadId(_)) => false,
        _ => !from_below,
    };
    (!accidental && bound.abs() < MAX_DELIBERATE).then_some(bound)
}

/// The facts that an atom's own operation gives.
pub(super) fn own(model: &mut Model, atom: Atom) -> Vec<Conditional> {
    let itself = Poly::atom(atom);
    let value = match *model.meaning(atom) {
        Meaning::Input(Input::BlockId(axis)) => {
            let room = model.input(Input::GridDim(axis)).sub(&itself);
            return room
                .map(|room| room.plus(-1).into())
                .into_iter()
                .collect_vec();
        }
        Meaning::Value(value) => value,
        _ => return Vec::new(),
    };
    let Some(Op::Binary(op, a, b)) = model.definitions.op(value.into()) else {
        return Vec::new();
    };
    let bits = u64::from(model.kernel.ty(a).bits());
    let mut natural = |operand| {
        let mut form = model.exact(operand);
        form.needs.push(form.poly.clone());
        form
    };
    let less = |form: Conditional, taken: Option<Poly>, needs: &[Poly]| {
        let poly = form.poly.sub(&taken?)?;
        let needs = [&form.needs[..], needs].concat();
        Some(Conditional { poly, needs })
    };
    let facts = match (op, b.constant()) {
        (BinaryOp::Div | BinaryOp::Shr, count) => {
            let divisor = match (op, count) {
                (BinaryOp::Div, _) => natural(b),
                (_, Some(count)) if count.bits() < bits => Poly::constant(1 << count.bits()).into(),
                _ => return Vec::new(),
            };
            vec![less(natural(a), itself.mul(&divisor.poly), &divisor.needs)]
        }
        (BinaryOp::Rem, None) => vec![less(natural(b), Some(itself.plus(1)), &[])],
        (BinaryOp::And, None) => vec![less(natural(b), Some(itself), &[])],
        (BinaryOp::Min | BinaryOp::Max, _) => {
            let room = |operand| less(model.exact(operand), Some(itself.clone()), &[]);
            let turned = |Conditional { poly, needs }| match op {
                BinaryOp::Min => Conditional { poly, needs },
                _ => Conditional {
                    poly: poly.negated(),
                    needs,
                },
            };
            [a, b].map_each(room).map(|fact| fact.map(turned)).into()
        }
        _ => Vec::new(),
    };
    facts.into_iter().flatten().collect_vec()
}
