//! Finds which of a region's checks are covered by conditions on what is fixed.
//!
//! One walk gives each value its form and each point its facts. The checks are then proved in
//! order. If a proof met a loop parameter, [`invariants`] are inferred and the checks are tried
//! again.
//!
//! No invariant relies on a check that remains. So an access that has lost its check is in bounds
//! even if an earlier iteration fails, and later passes may start it ahead of that iteration's
//! checks.

use std::ops::Range;

use super::facts::Facts;
use super::invariants;
use super::model::{Model, Scope};
use super::prover::{Conditions, Prover};
use crate::analysis::{Cause, Comparison, Point, Poly, Step};
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ir::{Body, CompareOp, Input, Op, Operand, StmtKind, Type};

pub(super) struct Coverage<'k> {
    pub model: Model<'k>,
    /// For each check in order, the point after it, and whether it passes if the conditions hold.
    pub checks: Vec<(Point, bool)>,
    /// Fixed polynomials, none of which may be negative.
    pub conditions: Vec<Poly>,
}

struct Check {
    test: Operand,
    after: Point,
    /// The positions of the facts that its passing gives.
    facts: Range<usize>,
    proof: Option<Conditions>,
}

impl<'k> Coverage<'k> {
    /// Surveys the model's region. The checks before the points in `removed` are no longer in it.
    pub(super) fn of(mut model: Model<'k>, removed: &SortedSet<Point>) -> Self {
        let (facts, mut checks) = walk(&mut model, removed);
        let mut prover = Prover::new(model, facts);
        prove(&mut prover, &mut checks);
        let mut conditions = Vec::new();
        if !prover.wanted.is_empty() {
            activate(&mut prover, &checks, false);
            let lemmas = invariants::infer(&mut prover);
            activate(&mut prover, &checks, true);
            if let Some(lemmas) = lemmas
                && prove(&mut prover, &mut checks)
            {
                conditions = lemmas;
            }
        }
        for check in &checks {
            let own = check.proof.iter().flatten().cloned();
            conditions.extend(own.map(|it| unless_absent(&mut prover.model, check.after, it)));
        }
        let outcome = |check: &Check| (check.after, check.proof.is_some());
        Self {
            model: prover.model,
            checks: checks.iter().map(outcome).collect_vec(),
            conditions: strongest(conditions),
        }
    }
}

/// Removes the covered checks from the statements that [`Coverage::checks`] describes.
pub(super) fn remove_checks(body: &mut Body, checks: &mut std::slice::Iter<(Point, bool)>) {
    body.retain_mut(|stmt| {
        for inner in stmt.kind.bodies_mut() {
            remove_checks(inner, checks);
        }
        !matches!(stmt.kind, StmtKind::Check(..))
            || !checks.next().expect("each check has been tried").1
    });
}

fn walk(model: &mut Model, removed: &SortedSet<Point>) -> (Facts, Vec<Check>) {
    let integers = model.integers;
    let mut facts = Facts::default();
    let mut checks = Vec::new();
    let mut loops = Vec::new();
    for step in &integers.steps[model.region.clone()] {
        match *step {
            Step::Define(value) => model.define(value),
            Step::Merge(id) => {
                model.define_phis(id);
                if integers.merges[id].is_loop {
                    loops.push(id);
                }
            }
            Step::Repeat(_) => drop(loops.pop()),
            Step::Assume(point) if integers.points[point].cause == Cause::Branch => {
                let guarded = loops.last().filter(|id| {
                    let end = integers.merges[**id].edges.get(1);
                    end.is_some_and(|end| integers.dominates(point, *end))
                });
                let iteration = guarded.map(|id| model.iteration(*id));
                facts.learn(model, point, iteration);
            }
            Step::Check(test, after) if !removed.contains(&after) => {
                let start = facts.all.len();
                facts.learn(model, after, None);
                checks.push(Check {
                    test,
                    after,
                    facts: start..facts.all.len(),
                    proof: None,
                });
            }
            Step::Assume(_) | Step::Check(..) => {}
        }
    }
    (facts, checks)
}

/// Lets the prover use the checks that remain, or forbids that.
fn activate(prover: &mut Prover, checks: &[Check], is_active: bool) {
    for check in checks.iter().filter(|check| check.proof.is_none()) {
        for fact in &mut prover.facts.all[check.facts.clone()] {
            fact.is_active = is_active;
        }
    }
    prover.forget_conditions();
}

/// Tries each check that is not known to pass always, and says whether any got a new proof.
fn prove(prover: &mut Prover, checks: &mut [Check]) -> bool {
    let mut has_changed = false;
    for check in checks {
        if check.proof.as_ref().is_some_and(Vec::is_empty) {
            continue;
        }
        let before = prover.model.integers.points[check.after].parent;
        let proof = prover.check(before, check.test);
        if proof.is_some() && proof != check.proof {
            check.proof = proof;
            has_changed = true;
            for fact in &mut prover.facts.all[check.facts.clone()] {
                fact.is_active = false;
            }
        }
    }
    has_changed
}

/// Weakens a condition for a point that is reached only if an `Option` parameter is `Some`, so that
/// a launch with a `None`, whose lengths are zero, still meets it.
fn unless_absent(model: &mut Model, mut point: Point, mut condition: Poly) -> Poly {
    let integers = model.integers;
    while integers.points[point].parent != point {
        let info = &integers.points[point];
        for &Comparison(op, flag, value) in &info.comparisons {
            let value = value.constant().map(|value| value.bits());
            if let Some(Op::Input(input @ Input::Arg(param, _))) = integers.op(flag)
                && info.cause == Cause::Branch
                && matches!(
                    (op, value),
                    (CompareOp::Eq, Some(1)) | (CompareOp::Ne, Some(0))
                )
                && model.scope == Scope::Launch
                && model.kernel.signature.params[param].ty == Type::is_some()
            {
                let is_absent = model.input(input).negated();
                condition = model.max(condition, is_absent);
            }
        }
        point = info.parent;
    }
    condition
}

/// Of the conditions that differ only in their constant term, keeps that with the least.
fn strongest(conditions: Vec<Poly>) -> Vec<Poly> {
    let mut offsets = SortedMap::new();
    for condition in conditions {
        let offset = condition.offset();
        let least = offsets.get_or_insert_with(condition.plus(-offset), || offset);
        *least = offset.min(*least);
    }
    let restored = |(poly, offset): (Poly, i128)| poly.plus(offset);
    offsets.into_iter().map(restored).collect_vec()
}
