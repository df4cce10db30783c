//! Builds what makes an access or a division safe to run without the checks that came before it.

use crate::ir::{
    Address, BinaryOp, Builder, CompareOp, Const, Input, Operand, ParamId, ParamKind, Scalar,
    SharedLen, Space,
};
use crate::layout::size_of;

/// Whether an index is inside its memory.
pub(crate) fn in_bounds(b: &mut Builder, at: Address) -> Operand {
    let len = match b.kernel.memories[at.memory].space {
        Space::Private(_, len)
        | Space::Fragment(_, len)
        | Space::Shared(_, SharedLen::Fixed(len)) => len.into(),
        Space::Constant(_, ref table) => u32::try_from(table.len()).unwrap_or(u32::MAX).into(),
        Space::Buffer { param: id, .. } => {
            let param = &b.kernel.signature.params[id];
            let scalars = match param.kind {
                ParamKind::Soa(_) => 1,
                _ => size_of(&param.ty) / u64::from(at.ty.size()),
            };
            scalars_in(b, id, scalars)
        }
        Space::Shared(_, SharedLen::PerElement(id, scalars)) => scalars_in(b, id, scalars.into()),
        Space::Report => unreachable!("the report is reached only in bounds"),
    };
    let ty = b.ty(len).max(b.ty(at.index));
    let (index, len) = (b.cast(at.index, ty), b.cast(len, ty));
    b.compare(CompareOp::Lt, index, len)
}

/// The length of a parameter whose elements have this many scalars each.
fn scalars_in(b: &mut Builder, param: ParamId, each: u64) -> Operand {
    let len = b.input(Input::Len(param));
    if each == 1 {
        return len;
    }
    let len = b.cast(len, Scalar::U64);
    b.binary(BinaryOp::Mul, len, each)
}

/// The divisor, or 1 if it cannot divide the dividend.
pub(crate) fn safe_divisor(b: &mut Builder, dividend: Operand, divisor: Operand) -> Operand {
    let ty = b.ty(divisor);
    let mut bad = b.compare(CompareOp::Eq, divisor, Const::zero(ty));
    if ty.is_signed() {
        let least = b.compare(CompareOp::Eq, dividend, Const::min(ty));
        let minus_one = b.compare(CompareOp::Eq, divisor, Const::number(ty, -1));
        let overflows = b.binary(BinaryOp::And, least, minus_one);
        bad = b.binary(BinaryOp::Or, bad, overflows);
    }
    b.select(bad, Const::number(ty, 1), divisor)
}
