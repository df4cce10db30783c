//! Settles the checks of alignment that matrices and copies have, where known bits decide them.

use crate::analysis::{Alignment, Ssa};
use crate::ir::{BinaryOp, Const, Kernel, Op, Operand, StmtKind, contains};
use crate::layout::Layout;
use crate::opt::simplify;
use crate::transform::rewrite;

/// Makes zero of each mask of low bits that gives zero in every launch. Only a kernel
/// with matrices or copies checks alignments, so others are left as they are.
pub(crate) fn settle_alignments(kernel: Kernel) -> Kernel {
    if !contains(&kernel.body, |stmt| {
        stmt.matrix().is_some() || stmt.is_copy()
    }) {
        return kernel;
    }
    let kernel = simplify(kernel);
    let alignment = Alignment::of(&kernel, &Layout::of(&kernel), &Ssa::of(&kernel));
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, Op::Binary(BinaryOp::And, a, Operand::Const(mask))) = *stmt else {
            return None;
        };
        let is_zero = b.ty(value).is_int() && mask.bits() >> alignment.zeros(a).known == 0;
        is_zero.then(|| Const::zero(b.ty(value)).into())
    })
}
