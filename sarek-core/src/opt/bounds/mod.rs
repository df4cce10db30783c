//! Bounds-check elimination. It removes any check on integers that follows from what is known
//! earlier.
//!
//! The [`prover`] reduces a check to conditions on what is *fixed* for a region. It runs in three
//! scopes:
//!
//! | Fixed | The conditions become | Entry point |
//! |---|---|---|
//! | constants | nothing: there are none | [`prove_from_source`] |
//! | the grid, lengths and arguments | a precondition that the host tests | [`prove_at_launch`] |
//! | every value from before a loop | a guard that chooses between two copies of the loop | [`version_loops`] |
//!
//! [`model`] writes integers as polynomials, [`facts`] records the conditions on the way to a
//! check, and [`operations`], [`divisions`] and [`invariants`] add what operators and loops guarantee. [`coverage`]
//! walks the region, [`samples`] rejects the conditions that would fail, and [`guard`] builds the
//! code that tests the others.
//! Code with the check always remains for when they fail, so a check that can fail is never lost.

mod coverage;
mod divisions;
mod facts;
mod guard;
mod invariants;
mod launch;
mod limits;
mod model;
mod operations;
mod prover;
mod samples;
mod versioning;

#[cfg(test)]
mod tests;

pub(super) use launch::{assume_small, prove_at_launch};
pub(super) use versioning::version_loops;

use crate::analysis::Integers;
use crate::collections::SortedSet;
use crate::ir::{Kernel, Stmt, StmtKind, contains};
use coverage::{Coverage, remove_checks};
use model::{Model, Scope};

pub(super) fn has_checks(body: &[Stmt]) -> bool {
    contains(body, |stmt| matches!(stmt, StmtKind::Check(..)))
}

/// Removes the checks that pass in every run.
pub(super) fn prove_from_source(mut kernel: Kernel) -> Kernel {
    if has_checks(&kernel.body) {
        let integers = Integers::from_branches(&kernel);
        let model = Model::new(&kernel, &integers, Scope::Source, 0..integers.steps.len());
        let coverage = Coverage::of(model, &SortedSet::new());
        assert!(
            coverage.conditions.is_empty(),
            "a bug in Sarek: a proof from constants has conditions"
        );
        let checks = coverage.checks;
        remove_checks(&mut kernel.body, &mut checks.iter());
    }
    kernel
}
