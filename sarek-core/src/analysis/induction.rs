//! Reads the shape of one loop's body: the locals that it sets, its induction variables and its
//! exits.
//!
//! This is for passes that look at a body which they have just rewritten. For a whole kernel, ask
//! [`Ssa`](super::Ssa), which also sees through inner statements.

use crate::collections::{CollectVec, SortedMap};
use crate::ir::{BinaryOp, Kernel, Local, Op, Operand, Stmt, StmtKind, Value, ends_in_jump, walk};

/// An integer local that every iteration reads and then moves by one step, which may wrap.
#[derive(Clone, Copy)]
pub(crate) struct InductionVariable {
    pub local: Local,
    /// What it holds when an iteration starts.
    pub read: Value,
    /// `Add` or `Sub`.
    pub op: BinaryOp,
    /// A constant, or a value from before the loop.
    pub step: Operand,
}

/// The operations directly in a list.
fn defined(body: &[Stmt]) -> SortedMap<Value, Op> {
    let definition = |stmt: &Stmt| match stmt.kind {
        StmtKind::Let(value, op) => Some((value, op)),
        _ => None,
    };
    body.iter().filter_map(definition).collect()
}

/// How many statements, at any depth, set each local.
pub(crate) fn assignments(body: &[Stmt]) -> SortedMap<Local, usize> {
    let mut counts = SortedMap::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Set(local, _) = stmt.kind {
            *counts.get_or_default(local) += 1;
        }
    });
    counts
}

/// The induction variables of the loop that has this body.
pub(crate) fn induction_variables(kernel: &Kernel, body: &[Stmt]) -> Vec<InductionVariable> {
    let (defined, assignments) = (defined(body), assignments(body));
    let op_of = |operand: Operand| defined.get(&operand.value()?).copied();
    let is_inside = |value| body.iter().any(|stmt| stmt.kind.defined().contains(&value));
    let counter = |stmt: &Stmt| {
        let StmtKind::Set(local, next) = stmt.kind else {
            return None;
        };
        let (op, read, step) = match op_of(next)? {
            Op::Binary(BinaryOp::Add, step, read) if op_of(read) == Some(Op::Get(local)) => {
                (BinaryOp::Add, read, step)
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), read, step) => (op, read, step),
            _ => return None,
        };
        let counts = op_of(read) == Some(Op::Get(local))
            && kernel.ty(step).is_int()
            && !step.value().is_some_and(is_inside)
            && assignments[&local] == 1;
        counts.then_some(InductionVariable {
            local,
            read: read.value()?,
            op,
            step,
        })
    };
    body.iter().filter_map(counter).collect_vec()
}

/// The test of an `if` that leaves the list when it holds.
pub(crate) fn exit_test(stmt: &Stmt) -> Option<Operand> {
    match &stmt.kind {
        StmtKind::If(test, then, _) if ends_in_jump(then) => Some(*test),
        _ => None,
    }
}
