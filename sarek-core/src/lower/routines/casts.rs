//! Casts an `f32` to a 64-bit type by moving its bits.
//!
//! Never touches another cast.

use super::negate_if;
use crate::ir::{Builder, Const, Kernel, Op, Operand, Scalar};
use crate::lower::math::{Encoding, Math};
use crate::lower::rewrite;

/// Leaves no cast from an `f32` to an `f64`, a `u64` or an `i64`.
pub(crate) fn widen_f32(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Cast(a) if b.ty(a) == Scalar::F32 && ty == Scalar::F64 => Some(to_f64(b, a)),
        Op::Cast(a) if b.ty(a) == Scalar::F32 && ty.size() == 8 => Some(to_integer(b, a, ty)),
        _ => None,
    })
}

/// Puts the exponent and the fraction into an `f64`'s fields as they are. One exact product then
/// makes up for the other bias, for a zero and a subnormal too.
fn to_f64(b: &mut Builder, a: Operand) -> Operand {
    let (from, to) = (Encoding::of(Scalar::F32), Encoding::of(Scalar::F64));
    let spare = to.fraction_bits - from.fraction_bits;
    let bits = b.bitcast(a, from.uint);
    let magnitude = from.magnitude(b, bits);
    let (moved, finite) = (
        b.cast(magnitude, to.uint),
        b.lt(magnitude, from.int(from.infinity)),
    );
    let (moved, top) = (b.shl(moved, spare), b.select(finite, 0u64, to.infinity));
    let moved = b.or(moved, top);
    let moved = b.bitcast(moved, to.float);
    let scale = u64::from(2 * to.bias - from.bias) * to.unit;
    let scaled = b.mul(moved, Const::new(to.float, scale));
    // With the sign added last, `fast_math` cannot regroup that product with the user's next one.
    let (scaled, sign) = (b.bitcast(scaled, to.uint), b.and(bits, from.int(from.sign)));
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
