//! Reuses, after a loop, what its last iteration has loaded on the way to its only exit.
//!
//! ```text
//! while keys[slot] != key && keys[slot] != 0 { .. }  if keys[slot] == key { .. }
//! ```
//!
//! The last `keys[slot]` is the one that ended the loop, and so is its check. Value numbering misses
//! that, because a loop's values are out of scope after it. So the loop keeps the load in a local.

use std::slice::from_ref;

use crate::analysis::assignments;
use crate::collections::{HashedMap, SortedMap};
use crate::ir::{Body, Kernel, Label, Op, Operand, Stmt, StmtKind, Value, contains, walk};

pub(super) fn run(mut kernel: Kernel) -> Kernel {
    let mut body = std::mem::take(&mut kernel.body);
    list(&mut kernel, &mut body);
    Kernel { body, ..kernel }
}

fn list(kernel: &mut Kernel, mut body: &mut [Stmt]) {
    while let [stmt, after @ ..] = body {
        for inner in stmt.kind.bodies_mut() {
            list(kernel, inner);
        }
        if let StmtKind::Loop(label, _, inner) = &mut stmt.kind
            && let Some(exit) = only_exit(*label, inner)
        {
            let keep = reuse(kernel, &inner[..exit], after);
            inner.splice(exit..exit, keep);
        }
        body = after;
    }
}

/// The position of the `if` that holds a loop's only break, and nothing else.
fn only_exit(label: Label, body: &[Stmt]) -> Option<usize> {
    let leaves = |stmt: &StmtKind| *stmt == StmtKind::Break(label);
    let exit = body.iter().position(|it| contains(from_ref(it), leaves))?;
    let StmtKind::If(_, then, _) = &body[exit].kind else {
        return None;
    };
    let mut breaks = 0;
    walk(&body[exit..], &mut |stmt| {
        breaks += usize::from(leaves(&stmt.kind));
    });
    (breaks == 1 && leaves(&then.first()?.kind)).then_some(exit)
}

/// Rewrites the definitions and checks that `after` starts with, and returns what must follow `head`.
fn reuse(kernel: &mut Kernel, head: &[Stmt], after: &mut [Stmt]) -> Body {
    let assigned = assignments(head);
    let (mut computed, mut passed) = (HashedMap::default(), Vec::new());
    for stmt in head {
        match stmt.kind {
            StmtKind::Let(value, op) => {
                let is_stable = match op {
                    Op::Get(local) => !assigned.contains_key(&local),
                    Op::Load(at) => kernel.is_read_only(at.memory),
                    _ => op.address().is_none() && !op.is_convergent(),
                };
                if is_stable {
                    computed.get_or_insert_with((op, kernel.values[value].ty), || value);
                }
            }
            StmtKind::Check(test, ..) => passed.push(test),
            _ => {}
        }
    }
    // The value in the head that each later one equals.
    let mut twins: SortedMap<Value, Value> = SortedMap::new();
    let mut keep = Body::new();
    for stmt in after {
        let twin = |a: Operand| {
            a.value()
                .and_then(|a| twins.get(&a))
                .map_or(a, |a| (*a).into())
        };
        match &mut stmt.kind {
            StmtKind::Check(test, ..) if passed.contains(&twin(*test)) => {
                *test = true.into();
            }
            StmtKind::Check(..) => {}
            StmtKind::Let(value, op) => {
                let mut same = *op;
                same.for_each_operand_mut(|a| *a = twin(*a));
                let Some(&earlier) = computed.get(&(same, kernel.values[*value].ty)) else {
                    continue;
                };
                twins.insert(*value, earlier);
                if let Op::Load(_) = op {
                    let local = kernel.locals.push(kernel.values[earlier].clone());
                    keep.push(StmtKind::Set(local, earlier.into()).at(stmt.span));
                    *op = Op::Get(local);
                }
            }
            _ => break,
        }
    }
    keep
}
