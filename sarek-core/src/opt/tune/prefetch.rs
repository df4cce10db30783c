//! Starts a loop's loads of read-only memory before the trip that wants them.
//!
//! A load that comes before its trip's first check or branch is in bounds whenever that trip would
//! start. Never makes any other load early.

use std::mem::take;

use super::head::Head;
use crate::analysis::{Counter, Definitions, counters};
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ids::Id;
use crate::ir::{Body, Builder, Kernel, Label, Op, Space, Span, Stmt, StmtKind, contains};
use crate::opt::simplify::sweep;
use crate::transform::copy::append;

/// The most loads that a thread holds for its next trip.
const MAX_CARRIED: usize = 8;

/// The loads that follow from the counters alone and come before any check or branch, and the
/// arithmetic among them.
fn early(kernel: &Kernel, trip: &[Stmt], counters: &[Counter]) -> Body {
    let (mut late, mut early) = (SortedSet::new(), Body::new());
    for stmt in trip {
        let mut is_early = match stmt.kind {
            StmtKind::Let(value, Op::Get(_)) => counters.iter().any(|each| each.read == value),
            StmtKind::Let(_, Op::Load(at)) | StmtKind::LoadWide(_, at) => {
                kernel.is_read_only(at.memory)
            }
            StmtKind::Let(_, op) => op.is_harmless(),
            StmtKind::Set(..) | StmtKind::Store(..) | StmtKind::StoreWide(..) => continue,
            _ => break,
        };
        (stmt.kind).for_each_operand(|a| is_early &= a.value().is_none_or(|a| !late.contains(&a)));
        match is_early {
            true => early.push(stmt.clone()),
            false => late.extend(stmt.kind.defined().iter().copied()),
        }
    }
    early
}

/// Makes the early loads of this many trips, all of which would start. No load can start ahead of a
/// branch, so trips with checks would otherwise wait for memory one after another. The trips' own
/// loads then merge with these.
pub(super) fn load_together(b: &mut Builder, trip: &[Stmt], trips: usize) {
    let counters = counters(&b.kernel, trip);
    let early = early(&b.kernel, trip, &counters);
    let starts: Vec<_> = counters.iter().map(|each| b.get(each.local)).collect_vec();
    for _ in 0..trips {
        append(b, &early);
        for counter in &counters {
            let at = b.get(counter.local);
            let next = b.binary(counter.op, at, counter.step);
            b.set(counter.local, next);
        }
    }
    for (counter, start) in counters.iter().zip(starts) {
        b.set(counter.local, start);
    }
}

/// In a loop that loads a tile, waits at a barrier and then works on the tile, loads the next tile
/// during that work. The whole block would otherwise stand still while each tile arrives.
pub(crate) fn next_tiles(mut kernel: Kernel) -> Kernel {
    if !contains(&kernel.body, |stmt| *stmt == StmtKind::Barrier) {
        return kernel;
    }
    let (definitions, mut body) = (Definitions::of(&kernel), take(&mut kernel.body));
    let locals = kernel.locals.len();
    let mut b = Builder::new(kernel, Span::new(0));
    list(&mut b, &definitions, &mut body);
    b.kernel.body = body;
    // The arithmetic for the loads' addresses is now needed only in its copies.
    if b.kernel.locals.len() > locals {
        sweep::run(&mut b.kernel);
    }
    b.kernel
}

fn list(b: &mut Builder, definitions: &Definitions, body: &mut Body) {
    for mut stmt in take(body) {
        for inner in stmt.kind.bodies_mut() {
            list(b, definitions, inner);
        }
        if let StmtKind::Loop(label, _, inner) = &mut stmt.kind {
            b.span = stmt.span;
            body.extend(next_tile(b, definitions, *label, inner).unwrap_or_default());
        }
        body.push(stmt);
    }
}

/// Rewrites a loop's body, and returns the statements that load the first tile.
fn next_tile(
    b: &mut Builder,
    definitions: &Definitions,
    label: Label,
    body: &mut Body,
) -> Option<Body> {
    let barrier = body
        .iter()
        .position(|stmt| stmt.kind == StmtKind::Barrier)?;
    let exit = Head::of(&b.kernel, definitions, label, body)?.exit;
    // After the barrier, these hold what the next trip starts with.
    let mut counters = counters(&b.kernel, body);
    let is_set = |stmt: &Stmt, counter: &Counter| matches!(stmt.kind, StmtKind::Set(local, _) if local == counter.local);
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
        let kind = StmtKind::Set(local, value.into());
        fetch.push(Stmt { kind, span });
        carried.insert(value, local);
    }
    let StmtKind::If(done, ..) = body[exit].kind else {
        unreachable!("a head is an `if`");
    };
    let kind = StmtKind::If(done, Body::new(), fetch);
    let fetch = [test, vec![Stmt { kind, span }]].concat();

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
