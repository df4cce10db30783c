//! Finds the constant distances between the numbers that decide when a loop ends, such as the two
//! ends of `i - 1..i + 2`.
//!
//! A distance is exact if the numbers' polynomials differ by it. It may also be guessed, by looking
//! through `min`, `max`, selections and casts: `i..n.min(i + 3)` is 3 long in most threads. The
//! unrolled loop then runs behind a test of the guess.

use super::fold::{Known, MAX_OFFSET};
use super::loops::{ExitSlice, Loop};
use crate::analysis::{Poly, Ssa};
use crate::collections::CollectVec;
use crate::ir::{BinaryOp, Const, Kernel, Op, Operand, Value};

/// How many operations deep a guess looks.
const MAX_DEPTH: u32 = 5;

/// The most guesses for one number.
const MAX_GUESSES: usize = 8;

#[derive(Default)]
pub(super) struct Distances {
    /// The number that offsets count from.
    pub anchor: Option<Value>,
    pub known: Vec<(Value, Known)>,
    /// Those of `known` that need a test.
    pub guessed: Vec<(Value, Known)>,
}

impl Distances {
    pub(super) fn of(
        kernel: &Kernel,
        ssa: &Ssa,
        found: Loop,
        slice: &ExitSlice,
        may_guess: bool,
    ) -> Self {
        let mut numbers = Vec::new();
        let starts = slice.locals.iter();
        let starts = starts.filter_map(|local| found.entry.get(local)?.value());
        for value in starts.chain(slice.invariants.iter().copied()) {
            if kernel.values[value].ty.is_int() && !numbers.contains(&value) {
                numbers.push(value);
            }
        }
        let mut all = Self::default();
        for &value in &numbers {
            let ty = kernel.values[value].ty;
            let constant = |number| Known::Const(Const::number(ty, number));
            let sum = ssa.sum(value.into());
            if let Some(number) = sum.as_constant() {
                all.known.push((value, constant(number)));
                continue;
            }
            let anchor = *all.anchor.get_or_insert(value);
            if kernel.values[anchor].ty != ty {
                continue;
            }
            let exact = distance(&ssa.sum(anchor.into()), &sum);
            let guess = if !may_guess {
                None
            } else if numbers.len() == 1 {
                let own = guesses(kernel, ssa, value.into(), MAX_DEPTH);
                nearest(&[Poly::constant(0)], &own).map(constant)
            } else if exact.is_none() {
                let from = guesses(kernel, ssa, anchor.into(), MAX_DEPTH);
                let own = guesses(kernel, ssa, value.into(), MAX_DEPTH);
                nearest(&from, &own).map(Known::Offset)
            } else {
                None
            };
            if let Some(known) = guess.or(exact.map(Known::Offset)) {
                all.known.push((value, known));
            }
            all.guessed.extend(guess.map(|known| (value, known)));
        }
        all
    }
}

fn distance(from: &Poly, to: &Poly) -> Option<i128> {
    let distance = to.sub(from)?.as_constant()?;
    (distance.abs() <= MAX_OFFSET).then_some(distance)
}

/// The shortest constant distance other than zero, from any of one list to any of the other.
fn nearest(from: &[Poly], to: &[Poly]) -> Option<i128> {
    let mut nearest: Option<i128> = None;
    for from in from {
        for distance in to.iter().filter_map(|to| distance(from, to)) {
            if distance != 0 && nearest.is_none_or(|other| distance.abs() < other.abs()) {
                nearest = Some(distance);
            }
        }
    }
    nearest
}

/// Polynomials that a number often equals.
fn guesses(kernel: &Kernel, ssa: &Ssa, number: Operand, depth: u32) -> Vec<Poly> {
    use BinaryOp::{Add, Max, Min, Sub};
    let mut all = match ssa.op(number).filter(|_| depth > 0) {
        Some(Op::Cast(a)) if kernel.ty(a).is_int() => guesses(kernel, ssa, a, depth - 1),
        Some(Op::Binary(Min | Max, a, b) | Op::Select(_, a, b)) => {
            let mut all = guesses(kernel, ssa, a, depth - 1);
            all.append(&mut guesses(kernel, ssa, b, depth - 1));
            all
        }
        Some(Op::Binary(op @ (Add | Sub), a, b)) => {
            let a = guesses(kernel, ssa, a, depth - 1);
            let mut all = Vec::new();
            for b in guesses(kernel, ssa, b, depth - 1) {
                let b = if op == Sub { b.negated() } else { b };
                all.append(&mut a.iter().filter_map(|a| a.add(&b)).collect_vec());
            }
            all
        }
        _ => vec![ssa.sum(number)],
    };
    all.truncate(MAX_GUESSES);
    all
}
