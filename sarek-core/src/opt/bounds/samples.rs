//! Judges whether conditions are worth relying on, by evaluating them for made-up launches.
//!
//! A proof is sound whatever its conditions are. But a condition that fails sends a launch to the
//! checked variant, or a loop to its checked copy, and so costs every other check too. For example,
//! `start + 128 <= len` follows from `start <= len` if `len / 128 * 128 + 128 <= len`, which is
//! never so. No verdict here affects what a kernel computes.
//!
//! A variant may also be built for an actual launch that has failed the usual precondition. Every
//! condition must then hold in that launch.

use super::model::{Meaning, Model, Scope};
use crate::analysis::{Atom, Interval, Poly};
use crate::collections::HashedMap;
use crate::ids::Id;
use crate::ir::{Const, Input, Op, Operand, Scalar};

/// A made-up launch. Each input takes one of the values for its kind.
struct Launch {
    lengths: &'static [i128],
    grids: &'static [i128],
    others: &'static [i128],
}

const fn launch(
    lengths: &'static [i128],
    grids: &'static [i128],
    others: &'static [i128],
) -> Launch {
    Launch {
        lengths,
        grids,
        others,
    }
}

const ROUND: &[i128] = &[4, 8, 16, 64, 256];
const ODD: &[i128] = &[3, 7, 18, 31, 300];

/// The first [`ROOMY`] have round sizes and mostly long buffers. The rest have sizes in any order.
const LAUNCHES: [Launch; 20] = [
    launch(&[1 << 28], &[2], &[4]),
    launch(&[1 << 28], &[2], &[256]),
    launch(&[1 << 12], &[2], &[1 << 12]),
    launch(&[1 << 30], &[2], &[16]),
    launch(&[1 << 28], &[2], ROUND),
    launch(&[1 << 28], &[2], ROUND),
    launch(&[1 << 28], &[2], ROUND),
    launch(&[1 << 28], &[2], ROUND),
    launch(&[1 << 16, 1 << 22, 1 << 28], &[2], &[4, 8]),
    launch(&[1 << 16, 1 << 22, 1 << 28], &[2], &[4, 8]),
    launch(&[1 << 16, 1 << 22, 1 << 28], &[2], &[4, 8]),
    launch(&[1 << 16, 1 << 22, 1 << 28], &[2], &[4, 8]),
    launch(&[1 << 20], &[3], &[1100]),
    launch(&[3], &[40], &[31]),
    launch(&[1 << 20], &[40], &[3]),
    launch(ODD, &[1, 40], ODD),
    launch(ODD, &[1, 40], ODD),
    launch(ODD, &[1, 40], ODD),
    launch(ODD, &[1, 40], ODD),
    launch(ODD, &[1, 40], ODD),
];
const ROOMY: usize = 12;

/// The number that stands for the model's [actual launch](Model::launch).
const ACTUAL: usize = LAUNCHES.len();

/// How many operations deep a value is computed.
const MAX_DEPTH: u32 = 12;

/// The fixed atoms' values so far, by launch. `None` is a value that fails any guard.
#[derive(Default)]
pub(super) struct Samples(HashedMap<(usize, Atom), Option<i128>>);

impl Samples {
    /// Whether some launch meets all of the conditions.
    pub(super) fn can_hold(&mut self, model: &Model, conditions: &[Poly]) -> bool {
        match model.launch {
            Some(_) => self.hold(model, ACTUAL, conditions),
            None => (0..ROOMY).any(|launch| self.hold(model, launch, conditions)),
        }
    }

    /// Whether the conditions only exclude empty and enormous sizes.
    pub(super) fn are_usual(&mut self, model: &Model, conditions: &[Poly]) -> bool {
        let end = ACTUAL + usize::from(model.launch.is_some());
        (ROOMY..end).all(|launch| self.hold(model, launch, conditions))
    }

    fn hold(&mut self, model: &Model, launch: usize, conditions: &[Poly]) -> bool {
        conditions
            .iter()
            .all(|condition| self.poly(model, launch, condition) >= Some(0))
    }

    fn poly(&mut self, model: &Model, launch: usize, poly: &Poly) -> Option<i128> {
        let mut sum = 0i128;
        for &(monomial, mut term) in poly.terms() {
            for atom in monomial.atoms() {
                term = term.checked_mul(self.atom(model, launch, atom)?)?;
            }
            sum = sum.checked_add(term)?;
        }
        Some(sum)
    }

    fn atom(&mut self, model: &Model, launch: usize, atom: Atom) -> Option<i128> {
        if let Some(known) = self.0.get(&(launch, atom)) {
            return *known;
        }
        let result = self.evaluate(model, launch, model.meaning(atom));
        *self.0.get_or_insert_with((launch, atom), || result)
    }

    fn evaluate(&mut self, model: &Model, launch: usize, meaning: &Meaning) -> Option<i128> {
        let mut poly = |poly| self.poly(model, launch, poly);
        let value = |operand| Some(value(model, launch, operand, MAX_DEPTH)?.int());
        let fits = |number: &i128| *number <= u32::MAX.into();
        match meaning {
            Meaning::Value(own) => value((*own).into()).filter(fits),
            Meaning::Input(own) => Some(input(model, launch, *own)),
            Meaning::Local(local) => {
                Some(pick(LAUNCHES.get(launch)?.others, launch, local.index()))
            }
            Meaning::Power(count, bits) => {
                Some(1 << (value((*count).into())? % i128::from(*bits))).filter(fits)
            }
            Meaning::Min(a, b) => Some(poly(a)?.min(poly(b)?)),
            Meaning::Max(a, b) => Some(poly(a)?.max(poly(b)?)),
            Meaning::Bits(a, b) => Some(Interval::most_bits(poly(a)?.max(0), poly(b)?.max(0))),
            Meaning::Floor(a, b) => Some(poly(a)?.div_euclid(poly(b)?.max(1))),
            Meaning::Iteration(_) | Meaning::Quotient(_) | Meaning::Remainder(_) => {
                unreachable!("the atom varies")
            }
        }
    }
}

fn pick(values: &[i128], launch: usize, key: usize) -> i128 {
    let seed = (key as u64 + 1).wrapping_mul(2 * launch as u64 + 0x9e37_79b9_7f4a_7c15);
    let mixed = (seed ^ seed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40;
    values[mixed as usize % values.len()]
}

fn input(model: &Model, launch: usize, input: Input) -> i128 {
    let Some(sizes) = LAUNCHES.get(launch) else {
        let bits = model.launch.and_then(|actual| actual.get(&input));
        return bits.map_or(0, |bits| i128::from(*bits));
    };
    match input {
        Input::Len(param) => pick(sizes.lengths, launch, param.index()),
        Input::GridDim(axis) => pick(sizes.grids, launch, axis as usize),
        Input::Arg(param, leaf) => pick(sizes.others, launch, 64 * leaf as usize + param.index()),
        _ => 1,
    }
}

/// A fixed value. Before a loop it may follow from memory or from a local, which are made up too.
fn value(model: &Model, launch: usize, operand: Operand, depth: u32) -> Option<Const> {
    let Operand::Value(own) = operand else {
        return operand.constant();
    };
    let ty = model.integers.ty(operand);
    let made_up = || match ty {
        Scalar::Bool => Some(true.into()),
        _ => {
            let values = LAUNCHES.get(launch)?.others;
            Some(Const::number(ty, pick(values, launch, own.index())))
        }
    };
    match model.integers.op(operand) {
        Some(Op::Input(own)) if ty.is_int() || launch == ACTUAL => {
            Some(Const::new(ty, input(model, launch, own) as u64))
        }
        Some(
            op @ (Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Select(..) | Op::Cast(_)),
        ) if depth > 0 && !ty.is_float() => {
            let result = op.eval(ty, |a| value(model, launch, a, depth - 1));
            // What comes before a loop is guarded by conditions that these launches ignore.
            let is_wild = |result: &Const| !(0..=u32::MAX.into()).contains(&result.int());
            match result {
                Some(result) if model.scope == Scope::Loop && is_wild(&result) => made_up(),
                result => result,
            }
        }
        _ => made_up(),
    }
}
