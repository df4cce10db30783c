//! Moves each check up to the one before it where it can, and tests those together. The loads
//! between them can then start at once, with no branch in their way.
//!
//! ```text
//! check a; load; check b; load   =>   if !(a && b) { check a; check b }; load; load
//! ```
//!
//! The same check still fails first. A faulted thread may skip stores that it would have made,
//! which a fault allows.

use std::mem::take;

use crate::collections::SortedMap;
use crate::ir::{BinaryOp, Body, Builder, Kernel, Operand, Stmt, StmtKind, UnaryOp, Value};

/// The most checks that are tested together. Their operands all take registers.
const MAX_CHECKS: usize = 16;

/// The most operations that move with one check.
const MAX_MOVED: usize = 12;

pub(super) fn checks(kernel: Kernel) -> Kernel {
    let (mut b, body) = Builder::rebuild(kernel);
    b.kernel.body = list(&mut b, body);
    b.kernel
}

fn list(b: &mut Builder, body: Body) -> Body {
    b.open();
    let mut group = CheckGroup::default();
    for mut stmt in body {
        for inner in stmt.kind.bodies_mut() {
            *inner = list(b, take(inner));
        }
        match &stmt.kind {
            StmtKind::Check(..) => {
                if !group.make_room(b, &stmt.kind) {
                    group.finish(b);
                }
                group.checks.push(stmt);
            }
            _ if group.checks.is_empty() => b.kernel.body.push(stmt),
            StmtKind::Let(value, op) if !op.is_convergent() || op.matrix().is_some() => {
                group.positions.insert(*value, group.after.len());
                group.after.push(Some(stmt));
            }
            StmtKind::Set(..) | StmtKind::Store(..) => group.after.push(Some(stmt)),
            _ => {
                group.finish(b);
                b.kernel.body.push(stmt);
            }
        }
    }
    group.finish(b);
    b.close()
}

/// Checks that will follow the statements built so far.
#[derive(Default)]
struct CheckGroup {
    checks: Body,
    /// The statements that will follow the checks, with a gap for each that has moved.
    after: Vec<Option<Stmt>>,
    /// Where the values that have not moved are among those.
    positions: SortedMap<Value, usize>,
}

impl CheckGroup {
    /// Moves what a check reads ahead of the group, if all of that can move.
    fn make_room(&mut self, b: &mut Builder, check: &StmtKind) -> bool {
        let (mut pending, mut moving) = (Vec::new(), SortedMap::new());
        check.for_each_operand(|a| pending.push(a));
        while let Some(operand) = pending.pop() {
            let Some((value, &at)) = operand
                .value()
                .and_then(|a| Some((a, self.positions.get(&a)?)))
            else {
                continue;
            };
            match self.after[at].as_ref().map(|stmt| &stmt.kind) {
                _ if moving.insert(at, value).is_some() => {}
                Some(StmtKind::Let(_, op)) if op.is_speculatable() && moving.len() <= MAX_MOVED => {
                    op.for_each_operand(|a| pending.push(a));
                }
                _ => return false,
            }
        }
        if self.checks.len() == MAX_CHECKS || check.always_faults() {
            return false;
        }
        for (at, value) in moving {
            self.positions.remove(&value);
            b.kernel.body.extend(self.after[at].take());
        }
        true
    }

    fn finish(&mut self, b: &mut Builder) {
        let Self { checks, after, .. } = take(self);
        if let [first, _, ..] = &checks[..] {
            b.span = first.span;
            let mut all: Operand = true.into();
            for check in &checks {
                if let StmtKind::Check(test, ..) = check.kind {
                    all = b.binary(BinaryOp::And, all, test);
                }
            }
            let failed = b.unary(UnaryOp::Not, all);
            b.push(StmtKind::If(failed, checks, Body::new()));
        } else {
            b.kernel.body.extend(checks);
        }
        b.kernel.body.extend(after.into_iter().flatten());
    }
}
