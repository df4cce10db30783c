//! Replaces the integer operations that a target lacks, or defines for fewer operands than Rust
//! does.
//!
//! These passes make no narrow integers, and all but [`dot`] follow [`widen`](super::widen), so that
//! every integer has 32 or 64 bits.

use crate::ir::math::Math;
use crate::ir::{BinaryOp, Builder, Const, Kernel, Op, Operand, Scalar, StmtKind, UnaryOp};
use crate::transform::rewrite;

/// GLSL leaves oversized shifts undefined, PTX clamps the count and Rust masks it.
/// Masking here makes all three agree.
pub(crate) fn mask_shifts(kernel: Kernel) -> Kernel {
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(_, Op::Binary(BinaryOp::Shl | BinaryOp::Shr, a, count)) = stmt {
            *count = b.and(*count, b.ty(*a).bits() - 1);
        }
        None
    })
}

/// Counts trailing zeros as the leading zeros of the reversed bits.
pub(crate) fn trailing_zeros(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, _, op| {
        let Op::Unary(UnaryOp::TrailingZeros, a) = op else {
            return None;
        };
        let reversed = b.unary(UnaryOp::ReverseBits, a);
        Some(b.unary(UnaryOp::LeadingZeros, reversed))
    })
}

/// Leaves only `u32`s to count or reverse the bits of. It follows [`trailing_zeros`].
pub(crate) fn bits_of_words(kernel: Kernel) -> Kernel {
    use UnaryOp::{CountOnes, LeadingZeros, ReverseBits};
    rewrite::ops(kernel, |b, ty, op| {
        let Op::Unary(op @ (CountOnes | LeadingZeros | ReverseBits), a) = op else {
            return None;
        };
        if b.ty(a) == Scalar::U32 {
            return None;
        }
        let low_word = b.cast(a, Scalar::U32);
        let low = b.unary(op, low_word);
        if b.ty(a) == Scalar::I32 {
            return Some(b.cast(low, ty));
        }
        let high_word = b.shr(a, 32u32);
        let high_word = b.cast(high_word, Scalar::U32);
        let high = b.unary(op, high_word);
        Some(match op {
            CountOnes => b.add(low, high),
            LeadingZeros => {
                let empty = b.equal(high_word, 0u32);
                let both = b.add(low, 32u32);
                b.select(empty, both, high)
            }
            _ => {
                let (top, bottom) = (b.cast(low, ty), b.cast(high, ty));
                let top = b.shl(top, 32u32);
                b.or(top, bottom)
            }
        })
    })
}

/// Computes the upper half of a product from whole 64-bit products.
pub(crate) fn mul_high(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| {
        let Op::Binary(BinaryOp::MulHigh, x, y) = op else {
            return None;
        };
        if ty == Scalar::U64 {
            return Some(mul_high_by_halves(b, x, y));
        }
        let (x, y) = (b.cast(x, Scalar::U64), b.cast(y, Scalar::U64));
        let product = b.mul(x, y);
        let high = b.shr(product, 32u32);
        Some(b.cast(high, ty))
    })
}

/// The upper half of an unsigned product, computed in the operands' own type.
pub(super) fn mul_high_by_halves(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    let half = b.ty(x).bits() / 2;
    let low_mask = Const::new(b.ty(x), (1 << half) - 1);
    let halves = |b: &mut Builder, a| (b.and(a, low_mask), b.shr(a, half));
    // A product of two halves leaves room to add two more.
    let mul_add = |b: &mut Builder, x, y, carry| {
        let product = b.mul(x, y);
        b.add(product, carry)
    };
    let ((x0, x1), (y0, y1)) = (halves(b, x), halves(b, y));
    let lowest = b.mul(x0, y0);
    let carry = b.shr(lowest, half);
    let first = mul_add(b, x1, y0, carry);
    let (first_low, first_high) = halves(b, first);
    let second = mul_add(b, x0, y1, first_low);
    let second_high = b.shr(second, half);
    let top = mul_add(b, x1, y1, first_high);
    b.add(top, second_high)
}

/// Multiplies the bytes one by one.
pub(crate) fn dot(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, _, op| {
        let Op::Dot(x, y, mut sum) = op else {
            return None;
        };
        for above in [24u32, 16, 8, 0] {
            let mut byte = |word| {
                let top = b.shl(word, above);
                b.shr(top, 24u32)
            };
            let (x, y) = (byte(x), byte(y));
            let product = b.mul(x, y);
            sum = b.add(sum, product);
        }
        Some(sum)
    })
}

/// Vulkan leaves both of its signed remainders undefined for a negative operand, but not division.
pub(crate) fn signed_remainders(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Binary(BinaryOp::Rem, x, y) if ty.is_signed() => {
            let quotient = b.div(x, y);
            let whole = b.mul(quotient, y);
            Some(b.sub(x, whole))
        }
        _ => None,
    })
}
