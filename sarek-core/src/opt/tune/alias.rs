//! Alias analysis for two scalar accesses of one thread.
//!
//! Different memories never overlap. Within a memory, the difference of the two indices decides:
//! `i` and `i + 1` are apart, and so are `4 * i` and `4 * j + 1`, whatever wraps. So are `i` and
//! `i + n`, if the interval of `n` is short and leaves out zero.

use crate::analysis::{Atom, Integers, Interval, Ssa};
use crate::ir::{Address, Kernel, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    Never,
    Maybe,
    Always,
}

pub(super) fn overlap(kernel: &Kernel, ssa: &Ssa, a: &Address, b: &Address) -> Overlap {
    compare(kernel, ssa, a, b, None)
}

/// Whether the load that defines `loaded` cannot read what a store before it in its list wrote.
pub(super) fn is_apart(
    kernel: &Kernel,
    integers: &Integers,
    loaded: Value,
    load: &Address,
    store: &Address,
) -> bool {
    let range = |atom| integers.range_at(loaded, Ssa::value(atom).into());
    compare(kernel, integers, load, store, Some(&range)) == Overlap::Never
}

fn compare(
    kernel: &Kernel,
    ssa: &Ssa,
    a: &Address,
    b: &Address,
    range: Option<&dyn Fn(Atom) -> Interval>,
) -> Overlap {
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
    let most = (1 << ty.bits()) - 1;
    let is_apart = range.is_some_and(|range| {
        let range = difference.range(range);
        range.is_within(Interval::new(1, most)) || range.is_within(Interval::new(-most, -1))
    });
    if is_apart || difference.offset().trailing_zeros() < fixed {
        Overlap::Never
    } else if fixed == ty.bits() && a.ty == b.ty {
        Overlap::Always
    } else {
        Overlap::Maybe
    }
}
