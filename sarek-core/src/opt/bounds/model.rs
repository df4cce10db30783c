//! Symbolic evaluation: writes each integer of a region as a polynomial in atoms.
//!
//! An atom is an input, a loop's iteration number, or a value that is no sum or product, such as a
//! load or a phi. It is *fixed* if it can be computed before the region, and otherwise it *varies*. An
//! induction variable becomes `start + step * iteration`.
//!
//! Sums and products commute with wrapping, so a value equals its polynomial modulo its type's
//! range. A widening cast does not commute, so it adds *needs*: polynomials that must not be
//! negative for the equality to hold.

use std::ops::Range;
use std::rc::Rc;

use super::divisions::Divisions;
use crate::analysis::{Atom, Integers, Interval, MergeId, Phi, Point, Poly};
use crate::collections::SortedMap;
use crate::ir::{Axis, BinaryOp, Const, Input, Kernel, Local, Op, Operand, Scalar, UnaryOp, Value};
use crate::opt::KnownInputs;

/// Atoms from this one up vary. They are numbered as they are defined, so what bounds one has only
/// lesser atoms.
const FIRST_VARYING: Atom = 1 << 31;

/// How many operations deep a fixed value may be.
const MAX_FIXED_DEPTH: u32 = 12;

/// How many conditions a form may depend on.
const MAX_NEEDS: usize = 8;

/// No sum that a proof relies on is taken further from zero than this.
pub(super) const MAX_MAGNITUDE: i128 = 1 << 62;

/// A 64-bit value that must not wrap is kept within this, so that a goal can still be scaled.
const MAX_EXACT: i128 = 1 << 56;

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
    /// What a local holds where the region starts.
    Local(Local),
    /// The iterations that the loop with this head has finished.
    Iteration(MergeId),
    /// The two results of the division at this position.
    Quotient(usize),
    Remainder(usize),
    /// The factor of a shift by this count, in a type of this many bits.
    Power(Value, u32),
    /// [`Interval::most_bits`], where a negative operand counts as zero.
    Bits(Poly, Poly),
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
    pub integers: &'k Integers,
    pub scope: Scope,
    /// The positions of the region's steps.
    pub region: Range<usize>,
    /// The inputs of a launch in which all conditions are to hold, if the proofs are for one.
    pub launch: Option<&'k KnownInputs>,
    pub divisions: Divisions,
    fixed: Vec<(Meaning, Interval)>,
    varying: Vec<(Meaning, Interval)>,
    atoms: SortedMap<Meaning, Atom>,
    /// The fixed values of the region, with their depths and ranges. A guard computes them outside
    /// the conditions that they were under, so these ranges rely on none.
    computable: SortedMap<Value, (u32, Interval)>,
    forms: SortedMap<Value, Rc<Conditional>>,
}

pub(super) fn varies(atom: Atom) -> bool {
    atom >= FIRST_VARYING
}

impl<'k> Model<'k> {
    pub(super) fn new(
        kernel: &'k Kernel,
        integers: &'k Integers,
        scope: Scope,
        region: Range<usize>,
    ) -> Self {
        let mut model = Self {
            kernel,
            integers,
            scope,
            region,
            launch: None,
            divisions: Divisions::default(),
            fixed: Vec::new(),
            varying: Vec::new(),
            atoms: SortedMap::new(),
            computable: SortedMap::new(),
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

    pub(super) fn atom(&mut self, meaning: Meaning, range: Interval, is_fixed: bool) -> Poly {
        if let Some(atom) = self.atoms.get(&meaning) {
            return Poly::atom(*atom);
        }
        let atom = if is_fixed {
            self.fixed.push((meaning.clone(), range));
            self.fixed.len() as Atom
        } else {
            self.varying_atom(meaning.clone(), range)
        };
        self.atoms.insert(meaning, atom);
        Poly::atom(atom)
    }

    pub(super) fn varying_atom(&mut self, meaning: Meaning, range: Interval) -> Atom {
        self.varying.push((meaning, range));
        FIRST_VARYING + self.varying.len() as Atom - 1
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

    /// The atom for the iterations of the loop with this head.
    pub(super) fn iteration(&self, head: MergeId) -> Atom {
        self.atoms[&Meaning::Iteration(head)]
    }

    /// The atom that stands for a varying value, if its form is no more than that.
    pub(super) fn atom_of(&self, value: Value) -> Option<Atom> {
        let atom = self.atoms.get(&Meaning::Value(value))?;
        varies(*atom).then_some(*atom)
    }

    /// Whether a value is defined in the region.
    pub(super) fn is_inside(&self, value: Value) -> bool {
        self.integers.values[value].scope.0 >= self.region.start
    }

    fn depth(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Value(value) if self.is_inside(value) => Some(self.computable.get(&value)?.0),
            _ => (self.integers.is_in_scope(operand, self.region.start)).then_some(0),
        }
    }

    /// Whether a value can be computed before the region.
    pub(super) fn is_fixed(&self, operand: Operand) -> bool {
        self.depth(operand).is_some()
    }

    pub(super) fn value_range(&self, operand: Operand) -> Interval {
        match operand
            .value()
            .and_then(|value| self.computable.get(&value))
        {
            Some(&(_, range)) => range,
            None => self.integers.range(operand),
        }
    }

    /// Floats are left out, because two computations of one may differ on some devices.
    fn depth_of(&self, ty: Scalar, op: Op) -> Option<u32> {
        let repeatable = match op {
            Op::Input(input) => self.is_fixed_input(input),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) if !ty.is_signed() => true,
            _ => op.is_speculatable(),
        };
        let mut depth = (repeatable && !ty.is_float() && self.scope != Scope::Source).then_some(1);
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
    pub(super) fn define(&mut self, value: Value) {
        let definition = &self.integers.values[value];
        let ty = definition.ty;
        if let Some(op) = definition.op
            && let Some(depth) = self.depth_of(ty, op)
        {
            let range = match ty {
                Scalar::Bool => Interval::all(ty),
                _ => Interval::of_op(self.kernel, ty, op, &|a| self.value_range(a)),
            };
            self.computable.insert(value, (depth, range));
            return;
        }
        let form = match (definition.op, definition.held) {
            _ if !ty.is_int() => return,
            (Some(Op::Get(local)), Some(held)) => Some(self.content(Some(local), held)),
            (Some(op), _) => self.arithmetic(ty, op),
            (None, _) => None,
        };
        self.record(value, form);
    }

    /// Adds the phis of a merge, and the iterations of a loop.
    pub(super) fn define_phis(&mut self, id: MergeId) {
        let integers = self.integers;
        let merge = &integers.merges[id];
        let iteration = merge.is_loop.then(|| {
            let most = integers.iterations(merge).unwrap_or(u64::MAX.into());
            self.atom(Meaning::Iteration(id), Interval::new(0, most), false)
        });
        for phi in &merge.phis {
            if !integers.values[phi.value].ty.is_int() {
                continue;
            }
            let form = iteration.as_ref().and_then(|iteration| {
                let recurrence = integers.recurrence(merge, phi)?;
                let start = match phi.inputs[0] {
                    constant @ Operand::Const(_) => Conditional::clone(&self.term(constant)),
                    start => self.content(phi.local, start),
                };
                let step = self.term(recurrence.step);
                let moved = combine(BinaryOp::Mul, &step, &iteration.clone().into())?;
                combine(recurrence.op, &start, &moved)
            });
            self.record(phi.value, form);
        }
    }

    /// The form of what a local holds. If that was defined before the region and is out of scope,
    /// the local has held it since then, and a guard can read it there.
    fn content(&mut self, local: Option<Local>, held: Operand) -> Conditional {
        match (local, held) {
            (Some(local), Operand::Value(value))
                if !self.is_inside(value) && !self.is_fixed(held) =>
            {
                let range = self.integers.range(held);
                self.atom(Meaning::Local(local), range, true).into()
            }
            _ => Conditional::clone(&self.form(held)),
        }
    }

    /// The exact form of a phi on one of its edges.
    pub(super) fn input_of(&mut self, phi: &Phi, edge: usize) -> Conditional {
        let form = self.content(phi.local, phi.inputs[edge]);
        self.without_wrapping(form, self.integers.values[phi.value].ty)
    }

    /// If an atom is a selection or a result of a statement in the region, what a polynomial is on
    /// each edge. The other results of that statement come from the same edge.
    pub(super) fn cases(&mut self, poly: &Poly, atom: Atom) -> Option<Vec<(Point, Conditional)>> {
        let Meaning::Value(value) = *self.meaning(atom) else {
            return None;
        };
        let (merge, _) = self.integers.phi(value.into())?;
        if merge.is_loop || !varies(atom) || !self.is_inside(value) {
            return None;
        }
        let atoms = poly.atoms();
        let mut cases = Vec::new();
        for (edge, &point) in merge.edges.iter().enumerate() {
            let (mut values, mut needs) = (Vec::new(), Vec::new());
            for phi in &merge.phis {
                if let Some(atom) = self.atom_of(phi.value).filter(|atom| atoms.contains(atom)) {
                    let input = self.input_of(phi, edge);
                    values.push((atom, input.poly));
                    needs.extend(input.needs);
                }
            }
            let poly = poly.substitute(&values)?;
            cases.push((point, Conditional { poly, needs }));
        }
        Some(cases)
    }

    fn record(&mut self, value: Value, form: Option<Conditional>) {
        let form = form.unwrap_or_else(|| {
            let range = self.integers.range(value.into());
            self.atom(Meaning::Value(value), range, false).into()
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
                let whole = Interval::all(self.integers.ty(operand));
                match self.integers.op(operand) {
                    Some(Op::Cast(a))
                        if self.integers.ty(a).is_int() && self.value_range(a).is_within(whole) =>
                    {
                        return self.form(a);
                    }
                    _ => {
                        let (range, is_fixed) = (self.value_range(operand), self.is_fixed(operand));
                        self.atom(Meaning::Value(value), range, is_fixed)
                    }
                }
            }
        };
        Rc::new(poly.into())
    }

    /// The power of two by which a shift of a `ty` multiplies or divides, if its count is fixed.
    pub(super) fn power(&mut self, count: Operand, ty: Scalar) -> Option<Poly> {
        let bits = ty.bits();
        let value = match count {
            Operand::Const(count) => {
                return Some(Poly::constant(1 << (count.bits() % u64::from(bits))));
            }
            Operand::Value(value) => self.is_fixed(count).then_some(value)?,
        };
        let range = Interval::new(1, 1 << (bits - 1));
        Some(self.atom(Meaning::Power(value, bits), range, true))
    }

    /// Whether a cast of an operand to `ty` makes an integer wider.
    pub(super) fn is_widening(&self, operand: Operand, ty: Scalar) -> bool {
        let from = self.integers.ty(operand);
        from.is_int() && from.size() < ty.size()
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
                let form = combine(op, &self.term(a), &self.term(b))?;
                Some(self.as_remainder(form))
            }
            Op::Binary(BinaryOp::Shl, a, count) => {
                let factor = self.power(count, ty)?;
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
            _ => Some(Poly::atom(self.part_of_division(op)?).into()),
        }
    }

    /// Whether a polynomial has an atom that comes from memory, or is a phi.
    fn has_data(&self, poly: &Poly) -> bool {
        let mut atoms = poly.terms().iter().flat_map(|term| term.0.atoms());
        atoms.any(|atom| match *self.meaning(atom) {
            Meaning::Value(value) if varies(atom) => !self
                .integers
                .op(value.into())
                .is_some_and(|op| op.is_speculatable() || matches!(op, Op::Binary(..))),
            _ => false,
        })
    }

    /// The form of an integer, with the needs that rule out wrapping too.
    pub(super) fn exact(&mut self, operand: Operand) -> Conditional {
        let form = Conditional::clone(&self.form(operand));
        self.without_wrapping(form, self.integers.ty(operand))
    }

    fn without_wrapping(&self, mut form: Conditional, ty: Scalar) -> Conditional {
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
        (self.range(poly).high > most).then(|| poly.clone().negated().plus(most.min(MAX_EXACT)))
    }

    /// The need, if any, that keeps `poly` from passing a type's smallest value.
    pub(super) fn not_under(&self, poly: &Poly, ty: Scalar) -> Option<Poly> {
        let least = Const::min(ty).int();
        (self.range(poly).low < least).then(|| poly.clone().plus((-least).min(MAX_EXACT)))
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
