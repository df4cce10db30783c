//! Converts numbers between `f32` and the 16-bit formats in integer instructions, so that a driver
//! which flushes subnormals gets them right too. Nothing branches, so the CPU's code vectorises.
//!
//! [`nans`](super::nans) gives NaNs their bits.

use crate::ir::math::Math;
use crate::ir::{Builder, Half, Operand, Scalar};

/// What turns an `f16`'s exponent field into an `f32`'s.
const REBIAS: u32 = (127 - 15) << 23;

/// The `f32` that equals the low side of the `u32` `bits`. A NaN gives some NaN.
pub(super) fn widen(b: &mut Builder, half: Half, bits: Operand) -> Operand {
    let top = b.shl(bits, 16u32);
    if half == Half::Bf16 {
        return b.bitcast(top, Scalar::F32);
    }
    let magnitude = b.and(bits, 0x7fffu32);
    let is_finite = b.lt(magnitude, 0x7c00u32);
    let rebias = b.select(is_finite, REBIAS, 2 * REBIAS);
    let moved = b.shl(magnitude, 13u32);
    let normal = b.add(moved, rebias);

    // A subnormal is its bits times 2^-24. The cast normalises them, and a zero stays zero.
    let whole = b.bitcast(magnitude, Scalar::I32);
    let whole = b.cast(whole, Scalar::F32);
    let whole = b.bitcast(whole, Scalar::U32);
    let whole = b.at_least(whole, 24u32 << 23);
    let subnormal = b.sub(whole, 24u32 << 23);

    let is_normal = b.ge(magnitude, 0x0400u32);
    let wide = b.select(is_normal, normal, subnormal);
    let sign = b.and(top, 1u32 << 31);
    let wide = b.or(wide, sign);
    b.bitcast(wide, Scalar::F32)
}

/// The bits of the number nearest to the `f32` `a`, as a `u32`. A NaN gives anything.
pub(super) fn narrow(b: &mut Builder, half: Half, a: Operand) -> Operand {
    let bits = b.bitcast(a, Scalar::U32);
    if half == Half::Bf16 {
        return shift_to_nearest(b, bits, 16u32.into());
    }
    // Below the least normal `f16`, the exponent field stops at 1, which leaves the mantissa's
    // leading bit, and the shift grows instead.
    let magnitude = b.and(bits, u32::MAX >> 1);
    let field = b.shr(magnitude, 23u32);
    let field = b.at_most(field, 127u32 - 14);
    let excess = b.sub(field, 1u32);
    let excess = b.shl(excess, 23u32);
    let rebiased = b.sub(magnitude, excess);
    let shift = b.sub((127u32 - 14 + 13).into(), field);
    let shift = b.at_most(shift, 31u32);
    let rounded = shift_to_nearest(b, rebiased, shift);
    let rounded = b.at_most(rounded, 0x7c00u32);
    let sign = b.shr(bits, 16u32);
    let sign = b.and(sign, 0x8000u32);
    b.or(rounded, sign)
}

/// `bits >> shift`, rounded to nearest with ties to even.
fn shift_to_nearest(b: &mut Builder, bits: Operand, shift: Operand) -> Operand {
    let spare = b.sub(32u32.into(), shift);
    let below_half = b.shr((u32::MAX >> 1).into(), spare);
    let kept = b.shr(bits, shift);
    let odd = b.and(kept, 1u32);
    let bias = b.add(odd, below_half);
    let biased = b.add(bits, bias);
    b.shr(biased, shift)
}
