//! Rebuilds a kernel in one forward walk, using what is known at each statement. That gives
//! constant and copy propagation, scoped value numbering, branch folding and if-conversion
//! together.
//!
//! ```text
//! set $0 %1;  %2 = get $0;  %3 = add %2 0   =>   set $0 %1, with %1 in place of %2 and %3
//! if %c { set $0 %a } else { set $0 %b }    =>   %4 = select %c %a %b;  set $0 %4
//! ```
//!
//! Unused results are left for [`dce`](super::dce).

use std::mem::{replace, swap, take};

use super::contents::Contents;
use super::identities::{Simpler, simpler};
use super::knowledge::Knowledge;
use super::shapes;
use crate::analysis::{AfterFault, Interval};
use crate::collections::MapEach;
use crate::ids::{Id, IdMap};
use crate::ir::{
    BinaryOp, Body, Builder, Kernel, Label, Local, LoopHints, Op, Operand, Scalar, Span, Stmt,
    StmtKind, UnaryOp, Value, walk,
};

pub(super) fn run(mut kernel: Kernel, after_fault: AfterFault) -> Kernel {
    let mut body = take(&mut kernel.body);
    shapes::trim_tail(&mut body, &StmtKind::Return);
    let mut forward = Forward {
        known: Knowledge::new(&kernel),
        contents: Contents::default(),
        replaced: kernel.values.side_table(None),
        breaks: kernel.labels.side_table(0),
        assigned: Vec::new(),
        loops: 0,
        after_fault,
        b: Builder::new(kernel, Span::new(0)),
    };
    forward.body(body);
    forward.b.kernel
}

struct Forward {
    b: Builder,
    known: Knowledge,
    contents: Contents,
    /// What stands for each value that is no longer defined.
    replaced: IdMap<Value, Option<Operand>>,
    /// How many breaks to each label have been kept.
    breaks: IdMap<Label, usize>,
    /// The local of each `Set` that has been kept, in order.
    assigned: Vec<Local>,
    after_fault: AfterFault,
    /// How many loops are around the current statement.
    loops: u32,
}

/// A list that has been rebuilt in a scope of its own.
struct Nested {
    body: Body,
    /// Whether control can run off its end.
    completes: bool,
    /// Its part of [`Forward::assigned`].
    assigned: std::ops::Range<usize>,
    /// What was known before it.
    mark: usize,
}

// Each method that returns a `bool` says whether control can go on after what it appended.
impl Forward {
    fn body(&mut self, mut body: Body) -> bool {
        self.b.kernel.body.reserve(body.len());
        let mut rest = body.as_mut_slice();
        while let [stmt, later @ ..] = rest {
            if !self.stmt(stmt) {
                return false;
            }
            rest = later;
        }
        true
    }

    fn stmt(&mut self, Stmt { kind, span }: &mut Stmt) -> bool {
        self.b.span = *span;
        kind.for_each_operand_mut(|operand| *operand = self.resolve(*operand));
        match kind {
            StmtKind::Let(value, op) => {
                self.define(*value, *op);
                true
            }
            StmtKind::If(test, then, otherwise) => {
                self.conditional(*test, take(then), take(otherwise))
            }
            StmtKind::Block(label, body) => self.block(*label, take(body)),
            StmtKind::Loop(label, hints, body) => self.repeat(*label, *hints, take(body)),
            _ => self.effect(replace(kind, StmtKind::Return)),
        }
    }

    fn effect(&mut self, kind: StmtKind) -> bool {
        match kind {
            StmtKind::Check(test, ..) if test == true.into() => return true,
            StmtKind::Check(Operand::Value(test), ..) if self.loops > 0 => {
                let is_first = self.known.pass(test);
                if !is_first {
                    return true;
                }
            }
            StmtKind::Check(test, ..) => self.known.learn(test, true),
            StmtKind::Set(local, value) => {
                self.known.hold(local, Some(value));
                self.assigned.push(local);
            }
            StmtKind::Break(label) => self.breaks[label] += 1,
            StmtKind::Store(at, value) if self.b.ty(value) == at.ty => {
                self.contents.forget(at.memory);
                self.contents.remember(at, value);
            }
            _ if kind.orders_memory() || kind.address().is_some() => self.contents.forget_all(),
            _ => {}
        }
        let goes_on = !self.after_fault.ends_list(&kind, self.loops);
        self.b.push(kind);
        goes_on
    }

    /// Whether control cannot run off the end of a list.
    fn leaves(&self, body: &[Stmt]) -> bool {
        let ends = |last: &Stmt| self.after_fault.ends_list(&last.kind, self.loops);
        body.last().is_some_and(ends)
    }

    fn resolve(&self, operand: Operand) -> Operand {
        if let Operand::Value(value) = operand
            && let Some(other) = self.replaced[value]
        {
            return self.known.refine(other);
        }
        self.known.refine(operand)
    }

    /// Defines `value`, or finds what can stand for it.
    fn define(&mut self, value: Value, op: Op) -> Operand {
        let result = self.evaluate(value, op);
        if result == value.into() {
            return result;
        }
        self.replaced[value] = Some(result);
        let kernel = &mut self.b.kernel;
        if let Some(kept) = result
            .value()
            .filter(|kept| kernel.values[*kept].name.is_none())
        {
            kernel.values[kept].name = kernel.values[value].name.take().or_else(|| match op {
                Op::Get(local) => kernel.locals[local].name.clone(),
                _ => None,
            });
        }
        result
    }

    fn evaluate(&mut self, value: Value, mut op: Op) -> Operand {
        let ty = self.b.ty(value);
        while let Some(step) = simpler(&self.b.kernel, &self.known, ty, op) {
            match step {
                Simpler::Operand(operand) => return operand,
                Simpler::Op(next) => op = next,
            }
        }
        if let Some(narrow) = self.narrow_division(ty, op) {
            return self.evaluate(value, Op::Cast(narrow));
        }
        self.known.define(&self.b.kernel, value, op);
        let result = match (op, self.known.refine(value.into())) {
            (_, constant @ Operand::Const(_)) => constant,
            (Op::Get(local), _) => {
                let held = self.known.held(local).unwrap_or(value.into());
                self.known.hold(local, Some(held));
                held
            }
            (Op::Load(at), _) if self.b.kernel.is_read_only(at.memory) => {
                self.known.first_computed(value, op).into()
            }
            (Op::Load(at), _) if ty == at.ty => self.contents.get(at).unwrap_or_else(|| {
                self.contents.remember(at, value.into());
                value.into()
            }),
            _ if op.is_convergent() || op.address().is_some() => {
                self.contents.forget_all();
                value.into()
            }
            _ => self.known.first_computed(value, op).into(),
        };
        if result == value.into() {
            self.b.push(StmtKind::Let(value, op));
        }
        result
    }

    /// The same division in 32 bits, if both operands fit. A GPU divides `u64`s in a long routine.
    fn narrow_division(&mut self, ty: Scalar, op: Op) -> Option<Operand> {
        let Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b) = op else {
            return None;
        };
        let fits = |operand| {
            self.known
                .range(operand)
                .is_within(Interval::all(Scalar::U32))
        };
        (ty == Scalar::U64 && fits(a) && fits(b)).then(|| {
            let [a, b] = [a, b].map_each(|wide| self.compute(Scalar::U32, Op::Cast(wide)));
            self.compute(Scalar::U32, Op::Binary(op, a, b))
        })
    }

    /// Computes something that the kernel did not.
    #[inline(never)]
    fn compute(&mut self, ty: Scalar, op: Op) -> Operand {
        let value = self.b.kernel.new_value(ty);
        self.known.add_value(ty);
        self.replaced.push(None);
        self.define(value, op)
    }

    fn not(&mut self, test: Operand) -> Operand {
        self.compute(Scalar::Bool, Op::Unary(UnaryOp::Not, test))
    }

    /// Rebuilds a list, and keeps what is known at its end.
    fn nested(&mut self, body: Body, fact: Option<(Operand, bool)>) -> Nested {
        let mark = self.known.mark();
        let start = self.assigned.len();
        let span = self.b.span;
        if let Some((test, holds)) = fact {
            self.known.learn(test, holds);
        }
        self.b.open();
        self.contents.enter();
        let completes = self.body(body);
        self.contents.leave();
        self.b.span = span;
        Nested {
            body: self.b.close(),
            completes,
            assigned: start..self.assigned.len(),
            mark,
        }
    }

    fn arm(&mut self, body: Body, test: Operand, holds: bool) -> Nested {
        let arm = self.nested(body, Some((test, holds)));
        self.known.undo(arm.mark);
        arm
    }

    fn forget_assigned(&mut self, nested: &Nested) {
        for local in &self.assigned[nested.assigned.clone()] {
            self.known.hold(*local, None);
        }
    }

    fn conditional(&mut self, mut test: Operand, mut then: Body, mut otherwise: Body) -> bool {
        // The arm that leaves, or else the only one, goes first.
        let only_else = then.is_empty() && !otherwise.is_empty();
        if only_else || (self.leaves(&otherwise) && !self.leaves(&then)) {
            test = self.not(test);
            swap(&mut then, &mut otherwise);
        }
        if let Some(test) = test.constant() {
            return self.body(if test.is_true() { then } else { otherwise });
        }
        let then = self.arm(then, test, true);
        if !then.completes || (otherwise.is_empty() && shapes::only_faults(&then.body)) {
            return self.early_exit(test, then.body) && self.body(otherwise);
        }
        let otherwise = self.arm(otherwise, test, false);
        if let Some((local, a, b)) = self.as_choice(test, &then.body, &otherwise.body) {
            self.choose(test, local, [(then.body, a), (otherwise.body, b)]);
            return true;
        }
        self.forget_assigned(&then);
        self.forget_assigned(&otherwise);
        if !otherwise.completes && self.may_learn_from(&otherwise.body) {
            self.known.learn(test, true);
        }
        self.effect(StmtKind::If(test, then.body, otherwise.body))
    }

    /// Appends an `if` whose one arm control never comes out of.
    fn early_exit(&mut self, test: Operand, mut arm: Body) -> bool {
        if let [only] = &mut arm[..]
            && let StmtKind::Check(_, message, args) = &mut only.kind
        {
            let holds = self.not(test);
            self.b.span = only.span;
            return self.effect(StmtKind::Check(holds, *message, take(args)));
        }
        if self.may_learn_from(&arm) {
            self.known.learn(test, false);
        }
        self.effect(StmtKind::If(test, arm, Body::new()))
    }

    /// Whether later statements may assume that an arm which never completes was not taken.
    fn may_learn_from(&self, arm: &[Stmt]) -> bool {
        self.loops == 0 || arm.last().is_some_and(|last| last.kind.is_jump())
    }

    /// The local that an `if` sets and the two values that it chooses from, if it does no more.
    fn as_choice(
        &mut self,
        test: Operand,
        then: &[Stmt],
        otherwise: &[Stmt],
    ) -> Option<(Local, Operand, Operand)> {
        let (local, a) = shapes::only_assignment(then)?;
        let b = if otherwise.is_empty() {
            let (held, mark) = (self.known.held(local)?, self.known.mark());
            self.known.learn(test, false);
            let held = self.known.refine(held);
            self.known.undo(mark);
            held
        } else {
            shapes::only_assignment(otherwise)
                .filter(|other| other.0 == local)?
                .1
        };
        let is_logic = a.constant().or(b.constant()).is_some();
        (self.b.ty(a) != Scalar::Bool || is_logic).then_some((local, a, b))
    }

    /// Runs both arms of an `if` but for their assignments, and then assigns one result.
    fn choose(&mut self, test: Operand, local: Local, arms: [(Body, Operand); 2]) {
        let span = self.b.span;
        let [a, b] = arms.map_each(|(mut body, result)| {
            body.pop();
            self.body(body);
            self.resolve(result)
        });
        self.b.span = span;
        let op = match (a.constant(), b.constant()) {
            _ if self.b.ty(a) != Scalar::Bool || a == true.into() || b == false.into() => {
                Op::Select(test, a, b)
            }
            (Some(_), _) => Op::Binary(BinaryOp::And, self.not(test), b),
            (None, _) => Op::Binary(BinaryOp::Or, self.not(test), a),
        };
        let result = self.compute(self.b.ty(a), op);
        self.effect(StmtKind::Set(local, result));
    }

    fn block(&mut self, label: Label, mut body: Body) -> bool {
        shapes::trim_tail(&mut body, &StmtKind::Break(label));
        let nested = self.nested(body, None);
        self.finish_block(label, nested)
    }

    fn finish_block(&mut self, label: Label, mut nested: Nested) -> bool {
        let jump = StmtKind::Break(label);
        let mut breaks = self.breaks[label];
        let only_at_end = breaks == 1 && nested.body.pop_if(|last| last.kind == jump).is_some();
        if breaks == 0 || only_at_end {
            self.b.kernel.body.append(&mut nested.body);
            return nested.completes || only_at_end;
        }
        self.known.undo(nested.mark);
        self.forget_assigned(&nested);
        breaks -= shapes::trim_tail(&mut nested.body, &jump);
        // With more breaks than one, `else` would nest deeper than the block does.
        if breaks == 0 || (breaks == 1 && shapes::break_to_else(&mut nested.body, label)) {
            self.b.kernel.body.append(&mut nested.body);
            return !self.leaves(&self.b.kernel.body);
        }
        self.effect(StmtKind::Block(label, nested.body))
    }

    fn repeat(&mut self, label: Label, hints: LoopHints, body: Body) -> bool {
        walk(&body, &mut |stmt| {
            if let StmtKind::Set(local, value) = stmt.kind
                && self.known.held(local) != Some(value)
            {
                self.known.hold(local, None);
            }
        });
        self.contents.forget_all();
        self.loops += 1;
        let nested = self.nested(body, None);
        self.loops -= 1;
        if !nested.completes {
            return self.finish_block(label, nested);
        }
        self.known.undo(nested.mark);
        self.b.push(StmtKind::Loop(label, hints, nested.body));
        self.breaks[label] > 0
    }
}
