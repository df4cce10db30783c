//! Has a group take one thread's word for a value, so that it stays in step whichever of its threads
//! are dead.
//!
//! Never knows what the value means.

use crate::ir::{
    Address, Axis, BinaryOp, Builder, CompareOp, Group, Input, Memory, MemoryInfo, Op, Operand,
    Scalar, SharedLen, ShuffleOp, Space, StmtKind,
};
use crate::sorted::SortedMap;

#[derive(Default)]
pub(super) struct Verdicts {
    /// The shared scalar through which a block agrees on a value of each type.
    cells: SortedMap<Scalar, Memory>,
}

impl Verdicts {
    /// The `ty` that `find` gives in the group's first thread. The whole group must run this.
    pub(super) fn agree(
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
        let verdict = self.cell(b, ty.stored().widened());
        // Every thread must have read the last verdict before the next one is written.
        b.push(StmtKind::Barrier);
        let ids = Axis::ALL.map(|axis| b.input(Input::ThreadId(axis)));
        let any = ids
            .into_iter()
            .fold(0u32.into(), |any, id| b.binary(BinaryOp::Or, any, id));
        let is_first = b.compare(CompareOp::Eq, any, 0u32);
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
            let (name, space) = ("verdict".into(), Space::Shared(ty, SharedLen::Fixed(1)));
            b.kernel.memories.push(MemoryInfo { name, space })
        });
        let index = 0u32.into();
        Address { memory, ty, index }
    }
}
