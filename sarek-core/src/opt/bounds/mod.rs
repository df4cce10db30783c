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
//! check, [`coverage`] walks the region, and [`guard`] builds the code that tests the conditions.
//! Code with the check always remains for when they fail, so a check that can fail is never lost.

mod coverage;
mod facts;
mod guard;
mod launch;
mod model;
mod prover;
mod versioning;

pub(super) use launch::{assume_small, prove_at_launch};
pub(super) use versioning::version_loops;

use crate::analysis::Definitions;
use crate::ir::{Kernel, Stmt, StmtKind, contains};
use coverage::{Coverage, remove_checks};
use model::{Model, Scope};

pub(super) fn has_checks(body: &[Stmt]) -> bool {
    contains(body, |stmt| matches!(stmt, StmtKind::Check(..)))
}

/// Removes the checks that pass in every run.
pub(super) fn prove_from_source(mut kernel: Kernel) -> Kernel {
    if has_checks(&kernel.body) {
        let definitions = Definitions::of(&kernel);
        let model = Model::new(&kernel, &definitions, Scope::Source);
        let coverage = Coverage::of(model, &kernel.body, 0);
        assert!(
            coverage.conditions.is_empty(),
            "a bug in Sarek: a proof from constants has conditions"
        );
        let covered = coverage.covered;
        remove_checks(&mut kernel.body, &mut covered.into_iter());
    }
    kernel
}
