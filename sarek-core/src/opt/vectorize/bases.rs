//! Splits an index into a base and a constant: `4 * (i + 1) + 2` has the base `4 * i` and the
//! offset 6.
//!
//! A base is the index's [polynomial](Ssa::sum) without its constant term. So two indices share one
//! only if they differ by a constant in their type's wrapping arithmetic.

use crate::analysis::{Alignment, Atom, Poly, Ssa, Zeros};
use crate::collections::SortedMap;
use crate::ids::IdMap;
use crate::ir::{Kernel, Op, Operand, Scalar};
use crate::layout::Layout;

crate::ids! {
    /// An expression without a constant term.
    pub(super) struct Base;
}

/// An integer as a sum.
#[derive(Clone, Copy)]
pub(super) struct Split {
    /// `None` for a constant.
    pub base: Option<Base>,
    /// The constant's bits, extended by its top one.
    pub offset: i64,
}

/// A 32-bit base plus a constant, extended from a type to 64 bits.
type Widened = (Option<Base>, i64, Scalar);

pub(super) struct Bases {
    ssa: Ssa,
    alignment: Alignment,
    bases: SortedMap<Poly, Base>,
    zeros: IdMap<Base, Zeros>,
    /// The atom that stands for each widened base. These are numbered after the values' atoms.
    widened: SortedMap<Widened, Atom>,
    widened_zeros: SortedMap<Atom, Zeros>,
}

impl Bases {
    pub fn of(kernel: &Kernel, layout: &Layout) -> Self {
        let ssa = Ssa::of(kernel);
        Self {
            alignment: Alignment::of(kernel, layout, &ssa),
            ssa,
            bases: SortedMap::new(),
            zeros: IdMap::default(),
            widened: SortedMap::new(),
            widened_zeros: SortedMap::new(),
        }
    }

    pub fn zeros(&self, base: Option<Base>) -> Zeros {
        base.map_or(Zeros::ALL, |base| self.zeros[base])
    }

    /// The form of an index that the kernel had from the start.
    pub fn index(&mut self, index: Operand) -> Split {
        let sum = self.ssa.sum(index);
        let mut parts = Vec::new();
        if self.ssa.ty(index).size() == 8 {
            for atom in sum.atoms() {
                parts.extend(self.widening(atom).map(|part| (atom, part)));
            }
        }
        let sum = sum.substitute(&parts).unwrap_or(sum);
        let constant = sum.offset();
        let offset = match self.ssa.ty(index).size() {
            8 => constant as i64,
            _ => (constant as i32).into(),
        };
        let base = self.base(sum.plus(-constant));
        Split { base, offset }
    }

    /// What an atom equals, if it is a 32-bit integer extended to 64 bits. A sum cannot be taken
    /// through that, but for what it adds to the bits that are zero in its base.
    fn widening(&mut self, atom: Atom) -> Option<Poly> {
        let Op::Cast(word) = self.ssa.op(Ssa::value(atom).into())? else {
            return None;
        };
        let ty = self.ssa.ty(word);
        if !matches!(ty, Scalar::U32 | Scalar::I32) {
            return None;
        }
        let Split { base, offset } = self.index(word);
        let low = offset & ((1 << self.zeros(base).known) - 1);
        let rest = offset - low;
        let zeros = (self.zeros(base)).least(Zeros::exactly(rest.trailing_zeros()));
        let fresh = (self.ssa.values.len() + 1 + self.widened.len()) as Atom;
        let atom = *self.widened.get_or_insert_with((base, rest, ty), || fresh);
        self.widened_zeros.insert(atom, zeros);
        Some(Poly::atom(atom).plus(low.into()))
    }

    fn base(&mut self, sum: Poly) -> Option<Base> {
        sum.top()?;
        if let Some(base) = self.bases.get(&sum) {
            return Some(*base);
        }
        let mut least = Zeros::ALL;
        for (monomial, factor) in sum.terms() {
            let mut zeros = Zeros::exactly(factor.trailing_zeros());
            for atom in monomial.atoms() {
                zeros = zeros.total(match self.widened_zeros.get(&atom) {
                    Some(widened) => *widened,
                    None => self.alignment.zeros(Ssa::value(atom).into()),
                });
            }
            least = least.least(zeros);
        }
        let base = self.zeros.push(least);
        self.bases.insert(sum, base);
        Some(base)
    }
}
