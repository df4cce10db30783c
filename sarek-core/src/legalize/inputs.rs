//! Turns positions as a kernel counts them into positions as hardware does: block ids in a split
//! grid, and indices into a binding.

use crate::collections::SortedMap;
use crate::ir::math::Math;
use crate::ir::{Const, Input, Kernel, Op, Scalar, Space, walk};
use crate::layout::{Binding, Layout};
use crate::transform::rewrite;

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

/// Replaces each input whose ceiling is zero, such as an aligned view's offset, with zero.
pub(crate) fn zeros(kernel: Kernel) -> Kernel {
    if kernel.ceilings.values().all(|ceiling| *ceiling > 0) {
        return kernel;
    }
    rewrite::ops(kernel, |b, ty, op| {
        let is_zero = matches!(op, Op::Input(input) if b.kernel.ceilings.get(&input) == Some(&0));
        is_zero.then(|| Const::zero(ty).into())
    })
}

/// Makes each index a `u32`, since a binding has at most 4 GiB, and counts a buffer's from the
/// start of its binding, since a view may start where a binding cannot.
pub(crate) fn index_bindings(kernel: Kernel, layout: &Layout) -> Kernel {
    let mut views = SortedMap::new();
    walk(&kernel.body, &mut |stmt| {
        // A copy's own address is in shared memory.
        if let Some(at) = stmt.kind.source().or(stmt.kind.address())
            && let Space::Buffer { param, column } = kernel.memories[at.memory].space
        {
            views.insert((at.memory, at.ty.size()), Binding::Buffer { param, column });
        }
    });
    let mut starts = SortedMap::new();
    rewrite::statements(kernel, |b, stmt| {
        // These go before the first statement, where every access can see them.
        for ((memory, size), binding) in std::mem::take(&mut views) {
            let binding = layout.binding(binding).expect("a buffer has a binding");
            let bytes = b.input(Input::ViewOffset(binding));
            let start = b.shr(bytes, size.trailing_zeros());
            let name = format!("{}_start", b.kernel.memories[memory].name);
            starts.insert((memory, size), rewrite::name(b, start, name));
        }
        stmt.for_each_address_mut(&mut |at| {
            at.index = b.cast(at.index, Scalar::U32);
            if let Some(&start) = starts.get(&(at.memory, at.ty.size())) {
                at.index = b.add(start, at.index);
            }
        });
        None
    })
}
