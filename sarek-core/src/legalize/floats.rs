//! Replaces float operations whose zeros, subnormals, infinities or NaNs a target gets wrong.
//!
//! Vulkan's float controls cover arithmetic, but neither conversions to integers nor the rounding
//! functions of `GLSL.std.450`. These passes follow [`widen`](super::widen).

use crate::collections::MapEach;
use crate::ir::math::{Encoding, Math};
use crate::ir::{
    BinaryOp, Builder, CompareOp, Const, Kernel, Op, Operand, Scalar, StmtKind, UnaryOp, walk,
};
use crate::transform::rewrite;

/// Multiplies by the reciprocal of a constant divisor where both are normal powers of two.
pub(crate) fn exact_reciprocals(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Binary(BinaryOp::Div, x, Operand::Const(y)) if ty.is_float() => {
            let f = Encoding::of(ty);
            let magnitude = y.bits() & !f.sign;
            let exact =
                magnitude.is_multiple_of(f.unit) && (f.unit..2 * f.one).contains(&magnitude);
            let reciprocal = BinaryOp::Div.eval(Const::number(ty, 1), y)?;
            exact.then(|| b.mul(x, reciprocal))
        }
        _ => None,
    })
}

/// Under `fast_math`, multiplies by the hardware's reciprocal root of an `f32` instead of dividing
/// by its root.
pub(crate) fn reciprocal_roots(kernel: Kernel) -> Kernel {
    if !kernel.fast_math {
        return kernel;
    }
    let mut squares = kernel.values.side_table(None);
    rewrite::statements(kernel, |b, stmt| match *stmt {
        StmtKind::Let(root, Op::Unary(UnaryOp::Sqrt, a)) if b.ty(a) == Scalar::F32 => {
            squares[root] = Some(a);
            None
        }
        StmtKind::Let(_, Op::Binary(BinaryOp::Div, x, Operand::Value(root))) => {
            let inverse = b.unary(UnaryOp::NativeRsqrt, (*squares.get(root)?)?);
            Some(if x == 1f32.into() {
                inverse
            } else {
                b.mul(x, inverse)
            })
        }
        _ => None,
    })
}

/// Does `Neg` and `Abs` on a float's bits, since hardware may lose a NaN's sign or flush a
/// subnormal. Those in `free`, which it applies to an operand at no cost, stay where only
/// arithmetic reads the result. So does an `Abs` that is only compared with normal constants.
///
/// `divides` says that a division is arithmetic, and will not be lowered to work on bits.
pub(crate) fn sign_bits(kernel: Kernel, free: &[UnaryOp], divides: bool) -> Kernel {
    use BinaryOp::{Add, Div, Mul, Sub};
    let mut bits_are_seen = kernel.values.side_table(false);
    let mut subnormals_matter = kernel.values.side_table(false);
    walk(&kernel.body, &mut |stmt| {
        let is_arithmetic = match stmt.kind {
            StmtKind::Let(_, Op::Compare(_, _, Operand::Const(bound))) if is_normal(bound) => {
                return;
            }
            StmtKind::Let(_, Op::Binary(op, ..)) => {
                matches!(op, Add | Sub | Mul) || (op == Div && divides)
            }
            StmtKind::Let(_, Op::Fma(..) | Op::Compare(..)) => true,
            _ => false,
        };
        stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                subnormals_matter[value] = true;
                bits_are_seen[value] |= !is_arithmetic;
            }
        });
    });
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, Op::Unary(op @ (UnaryOp::Neg | UnaryOp::Abs), a)) = *stmt else {
            return None;
        };
        let stays = !subnormals_matter[value] || (free.contains(&op) && !bits_are_seen[value]);
        if !b.ty(a).is_float() || stays {
            return None;
        }
        let f = Encoding::of(b.ty(a));
        let bits = b.bitcast(a, f.uint);
        let bits = match op {
            UnaryOp::Neg => b.xor(bits, f.int(f.sign)),
            _ => f.magnitude(b, bits),
        };
        Some(b.bitcast(bits, f.float))
    })
}

fn is_normal(constant: Const) -> bool {
    match constant.ty() {
        Scalar::F32 => (constant.float() as f32).is_normal(),
        Scalar::F64 => constant.float().is_normal(),
        _ => false,
    }
}

/// Takes the least or greatest of two floats by comparing them, so that a NaN loses.
pub(crate) fn min_max(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| {
        let (order, x, y) = match op {
            Op::Binary(BinaryOp::Min, x, y) if ty.is_float() => (CompareOp::Lt, x, y),
            Op::Binary(BinaryOp::Max, x, y) if ty.is_float() => (CompareOp::Gt, x, y),
            _ => return None,
        };
        // The test for NaN folds away on a constant.
        let (x, y) = x.constant().map_or((x, y), |_| (y, x));
        let wins = b.compare(order, x, y);
        let unopposed = b.unequal(y, y);
        let first = b.or(wins, unopposed);
        Some(b.select(first, x, y))
    })
}

/// Rounds to whole numbers without trusting the hardware with the sign of a zero, a subnormal, an
/// infinity or a NaN.
pub(crate) fn rounding(kernel: Kernel) -> Kernel {
    use UnaryOp::{Ceil, Floor, RoundTiesEven, Trunc};
    rewrite::ops(kernel, |b, ty, op| {
        let Op::Unary(op @ (Floor | Ceil | Trunc | RoundTiesEven), mut a) = op else {
            return None;
        };
        let f = Encoding::of(ty);
        let bits = b.bitcast(a, f.uint);
        if ty == Scalar::F64 {
            let result = round_bits(b, f, op, bits);
            return Some(b.bitcast(result, ty));
        }
        let magnitude = f.magnitude(b, bits);
        if matches!(op, Floor | Ceil) {
            // A subnormal goes where a tiny normal number does, which a zero does not.
            let below = b.sub(magnitude, f.int(1));
            let subnormal = b.lt(below, f.int(f.unit - 1));
            let normal = b.or(bits, f.int(f.unit));
            let chosen = b.select(subnormal, normal, bits);
            a = b.bitcast(chosen, ty);
        }
        let rounded = b.unary(op, a);
        let rounded = b.bitcast(rounded, f.uint);
        let rounded = f.magnitude(b, rounded);
        let sign = b.and(bits, f.int(f.sign));
        let rounded = b.or(rounded, sign);
        let finite = b.lt(magnitude, f.int(f.infinity));
        let result = b.select(finite, rounded, bits);
        Some(b.bitcast(result, ty))
    })
}

/// Rounds in integers alone. On a processor without AVX-512, lavapipe takes each `f64` past 2^24 to
/// be whole already.
fn round_bits(b: &mut Builder, f: Encoding, op: UnaryOp, bits: Operand) -> Operand {
    let magnitude = f.magnitude(b, bits);
    let sign = b.and(bits, f.int(f.sign));
    let exponent = b.shr(magnitude, f.fraction_bits);
    let exponent = b.cast(exponent, Scalar::U32);
    // This wraps for a number below one, which is settled last.
    let power = b.sub(exponent, f.bias);
    let power = b.at_most(power, f.fraction_bits);
    let fraction = b.shr(f.int(f.unit - 1), power);
    // What to add before the fraction is cleared, and whether a number below one becomes one.
    let (nudge, reaches_one) = match op {
        UnaryOp::Trunc => (f.int(0), false.into()),
        UnaryOp::RoundTiesEven => {
            let step = b.add(fraction, f.int(1));
            let last_bit = b.and(bits, step);
            let almost_half = b.shr(fraction, 1u32);
            let odd = b.at_most(last_bit, f.int(1));
            let nudge = b.add(almost_half, odd);
            let half = f.int(f.one - f.unit);
            (b.and(nudge, fraction), b.gt(magnitude, half))
        }
        _ => {
            let outwards = b.equal(sign, f.int(if op == UnaryOp::Floor { f.sign } else { 0 }));
            let not_zero = b.unequal(magnitude, f.int(0));
            let nudge = b.select(outwards, fraction, f.int(0));
            (nudge, b.and(outwards, not_zero))
        }
    };
    let nudged = b.add(bits, nudge);
    let kept = b.unary(UnaryOp::Not, fraction);
    let large = b.and(nudged, kept);
    let small = b.select(reaches_one, f.int(f.one), f.int(0));
    let small = b.or(small, sign);
    let is_small = b.lt(exponent, f.bias);
    b.select(is_small, small, large)
}

/// The operand of a cast from a float to an integer.
fn truncated(b: &Builder, ty: Scalar, op: Op) -> Option<Operand> {
    match op {
        Op::Cast(a) if ty.is_int() && b.ty(a).is_float() => Some(a),
        _ => None,
    }
}

/// Converts only floats that the integer type can hold, and chooses the result for the rest.
///
/// A driver makes one instruction of each choice between a float and a constant bound. So the float is
/// clamped, which is enough if only a minimum with a small constant reads the result, as in `x as u8`.
pub(crate) fn saturate_casts(kernel: Kernel) -> Kernel {
    // For each value, the greatest result that any of its readers tells from the greater ones.
    let mut ceilings = kernel.values.side_table(0);
    walk(&kernel.body, &mut |stmt| {
        let ceiling = match stmt.kind {
            StmtKind::Let(_, Op::Binary(BinaryOp::Min, _, Operand::Const(most)))
                if most.ty().is_int() =>
            {
                most.int()
            }
            _ => i128::MAX,
        };
        stmt.kind.for_each_operand(|a| {
            if let Operand::Value(a) = a {
                ceilings[a] = ceiling.max(ceilings[a]);
            }
        });
    });
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, op) = *stmt else {
            return None;
        };
        let ty = b.ty(value);
        let a = truncated(b, ty, op)?;
        let f = Encoding::of(b.ty(a));
        let (min, max) = (Const::min(ty), Const::max(ty));
        let ceiling = ceilings[value].min(max.int());
        let is_exact = ceiling <= f.unit.into();
        // Zero and powers of two, so both are exact.
        let [low, end] = [min.int(), max.int() + 1].map_each(|bound| Const::number(f.float, bound));
        let high = match is_exact {
            true => Const::number(f.float, ceiling),
            false => Const::new(f.float, end.bits() - 1),
        };
        let is_above = b.gt(a, low);
        let raised = b.select(is_above, a, low);
        let is_below = b.lt(raised, high);
        let clamped = b.select(is_below, raised, high);
        let mut result = b.cast(clamped, ty);
        if ty.is_signed() {
            let is_nan = b.unequal(a, a);
            result = b.select(is_nan, Const::zero(ty), result);
        }
        if !is_exact {
            let is_over = b.ge(a, end);
            result = b.select(is_over, max, result);
        }
        Some(result)
    })
}

/// PTX's conversions saturate, but turn a NaN into zero only from 32 bits to 32 bits.
pub(crate) fn wide_nan_casts(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| {
        let a = truncated(b, ty, op).filter(|a| ty.size() == 8 || b.ty(*a).size() == 8)?;
        let (nan, whole) = (b.unequal(a, a), b.cast(a, ty));
        Some(b.select(nan, Const::zero(ty), whole))
    })
}
