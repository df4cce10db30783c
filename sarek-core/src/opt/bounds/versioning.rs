//! Loop versioning: tests a loop's checks once before it starts, and keeps a checked copy for when
//! that test fails.
//!
//! ```text
//! for k in a..b { check k < len; ... }   =>   if guard { the loop without the check } else { the loop }
//! ```
//!
//! Threads may take different copies, so a loop that holds or decides a convergent statement stays
//! single.

use std::mem::take;

use super::coverage::{Coverage, remove_checks};
use super::guard::Guard;
use super::has_checks;
use super::model::{Model, Scope};
use crate::analysis::{Dependence, Integers, Point};
use crate::collections::SortedSet;
use crate::ids::Id;
use crate::ir::{Body, Builder, Kernel, Label, Span, Stmt, StmtKind, Unroll, contains, size, walk};
use crate::opt::cost::Cost;
use crate::transform::copy::copy;
use crate::verify::MAX_DEPTH;

/// The most statements in a loop that is copied.
const MAX_SIZE: usize = 400;

/// A guard costs about as much as the checks of a loop of this many iterations.
const MIN_TRIPS: usize = 16;

pub(in crate::opt) fn version_loops(mut kernel: Kernel) -> Kernel {
    let checked_loop =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Loop(_, _, body) if has_checks(body));
    // Each copy nests a level deeper.
    if !contains(&kernel.body, checked_loop) || depth(&kernel.body) > MAX_DEPTH / 2 {
        return kernel;
    }
    let integers = Integers::from_branches(&kernel);
    let shared = convergent_loops(&kernel);
    let mut body = take(&mut kernel.body);
    let mut versioner = Versioner {
        b: Builder::new(kernel.clone(), Span::new(0)),
        original: &kernel,
        integers: &integers,
        removed: SortedSet::new(),
        shared,
    };
    versioner.list(&mut body);
    let mut kernel = versioner.b.kernel;
    kernel.body = body;
    kernel
}

fn depth(body: &[Stmt]) -> usize {
    let inner = body.iter().flat_map(|stmt| stmt.kind.bodies());
    inner.map(|inner| 1 + depth(inner)).max().unwrap_or(0)
}

/// The loops that a convergent statement depends on.
fn convergent_loops(kernel: &Kernel) -> SortedSet<Label> {
    if !contains(&kernel.body, StmtKind::is_convergent) {
        return SortedSet::new();
    }
    let members = Dependence::of(kernel).slice(StmtKind::is_convergent);
    let mut members = members.values();
    let mut loops = SortedSet::new();
    walk(&kernel.body, &mut |stmt| {
        if let (Some(true), StmtKind::Loop(label, ..)) = (members.next(), &stmt.kind) {
            loops.insert(*label);
        }
    });
    loops
}

struct Versioner<'k> {
    b: Builder,
    /// The tables from before any copy was made.
    original: &'k Kernel,
    integers: &'k Integers,
    /// The point after each check that an outer loop's guard has removed.
    removed: SortedSet<Point>,
    shared: SortedSet<Label>,
}

impl Versioner<'_> {
    fn list(&mut self, body: &mut Body) {
        for stmt in take(body) {
            body.push(stmt);
            if !self.version_last(body) {
                let last = body.last_mut().expect("a statement has been pushed");
                last.kind.bodies_mut().for_each(|inner| self.list(inner));
            }
        }
    }

    /// Versions the last statement and the loops inside it, if it is a loop that gains by that.
    fn version_last(&mut self, body: &mut Body) -> bool {
        let at = body.len() - 1;
        let StmtKind::Loop(label, _, inner) = &body[at].kind else {
            return false;
        };
        if self.shared.contains(label) || !has_checks(inner) || size(inner) > MAX_SIZE {
            return false;
        }
        // Unrolling keeps a private array in registers, and must then reach both copies.
        let is_private = |stmt: &StmtKind| {
            stmt.address()
                .is_some_and(|at| self.original.is_private(at.memory))
        };
        let limit = if contains(inner, is_private) {
            MAX_SIZE
        } else {
            MIN_TRIPS
        };
        let head = self
            .integers
            .head(*label)
            .expect("only original loops are versioned");
        if (self.integers.iterations(head)).is_some_and(|most| most <= limit as i128) {
            return false;
        }

        let model = Model::new(
            self.original,
            self.integers,
            Scope::Loop,
            head.steps.clone(),
        );
        let coverage = Coverage::of(model, &self.removed);
        let mut fast = body[at..].to_vec();
        remove_checks(&mut fast, &mut coverage.checks.iter());
        if !Cost::of(self.original, &fast).pays(Cost::of(self.original, &body[at..])) {
            return false;
        }
        let span = body[at].span;
        let mut checked = copy(&mut self.b.kernel, &body.split_off(at));
        if let StmtKind::Loop(_, hints, _) = &mut checked[0].kind {
            hints.unroll = Unroll::By(1);
        }
        for &(after, _) in coverage.checks.iter().filter(|check| check.1) {
            self.removed.insert(after);
        }
        fast[0].kind.bodies_mut().for_each(|inner| self.list(inner));

        self.b.span = span;
        body.extend(self.b.body(|b| {
            let mut guard = Guard::new(&coverage.model, b);
            guard.require(&coverage.conditions);
            let verdict = guard.verdict();
            b.push(StmtKind::If(verdict, fast, checked));
        }));
        true
    }
}
