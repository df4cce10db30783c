//! Builds the code that tests a region's conditions before the region runs.
//!
//! `len - n >= 0` becomes `n as i64 <= len as i64`. The code must not wrap, so an operand that
//! could make it do so gets a limit, past which the guard fails.

use super::model::{MAX_MAGNITUDE, Meaning, Model, Scope};
use crate::analysis::{Atom, Interval, Poly};
use crate::collections::{HashedMap, MapEach, SortedMap};
use crate::ir::{BinaryOp, Builder, CompareOp, Const, Input, Op, Operand, Scalar, UnaryOp, Value};

/// The limit on a factor.
const MAX_FACTOR: i128 = 1 << 31;

/// An `i64`, and its range in any run in which the guard holds.
#[derive(Clone, Copy)]
struct Number {
    operand: Operand,
    range: Interval,
}

fn number(value: i128) -> Number {
    Number {
        operand: Const::number(Scalar::I64, value).into(),
        range: Interval::new(value, value),
    }
}

fn within(magnitude: i128) -> Interval {
    Interval::new(-magnitude, magnitude)
}

pub(super) struct Guard<'a> {
    model: &'a Model<'a>,
    b: &'a mut Builder,
    /// The `bool`s that must all be true.
    terms: Vec<Operand>,
    atoms: SortedMap<Atom, Number>,
    values: SortedMap<Value, Operand>,
    computed: HashedMap<(Op, Scalar), Operand>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(model: &'a Model<'a>, b: &'a mut Builder) -> Self {
        Self {
            model,
            b,
            terms: Vec::new(),
            atoms: SortedMap::new(),
            values: SortedMap::new(),
            computed: HashedMap::default(),
        }
    }

    /// The `bool` that says whether all that was required holds.
    pub(super) fn verdict(self) -> Operand {
        let both = |a, b| self.b.binary(BinaryOp::And, a, b);
        self.terms.into_iter().reduce(both).unwrap_or(true.into())
    }

    /// A `bool` for each thing that was required.
    pub(super) fn terms(self) -> Vec<Operand> {
        self.terms
    }

    /// Requires that an input of type `ty` is between zero and `ceiling`.
    pub(super) fn require_ceiling(&mut self, input: Input, ty: Scalar, ceiling: u32) {
        let value = self.op(ty, Op::Input(input));
        let value = self.cast(value, ty.unsigned());
        self.require_order(value, Const::number(ty.unsigned(), ceiling.into()).into());
    }

    /// Requires that none of these polynomials is negative.
    pub(super) fn require(&mut self, conditions: &[Poly]) {
        for poly in conditions {
            let [gains, losses] = self.sides(poly);
            if gains.range.low < losses.range.high {
                self.require_order(losses.operand, gains.operand);
            }
        }
    }

    fn require_order(&mut self, low: Operand, high: Operand) {
        let holds = self.op(Scalar::Bool, Op::Compare(CompareOp::Le, low, high));
        if holds != true.into() && !self.terms.contains(&holds) {
            self.terms.push(holds);
        }
    }

    #[inline(never)]
    fn op(&mut self, ty: Scalar, op: Op) -> Operand {
        *self
            .computed
            .get_or_insert_with((op, ty), || self.b.op(ty, op))
    }

    fn cast(&mut self, a: Operand, ty: Scalar) -> Operand {
        if self.b.ty(a) == ty {
            a
        } else {
            self.op(ty, Op::Cast(a))
        }
    }

    /// The sum of the terms with positive coefficients, and that of the others without their signs.
    fn sides(&mut self, poly: &Poly) -> [Number; 2] {
        let mut sides = [number(0); 2];
        for &(monomial, coefficient) in poly.terms() {
            let mut term = number(1);
            for atom in monomial.atoms() {
                let factor = self.atom(atom);
                term = self.multiply(term, factor);
            }
            if coefficient.abs() > MAX_MAGNITUDE {
                self.terms.push(false.into());
                continue;
            }
            let side = usize::from(coefficient < 0);
            let term = self.multiply(term, number(coefficient.abs()));
            sides[side] = self.add(BinaryOp::Add, sides[side], term);
        }
        sides
    }

    fn poly(&mut self, poly: &Poly) -> Number {
        let [gains, losses] = self.sides(poly);
        self.add(BinaryOp::Sub, gains, losses)
    }

    /// Requires a number to be within `limits`.
    #[inline(never)]
    fn limit(&mut self, Number { operand, range }: Number, limits: Interval) -> Number {
        if range.low < limits.low {
            self.require_order(number(limits.low).operand, operand);
        }
        if range.high > limits.high {
            self.require_order(operand, number(limits.high).operand);
        }
        let range = range.meet(limits).unwrap_or(limits);
        Number { operand, range }
    }

    fn binary(&mut self, op: BinaryOp, a: Number, b: Number, range: Interval) -> Number {
        let operand = self.op(Scalar::I64, Op::Binary(op, a.operand, b.operand));
        Number { operand, range }
    }

    fn add(&mut self, op: BinaryOp, a: Number, b: Number) -> Number {
        let sum =
            |a: Number, b: Number| a.range.binary(op, b.range, 64).expect("a sum has a range");
        let [a, b] = match (a.operand.constant(), b.operand.constant()) {
            (_, Some(zero)) if zero.int() == 0 => return a,
            (Some(zero), _) if zero.int() == 0 && op == BinaryOp::Add => return b,
            _ if sum(a, b).is_within(Interval::all(Scalar::I64)) => [a, b],
            _ => [a, b].map_each(|each| self.limit(each, within(MAX_MAGNITUDE - 1))),
        };
        self.binary(op, a, b, sum(a, b))
    }

    fn multiply(&mut self, a: Number, b: Number) -> Number {
        let one = number(1).operand;
        let [a, b] = match b.operand.constant().map(|factor| factor.int().abs()) {
            _ if a.operand == one => return b,
            _ if b.operand == one => return a,
            _ if a.range.times(b.range).is_within(within(MAX_MAGNITUDE)) => [a, b],
            Some(factor) => [self.limit(a, within(MAX_MAGNITUDE / factor)), b],
            None => [a, b].map_each(|each| self.limit(each, within(MAX_FACTOR))),
        };
        self.binary(BinaryOp::Mul, a, b, a.range.times(b.range))
    }

    fn atom(&mut self, atom: Atom) -> Number {
        if let Some(known) = self.atoms.get(&atom) {
            return *known;
        }
        let range = self.model.range(&Poly::atom(atom));
        let result = match self.model.meaning(atom) {
            Meaning::Value(value) => {
                let operand = self.value((*value).into());
                self.widen(operand, range)
            }
            Meaning::Input(input) => {
                let operand = self.op(Scalar::U32, Op::Input(*input));
                self.widen(operand, range)
            }
            meaning @ (Meaning::Min(a, b) | Meaning::Max(a, b)) => {
                let (a, b) = (self.poly(a), self.poly(b));
                let is_min = matches!(meaning, Meaning::Min(..));
                let op = if is_min { BinaryOp::Min } else { BinaryOp::Max };
                self.binary(op, a, b, a.range.hull(b.range))
            }
            Meaning::Floor(dividend, divisor) => {
                let (dividend, divisor) = (self.poly(dividend), self.poly(divisor));
                self.floor(dividend, divisor)
            }
            Meaning::Local(local) => {
                let operand = self.b.get(*local);
                self.widen(operand, range)
            }
            Meaning::Power(count, bits) => {
                let count = self.value((*count).into());
                let count = self.op(
                    Scalar::U32,
                    Op::Binary(BinaryOp::And, count, (bits - 1).into()),
                );
                let operand = self.op(Scalar::U64, Op::Binary(BinaryOp::Shl, 1u64.into(), count));
                self.widen(operand, range)
            }
            Meaning::Bits(a, b) => {
                let (a, b) = (self.poly(a), self.poly(b));
                self.most_bits(a, b)
            }
            Meaning::Iteration(_) | Meaning::Quotient(_) | Meaning::Remainder(_) => {
                unreachable!("the atom varies")
            }
        };
        self.atoms.insert(atom, result);
        result
    }

    /// An integer or a `bool` as an `i64`. One of 64 bits is required to need only 32.
    fn widen(&mut self, operand: Operand, mut range: Interval) -> Number {
        let word = Interval::all(Scalar::U32);
        if self.b.ty(operand) == Scalar::U64 && range.high > MAX_MAGNITUDE {
            self.require_order(operand, Const::number(Scalar::U64, word.high).into());
            range = word;
        }
        let operand = self.cast(operand, Scalar::I64);
        Number { operand, range }
    }

    fn most_bits(&mut self, a: Number, b: Number) -> Number {
        let high = Interval::most_bits(a.range.high.max(0), b.range.high.max(0));
        let range = Interval::new(0, high);
        let [a, b] = [a, b].map_each(|each| self.binary(BinaryOp::Max, each, number(0), range));
        let lesser = self.binary(BinaryOp::Min, a, b, range);
        let greater = self.binary(BinaryOp::Max, a, b, range);
        let zeros = self.op(
            Scalar::U32,
            Op::Unary(UnaryOp::LeadingZeros, lesser.operand),
        );
        let count = self.op(Scalar::U32, Op::Binary(BinaryOp::Sub, zeros, 1u32.into()));
        let operand = self.op(
            Scalar::I64,
            Op::Binary(BinaryOp::Shr, i64::MAX.into(), count),
        );
        self.binary(BinaryOp::Or, greater, Number { operand, range }, range)
    }

    fn floor(&mut self, dividend: Number, divisor: Number) -> Number {
        let range = dividend.range.hull(Interval::new(0, 0));
        let constant = divisor.operand.constant().map(Const::int);
        if let Some(power) = constant.filter(|by| *by > 0 && by.count_ones() == 1) {
            let count = power.trailing_zeros();
            let operand = self.op(
                Scalar::I64,
                Op::Binary(BinaryOp::Shr, dividend.operand, count.into()),
            );
            let range = Interval::new(range.low >> count, range.high >> count);
            return Number { operand, range };
        }
        // Division rounds towards zero, and a negative remainder shows that this was upwards.
        let divisor = self.binary(BinaryOp::Max, divisor, number(1), divisor.range);
        let quotient = self.binary(BinaryOp::Div, dividend, divisor, range);
        let product = self.binary(BinaryOp::Mul, quotient, divisor, range);
        let over = self.op(
            Scalar::Bool,
            Op::Compare(CompareOp::Gt, product.operand, dividend.operand),
        );
        let operand = self.cast(over, Scalar::I64);
        self.binary(BinaryOp::Sub, quotient, Number { operand, range }, range)
    }

    /// A fixed value, computed again if it is not in scope.
    fn value(&mut self, operand: Operand) -> Operand {
        let in_scope =
            |value: &Value| self.model.scope == Scope::Loop && !self.model.is_inside(*value);
        let Some(value) = operand.value().filter(|value| !in_scope(value)) else {
            return operand;
        };
        if let Some(known) = self.values.get(&value) {
            return *known;
        }
        let ty = self.model.kernel.values[value].ty;
        let mut op = self.model.integers.op(operand).expect("it is defined");
        let is_speculatable = op.is_speculatable();
        op.for_each_operand_mut(|inner| *inner = self.value(*inner));
        // The region itself never divides by zero, so any result will do for that.
        if let (Op::Binary(_, _, divisor), false) = (&mut op, is_speculatable) {
            *divisor = self.op(
                ty,
                Op::Binary(BinaryOp::Max, *divisor, Const::number(ty, 1).into()),
            );
        }
        let result = self.op(ty, op);
        self.values.insert(value, result);
        result
    }
}
