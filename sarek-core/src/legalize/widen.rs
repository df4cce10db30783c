//! Integer promotion: runs 8- and 16-bit arithmetic in 32 bits. A `u8` sum becomes
//! `(a + b) & 0xff`.
//!
//! A widened value is always extended by its own sign, so it has the number that the narrow one
//! had. Buffers and shared arrays keep their narrow scalars.

use crate::ir::math::Math;
use crate::ir::{
    BinaryOp, Builder, Const, Kernel, Op, Operand, Scalar, Space, StmtKind, UnaryOp, walk,
};
use crate::transform::rewrite;

/// Leaves narrow types in addresses alone.
pub(crate) fn arithmetic(mut kernel: Kernel) -> Kernel {
    // The type that each operation works in: a bit count's is that of its operand.
    let mut types = kernel.values.map(|value| value.ty);
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, Op::Unary(_, a)) = stmt.kind {
            types[value] = kernel.ty(a);
        }
    });
    let variables = kernel.values.values_mut().chain(kernel.locals.values_mut());
    variables.for_each(|variable| variable.ty = variable.ty.widened());

    rewrite::statements(kernel, |b, stmt| {
        stmt.for_each_operand_mut(|operand| {
            if let Operand::Const(constant) = operand
                && is_narrow(constant.ty())
            {
                *constant = constant.cast(constant.ty().widened());
            }
        });
        match *stmt {
            StmtKind::Let(value, op) if is_narrow(types[value]) => narrow(b, types[value], op),
            StmtKind::Let(value, Op::Cast(a)) if b.ty(a) == types[value] => Some(a),
            _ => None,
        }
    })
}

/// Gives private arrays and constant tables 32-bit scalars. It follows [`arithmetic`].
pub(crate) fn own_arrays(mut kernel: Kernel) -> Kernel {
    for memory in kernel.memories.values_mut() {
        match &mut memory.space {
            Space::Private(ty, _) => *ty = ty.widened(),
            Space::Constant(ty, entries) if is_narrow(*ty) => {
                let widen = |bits: &u64| Const::new(*ty, *bits).cast(ty.widened()).bits();
                *entries = entries.iter().map(widen).collect();
                *ty = ty.widened();
            }
            _ => {}
        }
    }
    rewrite::statements(kernel, |b, stmt| {
        let at = stmt.address_mut().filter(|at| is_narrow(at.ty))?;
        if let Space::Private(wide, _) | Space::Constant(wide, _) =
            b.kernel.memories[at.memory].space
        {
            let ty = std::mem::replace(&mut at.ty, wide);
            if let StmtKind::Store(_, value) = stmt {
                *value = wrap(b, ty, *value);
            }
        }
        None
    })
}

fn is_narrow(ty: Scalar) -> bool {
    ty != ty.widened()
}

/// The widened `ty` that has the low bits of `a`.
fn wrap(b: &mut Builder, ty: Scalar, a: Operand) -> Operand {
    let (a, spare) = (b.cast(a, ty.widened()), 32 - ty.bits());
    if ty.is_signed() {
        let top = b.shl(a, spare);
        b.shr(top, spare)
    } else {
        b.and(a, u32::MAX >> spare)
    }
}

/// An operation in the narrow `ty`, on widened operands, unless it is right as it stands.
fn narrow(b: &mut Builder, ty: Scalar, op: Op) -> Option<Operand> {
    let (wide, spare) = (ty.widened(), 32 - ty.bits());
    let unwrapped = match op {
        Op::Unary(UnaryOp::CountOnes, a) => {
            let bits = wrap(b, ty.unsigned(), a);
            return Some(b.unary(UnaryOp::CountOnes, bits));
        }
        Op::Unary(UnaryOp::LeadingZeros, a) => {
            let bits = wrap(b, ty.unsigned(), a);
            let zeros = b.unary(UnaryOp::LeadingZeros, bits);
            return Some(b.sub(zeros, spare));
        }
        Op::Unary(UnaryOp::TrailingZeros, a) => {
            let stopped = b.or(a, Const::new(wide, 1 << ty.bits()));
            return Some(b.unary(UnaryOp::TrailingZeros, stopped));
        }
        Op::Unary(UnaryOp::ReverseBits, a) => {
            let top = b.unary(UnaryOp::ReverseBits, a);
            return Some(b.shr(top, spare));
        }
        Op::Binary(shift @ (BinaryOp::Shl | BinaryOp::Shr), a, count) => {
            let count = b.and(count, ty.bits() - 1);
            let shifted = b.binary(shift, a, count);
            if shift == BinaryOp::Shr {
                return Some(shifted);
            }
            shifted
        }
        Op::Cast(a) if b.ty(a).is_float() => {
            let whole = b.cast(a, wide);
            let whole = b.at_most(whole, Const::max(ty).cast(wide));
            return Some(b.at_least(whole, Const::min(ty).cast(wide)));
        }
        Op::Cast(a) if b.ty(a) == Scalar::Bool => return None,
        Op::Cast(a) | Op::Bitcast(a) => a,
        Op::Unary(..) | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) => {
            b.op(wide, op)
        }
        _ => return None,
    };
    Some(wrap(b, ty, unwrapped))
}
