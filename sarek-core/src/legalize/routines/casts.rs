//! Casts an `f32` to a 64-bit type by moving its bits.

use crate::ir::math::negate_if;
use crate::ir::math::{Encoding, Math};
use crate::ir::{Builder, Const, Kernel, Op, Operand, Scalar};
use crate::transform::rewrite;

/// Leaves no cast from an `f32` to an `f64`, a `u64` or an `i64`.
pub(crate) fn widen_f32(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Cast(a) if b.ty(a) == Scalar::F32 && ty == Scalar::F64 => Some(to_f64(b, a)),
        Op::Cast(a) if b.ty(a) == Scalar::F32 && ty.size() == 8 => Some(to_integer(b, a, ty)),
        _ => None,
    })
}

/// Moves the fraction and rebiases the exponent. A zero or a subnormal gets a leading one that an
/// exact subtraction then removes, so no step meets a subnormal.
fn to_f64(b: &mut Builder, a: Operand) -> Operand {
    let (from, to) = (Encoding::of(Scalar::F32), Encoding::of(Scalar::F64));
    let bits = b.bitcast(a, from.uint);
    let magnitude = from.magnitude(b, bits);
    let moved = b.cast(magnitude, to.uint);
    let moved = b.shl(moved, to.fraction_bits - from.fraction_bits);

    let rebias = u64::from(to.bias - from.bias) * to.unit;
    let least_normal = rebias + to.unit;
    let is_finite = b.lt(magnitude, from.int(from.infinity));
    let is_tiny = b.lt(magnitude, from.int(from.unit));
    let offset = b.select(is_finite, rebias, 2 * rebias);
    let offset = b.select(is_tiny, least_normal, offset);
    let moved = b.add(moved, offset);
    let moved = b.bitcast(moved, to.float);
    let leading_one = b.select(is_tiny, f64::from_bits(least_normal), 0f64);
    let scaled = b.sub(moved, leading_one);
    // With the sign added last, `fast_math` cannot regroup that difference with the user's next
    // one.
    let scaled = b.bitcast(scaled, to.uint);
    let sign = b.and(bits, from.int(from.sign));
    let sign = b.cast(sign, to.uint);
    let sign = b.shl(sign, 32u32);
    let result = b.or(scaled, sign);
    b.bitcast(result, to.float)
}

/// Shifts the mantissa down from the top of a `u64`.
fn to_integer(b: &mut Builder, a: Operand, ty: Scalar) -> Operand {
    let f = Encoding::of(Scalar::F32);
    let bits = b.bitcast(a, f.uint);
    // Without a sign to keep, a negative number has an exponent that is out of range.
    let magnitude = if ty.is_signed() {
        f.magnitude(b, bits)
    } else {
        bits
    };
    let exponent = b.shr(magnitude, f.fraction_bits);
    let count = b.sub((f.bias + 63).into(), exponent);
    let mantissa = b.shl(bits, 31 - f.fraction_bits);
    let mantissa = b.or(mantissa, 1u32 << 31);
    let mantissa = b.cast(mantissa, Scalar::U64);
    let mantissa = b.shl(mantissa, 32u32);
    let whole = b.shr(mantissa, count);
    let (whole, in_range) = (b.cast(whole, ty), b.lt(count, 64u32));
    let mut result = b.select(in_range, whole, Const::zero(ty));
    let (min, max) = (Const::min(ty), Const::max(ty));
    if ty.is_signed() {
        let negative = b.ge(bits, f.int(f.sign));
        result = negate_if(b, negative, result);
        let under = b.le(a, Const::number(f.float, min.int()));
        result = b.select(under, min, result);
    }
    let over = b.ge(a, Const::number(f.float, max.int() + 1));
    b.select(over, max, result)
}
