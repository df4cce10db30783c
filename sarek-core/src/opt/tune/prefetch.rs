//! Software pipelining: starts a loop's loads of read-only memory before the iteration that uses
//! them.
//!
//! Only a load that comes before its iteration's first check or jump moves, together with the
//! conditions around it. Such a load is in bounds whenever that iteration would start. So the loop
//! must have no exit after the place that the load moves to, but for the test at its top.

use std::mem::take;
use std::slice::from_ref;

use super::loops::{self, head_exit, is_arithmetic, may_stop};
use crate::analysis::{InductionVariable, induction_variables};
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{
    Body, Builder, Kernel, Label, Local, Op, Operand, Space, Stmt, StmtKind, Value, contains,
    escapes, walk, walk_mut,
};
use crate::opt::simplify::dce;
use crate::transform::copy::{append, copy};

/// The most loads that a thread holds for its next iteration.
const MAX_CARRIED: usize = 8;

/// Picks from an iteration what can run one iteration early.
struct Early<'a> {
    kernel: &'a Kernel,
    counters: &'a [InductionVariable],
    /// The values that cannot.
    late: SortedSet<Value>,
    /// Whether a list has ended at a statement that no load may pass.
    has_stopped: bool,
}

impl<'a> Early<'a> {
    fn new(kernel: &'a Kernel, counters: &'a [InductionVariable]) -> Self {
        Self {
            kernel,
            counters,
            late: SortedSet::new(),
            has_stopped: false,
        }
    }

    /// The loads that follow from the induction variables alone and come before any check or jump,
    /// with the arithmetic and the `if`s among them.
    fn list(&mut self, body: &[Stmt]) -> Body {
        let mut early = Body::new();
        for stmt in body {
            let mut is_early = match stmt.kind {
                StmtKind::Let(value, Op::Get(_)) => {
                    self.counters.iter().any(|each| each.read == value)
                }
                StmtKind::Let(_, Op::Load(at)) | StmtKind::LoadWide(_, at) => {
                    self.kernel.is_read_only(at.memory)
                }
                StmtKind::Let(_, op) => op.is_speculatable(),
                StmtKind::Set(..) | StmtKind::Store(..) | StmtKind::StoreWide(..) => continue,
                StmtKind::Barrier => continue,
                StmtKind::If(..) if !contains(from_ref(stmt), may_stop) => true,
                _ => {
                    self.has_stopped = true;
                    break;
                }
            };
            let is_late = |a: Operand| a.value().is_some_and(|a| self.late.contains(&a));
            stmt.kind.for_each_operand(|a| is_early &= !is_late(a));
            match &stmt.kind {
                _ if !is_early => self.late.extend(stmt.kind.defined().iter().copied()),
                StmtKind::If(test, then, otherwise) => {
                    let kind = StmtKind::If(*test, self.list(then), self.list(otherwise));
                    early.push(kind.at(stmt.span));
                }
                _ => early.push(stmt.clone()),
            }
        }
        early
    }
}

/// How many loads of a loop's body could start an iteration early.
pub(super) fn early_loads(kernel: &Kernel, body: &[Stmt]) -> usize {
    let counters = induction_variables(kernel, body);
    let mut early = Early::new(kernel, &counters);
    let exit = body.iter().position(|stmt| !is_arithmetic(&stmt.kind));
    let (head, rest) = body.split_at(exit.unwrap_or(body.len()));
    early.list(head);
    count_loads(kernel, &early.list(rest.get(1..).unwrap_or_default()))
}

fn count_loads(kernel: &Kernel, body: &[Stmt]) -> usize {
    let mut loads = 0;
    walk(body, &mut |stmt| {
        loads += usize::from(reads_buffer(kernel, stmt))
    });
    loads
}

/// In a loop with a barrier, starts the next iteration's loads right after this iteration's first
/// barrier. The whole block would otherwise stand still while each tile arrives.
pub(crate) fn next_tiles(kernel: Kernel) -> Kernel {
    if !contains(&kernel.body, |stmt| *stmt == StmtKind::Barrier) {
        return kernel;
    }
    let (mut kernel, changed) = loops::rewrite(kernel, &mut |b, found| {
        let mut body = found.body.to_vec();
        let Some(first) = next_tile(b, found.label, &mut body) else {
            return false;
        };
        b.kernel.body.extend(first);
        b.push(StmtKind::Loop(found.label, found.hints, body));
        true
    });
    // The arithmetic for the loads' addresses is now needed only in its copies.
    if changed {
        dce::run(&mut kernel);
    }
    kernel
}

/// Rewrites a loop's body, and returns the statements that load the first tile.
fn next_tile(b: &mut Builder, label: Label, body: &mut Body) -> Option<Body> {
    let barrier = body
        .iter()
        .position(|stmt| stmt.kind == StmtKind::Barrier)?;
    let (exit, done) = head_exit(label, body)?;
    let mut counters = induction_variables(&b.kernel, body);
    let is_read = |stmt: &Stmt, read| stmt.kind.defined().contains(&read);
    counters.retain(|counter| {
        body[..barrier]
            .iter()
            .any(|stmt| is_read(stmt, counter.read))
    });
    let mut early = Early::new(&b.kernel, &counters);
    let test = early.list(&body[..exit]);
    let mut fetch = early.list(&body[exit + 1..barrier]);
    // The loads after the first barrier move too, if there is room for all of them.
    let rest = if early.has_stopped {
        &[]
    } else {
        &body[barrier..]
    };
    let mut later = early.list(rest);
    if count_loads(&b.kernel, &fetch) + count_loads(&b.kernel, &later) <= MAX_CARRIED {
        fetch.append(&mut later);
    }
    let loads = count_loads(&b.kernel, &fetch);
    if test.len() < exit || !(1..=MAX_CARRIED).contains(&loads) || escapes(&body[barrier..]) {
        return None;
    }

    let (span, mut carried) = (b.span, SortedMap::new());
    keep_loaded(&mut b.kernel, &mut fetch, &mut carried);
    let fetch = [test, vec![StmtKind::If(done, Body::new(), fetch).at(span)]].concat();

    let mut rest = body.split_off(barrier + 1);
    read_carried(body, &carried);
    // What the rest of this iteration needs is saved before the next one's loads replace it.
    let mut saved = SortedMap::new();
    body.extend(b.body(|b| {
        for (&value, &local) in carried.iter() {
            let copy = b.kernel.locals.push(b.kernel.locals[local].clone());
            let held = b.get(local);
            b.set(copy, held);
            saved.insert(value, copy);
        }
    }));
    read_carried(&mut rest, &saved);
    let ahead = for_next_iteration(b, &fetch, &counters);
    body.extend(ahead);
    body.extend(rest);
    Some(b.body(|b| append(b, &fetch)))
}

/// A copy of `fetch` in which each induction variable has made one more step.
fn for_next_iteration(b: &mut Builder, fetch: &[Stmt], counters: &[InductionVariable]) -> Body {
    b.body(|b| {
        let mut next = SortedMap::new();
        for counter in counters {
            let value = b.binary(counter.op, counter.read.into(), counter.step);
            let local = b.local(b.ty(value), None);
            b.set(local, value);
            next.insert(counter.local, local);
        }
        let mut own = copy(&mut b.kernel, fetch);
        walk_mut(&mut own, &mut |stmt| {
            if let StmtKind::Let(_, Op::Get(local)) = &mut stmt.kind {
                *local = next[local];
            }
        });
        b.kernel.body.append(&mut own);
    })
}

fn reads_buffer(kernel: &Kernel, stmt: &Stmt) -> bool {
    let at = stmt.kind.address();
    at.is_some_and(|at| matches!(kernel.memories[at.memory].space, Space::Buffer { .. }))
}

/// Ends each list by putting what it has loaded in new locals.
fn keep_loaded(kernel: &mut Kernel, fetch: &mut Body, carried: &mut SortedMap<Value, Local>) {
    let mut sets = Body::new();
    for stmt in fetch.iter_mut() {
        for inner in stmt.kind.bodies_mut() {
            keep_loaded(kernel, inner, carried);
        }
        if reads_buffer(kernel, stmt) {
            for &value in stmt.kind.defined() {
                let local = kernel.locals.push(kernel.values[value].clone());
                sets.push(StmtKind::Set(local, value.into()).at(stmt.span));
                carried.insert(value, local);
            }
        }
    }
    fetch.append(&mut sets);
}

/// Replaces those loads with reads of their locals.
fn read_carried(body: &mut Body, carried: &SortedMap<Value, Local>) {
    for mut stmt in take(body) {
        for inner in stmt.kind.bodies_mut() {
            read_carried(inner, carried);
        }
        let defined = stmt.kind.defined();
        if !defined.iter().any(|value| carried.contains_key(value)) {
            body.push(stmt);
            continue;
        }
        for value in defined {
            body.push(StmtKind::Let(*value, Op::Get(carried[value])).at(stmt.span));
        }
    }
}
