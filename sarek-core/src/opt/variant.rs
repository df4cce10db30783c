//! The target-independent optimiser. It splits a kernel into a *checked* variant that any launch
//! can run, and an *unchecked* variant for the launches that meet a [`Precondition`].
//!
//! ```text
//! simplify -> licm -> prove from source -+-> version loops                    checked
//!                                        '-> prove at launch -> version loops  unchecked
//! ```
//!
//! The user's API calls the unchecked variant the proven form. It may keep checks that no launch
//! can settle.

use super::cost::Cost;
use super::{bounds, compact, licm, simplify};
use crate::ids::Id;
use crate::ir::{Const, Input, Kernel, Op, Operand, StmtKind};
use crate::opt::vectorize;
use crate::text;
use crate::transform::{run, verified};
use crate::verify::{self, Verified};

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
    let kernel = run("simplify", kernel, |kernel| {
        licm::invariants(simplify(vectorize::settle_alignments(kernel)))
    });
    let checked = run("prove from source", kernel, |kernel| {
        without_dead_code(bounds::prove_from_source(kernel))
    });
    Optimized {
        unchecked: unchecked_variant(&checked),
        checked: finish(checked),
    }
}

fn without_dead_code(mut kernel: Kernel) -> Kernel {
    simplify::dce::run(&mut kernel);
    kernel
}

/// The unchecked variant, if the cost model says that it pays.
fn unchecked_variant(checked: &Kernel) -> Option<(Precondition, Verified)> {
    let before = Cost::of(checked, &checked.body);
    if !before.may_fall() {
        return None;
    }
    let mut kernel = licm::invariants(simplify(bounds::assume_small(checked.clone())));
    let mut precondition = without_dead_code(bounds::prove_at_launch(&mut kernel));
    compact::variables(&mut precondition);
    let kernel = verified("prove at launch", without_dead_code(kernel));
    Cost::of(&kernel, &kernel.body).pays(before).then(|| {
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

/// A condition on a launch's grid, lengths and arguments. It is held as a kernel of straight-line
/// arithmetic that ends in one check.
#[derive(Clone, Debug)]
pub struct Precondition(Verified);

impl Precondition {
    /// The precondition as text.
    pub fn print(&self) -> String {
        text::print(&self.0)
    }

    /// Reads what [`Precondition::print`] wrote.
    pub fn parse(text: &str) -> Result<Self, verify::ParseError> {
        verify::parse(text).map(Self)
    }

    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.0.body.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Let(_, Op::Input(input)) => Some(input),
            _ => None,
        })
    }

    /// Whether it holds, given the bits of each of its [inputs](Precondition::inputs) in order.
    /// Once `scratch` has grown, this allocates nothing.
    pub fn holds(&self, inputs: &[u64], scratch: &mut Vec<Const>) -> bool {
        let kernel: &Kernel = &self.0;
        let mut inputs = inputs.iter();
        scratch.resize(kernel.values.len(), false.into());
        kernel.body.iter().all(|stmt| {
            let known = |a: Operand| a.constant().or(a.value().map(|a| scratch[a.index()]));
            let StmtKind::Let(value, op) = stmt.kind else {
                return matches!(stmt.kind, StmtKind::Check(test, ..) if known(test) == Some(true.into()));
            };
            let ty = kernel.values[value].ty;
            let result = match op {
                Op::Input(_) => inputs.next().map(|bits| Const::new(ty, *bits)),
                _ => op.eval(ty, known),
            };
            result.map(|result| scratch[value.index()] = result).is_some()
        })
    }
}
