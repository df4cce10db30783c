//! Builds a kernel's unchecked variant, and the precondition on the grid, lengths and arguments
//! under which it may run.

use super::coverage::{Coverage, remove_checks};
use super::guard::Guard;
use super::model::{Model, Scope};
use crate::analysis::{Integers, Phi, Ssa, exit_test};
use crate::collections::{SortedMap, SortedSet};
use crate::ids::Id;
use crate::ir::{
    Builder, CompareOp, Const, Input, Kernel, Label, Location, Message, Op, Operand, Scalar, Span,
    StmtKind, Type, walk,
};
use crate::layout;
use crate::opt::KnownInputs;

/// The ceiling on a size. The sum of two sizes then fits in 32 bits.
const MAX_SIZE: u32 = i32::MAX as u32;

/// The ceiling on a loop's bound, which leaves room for a step past it.
const MAX_BOUND: u32 = 1 << 30;

/// How many operations back from a loop's test an argument counts as its bound.
const MAX_BOUND_DEPTH: u32 = 6;

/// Gives a ceiling to each input that is a size: threads along an axis, scalars in a buffer,
/// `usize` arguments, and the 32-bit arguments that end a loop which must not wrap, such as one
/// with a step or over `a..=b`. An input that is larger in the given `launch` gets none.
pub(in crate::opt) fn assume_small(mut kernel: Kernel, launch: Option<&KnownInputs>) -> Kernel {
    let ssa = Ssa::of(&kernel);
    let mut ceilings = Vec::new();
    let signature = &kernel.signature;
    let scalars = |param| {
        let ty = &signature.params[param].ty;
        let smallest = layout::leaves(ty)
            .into_iter()
            .map(|leaf| leaf.ty.size())
            .min();
        (layout::size_of(ty) / u64::from(smallest.unwrap_or(1))).max(1)
    };
    let mut add = |input| {
        let each = match input {
            Input::GridDim(axis) => signature.block[axis as usize].into(),
            Input::Len(param) => scalars(param),
            Input::Arg(param, leaf) if !is_usize(&signature.params[param].ty, leaf.into()) => {
                return ceilings.push((input, MAX_BOUND));
            }
            _ => 1,
        };
        ceilings.push((input, (u64::from(MAX_SIZE) / each) as u32));
    };
    for (param, info) in signature.params.iter() {
        if info.kind.access().is_some() {
            add(Input::Len(param));
        }
    }
    walk(&kernel.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let(_, Op::Input(input)) => match *input {
            Input::BlockId(axis) | Input::GridDim(axis) => add(Input::GridDim(axis)),
            Input::Arg(param, leaf) if is_usize(&signature.params[param].ty, leaf.into()) => {
                add(*input)
            }
            _ => {}
        },
        StmtKind::Loop(label, hints, body) if hints.finite && !is_plain(&ssa, *label) => {
            for test in body.iter().filter_map(exit_test) {
                arguments(&ssa, test, MAX_BOUND_DEPTH, &mut add);
            }
        }
        _ => {}
    });
    for (input, ceiling) in ceilings {
        if launch.and_then(|launch| launch.get(&input)) > Some(&ceiling.into()) {
            continue;
        }
        let least = kernel.ceilings.get_or_insert_with(input, || ceiling);
        *least = ceiling.min(*least);
    }
    kernel
}

/// Whether a loop has an induction variable, and no flag that says when its range is exhausted.
fn is_plain(ssa: &Ssa, label: Label) -> bool {
    ssa.head(label).is_some_and(|head| {
        let is_flag = |phi: &Phi| match phi.inputs.get(1).and_then(|next| ssa.op(*next)) {
            Some(Op::Compare(CompareOp::Eq, _, Operand::Const(end))) => end == Const::max(end.ty()),
            _ => false,
        };
        let counts = |phi| ssa.recurrence(head, phi).is_some();
        head.phis.iter().any(counts) && !head.phis.iter().any(is_flag)
    })
}

/// Whether the leaf at this position is a `usize`.
fn is_usize(ty: &Type, mut leaf: u64) -> bool {
    match ty {
        Type::Array(element, _) => is_usize(element, leaf % layout::leaf_count(element)),
        Type::Tuple(fields) | Type::Named(_, fields) => {
            for field in fields {
                match leaf.checked_sub(layout::leaf_count(field)) {
                    Some(later) => leaf = later,
                    None => return is_usize(field, leaf),
                }
            }
            false
        }
        _ => *ty == Type::Usize,
    }
}

/// Calls `found` on the 32-bit arguments that an operand is made of.
fn arguments(ssa: &Ssa, operand: Operand, depth: u32, found: &mut dyn FnMut(Input)) {
    match ssa.op(operand) {
        Some(Op::Input(input @ Input::Arg(..))) => {
            if matches!(ssa.ty(operand), Scalar::U32 | Scalar::I32) {
                found(input);
            }
        }
        Some(op) if depth > 0 && op.is_speculatable() => {
            op.for_each_operand(|a| arguments(ssa, a, depth - 1, found));
        }
        _ => {}
    }
}

/// Removes the checks that a launch can settle. Returns the precondition: a kernel of the same
/// signature whose checks pass only if the removed ones would, and every input is within its
/// ceiling. The ceilings in `given` are known to hold.
///
/// With a `launch`, a check stays if its conditions would fail there.
pub(in crate::opt) fn prove_at_launch(
    kernel: &mut Kernel,
    given: &SortedMap<Input, u32>,
    launch: Option<&KnownInputs>,
) -> Kernel {
    let integers = Integers::from_branches(kernel);
    let mut model = Model::new(kernel, &integers, Scope::Launch, 0..integers.steps.len());
    model.launch = launch;
    let coverage = Coverage::of(model, &SortedSet::new());

    let mut b = Builder::new(Kernel::new(kernel.signature.clone()), Span::new(0));
    let span = b.kernel.spans.push(Location {
        file: "".into(),
        line: 1,
    });
    let message = b.kernel.messages.push(Message {
        span,
        args: Vec::new(),
        pieces: Vec::new(),
    });
    let mut guard = Guard::new(&coverage.model, &mut b);
    guard.require(&coverage.conditions);
    for (&input, &ceiling) in kernel.ceilings.iter() {
        if given.get(&input) == Some(&ceiling) {
            continue;
        }
        let ty = match input {
            Input::Arg(param, leaf) => layout::field_type(
                layout::leaves(&kernel.signature.params[param].ty)[leaf as usize].ty,
            ),
            _ => Scalar::U32,
        };
        guard.require_ceiling(input, ty, ceiling);
    }
    for term in guard.terms() {
        b.push(StmtKind::Check(term, message, Vec::new()));
    }

    let checks = coverage.checks;
    remove_checks(&mut kernel.body, &mut checks.iter());
    b.kernel
}
