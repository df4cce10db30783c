//! Appends several iterations of a loop, with their first loads together at the start.
//!
//! No load can start ahead of a check or a branch, so iterations that have those would otherwise
//! wait for memory one after another:
//!
//! ```text
//! load ids[k]; check; load table[..]; load ids[k + 1]; check; load table[..]
//! =>  load ids[k]; load ids[k + 1]; check; load table[..]; check; load table[..]
//! ```
//!
//! The loads are duplicated, and `simplify` merges each iteration's own with the duplicates. Only a
//! load of read-only memory that comes before its iteration's first check or jump is taken. Such a
//! load is in bounds whenever the loop's exits would let that iteration start, since no earlier
//! pass lets a loop's indices or exits rely on its checks.

use std::slice::from_ref;

use super::loops::{has_loops, may_stop};
use super::schedule::is_obstacle;
use crate::analysis::assignments;
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{
    Body, Builder, Kernel, Local, Op, Operand, Space, Stmt, StmtKind, Value, contains, escapes,
};
use crate::opt::bounds::has_checks;
use crate::transform::copy::append;

/// The most iterations whose loads start together.
const MAX_ITERATIONS: usize = 8;

/// The most loads that start together.
const MAX_LOADS: usize = 16;

/// Appends a copy of each iteration.
pub(super) fn append_iterations(b: &mut Builder, iterations: &[&Body]) {
    for batch in iterations.chunks(MAX_ITERATIONS) {
        if batch.len() > 1 && (has_checks(batch[0]) || has_obstacles(&b.kernel, batch[0])) {
            load_together(b, batch);
        }
        batch.iter().for_each(|iteration| append(b, iteration));
    }
}

/// Whether an iteration has a branch after its first load, which would hold up the next one's.
pub(super) fn has_obstacles(kernel: &Kernel, iteration: &[Stmt]) -> bool {
    let is_load = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Let(_, Op::Load(_)));
    let mut after = iteration.iter().skip_while(|stmt| !is_load(stmt));
    after.any(|stmt| is_obstacle(kernel, &stmt.kind, false))
}

fn load_together(b: &mut Builder, iterations: &[&Body]) {
    // What stands for each local that has been set, and for each value. `None` if it comes too late.
    let mut locals: SortedMap<Local, Option<Operand>> = SortedMap::new();
    let mut loads = 0;
    let span = b.span;
    b.open();
    for iteration in iterations {
        let mut values: SortedMap<Value, Option<Operand>> = SortedMap::new();
        let mut may_load = true;
        for stmt in iteration.iter() {
            let early = |a: Operand| *a.value().and_then(|a| values.get(&a)).unwrap_or(&Some(a));
            b.span = stmt.span;
            match stmt.kind {
                StmtKind::Set(local, value) => drop(locals.insert(local, early(value))),
                StmtKind::Let(value, Op::Get(local)) => {
                    let held = *locals.get_or_insert_with(local, || Some(b.get(local)));
                    values.insert(value, held);
                }
                StmtKind::Let(value, mut op) => {
                    let mut is_early = match op {
                        Op::Load(at) => {
                            let is_buffer =
                                matches!(b.kernel.memories[at.memory].space, Space::Buffer { .. });
                            may_load
                                && loads < MAX_LOADS
                                && is_buffer
                                && b.kernel.is_read_only(at.memory)
                        }
                        _ => op.is_speculatable(),
                    };
                    op.for_each_operand_mut(|a| match early(*a) {
                        Some(early) => *a = early,
                        None => is_early = false,
                    });
                    loads += usize::from(is_early && op.address().is_some());
                    values.insert(value, is_early.then(|| b.op(b.ty(value), op)));
                }
                StmtKind::Store(..) => {}
                _ => {
                    may_load &= !contains(from_ref(stmt), may_stop);
                    values.extend(stmt.kind.defined().iter().map(|value| (*value, None)));
                    for (local, _) in assignments(from_ref(stmt)) {
                        locals.insert(local, None);
                    }
                }
            }
        }
        if escapes(iteration) || has_loops(iteration) {
            break;
        }
    }
    b.span = span;
    let mut early = b.close();
    keep_loads(&mut early);
    b.kernel.body.append(&mut early);
}

/// Drops all but the loads and their indices. Other arithmetic is better left after its checks.
fn keep_loads(early: &mut Body) {
    let mut needed = SortedSet::new();
    early.reverse();
    early.retain(|Stmt { kind, .. }| {
        let is_needed = kind.address().is_some() || needed.contains(&kind.defined()[0]);
        if is_needed {
            kind.for_each_operand(|a| needed.extend(a.value()));
        }
        is_needed
    });
    early.reverse();
}
