//! Turns positions as a kernel counts them into positions as hardware does.
//!
//! Never chooses a binding's number: `layout` owns those.

use std::collections::BTreeMap;

use super::math::Math;
use super::rewrite;
use crate::ids::IdMap;
use crate::ir::{
    BinaryOp, Builder, Input, Kernel, Op, Operand, Scalar, Space, StmtKind, Value, walk,
};
use crate::layout::{Binding, Layout};

/// A runtime splits a grid that is too large for its device, so a block's position is where its
/// part starts plus its position in that part.
pub(crate) fn split_grid(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, _, op| {
        let Op::Input(Input::BlockId(axis)) = op else {
            return None;
        };
        let id = b.input(Input::DispatchId(axis));
        let base = b.input(Input::BlockBase(axis));
        Some(b.add(id, base))
    })
}

/// How many operations deep an index is worked out again in 32 bits.
const NARROWED_DEPTH: u32 = 6;

/// Makes each index into shared memory, which is small, a `u32`. Its sums and products are done in
/// 32 bits too, since a driver finds constant offsets and wide loads only in those.
pub(crate) fn narrow_shared_indices(kernel: Kernel) -> Kernel {
    let mut sums = kernel.values.map(|_| None);
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(
            value,
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), x, y),
        ) = *stmt
        {
            sums[value] = Some((op, x, y));
        }
        let at = stmt.address_mut()?;
        if let Space::Shared(..) = b.kernel.memories[at.memory].space {
            at.index = low_word(b, &sums, at.index, NARROWED_DEPTH);
        }
        None
    })
}

/// The low 32 bits of a sum, a difference or a product follow from those of its operands.
fn low_word(
    b: &mut Builder,
    sums: &IdMap<Value, Option<(BinaryOp, Operand, Operand)>>,
    wide: Operand,
    depth: u32,
) -> Operand {
    match wide.value().and_then(|value| sums[value]) {
        Some((op, x, y)) if depth > 0 && b.ty(wide) == Scalar::U64 => {
            let [x, y] = [x, y].map(|operand| low_word(b, sums, operand, depth - 1));
            b.binary(op, x, y)
        }
        _ => b.cast(wide, Scalar::U32),
    }
}

/// Makes each index a `u32`, since a binding has at most 4 GiB, and counts a buffer's from the
/// start of its binding, since a view may start where a binding cannot.
pub(crate) fn index_bindings(kernel: Kernel, layout: &Layout) -> Kernel {
    let mut views = BTreeMap::new();
    walk(&kernel.body, &mut |stmt| {
        if let Some(at) = stmt.kind.address()
            && let Space::Buffer { param, column } = kernel.memories[at.memory].space
        {
            views.insert((at.memory, at.ty.size()), Binding::Buffer { param, column });
        }
    });
    let mut starts = BTreeMap::new();
    rewrite::statements(kernel, |b, stmt| {
        // These go before the first statement, where every access can see them.
        for ((memory, size), binding) in std::mem::take(&mut views) {
            let binding = layout.binding(binding).expect("a buffer has a binding");
            let bytes = b.input(Input::ViewOffset(binding));
            let start = b.shr(bytes, size.trailing_zeros());
            let name = format!("{}_start", b.kernel.memories[memory].name);
            starts.insert((memory, size), rewrite::name(b, start, name));
        }
        let at = stmt.address_mut()?;
        at.index = b.cast(at.index, Scalar::U32);
        if let Some(&start) = starts.get(&(at.memory, at.ty.size())) {
            at.index = b.add(start, at.index);
        }
        None
    })
}
