//! A partial evaluator for one iteration of a loop. Both unrollers get their copies from it.
//!
//! An integer may be known as a constant, or as a constant *offset* from one unknown number, the
//! anchor. The caller's oracle may decide comparisons, and must then see to it that the result only
//! runs where those answers are right.
//!
//! ```text
//! %1 = get $0;  %2 = ge %1 %end;  if %2 { break };  %3 = add %1 1;  set $0 %3;  body
//! ```
//!
//! With `$0` at offset 0 and `%end` at offset 3, the oracle says that `%2` is false. The `if` goes,
//! and `$0` is at offset 1 for the next iteration.

use crate::analysis::assignments;
use crate::collections::SortedMap;
use crate::ir::{
    BinaryOp, Body, CompareOp, Const, Kernel, Local, Op, Operand, Stmt, StmtKind, Value, contains,
};

/// The largest offset that is followed.
pub(super) const MAX_OFFSET: i128 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Const(Const),
    /// The anchor plus this, in the anchor's type. The sum may wrap.
    Offset(i128),
}

/// An operand of a comparison, and its offset if it has one.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub operand: Operand,
    pub offset: Option<i128>,
}

/// Gives the result of the comparison of integers that defines a value, if it can.
pub(super) type Oracle<'a> = &'a mut dyn FnMut(Value, CompareOp, Side, Side) -> Option<bool>;

pub(super) struct Folder<'a> {
    kernel: &'a Kernel,
    oracle: Oracle<'a>,
    /// What stands for each value that is not computed.
    replaced: SortedMap<Value, Operand>,
    offsets: SortedMap<Value, i128>,
    /// What the locals hold at the current statement.
    pub locals: SortedMap<Local, Known>,
    /// Whether any comparison has been decided.
    pub has_decided: bool,
}

impl<'a> Folder<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        invariants: &[(Value, Known)],
        locals: SortedMap<Local, Known>,
        oracle: Oracle<'a>,
    ) -> Self {
        let mut folder = Self {
            kernel,
            oracle,
            replaced: SortedMap::new(),
            offsets: SortedMap::new(),
            locals,
            has_decided: false,
        };
        for &(value, known) in invariants {
            folder.learn(value, known);
        }
        folder
    }

    /// Appends what is left of `body`, with the same values and labels. Returns whether control can
    /// run off its end.
    pub(super) fn list(&mut self, body: &[Stmt], left: &mut Body) -> bool {
        for stmt in body {
            let mut kind = match &stmt.kind {
                StmtKind::If(test, then, otherwise) => match self.resolve(*test) {
                    Operand::Const(test) => {
                        let taken = if test.is_true() { then } else { otherwise };
                        if !self.list(taken, left) {
                            return false;
                        }
                        continue;
                    }
                    test => self.either(test, then, otherwise),
                },
                StmtKind::Block(label, inner) => {
                    let mut kept = Body::new();
                    let completes = self.list(inner, &mut kept);
                    if !contains(&kept, |stmt| *stmt == StmtKind::Break(*label)) {
                        left.append(&mut kept);
                        if !completes {
                            return false;
                        }
                        continue;
                    }
                    self.forget_assigned(inner);
                    StmtKind::Block(*label, kept)
                }
                StmtKind::Loop(label, hints, inner) => {
                    let mut kept = Body::new();
                    self.forget_assigned(inner);
                    self.list(inner, &mut kept);
                    self.forget_assigned(inner);
                    StmtKind::Loop(*label, *hints, kept)
                }
                other => other.clone(),
            };
            kind.for_each_operand_mut(|a| *a = self.resolve(*a));
            match kind {
                StmtKind::Let(value, op) if !self.define(value, op) => continue,
                StmtKind::Set(local, value) => match self.known(value) {
                    Some(known) => drop(self.locals.insert(local, known)),
                    None => drop(self.locals.remove(&local)),
                },
                _ => {}
            }
            let is_jump = kind.is_jump();
            left.push(kind.at(stmt.span));
            if is_jump {
                return false;
            }
        }
        true
    }

    /// An `if` that may go either way.
    fn either(&mut self, test: Operand, then: &[Stmt], otherwise: &[Stmt]) -> StmtKind {
        let (mut first, mut second) = (Body::new(), Body::new());
        let before = self.locals.clone();
        let first_completes = self.list(then, &mut first);
        let after_first = std::mem::replace(&mut self.locals, before);
        if !self.list(otherwise, &mut second) {
            self.locals = after_first;
        } else if first_completes {
            self.locals
                .retain(|local, known| after_first.get(local) == Some(known));
        }
        StmtKind::If(test, first, second)
    }

    fn forget_assigned(&mut self, body: &[Stmt]) {
        let assigned = assignments(body);
        self.locals.retain(|local, _| !assigned.contains_key(local));
    }

    fn resolve(&self, operand: Operand) -> Operand {
        let replaced = operand.value().and_then(|value| self.replaced.get(&value));
        *replaced.unwrap_or(&operand)
    }

    fn known(&self, operand: Operand) -> Option<Known> {
        match operand {
            Operand::Const(constant) => Some(Known::Const(constant)),
            Operand::Value(value) => self.offsets.get(&value).copied().map(Known::Offset),
        }
    }

    fn learn(&mut self, value: Value, known: Known) {
        match known {
            Known::Const(constant) => drop(self.replaced.insert(value, constant.into())),
            Known::Offset(offset) if offset.abs() > MAX_OFFSET => {}
            Known::Offset(offset) => drop(self.offsets.insert(value, offset)),
        }
    }

    /// Returns whether the value must still be computed.
    fn define(&mut self, value: Value, op: Op) -> bool {
        if let Some(operand) = chosen(op) {
            self.replaced.insert(value, operand);
            return false;
        }
        let Some(known) = self.evaluate(value, op) else {
            return true;
        };
        self.has_decided |= matches!(op, Op::Compare(..));
        self.learn(value, known);
        matches!(known, Known::Offset(_))
    }

    fn evaluate(&mut self, value: Value, op: Op) -> Option<Known> {
        use BinaryOp::{Add, Sub};
        let ty = self.kernel.values[value].ty;
        if let Some(constant) = op.eval(ty, Operand::constant) {
            return Some(Known::Const(constant));
        }
        match op {
            Op::Get(local) => self.locals.get(&local).copied(),
            Op::Binary(op @ (Add | Sub), a, b) => match (op, self.known(a)?, self.known(b)?) {
                (Add, Known::Offset(offset), Known::Const(by))
                | (Add, Known::Const(by), Known::Offset(offset)) => {
                    Some(Known::Offset(offset + by.signed()))
                }
                (Sub, Known::Offset(offset), Known::Const(by)) => {
                    Some(Known::Offset(offset - by.signed()))
                }
                (Sub, Known::Offset(a), Known::Offset(b)) => {
                    Some(Known::Const(Const::number(ty, a - b)))
                }
                _ => None,
            },
            Op::Compare(op, a, b) if self.kernel.ty(a).is_int() => {
                let (a, b) = (self.side(a), self.side(b));
                let holds = (self.oracle)(value, op, a, b)?;
                Some(Known::Const(holds.into()))
            }
            _ => None,
        }
    }

    fn side(&self, operand: Operand) -> Side {
        let offset = operand.value().and_then(|value| self.offsets.get(&value));
        let offset = offset.copied();
        Side { operand, offset }
    }
}

/// The operand that an operation gives, if one constant `bool` decides that.
fn chosen(op: Op) -> Option<Operand> {
    match op {
        Op::Select(Operand::Const(test), a, b) => Some(if test.is_true() { a } else { b }),
        Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
            let neutral = op == BinaryOp::And;
            if a == neutral.into() || b == (!neutral).into() {
                Some(b)
            } else if b == neutral.into() || a == (!neutral).into() {
                Some(a)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// The result of a comparison of two numbers.
pub(super) fn compare(op: CompareOp, a: i128, b: i128) -> bool {
    match op {
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::Lt => a < b,
        CompareOp::Le => a <= b,
        CompareOp::Gt => a > b,
        CompareOp::Ge => a >= b,
    }
}
