//! Keeps a faulted thread in step with its block, at no cost per barrier.
//!
//! The *skeleton* is the barriers, shuffles, votes and marks, and all that decides whether they
//! run, which is the same in every thread of their group. All threads run it. Each run of other
//! statements becomes a *segment*, which a thread skips once it is dead, and which reports a fault
//! before the next barrier or shuffle can let others see its results:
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
//! only segments and arithmetic on its way to the target.
//!
//! A matrix operation needs every lane, and its operands' checks. So it goes in a segment, which a
//! whole subgroup runs or skips: if a thread may have died alone, a vote first makes its subgroup
//! dead too. One vote serves every matrix operation up to the next lone check.
//!
//! What a segment writes must not decide the skeleton's path, unless the group then agrees on it:
//! [`shadow`](super::shadow) and [`broadcast`](super::broadcast) see to that.

use std::mem::take;
use std::slice::from_ref;

use super::checks::{Exits, Lowerer, at_poll_interval};
use super::plan::Skeleton;
use super::shadow::Shadows;
use crate::analysis::Site;
use crate::collections::MapEach;
use crate::ids::{Id, IdMap};
use crate::ir::{
    BinaryOp, Body, Group, Kernel, Label, Local, Op, Operand, Scalar, Space, Stmt, StmtKind,
    TileOp, UnaryOp, Value, VoteOp, contains, walk_mut,
};

pub(super) fn lower(mut lowerer: Lowerer, skeleton: &Skeleton, body: Body) -> Kernel {
    let b = &mut lowerer.b;
    let mut splitter = Splitter {
        skeleton,
        shadows: Shadows::new(&b.kernel),
        is_pending: b.kernel.values.side_table(false),
        dead: b.local(Scalar::Bool, Some("dead")),
        block_iterations: b.local(Scalar::U32, Some("block_trips")),
        subgroup_iterations: b.local(Scalar::U32, Some("subgroup_trips")),
        subgroup_loop: None,
        shares_fate: true,
        lowerer,
    };
    let mut body = splitter.list(body, &mut Site::new(0), None);
    let mut b = splitter.lowerer.b;
    splitter.shadows.clear_arrays(&mut b);
    b.kernel.body.append(&mut body);
    b.kernel
}

/// Whether a whole subgroup must run a statement or skip it, and must skip it if its operands' checks failed.
/// A product that is left at this stage has no operands, and is like a barrier.
fn needs_every_lane(stmt: &StmtKind) -> bool {
    matches!(stmt, StmtKind::Tile(op) if matches!(**op, TileOp::Store { .. }))
        || stmt.matrix().is_some()
}

struct Splitter<'p> {
    lowerer: Lowerer<'p>,
    skeleton: &'p Skeleton,
    shadows: Shadows,
    /// The values that the pending segment defines.
    is_pending: IdMap<Value, bool>,
    dead: Local,
    /// The iterations that the block has made of all the loops that it votes in.
    block_iterations: Local,
    /// The same for the subgroup.
    subgroup_iterations: Local,
    /// The outermost enclosing loop that subgroups run on their own. No barrier depends on it, so
    /// a subgroup that is all dead may leave it.
    subgroup_loop: Option<Label>,
    /// Whether the threads of a subgroup are all dead or all alive, after the pending segment.
    shares_fate: bool,
}

impl Splitter<'_> {
    /// Splits a list of the skeleton's, which is the body of `owner`.
    fn list(&mut self, body: Body, next: &mut Site, owner: Option<Site>) -> Body {
        self.lowerer.b.open();
        // What only computes goes ahead of the pending segment, so that it does not cut it in two.
        let mut pending = Vec::new();
        for stmt in body {
            let site = *next;
            *next = self.lowerer.plan.ends[site];
            let b = &mut self.lowerer.b;
            b.span = stmt.span;
            match (&stmt.kind, self.skeleton.members[site]) {
                (StmtKind::Let(value, op), true) if !op.is_convergent() => {
                    self.shadows.define(b, *value, *op);
                    continue;
                }
                (StmtKind::Set(local, a), true) => self.shadows.set(b, *local, *a),
                (StmtKind::Store(at, a) | StmtKind::AtomicStore(at, a), true) => {
                    self.shadows.store(b, *at, *a);
                }
                (_, true) if needs_every_lane(&stmt.kind) => {
                    if !self.shares_fate {
                        self.segment(take(&mut pending), site);
                        self.share_fate();
                    }
                }
                (_, true) => {
                    self.segment(take(&mut pending), site);
                    self.convergent(stmt, site);
                    continue;
                }
                (_, false) => self.shares_fate &= !self.skeleton.splits_subgroup(site, *next),
            }
            if !self.needs_guard(&stmt.kind, !pending.is_empty()) {
                self.unguarded(stmt.kind);
                continue;
            }
            for &value in stmt.kind.defined() {
                self.is_pending[value] = true;
            }
            pending.push((site, stmt));
        }
        self.segment(pending, *next);
        if owner.is_some_and(|owner| self.lowerer.plan.polls[owner]) {
            self.vote();
        }
        self.lowerer.b.close()
    }

    /// Appends control flow of the skeleton's, or a convergent statement.
    fn convergent(&mut self, mut stmt: Stmt, site: Site) {
        self.lowerer.b.span = stmt.span;
        match stmt.kind {
            StmtKind::Let(value, Op::Uniform(group, a)) if self.skeleton.broadcasts[site] => {
                let (own, b) = (self.lowerer.fetch(a), &mut self.lowerer.b);
                let agreed = self
                    .lowerer
                    .broadcaster
                    .broadcast(b, group, b.ty(own), |_| own);
                return b.push(StmtKind::Let(value, Op::Uniform(group, agreed)));
            }
            StmtKind::Let(..) => return self.unguarded(stmt.kind),
            _ => {}
        }
        let outer = self.subgroup_loop;
        if let StmtKind::Loop(label, ..) = stmt.kind
            && !self.skeleton.block_wide[site]
        {
            self.subgroup_loop.get_or_insert(label);
        }
        let splits = (self.skeleton).splits_subgroup(site, self.lowerer.plan.ends[site]);
        if !splits && contains(from_ref(&stmt), needs_every_lane) {
            self.share_fate();
        }
        // A later iteration starts with what an earlier one has left.
        let on_entry = self.shares_fate && !(splits && matches!(stmt.kind, StmtKind::Loop(..)));
        let mut inside = site.next();
        for inner in stmt.kind.bodies_mut() {
            self.shares_fate = on_entry;
            *inner = self.list(take(inner), &mut inside, Some(site));
        }
        self.shares_fate = on_entry && !splits;
        self.subgroup_loop = outer;
        self.lowerer.b.kernel.body.push(stmt);
    }

    /// Makes all threads of a subgroup dead if one is. The whole subgroup must get here.
    fn share_fate(&mut self) {
        if !std::mem::replace(&mut self.shares_fate, true) {
            let b = &mut self.lowerer.b;
            let is_dead = b.get(self.dead);
            let any_dead = b.op(Scalar::Bool, Op::Vote(VoteOp::Any, is_dead));
            b.set(self.dead, any_dead);
        }
    }

    /// Appends a statement that dead threads run too, on whatever their locals hold.
    fn unguarded(&mut self, mut stmt: StmtKind) {
        let mut fetch = |operand: &mut Operand| *operand = self.lowerer.fetch(*operand);
        stmt.for_each_operand_mut(&mut fetch);
        for inner in stmt.bodies_mut() {
            walk_mut(inner, &mut |stmt| {
                stmt.kind.for_each_operand_mut(&mut fetch)
            });
        }
        self.lowerer.b.push(stmt);
    }

    /// Whether a statement must be in a segment. Arithmetic need not, unless it reads the pending
    /// one's results, and nor need the use of a local if no segment is pending.
    fn needs_guard(&self, stmt: &StmtKind, any_pending: bool) -> bool {
        let mut needs = match *stmt {
            StmtKind::Let(_, op) if op.is_speculatable() => false,
            _ if self.only_computes(stmt) => any_pending,
            StmtKind::Let(value, Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..)) => {
                self.lowerer.b.ty(value).is_int()
            }
            StmtKind::Let(_, op) => op.address().is_some() || op.is_convergent(),
            _ => true,
        };
        stmt.for_each_operand(|a| needs |= a.value().is_some_and(|a| self.is_pending[a]));
        needs
    }

    /// Whether a statement does no more than compute, and use the thread's variables. A variable that is written
    /// only in segments is live everywhere, and a tile's worth of those would spill.
    fn only_computes(&self, stmt: &StmtKind) -> bool {
        match *stmt {
            StmtKind::Let(_, Op::Get(_)) | StmtKind::Set(..) => true,
            StmtKind::Let(_, Op::Load(at)) | StmtKind::Store(at, _) => {
                let space = &self.lowerer.b.kernel.memories[at.memory].space;
                matches!((space, at.index.constant()), (Space::Fragment(_, len), Some(index)) if index.bits() < u64::from(*len))
            }
            StmtKind::Let(_, op) => op.is_speculatable(),
            StmtKind::If(..) => stmt
                .bodies()
                .flatten()
                .all(|inner| self.only_computes(&inner.kind)),
            _ => false,
        }
    }

    /// Appends the segment for statements that all come before `end`.
    fn segment(&mut self, stmts: Vec<(Site, Stmt)>, end: Site) {
        if stmts.is_empty() {
            return;
        }
        let lowerer = &mut self.lowerer;
        let [done, stop] =
            ["done", "stop"].map_each(|name| lowerer.b.kernel.labels.push(Some(name.into())));
        let mut exits = Exits::new(StmtKind::Break(stop));
        let mut carried = Vec::new();
        lowerer.b.open();
        for (site, stmt) in stmts {
            let mut outliving = Vec::new();
            for &value in stmt.kind.defined() {
                self.is_pending[value] = false;
                outliving.extend((self.skeleton.last_use[value] >= Some(end)).then_some(value));
            }
            lowerer.stmt(stmt, site, &mut exits);
            for value in outliving {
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

    /// Now and then, has the group that runs the loop leave it if there is a fault. A dead thread
    /// has set or seen the flag, so one thread's look at it speaks for all.
    fn vote(&mut self) {
        let Lowerer {
            b,
            reporter,
            broadcaster,
            ..
        } = &mut self.lowerer;
        let (group, iterations, leave) = match self.subgroup_loop {
            Some(label) => (
                Group::Subgroup,
                self.subgroup_iterations,
                StmtKind::Break(label),
            ),
            None => (Group::Block, self.block_iterations, StmtKind::Return),
        };
        at_poll_interval(b, iterations, |b| {
            let faulted =
                broadcaster.broadcast(b, group, Scalar::Bool, |b| reporter.has_faulted(b));
            b.when(faulted, |b| {
                b.set(self.dead, true);
                b.push(leave);
            });
        });
    }
}
