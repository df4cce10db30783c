//! Software pipelining: starts a loop's loads of read-only memory before the iteration that uses
//! them.
//!
//! Only a load that comes before its iteration's first check or jump moves, together with the
//! conditions around it. Such a load is in bounds whenever that iteration would start. So the loop
//! must have no exit after the place that the load moves to, but for the test at its top.

use std::mem::take;
use std::slice::from_ref;

use super::loops::{self, escapes, head_exit, may_stop};
use crate::analysis::{InductionVariable, induction_variables};
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{
    Body, Builder, Kernel, Label, Local, Op, Operand, Space, Stmt, StmtKind, Value, contains, walk,
};
use crate::opt::simplify::dce;
use crate::transform::copy::append;

/// The most loads that a thread holds for its next iteration.
const MAX_CARRIED: usize = 8;

/// Picks from an iteration what can run one iteration early.
struct Early<'a> {
    kernel: &'a Kernel,
    counters: &'a [InductionVariable],
    /// The values that cannot.
    late: SortedSet<Value>,
}

impl Early<'_> {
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
                StmtKind::If(..) if !contains(from_ref(stmt), may_stop) => true,
                _ => break,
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

/// In a loop that loads a tile, waits at a barrier and then works on the tile, loads the next tile
/// during that work. The whole block would otherwise stand still while each tile arrives.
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
    // After the barrier, these hold what the next iteration starts with.
    let mut counters = induction_variables(&b.kernel, body);
    let is_set = |stmt: &Stmt, counter: &InductionVariable| matches!(stmt.kind, StmtKind::Set(local, _) if local == counter.local);
    counters.retain(|counter| body[..barrier].iter().any(|stmt| is_set(stmt, counter)));

    let mut early = Early {
        kernel: &b.kernel,
        counters: &counters,
        late: SortedSet::new(),
    };
    let test = early.list(&body[..exit]);
    let mut fetch = early.list(&body[exit + 1..barrier]);
    let mut loads = 0;
    walk(&fetch, &mut |stmt| {
        loads += usize::from(reads_buffer(&b.kernel, stmt));
    });
    if test.len() < exit || !(1..=MAX_CARRIED).contains(&loads) || escapes(&body[barrier..]) {
        return None;
    }

    let (span, mut carried) = (b.span, SortedMap::new());
    keep_loaded(&mut b.kernel, &mut fetch, &mut carried);
    let fetch = [test, vec![StmtKind::If(done, Body::new(), fetch).at(span)]].concat();

    let rest = body.split_off(barrier + 1);
    read_carried(body, &carried);
    body.extend(b.body(|b| append(b, &fetch)));
    body.extend(rest);
    Some(b.body(|b| append(b, &fetch)))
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
