//! Symbolic evaluation: writes each integer of a region as a polynomial in atoms.
//!
//! An atom is an input, a loop's iteration number, or a value that is no sum or product, such as a
//! load. It is *fixed* if it can be computed before the region, and otherwise it *varies*. An
//! induction variable becomes `start + step * iteration`.
//!
//! Sums and products commute with wrapping, so a value equals its polynomial modulo its type's
//! range. A widening cast does not commute, so it adds *needs*: polynomials that must not be
//! negative for the equality to hold.

use std::rc::Rc;

use crate::analysis::{Atom, Definitions, InductionVariable, Interval, Monomial, Poly};
use crate::collections::SortedMap;
use crate::ir::{Axis, BinaryOp, Const, Input, Kernel, Op, Operand, Scalar, UnaryOp, Value};

/// Atoms from this one up vary. They are numbered as they are defined, so what bounds one has only
/// lesser atoms.
const FIRST_VARYING: Atom = 1 << 31;

/// How many operations deep a fixed value may be.
const MAX_FIXED_DEPTH: u32 = 12;

/// How many conditions a form may depend on.
const MAX_NEEDS: usize = 8;

/// No sum that a proof relies on is taken further from zero than this.
pub(super) const MAX_MAGNITUDE: i128 = 1 << 62;

/// What is known before a region runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Only constants. The region is the kernel.
    Source,
    /// The grid, the lengths and the arguments. The region is the kernel.
    Launch,
    /// Every value from before the region, which is a loop.
    Loop,
}

/// What an atom stands for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    Value(Value),
    Input(Input),
    /// The iterations that a loop has finished.
    Iteration,
    Min(Poly, Poly),
    Max(Poly, Poly),
    /// A quotient, rounded down, or anything if the divisor is not positive.
    Floor(Poly, Poly),
}

/// A polynomial with side conditions. What it says, as a value, a fact or a bound, holds provided
/// that none of its `needs` is negative.
#[derive(Clone, Default)]
pub(super) struct Conditional {
    pub poly: Poly,
    pub needs: Vec<Poly>,
}

impl From<Poly> for Conditional {
    fn from(poly: Poly) -> Self {
        let needs = Vec::new();
        Self { poly, needs }
    }
}

pub(super) struct Model<'k> {
    pub kernel: &'k Kernel,
    pub definitions: &'k Definitions,
    pub scope: Scope,
    fixed: Vec<(Meaning, Interval)>,
    varying: Vec<(Meaning, Interval)>,
    atoms: SortedMap<Meaning, Atom>,
    /// How deep each value of the region is, if it is fixed.
    depths: SortedMap<Value, Option<u32>>,
    forms: SortedMap<Value, Rc<Conditional>>,
}

pub(super) fn varies(atom: Atom) -> bool {
    atom >= FIRST_VARYING
}

impl<'k> Model<'k> {
    pub(super) fn new(kernel: &'k Kernel, definitions: &'k Definitions, scope: Scope) -> Self {
        let mut model = Self {
            kernel,
            definitions,
            scope,
            fixed: Vec::new(),
            varying: Vec::new(),
            atoms: SortedMap::new(),
            depths: SortedMap::new(),
            forms: SortedMap::new(),
        };
        // A condition on a global id then bounds the thread's id, whose factor in it is one.
        if scope != Scope::Loop {
            for kind in [Input::GridDim, Input::BlockId, Input::ThreadId] {
                for axis in Axis::ALL {
                    model.input(kind(axis));
                }
            }
        }
        model
    }

    fn entry(&self, atom: Atom) -> &(Meaning, Interval) {
        if varies(atom) {
            &self.varying[(atom - FIRST_VARYING) as usize]
        } else {
            &self.fixed[atom as usize - 1]
        }
    }

    pub(super) fn meaning(&self, atom: Atom) -> &Meaning {
        &self.entry(atom).0
    }

    pub(super) fn range(&self, poly: &Poly) -> Interval {
        poly.range(|atom| self.entry(atom).1)
    }

    fn add_varying(&mut self, meaning: Meaning, range: Interval) -> Atom {
        self.varying.push((meaning, range));
        FIRST_VARYING + self.varying.len() as Atom - 1
    }

    fn atom(&mut self, meaning: Meaning, range: Interval, is_fixed: bool) -> Poly {
        if let Some(atom) = self.atoms.get(&meaning) {
            return Poly::atom(*atom);
        }
        let atom = if is_fixed {
            self.fixed.push((meaning.clone(), range));
            self.fixed.len() as Atom
        } else {
            self.add_varying(meaning.clone(), range)
        };
        self.atoms.insert(meaning, atom);
        Poly::atom(atom)
    }

    fn is_fixed_input(&self, input: Input) -> bool {
        match self.scope {
            Scope::Source => false,
            Scope::Launch => matches!(input, Input::GridDim(_) | Input::Len(_) | Input::Arg(..)),
            Scope::Loop => true,
        }
    }

    /// An input that is a `u32`.
    #[inline(never)]
    pub(super) fn input(&mut self, input: Input) -> Poly {
        let no_operand = |_| unreachable!("an input has no operand");
        let range = Interval::of_op(self.kernel, Scalar::U32, Op::Input(input), &no_operand);
        self.atom(Meaning::Input(input), range, self.is_fixed_input(input))
    }

    /// The atom for the iterations of a loop that starts here.
    pub(super) fn iteration(&mut self) -> Atom {
        self.add_varying(Meaning::Iteration, Interval::all(Scalar::U64))
    }

    /// Whether a value is defined in the region.
    pub(super) fn is_inside(&self, value: Value) -> bool {
        self.depths.contains_key(&value)
    }

    fn depth(&self, operand: Operand) -> Option<u32> {
        let depth = operand.value().and_then(|value| self.depths.get(&value));
        depth.copied().unwrap_or(Some(0))
    }

    /// Whether a value can be computed before the region.
    pub(super) fn is_fixed(&self, operand: Operand) -> bool {
        self.depth(operand).is_some()
    }

    /// Floats are left out, because two computations of one may differ on some devices.
    fn depth_of(&self, ty: Scalar, op: Op) -> Option<u32> {
        let repeatable = match op {
            Op::Input(input) => self.is_fixed_input(input),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) if !ty.is_signed() => true,
            _ => op.is_speculatable(),
        };
        let mut depth = (repeatable && !ty.is_float()).then_some(1);
        op.for_each_operand(|a| {
            depth = match (depth, self.depth(a)) {
                (Some(own), Some(inner)) if !self.kernel.ty(a).is_float() => {
                    Some(own.max(inner + 1))
                }
                _ => None,
            };
        });
        depth.filter(|depth| *depth <= MAX_FIXED_DEPTH)
    }

    /// Adds a value of the region.
    pub(super) fn define(&mut self, value: Value, op: Op) {
        let ty = self.kernel.values[value].ty;
        let depth = self.depth_of(ty, op);
        self.depths.insert(value, depth);
        if ty.is_int() && depth.is_none() {
            let form = self.arithmetic(ty, op);
            self.record(value, form);
        }
    }

    /// Adds the read of an induction variable that starts at `start`.
    pub(super) fn define_induction_variable(
        &mut self,
        counter: InductionVariable,
        start: Operand,
        iteration: Atom,
    ) {
        self.depths.insert(counter.read, None);
        let (start, step) = (self.term(start), self.term(counter.step));
        let moved = combine(BinaryOp::Mul, &step, &Poly::atom(iteration).into());
        let form = moved.and_then(|moved| combine(counter.op, &start, &moved));
        self.record(counter.read, form);
    }

    fn record(&mut self, value: Value, form: Option<Conditional>) {
        let form = form.unwrap_or_else(|| {
            let range = self.definitions.range(value.into());
            Poly::atom(self.add_varying(Meaning::Value(value), range)).into()
        });
        self.forms.insert(value, Rc::new(form));
    }

    /// The form of an integer, or of a fixed `bool`.
    pub(super) fn form(&mut self, operand: Operand) -> Rc<Conditional> {
        let poly = match operand {
            Operand::Const(constant) => Poly::constant(constant.int()),
            Operand::Value(value) => {
                if let Some(form) = self.forms.get(&value) {
                    return form.clone();
                }
                let range = self.definitions.range(operand);
                match self.definitions.op(operand) {
                    Some(Op::Cast(a))
                        if self.kernel.ty(a).is_int() && self.definitions.range(a) == range =>
                    {
                        return self.form(a);
                    }
                    _ => self.atom(Meaning::Value(value), range, true),
                }
            }
        };
        Rc::new(poly.into())
    }

    /// The form of an operand of wrapping arithmetic.
    fn term(&mut self, operand: Operand) -> Rc<Conditional> {
        match operand {
            Operand::Const(constant) => Rc::new(Poly::constant(constant.signed()).into()),
            Operand::Value(_) => self.form(operand),
        }
    }

    fn arithmetic(&mut self, ty: Scalar, op: Op) -> Option<Conditional> {
        match op {
            Op::Input(input @ (Input::ThreadId(_) | Input::BlockId(_) | Input::GridDim(_))) => {
                Some(self.input(input).into())
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                combine(op, &self.term(a), &self.term(b))
            }
            Op::Binary(BinaryOp::Shl, a, Operand::Const(count)) => {
                let factor = Poly::constant(1 << (count.bits() % u64::from(ty.bits())));
                combine(BinaryOp::Mul, &self.term(a), &factor.into())
            }
            Op::Unary(UnaryOp::Neg, a) => {
                combine(BinaryOp::Sub, &Conditional::default(), &self.term(a))
            }
            Op::Cast(a) if !self.kernel.ty(a).is_int() => None,
            Op::Cast(a) if ty.size() <= self.kernel.ty(a).size() => {
                // What is cut down to a byte or two is seldom meant to fit.
                (ty.size() >= 4).then(|| Conditional::clone(&self.form(a)))
            }
            Op::Cast(a) => {
                let (source, exact) = (self.form(a), self.exact(a));
                // Data can be anything, so a condition on the widened value says more.
                let is_hopeless =
                    exact.needs.len() > source.needs.len() && self.has_data(&exact.poly);
                (!is_hopeless && exact.needs.len() <= MAX_NEEDS).then_some(exact)
            }
            _ => None,
        }
    }

    /// Whether a polynomial has an atom that comes from memory or from a local.
    fn has_data(&self, poly: &Poly) -> bool {
        let mut atoms = poly.terms().iter().flat_map(|term| term.0.atoms());
        atoms.any(|atom| match *self.meaning(atom) {
            Meaning::Value(value) if varies(atom) => !self
                .definitions
                .op(value.into())
                .is_some_and(|op| op.is_speculatable() || matches!(op, Op::Binary(..))),
            _ => false,
        })
    }

    /// The form of an integer, with the needs that rule out wrapping too.
    pub(super) fn exact(&mut self, operand: Operand) -> Conditional {
        let mut form = Conditional::clone(&self.form(operand));
        let ty = self.kernel.ty(operand);
        let ends = [
            self.not_under(&form.poly, ty),
            self.not_over(&form.poly, ty),
        ];
        form.needs.extend(ends.into_iter().flatten());
        form
    }

    /// The need, if any, that keeps `poly` from passing a type's largest value.
    pub(super) fn not_over(&self, poly: &Poly, ty: Scalar) -> Option<Poly> {
        let most = Const::max(ty).int();
        (self.range(poly).high > most)
            .then(|| poly.clone().negated().plus(most.min(MAX_MAGNITUDE / 2)))
    }

    /// The need, if any, that keeps `poly` from passing a type's smallest value.
    pub(super) fn not_under(&self, poly: &Poly, ty: Scalar) -> Option<Poly> {
        let least = Const::min(ty).int();
        (self.range(poly).low < least).then(|| poly.clone().plus((-least).min(MAX_MAGNITUDE / 2)))
    }

    /// Whether `a` is never less than `b`.
    pub(super) fn is_at_least(&self, a: &Poly, b: &Poly) -> bool {
        a.sub(b).is_some_and(|gap| self.range(&gap).low >= 0)
    }

    /// The greater of two fixed polynomials.
    pub(super) fn max(&mut self, a: Poly, b: Poly) -> Poly {
        let (x, y) = (self.range(&a), self.range(&b));
        let range = Interval::new(x.low.max(y.low), x.high.max(y.high));
        self.atom(Meaning::Max(a, b), range, true)
    }

    /// The lesser of two fixed polynomials.
    pub(super) fn min(&mut self, a: Poly, b: Poly) -> Poly {
        if self.is_at_least(&a, &b) {
            return b;
        } else if self.is_at_least(&b, &a) {
            return a;
        }
        let (x, y) = (self.range(&a), self.range(&b));
        let range = Interval::new(x.low.min(y.low), x.high.min(y.high));
        self.atom(Meaning::Min(a, b), range, true)
    }

    /// The quotient of two fixed polynomials, rounded down, where the divisor is positive.
    pub(super) fn floor(&mut self, dividend: Poly, divisor: Poly) -> Poly {
        let by = divisor.as_constant().filter(|by| *by > 0);
        if let Some(by) = by {
            let terms = dividend.clone().plus(-dividend.offset());
            let offset = dividend.offset();
            if let Some(whole) = terms.over((Monomial::ONE, by)) {
                return whole.plus(offset.div_euclid(by));
            }
        }
        let Interval { low, high } = self.range(&dividend);
        let part = |end: i128, widest: i128| match by {
            Some(by) if end.abs() < MAX_MAGNITUDE => end.div_euclid(by),
            _ => widest,
        };
        let range = Interval::new(part(low, low.min(0)), part(high, high.max(0)));
        self.atom(Meaning::Floor(dividend, divisor), range, true)
    }
}

fn combine(op: BinaryOp, a: &Conditional, b: &Conditional) -> Option<Conditional> {
    let poly = match op {
        BinaryOp::Add => a.poly.add(&b.poly),
        BinaryOp::Sub => a.poly.sub(&b.poly),
        _ => a.poly.mul(&b.poly),
    }?;
    let mut needs = a.needs.clone();
    needs.extend(
        b.needs
            .iter()
            .filter(|need| !a.needs.contains(need))
            .cloned(),
    );
    (needs.len() <= MAX_NEEDS).then_some(Conditional { poly, needs })
}
