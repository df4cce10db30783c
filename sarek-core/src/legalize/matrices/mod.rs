//! Legalises cooperative matrices: [`emulate`](emulate()) for a target that lacks them, and
//! [`plain_moves`] for one that has them.

mod emulate;

use crate::analysis::{Matrices, has_matrices};
use crate::ir::{Builder, Const, Kernel, MatrixType, Op, Operand, Scalar, StmtKind};
use crate::transform::rewrite;

pub(crate) use emulate::emulate;

/// Leaves no matrix that is a constant or that a selection chooses, since no target has either.
/// Simplifying would bring them back.
pub(crate) fn plain_moves(kernel: Kernel) -> Kernel {
    if !has_matrices(&kernel) {
        return kernel;
    }
    let matrices = Matrices::of(&kernel);
    let real = |b: &mut Builder, ty: MatrixType, operand: &mut Operand| {
        if operand.constant().is_some() {
            let zero = Const::zero(ty.entry.scalar().widened());
            *operand = b.op(Scalar::U32, Op::MatrixFill(ty, zero.into()));
        }
    };
    rewrite::statements(kernel, |b, stmt| {
        let moved = matrices.moved_by(&b.kernel, stmt);
        match (stmt, moved) {
            (StmtKind::Set(_, a) | StmtKind::Store(_, a), Some(ty)) => real(b, ty, a),
            (StmtKind::MatrixStore(ty, .., a), _) => real(b, *ty, a),
            (StmtKind::Let(_, Op::MatrixMulAdd(ty, x, y, z)), _) => {
                for (ty, operand) in ty.product().into_iter().zip([x, y, z]) {
                    real(b, ty, operand);
                }
            }
            (StmtKind::Let(_, op @ Op::Select(..)), Some(ty)) => {
                let (Op::Select(test, mut x, mut y), chosen) = (*op, b.local(Scalar::U32, None))
                else {
                    unreachable!("it was just matched");
                };
                real(b, ty, &mut x);
                real(b, ty, &mut y);
                b.branch(test, |b| b.set(chosen, x), |b| b.set(chosen, y));
                *op = Op::Get(chosen);
            }
            _ => {}
        }
        None
    })
}
