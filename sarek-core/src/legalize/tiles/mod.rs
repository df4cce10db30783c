//! Lowers [tile operations](crate::ir::TileOp).
//!
//! Loads and stores become ordinary accesses on every target: see [`transfers`]. From `sm_80` on, products
//! are [`pipelined`] if the kernel allows that. Any other product goes through shared memory
//! ([`products`], [`staging`]) to [`cooperative`] matrices, or to plain [`loops`].

mod cooperative;
mod loops;
mod pipelined;
mod products;
mod staging;
#[cfg(test)]
mod tests;
mod transfers;

pub(crate) use pipelined::Pipeline;
pub use pipelined::TensorMap;

use crate::analysis::has_tiles;
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{
    Address, Builder, Kernel, LoopHints, MemoryInfo, Operand, Scalar, SharedLen, Space, StmtKind,
    TileLayout, Window, math, walk_mut,
};
use crate::opt::simplify;
use crate::target::Target;

/// Replaces every tile operation with statements that `target` has. The result is source IR, which for
/// a GPU may have wide accesses.
pub(crate) fn lower(kernel: Kernel, target: &Target) -> Kernel {
    if !has_tiles(&kernel) {
        return kernel;
    }
    let kernel = release_fragments(products::lower(kernel, target));
    if target.simt.is_some() {
        simplify(kernel)
    } else {
        kernel
    }
}

/// Makes a private array of each fragment that no tile operation names, so that passes can keep it in
/// registers.
fn release_fragments(mut kernel: Kernel) -> Kernel {
    let mut is_named = kernel.memories.side_table(false);
    walk_mut(&mut kernel.body, &mut |stmt| {
        if let StmtKind::Tile(_) = stmt.kind {
            (stmt.kind).for_each_address_mut(&mut |at| is_named[at.memory] = true);
        }
    });
    for memory in is_named.ids().filter(|memory| !is_named[*memory]) {
        let space = &mut kernel.memories[memory].space;
        if let Space::Fragment(ty, len) = *space {
            *space = Space::Private(ty, len);
        }
    }
    kernel
}

fn layout_of(b: &Builder, shape: [u32; 2]) -> TileLayout {
    TileLayout::new(shape, b.kernel.signature.block).expect("the verifier has checked the shape")
}

/// Appends a loop whose body gets 0, 1 and so on, below the `u32` `count`.
fn counted(
    b: &mut Builder,
    count: impl Into<Operand>,
    hints: LoopHints,
    body: &mut dyn FnMut(&mut Builder, Operand),
) {
    let (counter, count) = (b.local(Scalar::U32, None), count.into());
    b.set(counter, 0u32);
    b.repeat(hints, |b, label| {
        let nth = b.get(counter);
        let is_done = b.ge(nth, count);
        b.break_if(is_done, label);
        body(b, nth);
        let next = b.add(nth, 1u32);
        b.set(counter, next);
    });
}

/// Gives `body` each number below `count`: as a constant if `is_unrolled`, and otherwise in a loop.
fn for_each(
    b: &mut Builder,
    count: u32,
    is_unrolled: bool,
    body: &mut dyn FnMut(&mut Builder, Operand),
) {
    if is_unrolled || count == 1 {
        (0..count).for_each(|nth| body(b, nth.into()));
    } else {
        counted(b, count, LoopHints::ROLLED, body);
    }
}

/// Where a fragment holds the entry in the thread's `row`th row and `column`th column.
fn entry(
    b: &mut Builder,
    fragment: Address,
    layout: TileLayout,
    row: impl Into<Operand>,
    column: impl Into<Operand>,
) -> Address {
    let before = b.mul(row.into(), layout.held()[1]);
    let index = b.add(before, column);
    math::shifted(b, fragment, index)
}

/// The address that is `steps` rows, for axis 0, or columns from `at` in a window. Its index is a `u64`.
fn stepped(b: &mut Builder, at: Address, window: &Window, axis: usize, steps: Operand) -> Address {
    let [start, steps, stride] =
        [at.index, steps, window.stride[axis]].map(|a| b.cast(a, Scalar::U64));
    let distance = b.mul(steps, stride);
    let index = b.add(start, distance);
    Address { index, ..at }
}

/// The address that a wide access takes, which counts `u32`s if the scalars are narrower.
fn wide_address(b: &mut Builder, at: Address) -> Address {
    if at.ty.size() >= 4 {
        return at;
    }
    let index = b.shr(at.index, (4 / at.ty.size()).ilog2());
    let ty = Scalar::U32;
    Address { ty, index, ..at }
}

/// Reads one, two or four scalars in one access.
fn load_wide(b: &mut Builder, at: Address, count: u32) -> Vec<Operand> {
    let values = (0..count).map(|_| b.kernel.new_value(at.ty)).collect_vec();
    b.push(StmtKind::LoadWide(values.clone(), at));
    values.into_iter().map(Operand::from).collect_vec()
}

/// Declares a shared array, and gives its first scalar.
fn shared_array(b: &mut Builder, name: &str, ty: Scalar, len: u32) -> Address {
    let memory = b.kernel.memories.push(MemoryInfo {
        name: name.into(),
        space: Space::Shared(ty, SharedLen::Fixed(len)),
    });
    let index = 0u32.into();
    Address { memory, ty, index }
}
