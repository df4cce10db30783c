//! Counts what a kernel's body really uses. Tables may hold more, and a printer declares only this.

use crate::collections::CollectVec;
use crate::ids::IdMap;
use crate::ir::{
    Address, Input, Kernel, Local, Memory, Op, Operand, StmtKind, Value, contains, walk,
};

/// How often each value is read.
pub(crate) fn use_counts(kernel: &Kernel) -> IdMap<Value, u32> {
    let mut counts = kernel.values.side_table(0);
    walk(&kernel.body, &mut |stmt| {
        stmt.kind.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                counts[value] += 1;
            }
        });
    });
    counts
}

/// The values that an effect or a jump needs, if an access reads `index_of` its address in place of
/// its index.
pub(crate) fn needed(
    kernel: &Kernel,
    index_of: impl Fn(&Address) -> Operand,
) -> IdMap<Value, bool> {
    let mut needed = kernel.values.side_table(false);
    let mut stmts = Vec::new();
    walk(&kernel.body, &mut |stmt| stmts.push(&stmt.kind));
    for stmt in stmts.into_iter().rev() {
        if let StmtKind::Let(value, op) = *stmt {
            needed[value] |= op.writes();
            if !needed[value] {
                continue;
            }
        }
        // An index is the first operand of its statement.
        let mut index = stmt.address().map(&index_of);
        stmt.for_each_operand(|operand| {
            if let Operand::Value(value) = index.take().unwrap_or(operand) {
                needed[value] = true;
            }
        });
    }
    needed
}

/// The locals that some statement reads or sets, in order.
pub(crate) fn locals(kernel: &Kernel) -> Vec<Local> {
    let mut used = kernel.locals.side_table(false);
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) = stmt.kind {
            used[local] = true;
        }
    });
    used.ids().filter(|local| used[*local]).collect_vec()
}

/// The most that a kernel does to a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    /// Nothing.
    None,
    /// Plain loads, so that it cannot change while the kernel runs.
    ReadOnly,
    /// Stores or atomics.
    Changing,
}

/// What the kernel does to each memory.
pub(crate) fn memories(kernel: &Kernel) -> IdMap<Memory, Use> {
    let mut uses = kernel.memories.side_table(Use::None);
    walk(&kernel.body, &mut |stmt| {
        if let Some(at) = stmt.kind.address() {
            let this = match stmt.kind {
                StmtKind::Let(_, Op::Load(_) | Op::MatrixLoad(..)) | StmtKind::LoadWide(..) => {
                    Use::ReadOnly
                }
                _ => Use::Changing,
            };
            uses[at.memory] = uses[at.memory].max(this);
        }
        if let Some(from) = stmt.kind.source() {
            uses[from.memory] = Use::ReadOnly;
        }
        if let StmtKind::Assembly(assembly) = &stmt.kind
            && let Some(memory) = assembly.memory
        {
            let is_read_only = kernel.is_read_only(memory);
            uses[memory] = if is_read_only {
                Use::ReadOnly
            } else {
                Use::Changing
            };
        }
    });
    uses
}

/// Whether the kernel has any subgroup input, shuffle, vote or matrix.
pub(crate) fn has_subgroups(kernel: &Kernel) -> bool {
    contains(&kernel.body, |stmt| match stmt {
        StmtKind::Let(_, Op::Input(Input::Subgroup(_)) | Op::Shuffle(..) | Op::Vote(..)) => true,
        _ => stmt.matrix().is_some(),
    })
}

/// Whether the kernel starts, commits or awaits a copy.
pub(crate) fn has_copies(kernel: &Kernel) -> bool {
    contains(&kernel.body, StmtKind::is_copy)
}
