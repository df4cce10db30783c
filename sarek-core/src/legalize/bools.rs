//! Replaces the operations on `bool`s that a target lacks: `b as u32` becomes `select b 1 0`.

use crate::ir::math::Math;
use crate::ir::{CompareOp, Const, Kernel, Op, Scalar, UnaryOp};
use crate::transform::rewrite;

/// Replaces each cast from a `bool` with a choice between 1 and 0.
pub(crate) fn casts(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Cast(a) if b.ty(a) == Scalar::Bool => {
            Some(b.select(a, Const::new(ty, 1), Const::zero(ty)))
        }
        _ => None,
    })
}

/// Replaces each comparison of `bool`s, and each choice between them, with logic.
pub(crate) fn logic_only(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        Op::Compare(op, x, y) if b.ty(x) == Scalar::Bool => {
            let differ = b.xor(x, y);
            Some(match op {
                CompareOp::Ne => differ,
                _ => b.unary(UnaryOp::Not, differ),
            })
        }
        Op::Select(test, x, y) if ty == Scalar::Bool => {
            let not = b.unary(UnaryOp::Not, test);
            let (x, y) = (b.and(test, x), b.and(not, y));
            Some(b.or(x, y))
        }
        _ => None,
    })
}
