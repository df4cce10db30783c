//! Finds a loop's induction variables, and its trip count if constants decide that.
//!
//! A basic induction variable is a local that each iteration sets once, to its old value plus or
//! minus a loop-invariant step. A trip count comes from running the loop: the statements that its
//! exits depend on are evaluated on the constants that it starts with, up to a limit.

use crate::collections::{CollectVec, SortedMap};
use crate::ir::{
    BinaryOp, Const, Kernel, Local, Op, Operand, Stmt, StmtKind, Value, ends_in_jump, walk,
};

/// How many statements before a loop are searched for a local's first value.
const MAX_LOOK_BACK: usize = 512;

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
            && op_of(step).is_none()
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

/// What `local` holds after these statements, if one of them says.
pub(crate) fn last_set(before: &[Stmt], local: Local) -> Option<Operand> {
    let mut seen = 0;
    for stmt in before.iter().rev() {
        match stmt.kind {
            StmtKind::Set(set, value) if set == local => return Some(value),
            _ => {}
        }
        let mut changes = false;
        walk(std::slice::from_ref(stmt), &mut |inner| {
            seen += 1;
            changes |= matches!(inner.kind, StmtKind::Set(set, _) if set == local);
        });
        if changes || seen > MAX_LOOK_BACK {
            break;
        }
    }
    None
}

/// A loop's trip count, if it is at most `limit`. `before` has the earlier statements of its list.
pub(crate) fn trip_count(
    kernel: &Kernel,
    before: &[Stmt],
    body: &[Stmt],
    limit: usize,
) -> Option<usize> {
    let steps = deciding(body)?;
    let mut locals = SortedMap::new();
    let mut values: SortedMap<Value, Option<Const>> = SortedMap::new();
    for iterations in 0..=limit {
        let mut decided = false;
        for &at in &steps {
            let known = |a: Operand| a.constant().or_else(|| *values.get(&a.value()?)?);
            match body[at].kind {
                StmtKind::Let(value, Op::Get(local)) => {
                    let first = || last_set(before, local)?.constant();
                    values.insert(value, *locals.get_or_insert_with(local, first));
                }
                StmtKind::Let(value, op) => {
                    let result = op.eval(kernel.values[value].ty, known);
                    values.insert(value, result);
                }
                StmtKind::Set(local, value) => drop(locals.insert(local, known(value))),
                StmtKind::If(test, ..) => match known(test).map(|test| test.is_true()) {
                    Some(true) => return Some(iterations),
                    exits => decided |= exits.is_some(),
                },
                _ => unreachable!("no other statement decides"),
            }
        }
        if !decided {
            break;
        }
    }
    None
}

/// The test of an `if` that leaves the list when it holds.
pub(crate) fn exit_test(stmt: &Stmt) -> Option<Operand> {
    match &stmt.kind {
        StmtKind::If(test, then, _) if ends_in_jump(then) => Some(*test),
        _ => None,
    }
}

/// The positions of a loop's exits and of the statements that they follow from, but for reads of
/// the locals that an inner list sets. `None` if there is no exit.
fn deciding(body: &[Stmt]) -> Option<Vec<usize>> {
    let mut values = SortedMap::new();
    let mut sets: SortedMap<Local, Vec<usize>> = SortedMap::new();
    let mut pending = Vec::new();
    for (at, stmt) in body.iter().enumerate() {
        match stmt.kind {
            StmtKind::Let(value, _) => drop(values.insert(value, at)),
            StmtKind::Set(local, _) => sets.get_or_default(local).push(at),
            _ => pending.extend(exit_test(stmt).map(|_| at)),
        }
    }
    let assignments = assignments(body);
    let mut decides = vec![false; body.len()];
    while let Some(at) = pending.pop() {
        if let StmtKind::Let(_, Op::Get(local)) = body[at].kind {
            let sets = sets.get(&local).map_or(&[][..], Vec::as_slice);
            if assignments.get(&local).is_some_and(|all| *all > sets.len()) {
                continue;
            }
            pending.extend(sets.iter().filter(|set| !decides[**set]));
        }
        if !std::mem::replace(&mut decides[at], true) {
            let kind = &body[at].kind;
            kind.for_each_operand(|a| pending.extend(a.value().and_then(|a| values.get(&a))));
        }
    }
    let steps: Vec<_> = (0..body.len()).filter(|at| decides[*at]).collect_vec();
    (!steps.is_empty()).then_some(steps)
}
