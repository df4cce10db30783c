//! Definite assignment: finds the locals that some statements may read before they have set them.

use crate::collections::SortedSet;
use crate::ir::{Local, Op, Stmt, StmtKind};

/// The locals whose values from before `body` it may read. An assignment inside a block or a loop
/// counts only there.
pub(super) fn read_before_set(body: &[Stmt]) -> SortedSet<Local> {
    let mut found = SortedSet::new();
    list(body, &mut SortedSet::new(), &mut found);
    found
}

fn list(body: &[Stmt], assigned: &mut SortedSet<Local>, found: &mut SortedSet<Local>) {
    for stmt in body {
        match &stmt.kind {
            StmtKind::Set(local, _) => _ = assigned.insert(*local),
            StmtKind::Let(_, Op::Get(local)) if !assigned.contains(local) => {
                _ = found.insert(*local)
            }
            StmtKind::If(_, then, otherwise) => {
                let mut by_then = assigned.clone();
                list(then, &mut by_then, found);
                list(otherwise, assigned, found);
                let by_both = by_then.into_iter().filter(|local| assigned.contains(local));
                *assigned = by_both.collect();
            }
            StmtKind::Block(_, inner) | StmtKind::Loop(_, _, inner) => {
                list(inner, &mut assigned.clone(), found);
            }
            _ => {}
        }
    }
}
