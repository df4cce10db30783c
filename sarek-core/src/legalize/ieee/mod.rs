//! Gives IEEE 754 results on a driver that flushes subnormals to zero, rounds `fma` twice, or
//! rewrites float arithmetic as if it were exact.
//!
//! [`FloatFaults`] says which operations the driver gets wrong, and only those are replaced:
//!
//! | Fault | Replacement |
//! |---|---|
//! | a comparison flushes | an integer comparison of the bits |
//! | `f64 as f32` flushes | an `f64` addition that rounds to a subnormal's bits |
//! | `fma` is split | a soft-float [`fma`] |
//! | `+`, `-`, `*` or `fma` flushes | the instruction, behind a [guard](regions) that rarely fails |
//! | arithmetic is rewritten | the instruction, on [operands that the driver cannot see through](opaque) |
//! | a NaN is assumed not to occur | an integer comparison of the bits |
//!
//! The guard is a floating-point filter, as in exact geometric predicates: the hardware's result
//! stands where a cheap test proves it right, and software computes the rest. On a driver that
//! flushes products:
//!
//! ```text
//! r = x * y   =>   r = x * y
//!                  if |x| < 2^-40 || |y| < 2^-40 {
//!                      if x or y is subnormal, or neither is zero and x * y may be below 2^-80 {
//!                          r = software_fma(x, y, -0.0)
//!                      }
//!                  }
//! ```
//!
//! **Soundness.** Flushing changes an operation only if an operand or the result is subnormal, and
//! [`guard`] shows that neither is where the test passes. Sums and products are special cases of
//! `fma`, so one software routine serves for all, and it uses only integers, which no float fault
//! touches. The tests run the corrected IR on a model of each faulty driver.
//!
//! Division, roots, rounding and the other casts are lowered so that flushing cannot change them.
//! The math library is written so too, and its `fma`s say that they
//! [may flush](crate::ir::Subnormals::MayFlush).

mod fma;
mod guard;
mod opaque;
mod regions;
#[cfg(test)]
pub(super) mod tests;

pub(crate) use opaque::hide_operands;
pub(crate) use regions::guard_arithmetic;

use crate::collections::MapEach;
use crate::ir::math::{Encoding, Math};
use crate::ir::{Builder, CompareOp, Kernel, Op, Operand, Scalar};
use crate::target::FloatFaults;
use crate::transform::rewrite;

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
    let [(x_rank, x_is_nan), (y_rank, y_is_nan)] = [x, y].map_each(|a| {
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
