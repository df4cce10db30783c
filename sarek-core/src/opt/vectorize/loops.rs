//! Takes the scalar loads for a misaligned run out of a hot loop, where a driver would predicate
//! them and so issue them on every iteration.
//!
//! The loop becomes two. The first has only the wide loads, and is left when a test of alignment
//! fails. The second has only the scalar ones, and starts that iteration again. So the iteration
//! must have had no effect by then, and the loop must hold no convergent statement.

use std::mem::take;

use crate::collections::SortedSet;
use crate::ir::{Body, Kernel, Label, Operand, Stmt, StmtKind, Value, contains, size};
use crate::transform::copy;

/// The most statements in a loop that is split.
const MAX_STATEMENTS: usize = 400;

/// Splits the innermost loops of `body`. The `if`s on `tests` choose between wide and scalar loads.
pub(super) fn split(kernel: &mut Kernel, body: &mut Body, tests: &SortedSet<Value>) {
    for mut stmt in take(body) {
        stmt.kind
            .bodies_mut()
            .for_each(|inner| split(kernel, inner, tests));
        if let StmtKind::Loop(label, hints, inner) = &mut stmt.kind
            && let Some(head) = head(inner, *label, tests)
        {
            let mut wide = Body::new();
            for (position, stmt) in take(inner).into_iter().enumerate() {
                match stmt.kind {
                    StmtKind::If(test, aligned, scalar)
                        if position < head && is_among(test, tests) =>
                    {
                        let span = stmt.span;
                        let leave = vec![StmtKind::Break(*label).at(span)];
                        wide.push(StmtKind::If(test, Body::new(), leave).at(span));
                        wide.extend(aligned);
                        inner.extend(scalar);
                    }
                    _ => {
                        wide.push(stmt.clone());
                        inner.push(stmt);
                    }
                }
            }
            body.append(&mut copy(
                kernel,
                &[StmtKind::Loop(*label, *hints, wide).at(stmt.span)],
            ));
        }
        body.push(stmt);
    }
}

fn is_among(test: Operand, tests: &SortedSet<Value>) -> bool {
    test.value().is_some_and(|test| tests.contains(&test))
}

/// How many statements at the start of a loop's body may run twice, if that makes it worth
/// splitting: they have a test of alignment, and every break to the loop's end.
fn head(body: &[Stmt], label: Label, tests: &SortedSet<Value>) -> Option<usize> {
    let leaves = |stmt: &StmtKind| *stmt == StmtKind::Break(label);
    let is_test =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::If(test, ..) if is_among(test, tests));
    let repeats = |stmt: &&Stmt| match &stmt.kind {
        StmtKind::Let(_, op) => !op.writes(),
        StmtKind::LoadWide(..) => true,
        StmtKind::If(_, then, otherwise) => {
            is_test(stmt)
                || then
                    .iter()
                    .chain(otherwise)
                    .all(|inner| leaves(&inner.kind))
        }
        _ => false,
    };
    let (head, rest) = body.split_at(body.iter().take_while(repeats).count());
    let is_barred = |stmt: &StmtKind| stmt.is_convergent() || matches!(stmt, StmtKind::Loop(..));
    let suits = head.iter().any(is_test)
        && !contains(rest, leaves)
        && !contains(body, is_barred)
        && size(body) <= MAX_STATEMENTS;
    suits.then_some(head.len())
}
