//! The driver for passes that replace loops, and what those passes ask about a loop's shape.

use std::mem::take;
use std::slice::from_ref;

use crate::analysis::assignments;
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{
    Body, Builder, Kernel, Label, Local, LoopHints, Op, Operand, Stmt, StmtKind, Value, contains,
    ends_in_jump,
};

/// The operand that each local holds, where that is known.
pub(super) type Held = SortedMap<Local, Operand>;

#[derive(Clone, Copy)]
pub(super) struct Loop<'a> {
    pub label: Label,
    pub hints: LoopHints,
    pub body: &'a [Stmt],
    /// What the locals hold when the loop starts.
    pub entry: &'a Held,
}

/// Appends what takes a loop's place and returns true, or appends nothing and returns false.
type Rule<'a> = &'a mut dyn FnMut(&mut Builder, Loop) -> bool;

/// Shows `rule` each loop, inner loops first, and says whether it replaced any.
pub(super) fn rewrite(kernel: Kernel, rule: Rule) -> (Kernel, bool) {
    let (mut b, mut body) = Builder::rebuild(kernel);
    let changed = list(&mut b, &mut body, Held::new(), rule);
    b.kernel.body = body;
    (b.kernel, changed)
}

fn list(b: &mut Builder, body: &mut Body, mut held: Held, rule: Rule) -> bool {
    if !has_loops(body) {
        return false;
    }
    let mut changed = false;
    for mut stmt in take(body) {
        if let StmtKind::Set(local, value) = stmt.kind {
            held.insert(local, value);
        }
        if !stmt.kind.has_bodies() {
            body.push(stmt);
            continue;
        }
        let assigned = assignments(from_ref(&stmt));
        let entry = held.clone();
        held.retain(|local, _| !assigned.contains_key(local));
        let inside = if is_loop(&stmt.kind) { &held } else { &entry };
        for inner in stmt.kind.bodies_mut() {
            changed |= list(b, inner, inside.clone(), rule);
        }
        if let StmtKind::Loop(label, hints, ref inner) = stmt.kind {
            let found = Loop {
                label,
                hints,
                body: inner,
                entry: &entry,
            };
            b.span = stmt.span;
            if rule(b, found) {
                body.append(&mut b.kernel.body);
                changed = true;
                continue;
            }
        }
        body.push(stmt);
    }
    changed
}

fn is_loop(stmt: &StmtKind) -> bool {
    matches!(stmt, StmtKind::Loop(..))
}

pub(super) fn has_loops(body: &[Stmt]) -> bool {
    contains(body, is_loop)
}

/// Whether the statements after this one may not run, for all that the statement itself says.
pub(super) fn may_stop(stmt: &StmtKind) -> bool {
    stmt.is_jump() || matches!(stmt, StmtKind::Check(..) | StmtKind::Loop(..))
}

/// Whether a statement only computes, so that it may run once more or earlier.
pub(super) fn is_arithmetic(stmt: &StmtKind) -> bool {
    matches!(stmt, StmtKind::Let(_, op) if op.is_speculatable() || matches!(op, Op::Get(_)))
}

/// The position and the test of an `if test { break }` that only arithmetic comes before.
pub(super) fn head_exit(label: Label, body: &[Stmt]) -> Option<(usize, Operand)> {
    let at = body.iter().position(|stmt| !is_arithmetic(&stmt.kind))?;
    match &body[at].kind {
        StmtKind::If(test, then, otherwise)
            if otherwise.is_empty() && then.first()?.kind == StmtKind::Break(label) =>
        {
            Some((at, *test))
        }
        _ => None,
    }
}

/// What a loop's exits follow from by arithmetic, among the statements directly in its body.
pub(super) struct ExitSlice {
    /// Every value that those statements define, whether or not an exit needs it.
    pub defined: SortedMap<Value, Op>,
    pub members: SortedSet<Value>,
    pub locals: SortedSet<Local>,
    /// The values from before the loop.
    pub invariants: SortedSet<Value>,
}

impl ExitSlice {
    pub(super) fn of(body: &[Stmt]) -> Self {
        let mut slice = Self {
            defined: SortedMap::new(),
            members: SortedSet::new(),
            locals: SortedSet::new(),
            invariants: SortedSet::new(),
        };
        let mut sets: SortedMap<Local, Vec<Operand>> = SortedMap::new();
        let mut pending = Vec::new();
        for stmt in body {
            match &stmt.kind {
                StmtKind::Let(value, op) => drop(slice.defined.insert(*value, *op)),
                StmtKind::Set(local, value) => sets.get_or_default(*local).push(*value),
                StmtKind::If(test, then, _) if ends_in_jump(then) => pending.push(*test),
                _ => {}
            }
        }
        while let Some(operand) = pending.pop() {
            let Operand::Value(value) = operand else {
                continue;
            };
            match slice.defined.get(&value) {
                None => drop(slice.invariants.insert(value)),
                Some(_) if !slice.members.insert(value) => {}
                Some(Op::Get(local)) => {
                    slice.locals.insert(*local);
                    pending.extend(sets.remove(local).unwrap_or_default());
                }
                Some(op) if op.is_speculatable() => op.for_each_operand(|a| pending.push(a)),
                Some(_) => {}
            }
        }
        slice
    }
}
