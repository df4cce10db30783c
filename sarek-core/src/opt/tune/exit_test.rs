//! Recognises the test at the top of a counted loop, such as `if i >= n { break }`, and builds the
//! test that several more iterations will all run.

use crate::analysis::{Definitions, InductionVariable, Interval, induction_variables};
use crate::ir::{BinaryOp, Builder, CompareOp, Const, Kernel, Label, Op, Operand, Stmt, StmtKind};

/// This many steps of an induction variable that has a head cannot overflow its type.
pub(super) const MAX_STEPS: usize = 1024;

/// A test that only arithmetic comes before, and that ends a loop once an induction variable
/// reaches a bound.
pub(super) struct ExitTest {
    counter: InductionVariable,
    bound: Operand,
    /// The position in the body of the `if` that leaves.
    pub exit: usize,
}

impl ExitTest {
    pub(super) fn of(
        kernel: &Kernel,
        definitions: &Definitions,
        label: Label,
        body: &[Stmt],
    ) -> Option<Self> {
        let computes = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(_, op) => op.is_speculatable() || matches!(op, Op::Get(_)),
            _ => false,
        };
        let exit = body.iter().position(|stmt| !computes(stmt))?;
        let StmtKind::If(test, then, otherwise) = &body[exit].kind else {
            return None;
        };
        if !otherwise.is_empty() || then.first()?.kind != StmtKind::Break(label) {
            return None;
        }
        let Op::Compare(op, a, b) = definitions.op(*test)? else {
            return None;
        };
        let is_inside = |operand: Operand| {
            let defines = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(value, _) if operand == value.into());
            body[..exit].iter().any(defines)
        };
        induction_variables(kernel, body)
            .into_iter()
            .find_map(|counter| {
                let (op, bound) = match counter.read.into() {
                    read if a == read => (op, b),
                    read if b == read => (op.swapped(), a),
                    _ => return None,
                };
                let approaches = match counter.op {
                    BinaryOp::Add => matches!(op, CompareOp::Ge | CompareOp::Gt),
                    _ => matches!(op, CompareOp::Le | CompareOp::Lt),
                };
                let most = Const::max(kernel.ty(bound)).int() / MAX_STEPS as i128;
                let is_small = definitions
                    .range(counter.step)
                    .is_within(Interval::new(0, most));
                (approaches && is_small && !is_inside(bound)).then_some(Self {
                    counter,
                    bound,
                    exit,
                })
            })
    }

    /// Where the induction variable must stop for `steps` more to stay short of the bound.
    pub(super) fn limit(&self, b: &mut Builder, steps: usize) -> Operand {
        let ty = b.ty(self.bound);
        let steps = Const::number(ty, steps as i128);
        let reach = b.binary(BinaryOp::Mul, self.counter.step, steps);
        let (end, clamp, back) = match self.counter.op {
            BinaryOp::Add => (Const::min(ty), BinaryOp::Max, BinaryOp::Sub),
            _ => (Const::max(ty), BinaryOp::Min, BinaryOp::Add),
        };
        let nearest = b.binary(self.counter.op, end.into(), reach);
        let bound = b.binary(clamp, self.bound, nearest);
        b.binary(back, bound, reach)
    }

    /// Whether the induction variable has reached a [limit](Self::limit).
    pub(super) fn has_reached(&self, b: &mut Builder, limit: Operand) -> Operand {
        let at = b.get(self.counter.local);
        match self.counter.op {
            BinaryOp::Add => b.compare(CompareOp::Ge, at, limit),
            _ => b.compare(CompareOp::Le, at, limit),
        }
    }
}
