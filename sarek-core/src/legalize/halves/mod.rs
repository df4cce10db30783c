//! Fits the operations on [16-bit floats](crate::ir::Half) to what a target
//! [has for them](HalfSupport).
//!
//! | Pass | Does |
//! |---|---|
//! | [`select_arithmetic`] | uses the target's own `+`, `-` and `*` where an `f32` operation stands between conversions |
//! | [`conversions`] | does the conversions that it lacks in [integers](software), and [repairs the NaNs](nans) of those that it has |
//! | [`pair`] | makes one instruction of two that work on neighbours |

mod nans;
mod pairs;
mod software;
#[cfg(test)]
mod tests;

pub(crate) use pairs::pair;

use crate::analysis::Ssa;
use crate::ir::math::Math;
use crate::ir::{BinaryOp, Builder, Half, Kernel, Op, Operand, Scalar, Side, StmtKind, contains};
use crate::target::{Floats, HalfSupport};
use crate::transform::rewrite;
use nans::Payloads;

/// The bits of a word's low side.
const LOW: u32 = 0xffff;

/// Whether `kernel` converts 16-bit floats, or updates them atomically.
pub(crate) fn occur_in(kernel: &Kernel) -> bool {
    contains(&kernel.body, |stmt| match *stmt {
        StmtKind::Let(_, Op::Unpack(..) | Op::Pack(..)) => true,
        StmtKind::Let(_, Op::Atomic(op, ..)) => op.half().is_some(),
        StmtKind::Let(_, Op::AtomicLoad(at) | Op::CompareExchange(at, ..))
        | StmtKind::AtomicStore(at, _) => at.ty == Scalar::U16,
        _ => false,
    })
}

/// Turns `pack(unpack(a) + unpack(b))` into one 16-bit sum, and does the same for `-` and `*`.
///
/// Rounding to `f32` first changes no result: an `f32` has at least `2p + 2` bits where the format
/// has `p`, which makes double rounding innocuous for these operations. A product of `bf16`s that is
/// inexact as an `f32` subnormal is below half the least `bf16`, and is zero either way.
pub(crate) fn select_arithmetic(kernel: Kernel, floats: &Floats) -> Kernel {
    use BinaryOp::{Add, And, Mul, Sub};
    let ssa = Ssa::of(&kernel);
    // The word whose low side is the `f32` `a`.
    let source = |half: Half, a: Operand| match (a, ssa.op(a)) {
        (Operand::Const(constant), _) => {
            let word = half.pack(constant, 0f32.into());
            (half.unpack(Side::Low, word) == constant).then_some(word.into())
        }
        (_, Some(Op::Unpack(from, Side::Low, word))) if from == half => Some(word),
        _ => None,
    };
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(_, op) = stmt
            && let Op::Pack(half, low, high) = *op
            && floats.support(half) == HalfSupport::Computes
            && high == 0f32.into()
            && let Op::Binary(operator @ (Add | Sub | Mul), x, y) = ssa.op(low)?
        {
            let pairwise = Op::Pairwise(half, operator, source(half, x)?, source(half, y)?);
            *op = Op::Binary(And, b.op(Scalar::U32, pairwise), LOW.into());
        }
        None
    })
}

/// Leaves only the conversions that the target has, and none whose NaN could be told from the right
/// one.
pub(crate) fn conversions(kernel: Kernel, floats: &Floats) -> Kernel {
    let payloads = Payloads::of(&kernel);
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, op) = *stmt else {
            return None;
        };
        let keeps_payload = payloads.matter_to(value);
        match op {
            Op::Unpack(half, side, word) => {
                let bits = b.shr(word, side.shift());
                let is_native = half == Half::F16 && floats.f16 >= HalfSupport::Widens;
                let number = if is_native {
                    b.op(Scalar::F32, op)
                } else {
                    software::widen(b, half, bits)
                };
                Some(if keeps_payload {
                    nans::widen(b, half, bits, number)
                } else {
                    number
                })
            }
            Op::Pack(half, low, high) => {
                let is_native = floats.support(half) >= HalfSupport::Converts;
                if is_native && !keeps_payload {
                    return None;
                }
                let narrow = |b: &mut Builder, a| {
                    let number = if is_native {
                        b.op(Scalar::U32, Op::Pack(half, a, 0f32.into()))
                    } else {
                        software::narrow(b, half, a)
                    };
                    nans::narrow(b, half, a, number)
                };
                let (low, high) = (narrow(b, low), narrow(b, high));
                let high = b.shl(high, 16u32);
                Some(b.or(low, high))
            }
            _ => None,
        }
    })
}
