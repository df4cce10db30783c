//! The target-independent optimiser. It splits a kernel into a *checked* variant that any launch
//! can run, and an *unchecked* variant for the launches that meet a [`Precondition`].
//!
//! ```text
//! simplify -> licm -> prove from source -+-> version loops                    checked
//!                                        '-> prove at launch -> version loops  unchecked
//! ```
//!
//! The user's API calls the unchecked variant the proven form. It may keep checks that no launch
//! can settle. A launch that fails the precondition may get a [variant of its own](partly_checked).

use super::cost::Cost;
use super::{KnownInputs, Precondition, bounds, compact, licm, simplify};
use crate::ir::{Kernel, StmtKind, contains};
use crate::opt::vectorize;
use crate::transform::{run, verified};
use crate::verify::Verified;

/// The IR that is embedded, and that every target starts from.
#[derive(Clone, Debug)]
pub struct Optimized {
    /// The variant that is right for every launch.
    pub checked: Verified,
    /// The variant for launches that meet the precondition, if it would be faster.
    pub unchecked: Option<(Precondition, Verified)>,
}

/// Simplifies the front end's output, and removes the checks that can be settled earlier.
pub fn optimize(kernel: Verified) -> Optimized {
    optimize_with(kernel, simplify::simplify_and_prune)
}

/// The same for a kernel that may have lost checks to a proof already.
pub(super) fn optimize_again(kernel: Verified) -> Optimized {
    optimize_with(kernel, simplify)
}

/// A variant of the front end's output for a launch that has failed the usual precondition. It keeps
/// the checks that this launch needs, and has a precondition of its own, which the launch meets.
///
/// `launch` has every length, scalar argument and `GridDim`.
pub fn partly_checked(kernel: Verified, launch: &KnownInputs) -> Option<(Precondition, Verified)> {
    let checked = proved_from_source(kernel, simplify::simplify_and_prune);
    unchecked_variant(&checked, Some(launch)).filter(|variant| variant.0.always_holds(launch))
}

fn optimize_with(kernel: Verified, first_pass: fn(Kernel) -> Kernel) -> Optimized {
    let checked = proved_from_source(kernel, first_pass);
    Optimized {
        unchecked: unchecked_variant(&checked, None),
        checked: finish(checked),
    }
}

fn proved_from_source(kernel: Verified, first_pass: fn(Kernel) -> Kernel) -> Verified {
    let kernel = run("simplify", kernel, |kernel| {
        licm::invariants(first_pass(vectorize::settle_alignments(kernel)))
    });
    run("prove from source", kernel, |kernel| {
        without_dead_code(bounds::prove_from_source(kernel))
    })
}

fn without_dead_code(mut kernel: Kernel) -> Kernel {
    simplify::dce::run(&mut kernel);
    kernel
}

/// The unchecked variant, if the cost model says that it pays.
fn unchecked_variant(
    checked: &Kernel,
    launch: Option<&KnownInputs>,
) -> Option<(Precondition, Verified)> {
    let before = Cost::of(checked, &checked.body);
    if !before.may_fall() {
        return None;
    }
    let mut kernel = licm::invariants(simplify(bounds::assume_small(checked.clone(), launch)));
    let mut precondition = without_dead_code(bounds::prove_at_launch(
        &mut kernel,
        &checked.ceilings,
        launch,
    ));
    compact::variables(&mut precondition);
    let kernel = verified("prove at launch", without_dead_code(kernel));
    // Only this variant counts in 32 bits, and is unrolled in spite of its checks.
    let checks_in_loop =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Loop(_, _, body) if bounds::has_checks(body));
    let pays =
        Cost::of(&kernel, &kernel.body).pays(before) || contains(&kernel.body, checks_in_loop);
    pays.then(|| {
        (
            Precondition(verified("precondition", precondition)),
            finish(kernel),
        )
    })
}

fn finish(kernel: Verified) -> Verified {
    run("version loops", kernel, |kernel| {
        let mut kernel = bounds::version_loops(kernel);
        compact::variables(&mut kernel);
        compact::declarations(kernel)
    })
}
