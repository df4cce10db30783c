//! Divides `u64`s by long division in 32-bit steps. [`divide`](crate::opt::divide) has left no
//! other 64-bit division, and an earlier check excludes a zero divisor.

use crate::collections::MapEach;
use crate::ir::math::Math;
use crate::ir::{BinaryOp, Builder, Kernel, LoopHints, Op, Operand, Scalar, UnaryOp};
use crate::transform::rewrite;

/// Leaves no `/` of `u64`s.
pub(crate) fn wide_integers(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Binary(BinaryOp::Div, x, y) if ty == Scalar::U64 => Some(in_steps(b, x, y)),
        _ => None,
    })
}

/// Divides the top 32 bits of what is left by the top 16 of the divisor, rounded up. That is never
/// too much, and settles about 15 bits of the quotient.
fn in_steps(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    let (divisor, divisor_shift) = top_bits(b, y, 16);
    let round_up = b.at_most(divisor_shift, 1u32);
    let divisor = b.add(divisor, round_up);
    let [rest, digits] = ["rest", "digits"].map_each(|name| b.local(Scalar::U64, Some(name)));
    b.set(rest, x);
    b.set(digits, 0u64);
    b.repeat(LoopHints::ROLLED, |b, done| {
        let [left, so_far] = [rest, digits].map_each(|local| b.get(local));
        let is_done = b.lt(left, y);
        b.break_if(is_done, done);
        let (dividend, dividend_shift) = top_bits(b, left, 32);
        let step = b.div(dividend, divisor);
        let step = b.cast(step, Scalar::U64);
        let step = b.shl(step, dividend_shift);
        let step = b.shr(step, divisor_shift);
        let step = b.at_least(step, 1u64);
        let (so_far, taken) = (b.add(so_far, step), b.mul(step, y));
        b.set(digits, so_far);
        let left = b.sub(left, taken);
        b.set(rest, left);
    });
    b.get(digits)
}

/// `a` shifted right until it fits in this many bits, as a `u32`, and the count of that shift.
fn top_bits(b: &mut Builder, a: Operand, bits: u32) -> (Operand, Operand) {
    let zeros = b.unary(UnaryOp::LeadingZeros, a);
    let zeros = b.at_most(zeros, 64 - bits);
    let shift = b.sub((64 - bits).into(), zeros);
    let top = b.shr(a, shift);
    (b.cast(top, Scalar::U32), shift)
}
