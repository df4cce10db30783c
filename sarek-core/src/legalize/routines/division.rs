//! Divides 64-bit integers by long division in 32-bit steps, or by Granlund and Montgomery's
//! product with a reciprocal if the divisor is a constant. An earlier check excludes a zero divisor
//! and `MIN / -1`.

use super::negate_if;
use crate::collections::{HashedMap, MapEach};
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{
    BinaryOp, Builder, Const, Kernel, LoopHints, Op, Operand, Scalar, StmtKind, UnaryOp, Value,
    contains, walk,
};
use crate::transform::rewrite;

/// Leaves no `/` or `%` of 64-bit integers.
pub(crate) fn wide_integers(kernel: Kernel) -> Kernel {
    let is_wide_division = |stmt: &StmtKind| {
        matches!(*stmt, StmtKind::Let(_, Op::Binary(BinaryOp::Div | BinaryOp::Rem, x, _))
            if matches!(kernel.ty(x), Scalar::U64 | Scalar::I64))
    };
    if !contains(&kernel.body, is_wide_division) {
        return kernel;
    }
    // Simplification cannot merge two loops, so `x / y` and `x % y` in one list share theirs here.
    let lists = lists(&kernel);
    let mut earlier = HashedMap::default();
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), x, y)) = *stmt
        else {
            return None;
        };
        let divide = match b.ty(x) {
            Scalar::I64 => signed,
            Scalar::U64 => unsigned,
            _ => return None,
        };
        let quotient = *earlier.get_or_insert_with((lists[value], x, y), || divide(b, x, y));
        Some(if op == BinaryOp::Div {
            quotient
        } else {
            let whole = b.mul(quotient, y);
            b.sub(x, whole)
        })
    })
}

/// A number for the list that defines each value.
fn lists(kernel: &Kernel) -> IdMap<Value, u32> {
    let mut lists = kernel.values.side_table(0);
    let mut count = 0;
    walk(&kernel.body, &mut |stmt| {
        for list in stmt.kind.bodies() {
            count += 1;
            for &value in list.iter().flat_map(|member| member.kind.defined()) {
                lists[value] = count;
            }
        }
    });
    lists
}

fn signed(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    let [x_sign, y_sign] = [x, y].map_each(|a| b.lt(a, 0i64));
    let [x, y] = [(x, x_sign), (y, y_sign)].map_each(|(a, sign)| {
        let magnitude = negate_if(b, sign, a);
        b.cast(magnitude, Scalar::U64)
    });
    let quotient = unsigned(b, x, y);
    let sign = b.xor(x_sign, y_sign);
    let quotient = b.cast(quotient, Scalar::I64);
    negate_if(b, sign, quotient)
}

fn unsigned(b: &mut Builder, x: Operand, y: Operand) -> Operand {
    if let Some(y) = y.constant().map(Const::bits) {
        return by_constant(b, x, y);
    }
    let quotient = b.local(Scalar::U64, Some("quotient"));
    let both = b.or(x, y);
    let are_words = b.le(both, u64::from(u32::MAX));
    let divide_words = |b: &mut Builder| {
        let [x, y] = [x, y].map_each(|a| b.cast(a, Scalar::U32));
        let narrow = b.div(x, y);
        let wide = b.cast(narrow, Scalar::U64);
        b.set(quotient, wide);
    };
    b.branch(are_words, divide_words, |b| {
        let wide = in_steps(b, x, y);
        b.set(quotient, wide);
    });
    b.get(quotient)
}

/// Multiplies by the reciprocal, rounded up to 64 bits, or to 65 where that is too coarse.
fn by_constant(b: &mut Builder, x: Operand, y: u64) -> Operand {
    if y.count_ones() <= 1 {
        return b.shr(x, y.trailing_zeros());
    }
    let (shift, y) = (y.ilog2(), u128::from(y));
    let one = 1u128 << (64 + shift);
    let (reciprocal, excess) = (one / y + 1, y - one % y);
    let scaled = if excess <= 1 << shift {
        b.binary(BinaryOp::MulHigh, x, reciprocal as u64)
    } else {
        let finer = 2 * (one / y) + 2 * (one % y) / y + 1;
        // The top bit of that stands for `x` itself, and the mean of the two cannot overflow.
        let low = b.binary(BinaryOp::MulHigh, x, finer as u64);
        let gap = b.sub(x, low);
        let half = b.shr(gap, 1u32);
        b.add(low, half)
    };
    b.shr(scaled, shift)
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
    b.repeat(LoopHints::FINITE, |b, done| {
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
