//! Takes a float's bits apart into a mantissa and an exponent, and rounds those back into bits.
//! Software division, square roots and fused multiply-adds are built on these.

use crate::ir::math::{Encoding, Math};
use crate::ir::{Builder, Op, Operand, Scalar, Subnormals, UnaryOp};

/// A positive finite number, as `mantissa / unit * 2^(exponent - bias)`.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    /// At least `unit`, and less than twice that.
    pub mantissa: Operand,
    /// An `i32`.
    pub exponent: Operand,
}

/// Splits a normal number.
pub(super) fn split(b: &mut Builder, f: Encoding, magnitude: Operand) -> Parts {
    let fraction = b.and(magnitude, f.int(f.unit - 1));
    let exponent = b.shr(magnitude, f.fraction_bits);
    Parts {
        mantissa: b.or(fraction, f.int(f.unit)),
        exponent: b.cast(exponent, Scalar::I32),
    }
}

/// Splits a normal or subnormal number.
pub(super) fn normalize(b: &mut Builder, f: Encoding, magnitude: Operand) -> Parts {
    let exponent_bits = f.uint.bits() - 1 - f.fraction_bits;
    let zeros = b.unary(UnaryOp::LeadingZeros, magnitude);
    let zeros = b.at_least(zeros, exponent_bits);
    let shift = b.sub(zeros, exponent_bits);
    let shifted = b.shl(magnitude, shift);
    let Parts { mantissa, exponent } = split(b, f, shifted);
    let shift = b.cast(shift, Scalar::I32);
    let exponent = b.sub(exponent, shift);
    Parts { mantissa, exponent }
}

/// The bits of a number. A mantissa that was rounded up carries into the exponent.
pub(super) fn join(b: &mut Builder, f: Encoding, parts: Parts) -> Operand {
    let field = b.sub(parts.exponent, 1i32);
    let field = b.cast(field, f.uint);
    let field = b.shl(field, f.fraction_bits);
    b.add(field, parts.mantissa)
}

/// The bits of the float nearest to a positive number, which may be subnormal or infinite.
///
/// `digits` is the mantissa with two extra low bits. The last is a sticky bit: it is also set if
/// anything below it was.
pub(super) fn round(b: &mut Builder, f: Encoding, digits: Operand, exponent: Operand) -> Operand {
    // A subnormal result drops more than the two extra bits.
    let dropped = b.sub(3i32.into(), exponent);
    let dropped = b.at_least(dropped, 2i32);
    let dropped = b.at_most(dropped, f.fraction_bits as i32 + 4);
    let dropped = b.cast(dropped, Scalar::U32);
    let mantissa = shift_to_nearest_even(b, f, digits, dropped);
    let overflows = b.gt(exponent, 2 * f.bias as i32);
    let exponent = b.at_least(exponent, 1i32);
    let finite = join(b, f, Parts { mantissa, exponent });
    b.select(overflows, f.int(f.infinity), finite)
}

fn shift_to_nearest_even(b: &mut Builder, f: Encoding, a: Operand, count: Operand) -> Operand {
    let (kept, step) = (b.shr(a, count), b.shl(f.int(1), count));
    let odd = b.and(kept, f.int(1));
    let almost_step = b.sub(step, f.int(1));
    let almost_half = b.shr(almost_step, 1u32);
    let nudge = b.add(almost_half, odd);
    let nudged = b.add(a, nudge);
    b.shr(nudged, count)
}

/// A positive normal `f32` as the float of this encoding, which takes less work than a cast.
pub(super) fn from_estimate(b: &mut Builder, f: Encoding, estimate: Operand) -> Operand {
    let narrow = Encoding::of(Scalar::F32);
    if f.float == narrow.float {
        return estimate;
    }
    let bits = b.bitcast(estimate, narrow.uint);
    let bits = b.cast(bits, f.uint);
    let bits = b.shl(bits, f.fraction_bits - narrow.fraction_bits);
    let bits = b.add(bits, f.int(u64::from(f.bias - narrow.bias) * f.unit));
    b.bitcast(bits, f.float)
}

/// `x * y + z`, in code that is right whether or not the instruction flushes subnormals.
pub(super) fn fma(b: &mut Builder, x: Operand, y: Operand, z: Operand) -> Operand {
    b.op(b.ty(x), Op::Fma(x, y, z, Subnormals::MayFlush))
}

/// `whole - x * y`, by such an `fma`.
pub(super) fn remainder(b: &mut Builder, whole: Operand, x: Operand, y: Operand) -> Operand {
    let negated = b.unary(UnaryOp::Neg, x);
    fma(b, negated, y, whole)
}
