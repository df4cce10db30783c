//! Full unrolling: replaces a loop of constant trip count with a copy of its body for each
//! iteration, for `simplify` to fold. A loop up to `min(n, 4)` counts too: it becomes four copies,
//! each of which keeps its exit.

use std::mem::take;

use super::budget::Budget;
use crate::analysis::{TripCount, max_trip_count, upper_bounds};
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ids::IdMap;
use crate::ir::{
    Body, Const, Kernel, Local, Memory, Op, Operand, Space, Stmt, StmtKind, Value, size, walk,
};
use crate::transform::copy::copy;

/// The most scalars in an array that is worth keeping in registers.
const MAX_REGISTERS: u32 = 192;

/// Unrolls inner loops first, and says whether it found any.
pub(super) fn constant_loops(kernel: &mut Kernel, budget: &mut Budget) -> bool {
    let indexing = indexing_locals(kernel);
    let bounds = upper_bounds(kernel);
    let mut body = take(&mut kernel.body);
    let changed = list(kernel, &mut body, &indexing, &bounds, budget);
    kernel.body = body;
    changed
}

fn list(
    kernel: &mut Kernel,
    body: &mut Body,
    indexing: &SortedSet<Local>,
    bounds: &SortedMap<Value, Const>,
    budget: &mut Budget,
) -> bool {
    let mut changed = false;
    for at in 0..body.len() {
        let (before, rest) = body.split_at_mut(at);
        for inner in rest[0].kind.bodies_mut() {
            changed |= list(kernel, inner, indexing, bounds, budget);
        }
        let StmtKind::Loop(label, hints, inner) = &rest[0].kind else {
            continue;
        };
        let counts =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Set(local, _) if indexing.contains(&local));
        let each = size(inner).max(1);
        let most = budget.max_iterations(hints.unroll, each, inner.iter().any(counts));
        let Some(TripCount { iterations, exit }) =
            max_trip_count(kernel, before, inner, most, bounds)
        else {
            continue;
        };
        *budget.left(hints.unroll) -= iterations * each;
        let mut copies: Body = (0..iterations)
            .flat_map(|_| copy(kernel, inner))
            .collect_vec();
        copies.extend(copy(kernel, &inner[..=exit]));
        rest[0].kind = StmtKind::Block(*label, copies);
        changed = true;
    }
    changed
}

/// The locals from which a small private array's indices follow, if they follow from nothing else
/// but constants.
fn indexing_locals(kernel: &Kernel) -> SortedSet<Local> {
    let is_small = |space: &Space| matches!(space, Space::Private(_, len) if *len <= MAX_REGISTERS);
    let mut indices: IdMap<Memory, Option<Vec<Operand>>> = kernel
        .memories
        .map(|memory| is_small(&memory.space).then(Vec::new));
    if indices.values().all(Option::is_none) {
        return SortedSet::new();
    }
    let mut ops: IdMap<Value, Option<Op>> = kernel.values.side_table(None);
    let mut sets: IdMap<Local, Vec<Operand>> = kernel.locals.map(|_| Vec::new());
    walk(&kernel.body, &mut |stmt| {
        match stmt.kind {
            StmtKind::Let(value, op) => ops[value] = Some(op),
            StmtKind::Set(local, value) => sets[local].push(value),
            _ => {}
        }
        if let Some(at) = stmt.kind.address()
            && let Some(indices) = &mut indices[at.memory]
        {
            indices.push(at.index);
        }
    });
    let sources = |indices: &Vec<Operand>| {
        let (mut pending, mut values, mut locals) =
            (indices.clone(), SortedSet::new(), SortedSet::new());
        while let Some(operand) = pending.pop() {
            match operand
                .value()
                .filter(|value| values.insert(*value))
                .and_then(|value| ops[value])
            {
                Some(Op::Get(local)) if locals.insert(local) => pending.extend(&sets[local]),
                Some(Op::Input(_)) => return None,
                Some(op) if op.is_convergent() => return None,
                Some(op)
                    if op.address().is_some_and(|at| {
                        !matches!(kernel.memories[at.memory].space, Space::Constant(..))
                    }) =>
                {
                    return None;
                }
                Some(op) => op.for_each_operand(|a| pending.push(a)),
                None => {}
            }
        }
        Some(locals)
    };
    indices
        .values()
        .flatten()
        .filter_map(sources)
        .flatten()
        .collect()
}
