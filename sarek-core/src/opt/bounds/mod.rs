//! Removes the checks that follow from what is known earlier: from the source alone, from a
//! launch's arguments, or from the values with which a loop starts.
//!
//! Never removes a check that can fail. Where the proof has conditions, code with the check stays
//! for when they do not hold.

mod facts;
mod guard;
mod launch;
mod model;
mod prover;
mod survey;
mod versions;

pub(super) use launch::{assume_small, prove_at_launch};
pub(super) use versions::version_loops;

use crate::analysis::Definitions;
use crate::ir::{Kernel, Stmt, StmtKind, contains};
use model::{Model, Scope};
use survey::{Survey, remove_checks};

pub(super) fn has_checks(body: &[Stmt]) -> bool {
    contains(body, |stmt| matches!(stmt, StmtKind::Check(..)))
}

/// Removes the checks that pass in every run.
pub(super) fn prove_from_source(mut kernel: Kernel) -> Kernel {
    if has_checks(&kernel.body) {
        let definitions = Definitions::of(&kernel);
        let model = Model::new(&kernel, &definitions, Scope::Source);
        let Survey {
            covered,
            conditions,
            ..
        } = Survey::of(model, &kernel.body, 0);
        assert!(
            conditions.is_empty(),
            "a bug in Sarek: a proof from constants has conditions"
        );
        remove_checks(&mut kernel.body, &mut covered.into_iter());
    }
    kernel
}
