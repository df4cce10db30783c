//! Keeps a faulted thread in step with its block, at no cost per barrier.
//!
//! The *skeleton* is the barriers and all that they depend on, which is the same in every thread.
//! All threads run it. Each run of other statements becomes a *segment*, which a thread skips once
//! it is dead, and which reports a fault before the next barrier can let others see its results:
//!
//! ```text
//! if !dead {
//!     'done: {
//!         'stop: {
//!             'checked: { statements; break 'done }
//!             report
//!         }
//!         dead = true
//!     }
//! }
//! ```
//!
//! A jump that no barrier depends on stays in its segment. A dead thread then misses it, but finds
//! only segments on its way to the target.
//!
//! Never lets the skeleton read what a segment writes: [`shadow`](super::shadow) sees to that.

use std::mem::take;

use super::checks::{Exits, Lowerer, now_and_then};
use super::plan::Skeleton;
use super::shadow::Shadows;
use crate::analysis::Site;
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, Axis, BinaryOp, Body, CompareOp, Input, Kernel, Local, Memory, MemoryInfo, Op, Scalar,
    SharedLen, Space, Stmt, StmtKind, UnaryOp, Value,
};

pub(super) fn lower(mut lowerer: Lowerer, skeleton: &Skeleton, body: Body) -> Kernel {
    let b = &mut lowerer.b;
    let mut splitter = Splitter {
        skeleton,
        shadows: Shadows::new(&b.kernel),
        in_segment: b.kernel.values.map(|_| false),
        dead: b.local(Scalar::Bool, Some("dead")),
        trips: b.local(Scalar::U32, Some("block_trips")),
        verdict: None,
        lowerer,
    };
    let mut body = splitter.list(body, &mut Site::new(0), None);
    let mut b = splitter.lowerer.b;
    splitter.shadows.clear_arrays(&mut b);
    b.kernel.body.append(&mut body);
    b.kernel
}

struct Splitter<'p> {
    lowerer: Lowerer<'p>,
    skeleton: &'p Skeleton,
    shadows: Shadows,
    in_segment: IdMap<Value, bool>,
    dead: Local,
    /// The trips that the block has made round all the loops that it votes in.
    trips: Local,
    /// The shared word through which a block agrees that there is a fault.
    verdict: Option<Memory>,
}

impl Splitter<'_> {
    /// Splits a list of the skeleton's, which is the body of `owner`.
    fn list(&mut self, body: Body, next: &mut Site, owner: Option<Site>) -> Body {
        self.lowerer.b.open();
        // What only computes goes ahead of the pending segment, so that it does not cut it in two.
        let mut pending = Vec::new();
        for mut stmt in body {
            let site = *next;
            *next = self.lowerer.plan.ends[site];
            let b = &mut self.lowerer.b;
            b.span = stmt.span;
            match (&stmt.kind, self.skeleton.members[site]) {
                (StmtKind::Let(value, op), true) => self.shadows.define(b, *value, *op),
                (StmtKind::Set(local, a), true) => {
                    self.shadows.set(b, *local, *a);
                    pending.push((site, stmt));
                }
                (StmtKind::Store(at, a) | StmtKind::AtomicStore(at, a), true) => {
                    self.shadows.store(b, *at, *a);
                    pending.push((site, stmt));
                }
                (_, true) => {
                    self.segment(take(&mut pending), site);
                    let mut inside = site.next();
                    for inner in stmt.kind.bodies_mut() {
                        *inner = self.list(take(inner), &mut inside, Some(site));
                    }
                    self.lowerer.b.kernel.body.push(stmt);
                }
                (&StmtKind::Let(value, op), false) => {
                    if self.needs_guard(value, op) {
                        self.in_segment[value] = true;
                        pending.push((site, stmt));
                    } else {
                        self.lowerer.b.push(stmt.kind);
                    }
                }
                (_, false) => pending.push((site, stmt)),
            }
        }
        self.segment(pending, *next);
        if owner.is_some_and(|owner| self.lowerer.plan.polls[owner]) {
            self.vote();
        }
        self.lowerer.b.close()
    }

    /// Whether an operation must stay in its segment. Arithmetic on what all threads have need not.
    fn needs_guard(&self, value: Value, op: Op) -> bool {
        let mut needs = match op {
            Op::Get(_) => true,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => self.lowerer.b.ty(value).is_int(),
            _ => op.address().is_some(),
        };
        op.for_each_operand(|a| needs |= a.value().is_some_and(|a| self.in_segment[a]));
        needs
    }

    /// Appends the segment for statements that all come before `end`.
    fn segment(&mut self, stmts: Vec<(Site, Stmt)>, end: Site) {
        if stmts.is_empty() {
            return;
        }
        let lowerer = &mut self.lowerer;
        let [done, stop] =
            ["done", "stop"].map(|name| lowerer.b.kernel.labels.push(Some(name.into())));
        let (mut exits, mut carried) = (Exits::new(StmtKind::Break(stop)), Vec::new());
        lowerer.b.open();
        for (site, stmt) in stmts {
            let outlives = match stmt.kind {
                StmtKind::Let(value, _) if self.skeleton.last_use[value] >= Some(end) => {
                    Some(value)
                }
                _ => None,
            };
            lowerer.stmt(stmt, site, &mut exits);
            if let Some(value) = outlives {
                let kernel = &mut lowerer.b.kernel;
                let local = kernel.locals.push(kernel.values[value].clone());
                lowerer.b.set(local, value);
                carried.push((value, local));
            }
        }
        let body = lowerer.b.close();
        for (value, local) in carried {
            lowerer.carried[value] = Some(local);
        }

        lowerer.b.open();
        let reports = lowerer.with_report(body, StmtKind::Break(done), &exits);
        if exits.can_stop && !reports {
            lowerer.b.push(StmtKind::Break(done));
        }
        let (b, dead) = (&mut lowerer.b, self.dead);
        let mut body = b.close();
        if exits.can_stop || reports {
            let stops = b.body(|b| {
                b.push(StmtKind::Block(stop, body));
                b.set(dead, true);
            });
            body = b.body(|b| b.push(StmtKind::Block(done, stops)));
        }
        let is_dead = b.get(dead);
        let alive = b.unary(UnaryOp::Not, is_dead);
        b.push(StmtKind::If(alive, body, Body::new()));
    }

    /// Now and then, returns from the whole block if there is a fault. A dead thread has set or seen
    /// the flag, so one thread's look at it speaks for all.
    fn vote(&mut self) {
        let Lowerer { b, reporter, .. } = &mut self.lowerer;
        let (ty, index) = (Scalar::U32, 0u32.into());
        let memory = *self.verdict.get_or_insert_with(|| {
            let (name, space) = ("verdict".into(), Space::Shared(ty, SharedLen::Fixed(1)));
            b.kernel.memories.push(MemoryInfo { name, space })
        });
        let verdict = Address { memory, ty, index };
        now_and_then(b, self.trips, |b| {
            // Every thread must have read the last verdict before the next one is written.
            b.push(StmtKind::Barrier);
            let ids = Axis::ALL.map(|axis| b.input(Input::ThreadId(axis)));
            let any = ids
                .into_iter()
                .fold(0u32.into(), |any, id| b.binary(BinaryOp::Or, any, id));
            let is_first = b.compare(CompareOp::Eq, any, 0u32);
            b.when(is_first, |b| {
                let faulted = reporter.has_faulted(b);
                let word = b.select(faulted, 1u32, 0u32);
                b.push(StmtKind::Store(verdict, word));
            });
            b.push(StmtKind::Barrier);
            let word = b.load(verdict);
            let faulted = b.compare(CompareOp::Ne, word, 0u32);
            b.when(faulted, |b| b.push(StmtKind::Return));
        });
    }
}
