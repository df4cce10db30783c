//! A fast path for correctly rounded quotients and roots, on a target that only approximates
//! them.
//!
//! A fused multiply-add gives an estimate's remainder, rounded once: `x - q * y` for a quotient
//! `q`. If that is under half a unit in `q`'s last place times `|y|`, then `q` is the nearest
//! result. Otherwise the operation stays for [`exact`](super::exact) to lower.
//!
//! The test fails for a subnormal limit, and on a target that does not fuse. Unless a probe has seen
//! the device fuse, each kernel tries that.
//!
//! A driver may flush a subnormal in a negation or an absolute value here. That only lowers a limit,
//! or changes a remainder by less than any limit that passes.

use super::parts::{fma, from_estimate, remainder};
use crate::collections::{MapEach, SortedMap};
use crate::ir::math::{Encoding, Math};
use crate::ir::{
    Axis, BinaryOp, Builder, Const, Input, Kernel, Op, Operand, Scalar, StmtKind, UnaryOp, walk,
};
use crate::transform::rewrite;

/// `is_fused` says that the target's `fma` is known to round once.
pub(crate) fn try_quickly(kernel: Kernel, is_fused: bool) -> Kernel {
    let mut types = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, Op::Binary(BinaryOp::Div, ..) | Op::Unary(UnaryOp::Sqrt, _)) =
            stmt.kind
        {
            let ty = kernel.values[value].ty;
            types.extend(Some(ty).filter(|ty| ty.is_float() && !types.contains(ty)));
        }
    });
    if kernel.fast_math || types.is_empty() {
        return kernel;
    }
    let mut least_limits = SortedMap::new();
    rewrite::statements(kernel, |b, stmt| {
        // These go before the first statement.
        for ty in types.drain(..) {
            least_limits.insert(ty, least_limit(b, Encoding::of(ty), is_fused));
        }
        let StmtKind::Let(value, op) = *stmt else {
            return None;
        };
        let ty = b.ty(value);
        let least = *least_limits.get(&ty)?;
        let estimate = match op {
            Op::Binary(BinaryOp::Div, x, y) => quotient(b, Encoding::of(ty), x, y),
            Op::Unary(UnaryOp::Sqrt, x) => root(b, Encoding::of(ty), x),
            _ => return None,
        };
        // Rounding never takes a remainder below a limit that it had reached. A NaN fails.
        let limit = estimate.limit;
        let size = b.unary(UnaryOp::Abs, estimate.remainder);
        let is_near = b.lt(size, limit);
        let is_sound = b.gt(limit, least);
        let proven = b.and(is_near, is_sound);
        let local = b.local(ty, None);
        b.set(local, estimate.result);
        let unproven = b.unary(UnaryOp::Not, proven);
        b.when(unproven, |b| {
            let result = b.op(ty, op);
            b.set(local, result);
        });
        Some(b.get(local))
    })
}

/// What a limit must exceed: every subnormal, or on a target that does not fuse, everything.
fn least_limit(b: &mut Builder, f: Encoding, is_fused: bool) -> Operand {
    let least_normal = Const::new(f.float, f.unit).into();
    if is_fused {
        return least_normal;
    }
    // No driver knows this number, and the square of an odd mantissa is never exact.
    let unknown = b.input(Input::DispatchId(Axis::X));
    let fraction = b.and(unknown, 0xffu32);
    let fraction = b.cast(fraction, f.uint);
    let odd = b.or(fraction, f.int(f.one + 1));
    let odd = b.bitcast(odd, f.float);
    let square = b.mul(odd, odd);
    let lost = remainder(b, square, odd, odd);
    let fuses = b.unequal(lost, Const::zero(f.float));
    let least = b.select(fuses, least_normal, Const::new(f.float, f.infinity));
    rewrite::name(b, least, "least_limit")
}

/// `result` is the nearest if the size of `remainder` is below `limit`.
struct Estimate {
    result: Operand,
    remainder: Operand,
    limit: Operand,
}

/// `factor` times 2^-`halvings` of the lesser gap between `result` and its neighbours, or less.
fn gaps(b: &mut Builder, f: Encoding, result: Operand, halvings: u32, factor: Operand) -> Operand {
    // This is just below a power of two, so it takes a power of two to the finer spacing below.
    let scale = f.one - u64::from(f.fraction_bits + halvings) * f.unit - 1;
    let scaled = b.mul(result, Const::new(f.float, scale));
    let bits = b.bitcast(scaled, f.uint);
    let power = b.and(bits, f.int(f.infinity));
    let power = b.bitcast(power, f.float);
    b.mul(power, factor)
}

/// The hardware's reciprocal root, as an `f32`. An `f64` beyond that type's range gives nothing of use.
fn rough_inverse_root(b: &mut Builder, a: Operand) -> Operand {
    let rough = b.cast(a, Scalar::F32);
    b.unary(UnaryOp::NativeRsqrt, rough)
}

/// Where the gap is barely normal, [`gaps`] can give the wider one below a power of two. That is
/// harmless, since no quotient lies between such a power and the float before it.
///
/// NVIDIA's driver spends an instruction on each negated operand of an `fma`, so only `y` is negated.
fn quotient(b: &mut Builder, f: Encoding, x: Operand, y: Operand) -> Estimate {
    let size = b.unary(UnaryOp::Abs, y);
    let inverse_root = rough_inverse_root(b, size);
    let inverse = b.mul(inverse_root, inverse_root);
    let inverse = from_estimate(b, f, inverse);
    let inverse = b.bitcast(inverse, f.uint);
    let bits = b.bitcast(y, f.uint);
    let sign = b.and(bits, f.int(f.sign));
    let inverse = b.or(inverse, sign);
    let mut inverse = b.bitcast(inverse, f.float);
    if f.float == Scalar::F64 {
        let error = remainder(b, 1f64.into(), y, inverse);
        inverse = fma(b, error, inverse, inverse);
    }

    let guess = b.mul(x, inverse);
    let rest = remainder(b, x, y, guess);
    let result = fma(b, rest, inverse, guess);
    Estimate {
        result,
        remainder: remainder(b, x, y, result),
        limit: gaps(b, f, result, 1, size),
    }
}

/// In units of its last place, the root `r` of `n` is the nearest if `|n - r * r| < r`.
fn root(b: &mut Builder, f: Encoding, x: Operand) -> Estimate {
    let inverse = rough_inverse_root(b, x);
    let inverse = from_estimate(b, f, inverse);
    let mut guess = b.mul(x, inverse);
    let mut slope = b.mul(inverse, Const::from(-0.5).cast(f.float));
    if f.float == Scalar::F64 {
        // Goldschmidt's step doubles the good bits of both.
        let error = fma(b, guess, slope, 0.5f64.into());
        [guess, slope] = [guess, slope].map_each(|a| fma(b, a, error, a));
    }
    let minus_x = b.unary(UnaryOp::Neg, x);
    let excess = fma(b, guess, guess, minus_x);
    let result = fma(b, excess, slope, guess);
    Estimate {
        result,
        remainder: fma(b, result, result, minus_x),
        limit: gaps(b, f, result, 0, result),
    }
}
