//! A fast path for correctly rounded `f32` quotients and roots, on a target that only approximates
//! them.
//!
//! A fused multiply-add gives an estimate's remainder, rounded once: `x - q * y` for a quotient
//! `q`. If that is under half a unit in `q`'s last place times `|y|`, then `q` is the nearest
//! result. Otherwise the operation stays for [`exact`](super::exact) to lower.
//!
//! The test fails for a subnormal limit, and on a target that does not fuse, which each kernel
//! tries.

use super::parts::{fma, remainder};
use crate::ir::math::{Encoding, Math};
use crate::ir::{
    Axis, BinaryOp, Builder, Input, Kernel, Op, Operand, Scalar, StmtKind, UnaryOp, contains,
};
use crate::transform::rewrite;

/// The float before 1. A product with it takes a power of two to the finer spacing below.
const ALMOST_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

pub(crate) fn try_quickly(kernel: Kernel) -> Kernel {
    let is_wanted = |stmt: &StmtKind| match *stmt {
        StmtKind::Let(value, Op::Binary(BinaryOp::Div, ..) | Op::Unary(UnaryOp::Sqrt, _)) => {
            kernel.values[value].ty == Scalar::F32
        }
        _ => false,
    };
    if kernel.fast_math || !contains(&kernel.body, is_wanted) {
        return kernel;
    }
    let mut least = None;
    rewrite::statements(kernel, |b, stmt| {
        // This goes before the first statement.
        let least = *least.get_or_insert_with(|| least_limit(b));
        let StmtKind::Let(value, op) = *stmt else {
            return None;
        };
        let estimate = match op {
            _ if b.ty(value) != Scalar::F32 => return None,
            Op::Binary(BinaryOp::Div, x, y) => quotient(b, x, y),
            Op::Unary(UnaryOp::Sqrt, x) => root(b, x),
            _ => return None,
        };
        // Rounding never takes a remainder below a limit that it had reached. A NaN fails.
        let limit = estimate.limit;
        let size = b.unary(UnaryOp::Abs, estimate.remainder);
        let is_near = b.lt(size, limit);
        let is_sound = b.gt(limit, least);
        let proven = b.and(is_near, is_sound);
        let local = b.local(Scalar::F32, None);
        b.set(local, estimate.result);
        let unproven = b.unary(UnaryOp::Not, proven);
        b.when(unproven, |b| {
            let result = b.op(Scalar::F32, op);
            b.set(local, result);
        });
        Some(b.get(local))
    })
}

/// What a limit must exceed: every subnormal, or on a target that does not fuse, everything.
fn least_limit(b: &mut Builder) -> Operand {
    // No driver knows this number, and the square of an odd mantissa is never exact.
    let unknown = b.input(Input::DispatchId(Axis::X));
    let fraction = b.and(unknown, 0xffu32);
    let odd = b.or(fraction, 1f32.to_bits() + 1);
    let odd = b.bitcast(odd, Scalar::F32);
    let square = b.mul(odd, odd);
    let lost = remainder(b, square, odd, odd);
    let fuses = b.unequal(lost, 0f32);
    let least = b.select(fuses, f32::MIN_POSITIVE, f32::INFINITY);
    rewrite::name(b, least, "least_limit")
}

/// `result` is the nearest if the size of `remainder` is below `limit`.
struct Estimate {
    result: Operand,
    remainder: Operand,
    limit: Operand,
}

/// `factor` times `places` of the lesser gap between `result` and its neighbours, or less.
fn gaps(b: &mut Builder, result: Operand, places: f32, factor: Operand) -> Operand {
    let scaled = b.mul(result, ALMOST_ONE * f32::EPSILON * places);
    let bits = b.bitcast(scaled, Scalar::U32);
    let power = b.and(bits, f32::INFINITY.to_bits());
    let power = b.bitcast(power, Scalar::F32);
    b.mul(power, factor)
}

/// Where the gap is barely normal, [`gaps`] can give the wider one below a power of two. That is
/// harmless, since no quotient lies between such a power and the float before it.
fn quotient(b: &mut Builder, x: Operand, y: Operand) -> Estimate {
    let f = Encoding::of(Scalar::F32);
    let bits = b.bitcast(y, f.uint);
    let size = f.magnitude(b, bits);
    let sign = b.and(bits, f.int(f.sign));
    let size = b.bitcast(size, f.float);
    let inverse_root = b.unary(UnaryOp::FastRsqrt, size);
    let inverse = b.mul(inverse_root, inverse_root);
    let inverse = b.bitcast(inverse, f.uint);
    let inverse = b.or(inverse, sign);
    let inverse = b.bitcast(inverse, f.float);

    let guess = b.mul(x, inverse);
    let rest = remainder(b, x, guess, y);
    let result = fma(b, rest, inverse, guess);
    Estimate {
        result,
        remainder: remainder(b, x, result, y),
        limit: gaps(b, result, 0.5, size),
    }
}

/// In units of its last place, the root `r` of `n` is the nearest if `|n - r * r| < r`.
fn root(b: &mut Builder, x: Operand) -> Estimate {
    let inverse = b.unary(UnaryOp::FastRsqrt, x);
    let (guess, slope) = (b.mul(x, inverse), b.mul(inverse, 0.5f32));
    let rest = remainder(b, x, guess, guess);
    let result = fma(b, rest, slope, guess);
    Estimate {
        result,
        remainder: remainder(b, x, result, result),
        limit: gaps(b, result, 1.0, result),
    }
}
