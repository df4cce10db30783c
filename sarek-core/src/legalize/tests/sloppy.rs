//! Makes lowered IR behave as badly as a target may, so that the interpreter shows a missing pass.

use crate::ir::math::{Encoding, Math};
use crate::ir::{AtomicOp, BinaryOp, Builder, Const, Op, Operand, Scalar, Space, UnaryOp};
use crate::transform;
use crate::transform::rewrite;
use crate::verify::Verified;

/// How far off a Vulkan driver is.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    /// The error of `/` and of roots, in units in the last place.
    pub error: i32,
    pub fused: bool,
}

fn flush(b: &mut Builder, a: Operand) -> Operand {
    let f = Encoding::of(b.ty(a));
    let bits = b.bitcast(a, f.uint);
    let (exponent, sign) = (b.and(bits, f.int(f.infinity)), b.and(bits, f.int(f.sign)));
    let subnormal = b.equal(exponent, f.int(0));
    let bits = b.select(subnormal, sign, bits);
    b.bitcast(bits, f.float)
}

fn junk_unless(b: &mut Builder, defined: Operand, result: Operand) -> Operand {
    b.select(defined, result, Const::number(b.ty(result), 42))
}

/// The `f32` `a`, with every NaN made the same.
fn one_nan(b: &mut Builder, a: Operand) -> Operand {
    let is_number = b.equal(a, a);
    b.select(is_number, a, f32::from_bits(0x7fff_ffff))
}

/// What neither target gets right.
fn common(b: &mut Builder, ty: Scalar, op: Op) -> Option<Operand> {
    assert_eq!(ty, ty.widened(), "{op:?} is not widened");
    match op {
        Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _, count) => {
            let (defined, result) = (b.lt(count, ty.bits()), b.op(ty, op));
            Some(junk_unless(b, defined, result))
        }
        Op::Unary(UnaryOp::Neg | UnaryOp::Abs, a) if ty.is_float() => {
            let (number, result) = (b.equal(a, a), b.op(ty, op));
            Some(b.select(number, result, a))
        }
        Op::Unpack(..) => {
            let result = b.op(ty, op);
            Some(one_nan(b, result))
        }
        Op::Pack(half, low, high) => {
            let (low, high) = (one_nan(b, low), one_nan(b, high));
            Some(b.op(ty, Op::Pack(half, low, high)))
        }
        Op::Atomic(AtomicOp::FloatAdd, at, a)
            if matches!(b.kernel.memories[at.memory].space, Space::Buffer { .. }) =>
        {
            let a = flush(b, a);
            Some(b.op(ty, Op::Atomic(AtomicOp::FloatAdd, at, a)))
        }
        _ => None,
    }
}

pub fn ptx(kernel: Verified) -> Verified {
    let rule = |b: &mut Builder, ty: Scalar, op| match op {
        Op::Cast(a) if ty.is_int() && b.ty(a).is_float() && ty.size() + b.ty(a).size() > 8 => {
            let (number, result) = (b.equal(a, a), b.op(ty, op));
            Some(junk_unless(b, number, result))
        }
        _ => common(b, ty, op),
    };
    transform::run("sloppy PTX", kernel, |kernel| rewrite::ops(kernel, rule))
}

pub fn vulkan(kernel: Verified, driver: Driver) -> Verified {
    use UnaryOp::{Ceil, Floor, NativeRsqrt, RoundTiesEven, Sqrt, Trunc};
    let rule = |b: &mut Builder, ty: Scalar, op| match op {
        Op::Binary(BinaryOp::Div, ..) | Op::Unary(Sqrt | NativeRsqrt, _) if ty.is_float() => {
            let exact = b.op(ty, op);
            // Only an `f32` estimate has a promised precision.
            if ty == Scalar::F64 {
                return Some(b.mul(exact, 1.001f64));
            }
            let bits = b.bitcast(exact, Scalar::I32);
            let bits = b.add(bits, driver.error);
            Some(b.bitcast(bits, ty))
        }
        Op::Fma(x, y, z, _) if !driver.fused => {
            let product = b.mul(x, y);
            Some(b.add(product, z))
        }
        Op::Unary(op @ (Floor | Ceil | Trunc | RoundTiesEven), a) => {
            assert_eq!(ty, Scalar::F32, "only an `f32` is rounded by the driver");
            let (flushed, zero) = (flush(b, a), Const::zero(ty));
            let (rounded, nothing) = (b.unary(op, flushed), b.sub(a, a));
            let (unsigned_zero, finite) = (b.add(rounded, zero), b.equal(nothing, zero));
            Some(junk_unless(b, finite, unsigned_zero))
        }
        Op::Cast(a) if ty.is_int() && b.ty(a).is_float() => {
            let (whole, result) = (b.unary(Trunc, a), b.op(ty, op));
            let bounds = [Const::min(ty).int(), Const::max(ty).int() + 1];
            let [low, high] = bounds.map(|bound| Const::number(b.ty(a), bound));
            let (above, below) = (b.ge(whole, low), b.lt(whole, high));
            let defined = b.and(above, below);
            Some(junk_unless(b, defined, result))
        }
        _ => common(b, ty, op),
    };
    transform::run("sloppy Vulkan", kernel, |kernel| rewrite::ops(kernel, rule))
}
