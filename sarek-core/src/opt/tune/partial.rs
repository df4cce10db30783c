//! Partial unrolling: runs several iterations of a loop in each iteration of a new one. A remainder
//! loop follows, unless the trip count is a known multiple.
//!
//! ```text
//! while i < n { body }   =>   while i < n - 3 { body; body; body; body }  while i < n { body }
//! ```
//!
//! The order of a thread's effects stays, and so does which check fails first.

use std::mem::take;

use super::budget::{Budget, CHECKED_PART, Limit, SHORTEST_COPIES};
use super::exit_test::{ExitTest, MAX_STEPS};
use super::prefetch::load_together;
use crate::analysis::{Definitions, trip_count};
use crate::ids::Id;
use crate::ir::{
    Body, Builder, Kernel, Label, LoopHints, Op, Span, Stmt, StmtKind, Unroll, contains, redirect,
    size,
};
use crate::opt::bounds::has_checks;
use crate::transform::copy::append;

/// Unrolls the loops that ask for it, and short inner ones that read memory. Says if there was one.
pub(super) fn unroll(kernel: &mut Kernel, budget: &mut Budget) -> bool {
    if !contains(&kernel.body, is_loop) {
        return false;
    }
    let definitions = Definitions::of(kernel);
    let mut body = take(&mut kernel.body);
    let mut unroller = Unroller {
        b: Builder::new(kernel.clone(), Span::new(0)),
        definitions,
        budget,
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

struct Unroller<'a> {
    b: Builder,
    definitions: Definitions,
    budget: &'a mut Budget,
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
        let each = size(body).max(1);
        let head = ExitTest::of(&self.b.kernel, &self.definitions, label, body);
        let count_of = |this: &Self| {
            let count = trip_count(&this.b.kernel, before, body, MAX_STEPS)?;
            (count.exit == head.as_ref()?.exit).then_some(count.iterations)
        };
        let (copies, count) = match hints.unroll {
            Unroll::By(copies) => (copies as usize, count_of(self)),
            _ if !is_simple(&body[head.as_ref()?.exit + 1..]) => return None,
            _ => {
                let fit = |limit: Limit| 1 << limit.copies(each).ilog2();
                let (limits, count) = (self.budget.limits, count_of(self));
                let factor = count.map_or(1, |count| 1 << count.trailing_zeros().min(8));
                let part = if has_checks(body) {
                    fit(CHECKED_PART)
                } else if each <= limits.shortest {
                    SHORTEST_COPIES
                } else {
                    fit(limits.part)
                };
                (part.max(fit(limits.whole).min(factor)), count)
            }
        };
        let left = self.budget.left(hints.unroll);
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
        let Some(head) = head.filter(|_| copies <= MAX_STEPS) else {
            let all = self.b.body(|b| (0..copies).for_each(|_| append(b, body)));
            return Some(StmtKind::Loop(label, hints, all));
        };
        let is_whole = count.is_some_and(|count| count % copies == 0);
        let untested: Body = [&body[..head.exit], &body[head.exit + 1..]].concat();
        let block = self.b.body(|b| {
            let limit = (!is_whole).then(|| head.limit(b, copies - 1));
            b.repeat(hints, |b, own| {
                if let Some(limit) = limit {
                    let done = head.has_reached(b, limit);
                    b.break_if(done, own);
                } else {
                    append(b, &body[..=head.exit]);
                }
                if has_checks(&untested) && is_simple(&untested) {
                    load_together(b, &untested, copies);
                }
                (0..copies).for_each(|_| append(b, &untested));
                if is_whole {
                    redirect(&mut b.kernel.body, StmtKind::Break(label), own);
                }
            });
            if !is_whole {
                b.repeat(hints, |b, own| {
                    append(b, body);
                    redirect(&mut b.kernel.body, StmtKind::Break(label), own);
                });
            }
        });
        Some(StmtKind::Block(label, block))
    }
}

/// Whether statements read memory, and run straight through without waiting for other threads.
fn is_simple(body: &[Stmt]) -> bool {
    let branches = |stmt: &StmtKind| is_loop(stmt) || stmt.is_jump() || stmt.is_convergent();
    !contains(body, branches)
        && contains(body, |stmt| matches!(stmt, StmtKind::Let(_, Op::Load(_))))
}
