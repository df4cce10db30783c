//! Partial unrolling: runs several iterations of a loop's [steady state](super::steady) in each
//! iteration of a new loop. The loop itself follows, for what is left.
//!
//! ```text
//! while i < n { body }   =>   while i < n - 3 { body; body; body; body }  while i < n { body }
//! ```
//!
//! With a constant trip count, what is left is unrolled fully. The order of a thread's effects
//! stays, and so does which check fails first.

use super::batch::{append_iterations, has_obstacles};
use super::budget::Budget;
use super::loops::{self, ExitSlice, Loop, has_loops};
use super::prefetch::early_loads;
use super::steady::{MAX_STEPS, Steady};
use super::unroll;
use crate::analysis::Integers;
use crate::ir::math::Math;
use crate::ir::{
    Builder, Const, Kernel, LoopHints, Op, Stmt, StmtKind, Unroll, contains, escapes, redirect,
    size,
};
use crate::opt::bounds::has_checks;
use crate::transform::copy::append;

/// The most loads in an iteration with a barrier that is unrolled. All of its copies' loads then fit in
/// what a thread prefetches.
const MAX_WAITING_LOADS: usize = 2;

/// Unrolls the loops that ask for it, and short inner ones that read memory. Says if there was one.
pub(super) fn run(kernel: Kernel, budget: &mut Budget) -> (Kernel, bool) {
    let integers = Integers::from_branches(&kernel);
    // A loop that threads leave at different times must not decide a convergent statement.
    let may_split = !contains(&kernel.body, StmtKind::is_convergent);
    loops::rewrite(kernel, &mut |b, found| {
        let hint = found.hints.unroll;
        let is_asked = matches!(hint, Unroll::By(_));
        if hint == Unroll::By(1) || (!is_asked && !is_simple(&b.kernel, found.body)) {
            return false;
        }
        let slice = ExitSlice::of(found.body);
        let steady = Steady::of(&b.kernel, &integers, found, &slice, may_split);
        let copies = match (hint, &steady) {
            (Unroll::By(copies), _) => copies as usize,
            (_, Some(steady)) if !escapes(&steady.body) => {
                let has_obstacles = has_obstacles(&b.kernel, &steady.body);
                budget.copies(found.body, steady.iterations(found), has_obstacles)
            }
            _ => return false,
        };
        let (left, cost) = (budget.left(hint), size(found.body).saturating_mul(copies));
        if copies < 2 || cost > *left {
            return false;
        }
        *left -= cost;

        // A driver may unroll further what the user has not asked about.
        let unroll = if hint == Unroll::Auto {
            Unroll::Auto
        } else {
            Unroll::By(1)
        };
        let hints = LoopHints {
            unroll,
            ..found.hints
        };
        let found = Loop { hints, ..found };
        let kind = match steady.filter(|_| copies <= MAX_STEPS) {
            Some(steady) => {
                let both = b.body(|b| with_remainder(b, &integers, found, &steady, copies));
                StmtKind::Block(found.label, both)
            }
            None => {
                let all = b.body(|b| (0..copies).for_each(|_| append(b, found.body)));
                StmtKind::Loop(found.label, hints, all)
            }
        };
        b.push(kind);
        true
    })
}

/// Appends the two loops. Any exit that is left in the steady state keeps its label.
fn with_remainder(
    b: &mut Builder,
    integers: &Integers,
    found: Loop,
    steady: &Steady,
    copies: usize,
) {
    let limit = steady.limit(b, copies - 1);
    let hints = LoopHints {
        finite: found.hints.finite || steady.moves,
        ..found.hints
    };
    b.repeat(hints, |b, own| {
        let done = steady.has_reached(b, limit);
        b.break_if(done, own);
        append_iterations(b, &vec![&steady.body; copies]);
    });

    let label = b.kernel.labels.push(None);
    let mut body = found.body.to_vec();
    redirect(&mut body, StmtKind::Break(found.label), label);
    if let Some(iterations) = steady.iterations(found) {
        let counter = steady.counter;
        let steps = Const::number(
            b.ty(counter.step),
            (iterations - iterations % copies) as i128,
        );
        let travel = b.mul(counter.step, steps);
        let reached = b.binary(counter.op, found.entry[&counter.local], travel);
        b.set(counter.local, reached);
        let mut entry = steady.flags.clone();
        entry.insert(counter.local, reached);
        let rest = Loop {
            label,
            body: &body,
            entry: &entry,
            ..found
        };
        if unroll::by_constants(b, integers, rest, copies) {
            return;
        }
    }
    append(b, &[StmtKind::Loop(label, found.hints, body).at(b.span)]);
}

/// Whether an innermost loop reads memory, and waits for no other thread but in a matrix operation. It
/// may have barriers too, if it has no check and a few loads that could be prefetched.
fn is_simple(kernel: &Kernel, body: &[Stmt]) -> bool {
    let waits = |stmt: &StmtKind| {
        stmt.is_convergent() && stmt.matrix().is_none() && *stmt != StmtKind::Barrier
    };
    let reads =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Load(_) | Op::MatrixLoad(..)));
    let pays = match contains(body, StmtKind::waits_for_block) {
        true => !has_checks(body) && (1..=MAX_WAITING_LOADS).contains(&early_loads(kernel, body)),
        false => contains(body, reads),
    };
    pays && !has_loops(body) && !contains(body, waits)
}
