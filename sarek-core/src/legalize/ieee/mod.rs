//! Gives IEEE 754 results on a driver that flushes subnormals to zero, rounds `fma` twice, or
//! rewrites float arithmetic as if it were exact.
//!
//! [`FloatFaults`] says which operations the driver gets wrong, and only those are replaced:
//!
//! | Fault | Replacement |
//! |---|---|
//! | a comparison flushes | an integer comparison of the bits |
//! | `f64 as f32` flushes | an `f64` addition that rounds to a subnormal's bits |
//! | `fma` is split | [`fma::in_integers`] |
//! | `+`, `-`, `*` or `fma` flushes | the instruction, behind a [guard](regions) that rarely fails |
//! | arithmetic is rewritten | the instruction, on [operands that the driver cannot see through](opaque) |
//! | a NaN is assumed not to occur | an integer comparison of the bits |
//!
//! Division, roots, rounding and the other casts are lowered so that flushing cannot change them.
//! The math library is written so too, and its `fma`s say that they [may flush](Subnormals::MayFlush).

mod fma;
mod guard;
mod opaque;
mod regions;
#[cfg(test)]
mod tests;

pub(crate) use opaque::hide_operands;
pub(crate) use regions::guard_arithmetic;

use crate::ir::math::{Encoding, Math};
use crate::ir::{
    AtomicOp, BinaryOp, Builder, CompareOp, Kernel, Op, Operand, Scalar, StmtKind, Subnormals,
    contains,
};
use crate::transform::rewrite;

/// What a driver gets wrong in floats of one width. To flush is to read a subnormal operand as zero,
/// or to give zero for a subnormal result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WidthFaults {
    /// Addition or subtraction flushes.
    pub flushes_add: bool,
    /// Multiplication flushes.
    pub flushes_mul: bool,
    /// `fma` flushes.
    pub flushes_fma: bool,
    /// Comparisons flush.
    pub flushes_compare: bool,
    /// A cast to this width from a wider float flushes.
    pub flushes_cast: bool,
    /// `fma` rounds the product before it adds.
    pub splits_fma: bool,
    /// Arithmetic is rewritten by rules that change results, such as `x + 0.0` to `x`, or a product
    /// and a sum to an `fma`.
    pub rewrites: bool,
    /// Comparisons assume that no operand is a NaN.
    pub ignores_nan: bool,
}

impl WidthFaults {
    /// Whether any operation flushes.
    pub fn flushes(self) -> bool {
        self.flushes_add
            || self.flushes_mul
            || self.flushes_fma
            || self.flushes_compare
            || self.flushes_cast
    }
}

/// What a driver gets wrong in floats. The default has no faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatFaults {
    /// The faults in `f32`.
    pub f32: WidthFaults,
    /// The faults in `f64`.
    pub f64: WidthFaults,
}

impl FloatFaults {
    /// The faults in `ty`. An integer type has none.
    pub(crate) fn of(self, ty: Scalar) -> WidthFaults {
        match ty {
            Scalar::F32 => self.f32,
            Scalar::F64 => self.f64,
            _ => WidthFaults::default(),
        }
    }

    /// Whether [`hide_operands`] has anything to do.
    pub(crate) fn include_rewriting(self) -> bool {
        [self.f32, self.f64]
            .iter()
            .any(|faults| faults.rewrites || faults.ignores_nan)
    }

    /// Whether the faults could change what `kernel` computes. `fast_math` accepts them.
    pub fn affect(self, kernel: &Kernel) -> bool {
        let is_affected = |stmt: &StmtKind| {
            let StmtKind::Let(value, op) = *stmt else {
                return false;
            };
            let faults = self.of(kernel.values[value].ty);
            // Most float operations are lowered to arithmetic and comparisons.
            let mut is_rewritten = false;
            op.for_each_operand(|a| {
                let faults = self.of(kernel.ty(a));
                is_rewritten |= faults.rewrites || faults.ignores_nan;
            });
            match op {
                _ if is_rewritten => true,
                Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => faults.flushes_add,
                Op::Atomic(AtomicOp::FloatAdd, ..) => faults.flushes_add,
                Op::Binary(BinaryOp::Mul, ..) => faults.flushes_mul,
                // This may become a product with the reciprocal.
                Op::Binary(BinaryOp::Div, _, Operand::Const(_)) => faults.flushes_mul,
                Op::Binary(BinaryOp::Min | BinaryOp::Max, ..) => faults.flushes_compare,
                Op::Compare(_, a, _) => self.of(kernel.ty(a)).flushes_compare,
                Op::Fma(.., Subnormals::MayFlush) => faults.splits_fma,
                Op::Fma(..) => faults.flushes_fma || faults.splits_fma,
                Op::Cast(a) => faults.flushes_cast && kernel.ty(a) == Scalar::F64,
                _ => false,
            }
        };
        !kernel.fast_math && contains(&kernel.body, is_affected)
    }
}

/// Replaces the faulty operations that need no guard: comparisons, casts and a split `fma`.
pub(crate) fn single_operations(kernel: Kernel, faults: FloatFaults) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        // A value is compared with itself only to find a NaN.
        Op::Compare(op, x, y) if x != y && faults.of(b.ty(x)).flushes_compare => {
            Some(compare_bits(b, op, x, y))
        }
        Op::Cast(a) if b.ty(a) == Scalar::F64 && faults.of(ty).flushes_cast => Some(narrow(b, a)),
        Op::Fma(x, y, z, _) if faults.of(ty).splits_fma => Some(fma::in_integers(b, [x, y, z])),
        _ => None,
    })
}

/// Compares floats as integers. A comparison with a normal constant needs this too, since a driver
/// turns `if x < 1.0 { x } else { 1.0 }` into a minimum that flushes `x`.
fn compare_bits(b: &mut Builder, op: CompareOp, x: Operand, y: Operand) -> Operand {
    let f = Encoding::of(b.ty(x));
    let signed = match f.float {
        Scalar::F32 => Scalar::I32,
        _ => Scalar::I64,
    };
    // A rank is the magnitude's bits with the float's sign, so both zeros have rank 0.
    let [(x_rank, x_is_nan), (y_rank, y_is_nan)] = [x, y].map(|a| {
        let bits = b.bitcast(a, f.uint);
        let magnitude = f.magnitude(b, bits);
        let is_negative = b.ge(bits, f.int(f.sign));
        let negated = b.sub(f.int(0), magnitude);
        let rank = b.select(is_negative, negated, magnitude);
        (b.bitcast(rank, signed), b.gt(magnitude, f.int(f.infinity)))
    });
    let holds = b.compare(op, x_rank, y_rank);
    let is_unordered = b.or(x_is_nan, y_is_nan);
    b.select(is_unordered, op == CompareOp::Ne, holds)
}

/// `a as f32`. Floats next to 2^-97 are as far apart in `f64` as the subnormals are in `f32`, so
/// adding that to a tiny number rounds it, and leaves the subnormal's bits in the low word.
fn narrow(b: &mut Builder, a: Operand) -> Operand {
    let (from, to) = (Encoding::of(Scalar::F64), Encoding::of(Scalar::F32));
    let least_normal = f64::from(f32::MIN_POSITIVE);
    let bits = b.bitcast(a, from.uint);
    let magnitude = from.magnitude(b, bits);
    let is_tiny = b.lt(magnitude, least_normal.to_bits());

    let size = b.bitcast(magnitude, from.float);
    let rounder = least_normal * f64::from(1 << (from.fraction_bits - to.fraction_bits));
    let rounded = b.add(size, rounder);
    let rounded = b.bitcast(rounded, from.uint);
    let fraction = b.cast(rounded, to.uint);
    let high_word = b.shr(bits, 32u32);
    let high_word = b.cast(high_word, to.uint);
    let sign = b.and(high_word, to.int(to.sign));
    let tiny = b.or(fraction, sign);
    let tiny = b.bitcast(tiny, to.float);

    let ordinary = b.cast(a, to.float);
    b.select(is_tiny, tiny, ordinary)
}
