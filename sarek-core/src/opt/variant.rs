//! Splits a kernel into the form that any launch can run, and a faster one that most can.
//!
//! Never knows a target, or how a launch's inputs are stored.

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
    /// Right for every launch.
    pub checked: Verified,
    /// Right where its premise holds, unless the kernel has nothing to gain from one.
    pub unchecked: Option<(Precondition, Verified)>,
}

/// Simplifies the front end's output, and removes the checks that can be settled earlier.
pub fn optimize(kernel: Verified) -> Optimized {
    let kernel = run("simplify", kernel, |kernel| {
        licm::invariants(simplify(vectorize::settle_alignments(kernel)))
    });
    let general = run("prove from source", kernel, |kernel| {
        swept(bounds::prove_from_source(kernel))
    });
    Optimized {
        unchecked: prove(&general),
        checked: finish(general),
    }
}

fn swept(mut kernel: Kernel) -> Kernel {
    simplify::sweep::run(&mut kernel);
    kernel
}

fn prove(general: &Kernel) -> Option<(Precondition, Verified)> {
    let before = Cost::of(general, &general.body);
    if !before.may_fall() {
        return None;
    }
    let mut kernel = licm::invariants(simplify(bounds::assume_small(general.clone())));
    let mut premise = swept(bounds::prove_at_launch(&mut kernel));
    compact::variables(&mut premise);
    let kernel = verified("prove at launch", swept(kernel));
    Cost::of(&kernel, &kernel.body)
        .pays(before)
        .then(|| (Precondition(verified("premise", premise)), finish(kernel)))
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
    /// The premise as text.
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

    /// Whether it holds, given the bits of each of its [inputs](Precondition::inputs) in order. Once
    /// `scratch` has grown, this allocates nothing.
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
