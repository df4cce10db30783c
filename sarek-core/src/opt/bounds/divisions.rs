//! Ties a quotient to its remainder: `i = w * (i / w) + i % w`.
//!
//! A division by something fixed gets two atoms, whichever of its results the kernel computes and
//! however it spells them. So under `i % w + 1 < w`, the prover can rewrite `i + 1` in terms of the
//! two, and find that it is still in the same row.

use super::model::{Conditional, Meaning, Model};
use crate::analysis::{Atom, Interval, Poly};
use crate::collections::SortedMap;
use crate::ir::{BinaryOp, Op, Operand, Value};

pub(super) struct Division {
    pub dividend: Operand,
    /// It is fixed, and an earlier check excludes zero.
    pub divisor: Poly,
    /// Whether it rounds down, as a shift does, and not towards zero.
    pub floors: bool,
    pub quotient: Atom,
    pub remainder: Atom,
    /// `dividend - divisor * quotient - remainder`, which is zero.
    pub identity: Option<Conditional>,
}

#[derive(Default)]
pub(super) struct Divisions {
    pub all: Vec<Division>,
    /// Each one's position, by its dividend, its rounding and its divisor.
    positions: SortedMap<(Value, bool, Poly), usize>,
    by_atom: SortedMap<Atom, Vec<usize>>,
}

impl Divisions {
    /// The positions of the divisions whose identities have this atom.
    pub(super) fn about(&self, atom: Atom) -> &[usize] {
        self.by_atom.get(&atom).map_or(&[], Vec::as_slice)
    }
}

impl Model<'_> {
    /// The atom for an operation that is a quotient or a remainder by something fixed.
    pub(super) fn part_of_division(&mut self, op: Op) -> Option<Atom> {
        let Op::Binary(op, a, b) = op else {
            return None;
        };
        let ty = self.integers.ty(a);
        let (divisor, floors) = match (op, b.constant()) {
            (BinaryOp::Div | BinaryOp::Rem, _) if self.is_fixed(b) => {
                (self.form(b).poly.clone(), false)
            }
            (BinaryOp::Shr, Some(_)) => (self.power(b, ty)?, true),
            (BinaryOp::And, Some(mask)) if (mask.int() + 1).count_ones() == 1 => {
                (Poly::constant(mask.int() + 1), true)
            }
            _ => return None,
        };
        let at = self.division(a, divisor, floors);
        Some(match op {
            BinaryOp::Div | BinaryOp::Shr => self.divisions.all[at].quotient,
            _ => self.divisions.all[at].remainder,
        })
    }

    /// The position of a division, which is added if it is new.
    fn division(&mut self, dividend: Operand, divisor: Poly, floors: bool) -> usize {
        let root = self.integers.root(dividend);
        let at = self.divisions.all.len();
        if let Some(root) = root.value() {
            let key = (root, floors, divisor.clone());
            let first = *self.divisions.positions.get_or_insert_with(key, || at);
            if first != at {
                return first;
            }
        }
        let ty = self.integers.ty(dividend);
        // Other code may share the atoms, so their ranges rely on no condition around this one.
        let (a, b) = (self.value_range(root), self.range(&divisor));
        let ranges = if floors {
            let most = if a.low < 0 { b.low - 1 } else { a.high };
            [
                Interval::new(a.low.div_euclid(b.low), a.high.div_euclid(b.low)),
                Interval::new(0, most.min(b.low - 1)),
            ]
        } else {
            [BinaryOp::Div, BinaryOp::Rem].map(|op| {
                let exact = a.binary(op, b, ty.bits());
                exact.map_or(Interval::all(ty), |exact| exact.wrapped(ty))
            })
        };
        let quotient = self.varying_atom(Meaning::Quotient(at), ranges[0]);
        let remainder = self.varying_atom(Meaning::Remainder(at), ranges[1]);
        let Conditional { poly, needs } = self.exact(dividend);
        let whole = divisor.mul(&Poly::atom(quotient));
        let zero = whole.and_then(|whole| poly.sub(&whole)?.sub(&Poly::atom(remainder)));
        for atom in zero.iter().flat_map(Poly::atoms) {
            if self.divisions.about(atom).last() != Some(&at) {
                self.divisions.by_atom.get_or_default(atom).push(at);
            }
        }
        self.divisions.all.push(Division {
            dividend,
            divisor,
            floors,
            quotient,
            remainder,
            identity: zero.map(|poly| Conditional { poly, needs }),
        });
        at
    }

    /// Gives `i - i / w * w` the remainder's atom, and leaves any other form as it is.
    pub(super) fn as_remainder(&self, mut form: Conditional) -> Conditional {
        if let Some(&Meaning::Quotient(at)) = form.poly.top().map(|top| self.meaning(top))
            && let Some(identity) = &self.divisions.all[at].identity
            && let remainder = Poly::atom(self.divisions.all[at].remainder)
            && form.poly.sub(&identity.poly).as_ref() == Some(&remainder)
        {
            form.poly = remainder;
            form.needs.extend(identity.needs.clone());
        }
        form
    }
}
