//! What holds at one point of a forward walk: the available expressions, the conditions that are
//! known, each local's value and each integer's interval.
//!
//! The walker takes a [mark](Knowledge::mark) where a scope starts, and an undo trail restores that
//! state where it ends. Inside `if i < 4`, for example, `i >= 4` is known to be false and `i` to be
//! at most 3.

use crate::analysis::Interval;
use crate::collections::HashedMap;
use crate::ids::IdMap;
use crate::ir::{BinaryOp, CompareOp, Const, Kernel, Local, Op, Operand, Scalar, UnaryOp, Value};

/// A condition in canonical form: `a < b`, `b > a` and `!(a >= b)` on integers are one predicate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Predicate {
    Value(Value),
    /// `Eq` or `Lt`, or `Le` on floats.
    Compare(CompareOp, Operand, Operand),
    /// A check of this test has passed.
    Passed(Value),
}

enum Undo {
    Computed,
    Fact,
    Held(Local, Option<Operand>),
    Range(Value, Option<Interval>),
}

pub(super) struct Knowledge {
    types: IdMap<Value, Scalar>,
    /// Each value's operation, once it is defined.
    ops: IdMap<Value, Option<Op>>,
    computed: HashedMap<(Op, Scalar), Value>,
    facts: HashedMap<Predicate, bool>,
    held: IdMap<Local, Option<Operand>>,
    /// What each integer can be, where that is less than all of its type.
    ranges: IdMap<Value, Option<Interval>>,
    trail: Vec<Undo>,
}

/// Puts two operands that may be exchanged in one order.
fn sorted(a: Operand, b: Operand) -> (Operand, Operand) {
    match (a, b) {
        (Operand::Value(x), Operand::Value(y)) if x > y => (b, a),
        (Operand::Const(_), Operand::Value(_)) => (b, a),
        _ => (a, b),
    }
}

/// One form for all the ways to order an operation's operands.
fn canonical(op: Op) -> Op {
    match op {
        Op::Binary(op, a, b) if op.commutes() => {
            let (a, b) = sorted(a, b);
            Op::Binary(op, a, b)
        }
        Op::Compare(op, a, b) if sorted(a, b).0 != a => Op::Compare(op.swapped(), b, a),
        _ => op,
    }
}

impl Knowledge {
    /// What is known where a kernel starts.
    pub(super) fn new(kernel: &Kernel) -> Self {
        Self {
            types: kernel.values.map(|value| value.ty),
            ops: kernel.values.side_table(None),
            computed: HashedMap::with_capacity(kernel.values.len()),
            facts: HashedMap::with_capacity(kernel.values.len()),
            held: kernel
                .locals
                .map(|local| Some(Const::zero(local.ty).into())),
            ranges: kernel.values.side_table(None),
            trail: Vec::new(),
        }
    }

    /// Makes room for a value that the kernel has just gained.
    pub(super) fn add_value(&mut self, ty: Scalar) {
        self.types.push(ty);
        self.ops.push(None);
        self.ranges.push(None);
    }

    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Forgets all that was learnt since `mark`.
    pub(super) fn undo(&mut self, mark: usize) {
        while self.trail.len() > mark
            && let Some(undo) = self.trail.pop()
        {
            match undo {
                Undo::Computed => self.computed.pop(),
                Undo::Fact => self.facts.pop(),
                Undo::Held(local, before) => self.held[local] = before,
                Undo::Range(value, before) => self.ranges[value] = before,
            }
        }
    }

    pub(super) fn ty(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Value(value) => self.types[value],
            Operand::Const(constant) => constant.ty(),
        }
    }

    pub(super) fn op(&self, operand: Operand) -> Option<Op> {
        self.ops[operand.value()?]
    }

    pub(super) fn define(&mut self, kernel: &Kernel, value: Value, op: Op) {
        self.ops[value] = Some(op);
        let ty = self.types[value];
        if ty.is_int() {
            self.confine(
                value.into(),
                Interval::of_op(kernel, ty, op, &|a| self.range(a)),
            );
        }
    }

    /// What an integer or a `bool` can be here.
    #[inline(never)]
    pub(super) fn range(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::new(constant.int(), constant.int()),
            Operand::Value(value) => match self.ranges[value] {
                Some(range) => range,
                None => Interval::all(self.types[value]),
            },
        }
    }

    /// Records that an integer is within `bounds`. If it cannot be, no run gets here.
    #[inline(never)]
    pub(super) fn confine(&mut self, operand: Operand, bounds: Interval) {
        let before = self.range(operand);
        if let (Operand::Value(value), Some(range)) = (operand, before.meet(bounds))
            && range != before
        {
            self.trail
                .push(Undo::Range(value, self.ranges[value].replace(range)));
        }
    }

    /// Narrows the ranges of two integers by what a comparison of them gave.
    fn confine_compared(&mut self, op: CompareOp, a: Operand, b: Operand, holds: bool) {
        let (x, y) = (self.range(a), self.range(b));
        let op = if holds { op } else { op.negated() };
        self.confine(a, x.given(op, y));
        self.confine(b, y.given(op.swapped(), x));
    }

    /// Value numbering: the first value in scope that computes `op`, which may be `value` itself.
    pub(super) fn first_computed(&mut self, value: Value, op: Op) -> Value {
        let (op, ty) = (canonical(op), self.types[value]);
        *self.computed.get_or_insert_with((op, ty), || {
            self.trail.push(Undo::Computed);
            value
        })
    }

    pub(super) fn held(&self, local: Local) -> Option<Operand> {
        self.held[local]
    }

    #[inline(never)]
    pub(super) fn hold(&mut self, local: Local, value: Option<Operand>) {
        let before = std::mem::replace(&mut self.held[local], value);
        if before != value {
            self.trail.push(Undo::Held(local, before));
        }
    }

    /// The constant that `operand` is known to be, or else itself.
    pub(super) fn refine(&self, operand: Operand) -> Operand {
        let Operand::Value(value) = operand else {
            return operand;
        };
        match (self.types[value], self.ranges[value]) {
            (Scalar::Bool, _) => {
                let (predicate, sense) = self.predicate(value);
                let holds = self
                    .facts
                    .get(&predicate)
                    .copied()
                    .or_else(|| match predicate {
                        Predicate::Compare(op, a, b) if self.ty(a).is_int() => {
                            self.range(a).compare(op, self.range(b))
                        }
                        _ => None,
                    });
                holds.map_or(operand, |holds| (holds == sense).into())
            }
            (ty, Some(range)) if range.low == range.high => Const::number(ty, range.low).into(),
            _ => operand,
        }
    }

    /// Records that `test` is `holds`, and what follows from that.
    pub(super) fn learn(&mut self, test: Operand, holds: bool) {
        let mut pending = vec![(test, holds)];
        while let Some((test, holds)) = pending.pop() {
            let Operand::Value(value) = test else {
                continue;
            };
            let (predicate, sense) = self.predicate(value);
            let holds = holds == sense;
            if !self.record(predicate, holds) {
                continue;
            }
            if let Predicate::Compare(op, a, b) = predicate
                && self.ty(a).is_int()
            {
                self.confine_compared(op, a, b, holds);
            }
            match predicate {
                Predicate::Compare(CompareOp::Lt, a, b) if holds => {
                    let (x, y) = sorted(a, b);
                    self.record(Predicate::Compare(CompareOp::Lt, b, a), false);
                    self.record(Predicate::Compare(CompareOp::Eq, x, y), false);
                }
                Predicate::Compare(..) | Predicate::Passed(_) => {}
                Predicate::Value(value) => match (self.op(value.into()), holds) {
                    (Some(Op::Binary(BinaryOp::And, a, b)), true)
                    | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                        pending.extend([(a, holds), (b, holds)]);
                    }
                    _ => {}
                },
            }
        }
    }

    /// Records only that a check of `test` has passed, and returns whether it is the first.
    pub(super) fn pass(&mut self, test: Value) -> bool {
        self.record(Predicate::Passed(test), true)
    }

    /// Returns whether the fact is new.
    fn record(&mut self, predicate: Predicate, holds: bool) -> bool {
        let before = self.trail.len();
        self.facts.get_or_insert_with(predicate, || {
            self.trail.push(Undo::Fact);
            holds
        });
        self.trail.len() > before
    }

    /// The predicate behind a `bool`, and whether the two agree.
    fn predicate(&self, value: Value) -> (Predicate, bool) {
        match self.ops[value] {
            // No `not` is defined on another, so this goes one level deep.
            Some(Op::Unary(UnaryOp::Not, Operand::Value(inner))) => {
                let (predicate, sense) = self.predicate(inner);
                (predicate, !sense)
            }
            Some(Op::Compare(op, a, b)) => self.comparison(op, a, b),
            _ => (Predicate::Value(value), true),
        }
    }

    fn comparison(&self, op: CompareOp, a: Operand, b: Operand) -> (Predicate, bool) {
        match op {
            CompareOp::Eq | CompareOp::Ne => {
                let (a, b) = sorted(a, b);
                (Predicate::Compare(CompareOp::Eq, a, b), op == CompareOp::Eq)
            }
            CompareOp::Gt | CompareOp::Ge => self.comparison(op.swapped(), b, a),
            CompareOp::Le if self.ty(a).is_int() => {
                (Predicate::Compare(CompareOp::Lt, b, a), false)
            }
            CompareOp::Lt | CompareOp::Le => (Predicate::Compare(op, a, b), true),
        }
    }
}
