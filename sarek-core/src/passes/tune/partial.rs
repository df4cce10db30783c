//! Runs several trips of a loop in each trip of a new one.
//!
//! Never changes the order of a thread's effects, or which check fails first.

use std::collections::BTreeSet;
use std::mem::take;

use super::unroll::Budget;
use crate::analysis::{Counter, Definitions, Interval, counters, ending, exit_test};
use crate::ids::Id;
use crate::ir::{
    BinaryOp, Body, Builder, CompareOp, Const, Kernel, Label, LoopHints, Op, Operand, Span, Stmt,
    StmtKind, Unroll, contains, size, walk_mut,
};
use crate::passes::bounds::has_checks;
use crate::passes::copy::copy;

/// The most statements that a loop of unknown length becomes without being asked, and the most copies.
const UNKNOWN: (usize, usize) = (128, 4);

/// The same for the shortest loops of a kernel without checks. A kernel that has some is either a
/// fallback, or waits for them anyway.
const SHORTEST: (usize, usize) = (256, 16);

/// The same for a loop whose trips are a constant multiple of the copies.
const KNOWN: (usize, usize) = (512, 16);

/// The most trips that are counted.
const MAX_COUNTED: usize = 1024;

/// Unrolls the loops that ask for it, and short inner ones that read memory. Says if there was one.
pub(super) fn unroll(kernel: &mut Kernel, budget: &mut Budget) -> bool {
    if !contains(&kernel.body, is_loop) {
        return false;
    }
    let (definitions, mut body) = (Definitions::of(kernel), take(&mut kernel.body));
    let mut unroller = Unroller {
        b: Builder::new(kernel.clone(), Span::new(0)),
        definitions,
        budget,
        has_checks: has_checks(&body),
        changed: false,
    };
    unroller.list(&mut body);
    *kernel = unroller.b.kernel;
    kernel.body = body;
    unroller.changed
}

fn is_loop(stmt: &StmtKind) -> bool {
    matches!(stmt, StmtKind::Loop(..))
}

/// A test at the head of a loop, which ends it once a counter reaches a bound.
struct Head {
    counter: Counter,
    bound: Operand,
    /// The position in the body of the `if` that leaves.
    exit: usize,
}

struct Unroller<'a> {
    b: Builder,
    definitions: Definitions,
    budget: &'a mut Budget,
    has_checks: bool,
    changed: bool,
}

impl Unroller<'_> {
    fn list(&mut self, body: &mut Body) {
        for mut stmt in take(body) {
            stmt.kind.bodies_mut().for_each(|inner| self.list(inner));
            match &stmt.kind {
                StmtKind::Loop(label, hints, inner) if hints.unroll != Unroll::By(1) => {
                    self.b.span = stmt.span;
                    if let Some(unrolled) = self.repeat(body, *label, *hints, inner) {
                        stmt.kind = unrolled;
                        self.changed = true;
                    }
                }
                _ => {}
            }
            body.push(stmt);
        }
    }

    fn repeat(
        &mut self,
        before: &[Stmt],
        label: Label,
        hints: LoopHints,
        body: &[Stmt],
    ) -> Option<StmtKind> {
        let (each, head) = (size(body).max(1), self.head(label, body));
        let trips = |this: &Self| {
            let ending = ending(&this.b.kernel, before, body, MAX_COUNTED)?;
            (ending.exit == head.as_ref()?.exit).then_some(ending.trips)
        };
        let (copies, trips) = match hints.unroll {
            Unroll::By(copies) => (copies as usize, trips(self)),
            _ if !is_simple(&body[head.as_ref()?.exit + 1..]) => return None,
            _ => {
                let fit =
                    |(most, copies): (usize, usize)| 1 << (most / each).clamp(1, copies).ilog2();
                let trips = trips(self);
                let whole = trips.map_or(1, |trips| {
                    fit(KNOWN).min(1 << trips.trailing_zeros().min(8))
                });
                let is_shortest = !self.has_checks && each * SHORTEST.1 <= SHORTEST.0;
                (
                    fit(if is_shortest { SHORTEST } else { UNKNOWN }).max(whole),
                    trips,
                )
            }
        };
        let left = self.budget.of(hints.unroll);
        *left = left
            .checked_sub(each.checked_mul(copies)?)
            .filter(|_| copies > 1)?;

        // A driver may unroll further what the user has not asked about.
        let unroll = if hints.unroll == Unroll::Auto {
            Unroll::Auto
        } else {
            Unroll::By(1)
        };
        let hints = LoopHints { unroll, ..hints };
        let Some(head) = head.filter(|_| copies <= MAX_COUNTED) else {
            let all = self.b.body(|b| (0..copies).for_each(|_| append(b, body)));
            return Some(StmtKind::Loop(label, hints, all));
        };
        let is_whole = trips.is_some_and(|trips| trips % copies == 0);
        let untested: Body = [&body[..head.exit], &body[head.exit + 1..]].concat();
        let block = self.b.body(|b| {
            let limit = (!is_whole).then(|| limit(b, &head, copies - 1));
            b.repeat(hints, |b, own| {
                if let Some(limit) = limit {
                    let rises = head.counter.op == BinaryOp::Add;
                    let past = if rises { CompareOp::Ge } else { CompareOp::Le };
                    let at = b.get(head.counter.local);
                    let done = b.compare(past, at, limit);
                    b.break_if(done, own);
                } else {
                    append(b, &body[..=head.exit]);
                }
                load_ahead(b, &untested, copies);
                (0..copies).for_each(|_| append(b, &untested));
                if is_whole {
                    redirect(&mut b.kernel.body, label, own);
                }
            });
            if !is_whole {
                b.repeat(hints, |b, own| {
                    append(b, body);
                    redirect(&mut b.kernel.body, label, own);
                });
            }
        });
        Some(StmtKind::Block(label, block))
    }

    /// The loop's test, if only arithmetic comes before it and a few steps cannot overflow.
    fn head(&self, label: Label, body: &[Stmt]) -> Option<Head> {
        let computes = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(_, op) if op.is_harmless() || matches!(op, Op::Get(_)));
        let exit = body.iter().position(|stmt| !computes(stmt))?;
        let StmtKind::If(_, then, otherwise) = &body[exit].kind else {
            return None;
        };
        if !otherwise.is_empty() || then[..].first()?.kind != StmtKind::Break(label) {
            return None;
        }
        let Op::Compare(op, a, b) = self.definitions.op(exit_test(&body[exit])?)? else {
            return None;
        };
        let is_inside = |operand: Operand| {
            body[..exit]
                .iter()
                .any(|stmt| matches!(stmt.kind, StmtKind::Let(value, _) if operand == value.into()))
        };
        counters(&self.b.kernel, body)
            .into_iter()
            .find_map(|counter| {
                let (op, bound) = match counter.read.into() {
                    read if a == read => (op, b),
                    read if b == read => (op.swapped(), a),
                    _ => return None,
                };
                let approaches = match counter.op {
                    BinaryOp::Add => matches!(op, CompareOp::Ge | CompareOp::Gt),
                    _ => matches!(op, CompareOp::Le | CompareOp::Lt),
                };
                let most = Const::max(self.b.ty(bound)).int() / MAX_COUNTED as i128;
                let is_small = self
                    .definitions
                    .range(counter.step)
                    .is_within(Interval::new(0, most));
                (approaches && is_small && !is_inside(bound)).then_some(Head {
                    counter,
                    bound,
                    exit,
                })
            })
    }
}

/// Whether statements read memory, and run straight through without waiting for other threads.
fn is_simple(body: &[Stmt]) -> bool {
    let branches = |stmt: &StmtKind| is_loop(stmt) || stmt.is_jump() || stmt.is_convergent();
    !contains(body, branches)
        && contains(body, |stmt| matches!(stmt, StmtKind::Let(_, Op::Load(_))))
}

/// Where the counter must stop for `steps` more to stay short of the bound.
fn limit(b: &mut Builder, head: &Head, steps: usize) -> Operand {
    let ty = b.ty(head.bound);
    let reach = b.binary(
        BinaryOp::Mul,
        head.counter.step,
        Const::number(ty, steps as i128),
    );
    let (end, clamp, back) = match head.counter.op {
        BinaryOp::Add => (Const::min(ty), BinaryOp::Max, BinaryOp::Sub),
        _ => (Const::max(ty), BinaryOp::Min, BinaryOp::Add),
    };
    let nearest = b.binary(head.counter.op, end.into(), reach);
    let bound = b.binary(clamp, head.bound, nearest);
    b.binary(back, bound, reach)
}

fn redirect(body: &mut [Stmt], from: Label, to: Label) {
    walk_mut(body, &mut |stmt| {
        if stmt.kind == StmtKind::Break(from) {
            stmt.kind = StmtKind::Break(to);
        }
    });
}

/// Appends a copy of `body`, unless the list has ended.
fn append(b: &mut Builder, body: &[Stmt]) {
    if !b.is_terminated() {
        let body = copy(&mut b.kernel, body);
        b.kernel.body.extend(body);
    }
}

/// If a trip has a check, makes first the loads that each trip would make before it. No load can
/// start ahead of a branch, so the trips would otherwise wait for memory one after another. The
/// trips' own loads then merge with these.
fn load_ahead(b: &mut Builder, trip: &[Stmt], copies: usize) {
    let Some(check) = trip
        .iter()
        .position(|stmt| matches!(stmt.kind, StmtKind::Check(..)))
    else {
        return;
    };
    if !is_simple(trip) {
        return;
    }
    let counters = counters(&b.kernel, trip);
    let (mut late, mut early) = (BTreeSet::new(), Body::new());
    for stmt in trip[..check]
        .iter()
        .take_while(|stmt| stmt.kind.bodies().next().is_none())
    {
        let StmtKind::Let(value, op) = stmt.kind else {
            continue;
        };
        let mut is_early = match op {
            Op::Get(_) => counters.iter().any(|counter| counter.read == value),
            Op::Load(at) => b.kernel.is_read_only(at.memory),
            _ => op.is_harmless(),
        };
        op.for_each_operand(|a| is_early &= a.value().is_none_or(|a| !late.contains(&a)));
        match is_early {
            true => early.push(stmt.clone()),
            false => drop(late.insert(value)),
        }
    }
    let starts: Vec<_> = counters
        .iter()
        .map(|counter| b.get(counter.local))
        .collect();
    for _ in 0..copies {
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
