//! Software pipelining: starts a loop's loads of read-only memory before the iteration that uses
//! them.
//!
//! Only a load that comes before its iteration's first check or branch moves. Such a load is in
//! bounds whenever that iteration would start.

use std::mem::take;

use super::loops::{self, head_exit};
use crate::analysis::{InductionVariable, induction_variables};
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{Body, Builder, Kernel, Label, Op, Space, Stmt, StmtKind, contains};
use crate::opt::simplify::dce;
use crate::transform::copy::append;

/// The most loads that a thread holds for its next iteration.
const MAX_CARRIED: usize = 8;

/// The loads that follow from the induction variables alone and come before any check or branch,
/// and the arithmetic among them.
fn early(kernel: &Kernel, iteration: &[Stmt], counters: &[InductionVariable]) -> Body {
    let (mut late, mut early) = (SortedSet::new(), Body::new());
    for stmt in iteration {
        let mut is_early = match stmt.kind {
            StmtKind::Let(value, Op::Get(_)) => counters.iter().any(|each| each.read == value),
            StmtKind::Let(_, Op::Load(at)) | StmtKind::LoadWide(_, at) => {
                kernel.is_read_only(at.memory)
            }
            StmtKind::Let(_, op) => op.is_speculatable(),
            StmtKind::Set(..) | StmtKind::Store(..) | StmtKind::StoreWide(..) => continue,
            _ => break,
        };
        (stmt.kind).for_each_operand(|a| is_early &= a.value().is_none_or(|a| !late.contains(&a)));
        if is_early {
            early.push(stmt.clone())
        } else {
            late.extend(stmt.kind.defined().iter().copied())
        }
    }
    early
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

    let test = early(&b.kernel, &body[..exit], &counters);
    let mut fetch = early(
        &b.kernel,
        &[&body[..exit], &body[exit + 1..barrier]].concat(),
        &counters,
    )
    .split_off(test.len());
    let is_load = |stmt: &&Stmt| {
        let space = stmt
            .kind
            .address()
            .map(|at| &b.kernel.memories[at.memory].space);
        matches!(space, Some(Space::Buffer { .. }))
    };
    let loads = fetch.iter().filter(is_load);
    if test.len() < exit || !(1..=MAX_CARRIED).contains(&loads.clone().count()) {
        return None;
    }

    let loaded = Vec::from_iter(loads.flat_map(|stmt| stmt.kind.defined()).copied());
    let (span, mut carried) = (b.span, SortedMap::new());
    for value in loaded {
        let local = b.kernel.locals.push(b.kernel.values[value].clone());
        fetch.push(StmtKind::Set(local, value.into()).at(span));
        carried.insert(value, local);
    }
    let fetch = [test, vec![StmtKind::If(done, Body::new(), fetch).at(span)]].concat();

    let rest = body.split_off(barrier + 1);
    for stmt in take(body) {
        let defined = stmt.kind.defined();
        if defined.iter().all(|value| carried.get(value).is_none()) {
            body.push(stmt);
            continue;
        }
        body.extend(defined.iter().filter_map(|value| {
            let kind = StmtKind::Let(*value, Op::Get(*carried.get(value)?));
            Some(Stmt { kind, ..stmt })
        }));
    }
    body.extend(b.body(|b| append(b, &fetch)));
    body.extend(rest);
    Some(b.body(|b| append(b, &fetch)))
}
