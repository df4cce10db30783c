//! Walks a region with the prover, and finds which of its checks are covered by conditions on what
//! is fixed.
//!
//! Each branch adds its condition to the facts. So does each check that stays, since it has passed
//! wherever later code runs.

use super::model::Model;
use super::prover::Prover;
use crate::analysis::{Atom, Poly, exit_test, induction_variables, last_set};
use crate::collections::{CollectVec, SortedMap};
use crate::ir::{Body, Op, Stmt, StmtKind};

pub(super) struct Coverage<'k> {
    pub model: Model<'k>,
    /// For each check in order, whether it passes if the conditions hold.
    pub covered: Vec<bool>,
    /// Fixed polynomials, none of which may be negative.
    pub conditions: Vec<Poly>,
}

impl<'k> Coverage<'k> {
    /// Surveys the statements of `list` from position `start` on.
    pub(super) fn of(model: Model<'k>, list: &[Stmt], start: usize) -> Self {
        let mut walker = Walker {
            prover: Prover::new(model),
            covered: Vec::new(),
            offsets: SortedMap::new(),
        };
        for at in start..list.len() {
            walker.stmt(list, at, None);
        }
        let conditions = walker.offsets.into_iter();
        Self {
            model: walker.prover.model,
            covered: walker.covered,
            conditions: conditions
                .map(|(poly, offset)| poly.plus(offset))
                .collect_vec(),
        }
    }
}

/// Removes the checks that are `covered`, which has an entry for each in order.
pub(super) fn remove_checks(body: &mut Body, covered: &mut impl Iterator<Item = bool>) {
    body.retain_mut(|stmt| {
        for inner in stmt.kind.bodies_mut() {
            remove_checks(inner, covered);
        }
        !matches!(stmt.kind, StmtKind::Check(..)) || covered.next() == Some(false)
    });
}

struct Walker<'k> {
    prover: Prover<'k>,
    covered: Vec<bool>,
    /// Of the conditions that differ only in their constant term, the least of those.
    offsets: SortedMap<Poly, i128>,
}

impl Walker<'_> {
    /// Walks a list that is not a loop's body, and forgets what it learnt there.
    fn list(&mut self, list: &[Stmt]) {
        let mark = self.prover.facts.len();
        (0..list.len()).for_each(|at| self.stmt(list, at, None));
        self.prover.facts.truncate(mark);
    }

    /// `iteration` is given if the list is the body of that loop.
    fn stmt(&mut self, list: &[Stmt], at: usize, iteration: Option<Atom>) {
        match &list[at].kind {
            StmtKind::Let(value, op) => self.prover.model.define(*value, *op),
            StmtKind::Check(test, ..) => {
                let proof = self.prover.prove(*test);
                self.covered.push(proof.is_some());
                match proof {
                    Some(conditions) => conditions.into_iter().for_each(|each| self.require(each)),
                    None => self.prover.learn(*test, true, None),
                }
            }
            StmtKind::If(test, then, otherwise) => {
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    if arm.first().is_some_and(|first| !first.kind.is_jump()) {
                        let mark = self.prover.facts.len();
                        self.prover.learn(*test, holds, None);
                        self.list(arm);
                        self.prover.facts.truncate(mark);
                    }
                }
                if let Some(test) = exit_test(&list[at]) {
                    self.prover.learn(test, false, iteration);
                }
            }
            StmtKind::Block(_, inner) => self.list(inner),
            StmtKind::Loop(_, _, inner) => self.repeat(&list[..at], inner),
            _ => {}
        }
    }

    fn repeat(&mut self, before: &[Stmt], body: &[Stmt]) {
        let mark = self.prover.facts.len();
        let iteration = self.prover.model.iteration();
        let counters = induction_variables(self.prover.model.kernel, body);
        for (at, stmt) in body.iter().enumerate() {
            if let StmtKind::Let(value, Op::Get(local)) = stmt.kind
                && let Some(counter) = counters.iter().find(|counter| counter.read == value)
                && let Some(start) = last_set(before, local)
            {
                self.prover
                    .model
                    .define_induction_variable(*counter, start, iteration);
            } else {
                self.stmt(body, at, Some(iteration));
            }
        }
        self.prover.facts.truncate(mark);
    }

    fn require(&mut self, condition: Poly) {
        let offset = condition.offset();
        let least = self
            .offsets
            .get_or_insert_with(condition.plus(-offset), || offset);
        *least = offset.min(*least);
    }
}
