//! Hides the patterns that a Vulkan driver rewrites into something less exact.
//!
//! Most workarounds mix in a number that the driver cannot know, such as [`hidden_zero`]. They
//! follow the last simplification, which is what reveals constants.

mod idioms;
mod loop_limit;

pub(crate) use idioms::integer_idioms;
pub use loop_limit::with_loop_check;

use crate::ir::math::Math;
use crate::ir::{
    Axis, BinaryOp, Builder, CompareOp, Const, Input, Kernel, Op, Operand, Scalar, StmtKind,
    UnaryOp, contains, walk,
};
use crate::transform::rewrite;

/// A `u32` that no driver can tell is even: `n * n + n`.
fn hidden_even(b: &mut Builder) -> Operand {
    let n = b.input(Input::DispatchId(Axis::X));
    let square = b.mul(n, n);
    b.add(square, n)
}

/// A `u32` that no driver can tell is zero.
pub(crate) fn hidden_zero(b: &mut Builder) -> Operand {
    let even = hidden_even(b);
    b.and(even, 1u32)
}

/// An integer of which only the top bit is set, though no driver can tell.
fn hidden_sign(b: &mut Builder, ty: Scalar) -> Operand {
    let even = hidden_even(b);
    let odd = b.add(even, 1u32);
    let odd = b.cast(odd, ty);
    b.shl(odd, ty.bits() - 1)
}

fn hidden_negative_zero(b: &mut Builder, ty: Scalar) -> Operand {
    if ty == Scalar::F32 {
        let sign = hidden_sign(b, Scalar::U32);
        return b.bitcast(sign, ty);
    }
    // An `f64`'s bits would ask the device for 64-bit integers.
    let zero = hidden_zero(b);
    let zero = b.cast(zero, ty);
    b.binary(BinaryOp::Mul, zero, -1.0f64)
}

/// Computes each negative zero at run time. NVIDIA's driver can drop the sign of a constant one
/// that a branch chooses.
pub(crate) fn negative_zeros(kernel: Kernel) -> Kernel {
    let mut wanted = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        stmt.kind.for_each_operand(|a| {
            let is_negative_zero =
                |c: &Const| c.ty().is_float() && c.bits() == 1 << (c.ty().bits() - 1);
            wanted.extend(
                a.constant()
                    .filter(|c| is_negative_zero(c) && !wanted.contains(c)),
            );
        });
    });
    if wanted.is_empty() {
        return kernel;
    }
    let mut zeros = Vec::new();
    rewrite::statements(kernel, |b, stmt| {
        // These go before the first statement.
        for zero in wanted.drain(..) {
            let hidden = hidden_negative_zero(b, zero.ty());
            zeros.push((zero.into(), rewrite::name(b, hidden, "negative_zero")));
        }
        substitute(stmt, &zeros);
        None
    })
}

/// Replaces each operand that is the first of a pair with the second.
fn substitute(stmt: &mut StmtKind, pairs: &[(Operand, Operand)]) {
    stmt.for_each_operand_mut(|a| {
        *a = pairs
            .iter()
            .find(|pair| pair.0 == *a)
            .map_or(*a, |pair| pair.1);
    });
}

/// Makes a factor of an `Fma` look variable where both are constants. Mesa would round their
/// product first, though it fuses every other case.
pub(crate) fn constant_factors(kernel: Kernel) -> Kernel {
    if kernel.fast_math {
        return kernel;
    }
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(_, Op::Fma(x @ Operand::Const(_), Operand::Const(_), addend, _)) = stmt
        {
            // With a NaN to add, any factor gives a NaN.
            let nan = b.unequal(*addend, *addend);
            *x = b.select(nan, *addend, *x);
        }
        None
    })
}

/// Puts a `Select` that no driver can decide before each cast to a float that may follow one from a
/// float or to one. Drivers merge the two: Mesa loses the rounding in `x as f32 as f64`, and
/// NVIDIA's makes `-0.5 as i32 as f32` a negative zero.
pub(crate) fn float_casts(kernel: Kernel) -> Kernel {
    if kernel.fast_math {
        return kernel;
    }
    let mut truncates = false;
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(result, Op::Cast(x)) = stmt.kind {
            truncates |= kernel.ty(x).is_float() && kernel.values[result].ty.is_int();
        }
    });
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(result, Op::Cast(x)) = stmt
            && b.ty(*result).is_float()
            && (truncates || b.ty(*x).is_float())
        {
            let even = hidden_even(b);
            let never = b.compare(CompareOp::Eq, even, 1u32);
            *x = b.select(never, Const::zero(b.ty(*x)), *x);
        }
        None
    })
}

/// Mixes a zero that no driver can see into each word of `f16`s that is packed, in a kernel that also
/// unpacks. NVIDIA's driver takes a conversion there and back to change nothing.
pub(crate) fn half_round_trips(kernel: Kernel) -> Kernel {
    let unpacks = |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Unpack(..)));
    if !contains(&kernel.body, unpacks) {
        return kernel;
    }
    rewrite::ops(kernel, |b, ty, op| {
        let word = matches!(op, Op::Pack(..)).then(|| b.op(ty, op))?;
        let zero = hidden_zero(b);
        Some(b.xor(word, zero))
    })
}

/// Computes the masks for a sign bit at run time, in a kernel that takes a float's bits.
///
/// A driver built on LLVM turns integer work with those constants back into a float's negation,
/// absolute value or test for zero, which flushes a subnormal and loses the sign of a NaN.
pub(crate) fn sign_masks(kernel: Kernel) -> Kernel {
    let (mut takes_bits, mut types) = (false, Vec::new());
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(_, Op::Bitcast(a)) => takes_bits |= kernel.ty(a).is_float(),
        ref kind if is_bitwise(kind) => kind.for_each_operand(|a| {
            let ty = a.constant().filter(|c| is_sign_mask(*c)).map(Const::ty);
            types.extend(ty.filter(|ty| !types.contains(ty)));
        }),
        _ => {}
    });
    if !takes_bits {
        return kernel;
    }
    let mut masks = Vec::new();
    rewrite::statements(kernel, |b, stmt| {
        // These go before the first statement.
        for ty in types.drain(..) {
            let (sign, top) = (hidden_sign(b, ty), ty.bits() - 1);
            let rest = b.unary(UnaryOp::Not, sign);
            for (bits, mask, name) in [
                (1 << top, sign, "sign_mask"),
                (!(1 << top), rest, "rest_mask"),
            ] {
                masks.push((
                    Operand::from(Const::new(ty, bits)),
                    rewrite::name(b, mask, name),
                ));
            }
        }
        if is_bitwise(stmt) {
            substitute(stmt, &masks);
        }
        None
    })
}

/// Adding or subtracting the top bit flips it too.
fn is_bitwise(stmt: &StmtKind) -> bool {
    use BinaryOp::{Add, And, Or, Sub, Xor};
    matches!(
        stmt,
        StmtKind::Let(_, Op::Binary(And | Or | Xor | Add | Sub, ..))
    )
}

fn is_sign_mask(constant: Const) -> bool {
    let ty = constant.ty();
    let sign = 1 << (constant.ty().bits() - 1);
    ty.is_int() && [sign, sign - 1].contains(&constant.bits())
}
