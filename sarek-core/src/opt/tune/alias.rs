//! Alias analysis for two scalar accesses of one thread.
//!
//! Different memories never overlap. Within a memory, the difference of the two indices decides:
//! `i` and `i + 1` are apart, and so are `4 * i` and `4 * j + 1`, whatever wraps.

use crate::analysis::Ssa;
use crate::ir::{Address, Kernel};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    Never,
    Maybe,
    Always,
}

pub(super) fn overlap(kernel: &Kernel, ssa: &Ssa, a: &Address, b: &Address) -> Overlap {
    let ty = kernel.ty(a.index);
    if a.memory != b.memory {
        return Overlap::Never;
    }
    if a.ty.size() != b.ty.size() || ty != kernel.ty(b.index) {
        return Overlap::Maybe;
    }
    let Some(difference) = ssa.sum(a.index).sub(&ssa.sum(b.index)) else {
        return Overlap::Maybe;
    };
    // The low bits of the difference that its variable terms cannot change.
    let mut fixed = ty.bits();
    for (monomial, factor) in difference.terms() {
        if monomial.top().is_some() {
            fixed = fixed.min(factor.trailing_zeros());
        }
    }
    if difference.offset().trailing_zeros() < fixed {
        Overlap::Never
    } else if fixed == ty.bits() && a.ty == b.ty {
        Overlap::Always
    } else {
        Overlap::Maybe
    }
}
