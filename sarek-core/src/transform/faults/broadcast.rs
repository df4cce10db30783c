//! Broadcasts a value from a group's first thread, so that the group stays in step whichever of its
//! threads are dead. A subgroup uses a shuffle, and a block uses a shared scalar between barriers.

use crate::collections::{MapEach, SortedMap};
use crate::ir::{
    Address, Axis, BinaryOp, Builder, CompareOp, Const, Group, Input, Kernel, Memory, MemoryInfo,
    Op, Operand, Scalar, SharedLen, ShuffleOp, Space, Stmt, StmtKind, contains,
};
use crate::layout::SharedLayout;

/// A Vulkan device's shared memory is a multiple of this many bytes.
const SHARED_STEP: u64 = 16 << 10;

pub(super) struct Broadcaster {
    /// The shared scalar through which a block agrees on a value of each type.
    cells: SortedMap<Scalar, Memory>,
    /// A scalar of the kernel's own that serves for a `bool`, if there may be no room for a cell.
    borrowed: Option<Address>,
}

impl Broadcaster {
    pub(super) fn new(kernel: &Kernel, body: &[Stmt]) -> Self {
        let may_be_full = (SharedLayout::of(kernel).fixed_bytes).is_multiple_of(SHARED_STEP);
        // A copy may land between two barriers, and a matrix's array changes its type.
        let can_borrow = || !contains(body, |stmt| stmt.is_copy() || stmt.matrix().is_some());
        let first = (kernel.memories.iter()).find_map(|(memory, info)| match info.space {
            Space::Shared(ty, SharedLen::Fixed(1..)) => {
                let index = 0u32.into();
                Some(Address { memory, ty, index })
            }
            _ => None,
        });
        Self {
            cells: SortedMap::new(),
            borrowed: first.filter(|_| may_be_full && can_borrow()),
        }
    }

    /// The `ty` that `find` gives in the group's first thread. The whole group must run this.
    pub(super) fn broadcast(
        &mut self,
        b: &mut Builder,
        group: Group,
        ty: Scalar,
        find: impl FnOnce(&mut Builder) -> Operand,
    ) -> Operand {
        if group == Group::Subgroup {
            let own = find(b);
            return b.op(ty, Op::Shuffle(ShuffleOp::Index, own, 0u32.into()));
        }
        if let (Scalar::Bool, Some(at)) = (ty, self.borrowed) {
            return broadcast_in_place(b, at, find);
        }
        let verdict = self.cell(b, ty.stored().widened());
        // Every thread must have read the last verdict before the next one is written.
        b.push(StmtKind::Barrier);
        let is_first = is_first(b);
        b.when(is_first, |b| {
            let own = find(b);
            let word = b.cast(own, verdict.ty);
            b.push(StmtKind::Store(verdict, word));
        });
        b.push(StmtKind::Barrier);
        let word = b.load(verdict);
        match ty {
            Scalar::Bool => b.compare(CompareOp::Ne, word, 0u32),
            _ => b.cast(word, ty),
        }
    }

    fn cell(&mut self, b: &mut Builder, ty: Scalar) -> Address {
        let memory = *self.cells.get_or_insert_with(ty, || {
            let name = "verdict".into();
            let space = Space::Shared(ty, SharedLen::Fixed(1));
            b.kernel.memories.push(MemoryInfo { name, space })
        });
        let index = 0u32.into();
        Address { memory, ty, index }
    }
}

fn is_first(b: &mut Builder) -> Operand {
    let ids = Axis::ALL.map_each(|axis| b.input(Input::ThreadId(axis)));
    let any = ids
        .into_iter()
        .fold(0u32.into(), |any, id| b.binary(BinaryOp::Or, any, id));
    b.compare(CompareOp::Eq, any, 0u32)
}

/// Passes a `bool` through a scalar that is in use, and puts back what that held.
fn broadcast_in_place(
    b: &mut Builder,
    at: Address,
    find: impl FnOnce(&mut Builder) -> Operand,
) -> Operand {
    let ty = at.ty.widened();
    let (kept, no) = (b.local(ty, Some("kept")), Const::zero(ty));
    b.push(StmtKind::Barrier);
    let is_first = is_first(b);
    b.when(is_first, |b| {
        let (held, own) = (b.op(ty, Op::Load(at)), find(b));
        b.set(kept, held);
        let word = b.select(own, Const::number(ty, 1), no);
        b.push(StmtKind::Store(at, word));
    });
    b.push(StmtKind::Barrier);
    let word = b.op(ty, Op::Load(at));
    b.push(StmtKind::Barrier);
    b.when(is_first, |b| {
        let held = b.get(kept);
        b.push(StmtKind::Store(at, held));
    });
    b.push(StmtKind::Barrier);
    b.compare(CompareOp::Ne, word, no)
}
