//! Overlaps the shared arrays of members that are side by side, since a block runs only one member.
//!
//! Each array takes the whole of a slot, which is as long as its longest user, so no index changes.

use std::cmp::Reverse;

use crate::collections::{CollectVec, SortedMap};
use crate::ids::IdMap;
use crate::ir::{Kernel, Memory, MemoryInfo, Op, Scalar, SharedLen, Space, StmtKind, walk};
use crate::layout::SharedLayout;
use crate::transform::rewrite;

/// Gives each launch-sized array one of these lengths, in [`SharedLayout`]'s order.
pub(super) fn fix_lengths(mut kernel: Kernel, lens: &[u32]) -> Kernel {
    let sized = SharedLayout::of(&kernel).sized;
    assert_eq!(sized.len(), lens.len(), "each array needs its length");
    for (array, len) in sized.into_iter().zip(lens) {
        kernel.memories[array.memory].space = Space::Shared(array.ty, SharedLen::Fixed(*len));
    }
    kernel
}

/// Declares the slots in `host`, and gives the slot of each member's shared arrays.
pub(super) fn overlap(
    host: &mut Kernel,
    members: &[&Kernel],
) -> Vec<IdMap<Memory, Option<Memory>>> {
    let mut slots: Vec<(Memory, Scalar)> = Vec::new();
    let homes = |member: &&Kernel| {
        let mut homes = member.memories.side_table(None);
        for (memory, ty, len) in longest_first(member) {
            let is_free = |slot: Memory| !homes.values().any(|home| *home == Some(slot));
            let free = slots.iter().find(|slot| slot.1 == ty && is_free(slot.0));
            let slot = free.map(|slot| slot.0).unwrap_or_else(|| {
                let name = "shared".into();
                let space = Space::Shared(ty, SharedLen::Fixed(0));
                let slot = host.memories.push(MemoryInfo { name, space });
                slots.push((slot, ty));
                slot
            });
            if let Space::Shared(_, SharedLen::Fixed(longest)) = &mut host.memories[slot].space {
                *longest = len.max(*longest);
            }
            homes[memory] = Some(slot);
        }
        homes
    };
    members.iter().map(homes).collect_vec()
}

/// Each shared array, with the type of slot that it needs and its length. One of whole words that
/// is only loaded and stored can be held as bits.
fn longest_first(member: &Kernel) -> Vec<(Memory, Scalar, u32)> {
    let mut is_plain = member.memories.side_table(true);
    walk(&member.body, &mut |stmt| {
        if let Some(at) = stmt.kind.address() {
            is_plain[at.memory] &= matches!(
                stmt.kind,
                StmtKind::Store(..) | StmtKind::Let(_, Op::Load(_))
            );
        }
    });
    let arrays = member.memories.iter().filter_map(|(memory, info)| {
        let Space::Shared(ty, SharedLen::Fixed(len)) = info.space else {
            return None;
        };
        let as_bits = is_plain[memory] && ty.size() >= 4;
        let slot = if as_bits { ty.unsigned() } else { ty };
        Some(((Reverse(len), memory), (memory, slot, len)))
    });
    SortedMap::from_iter(arrays).into_values().collect_vec()
}

/// Makes each access to a slot have the slot's type.
pub(super) fn retype(kernel: Kernel) -> Kernel {
    rewrite::statements(kernel, |b, stmt| {
        let at = stmt.address_mut()?;
        let Space::Shared(held, _) = b.kernel.memories[at.memory].space else {
            return None;
        };
        if std::mem::replace(&mut at.ty, held) == held {
            return None;
        }
        match stmt {
            StmtKind::Store(_, value) => *value = b.bitcast(*value, held),
            StmtKind::Let(_, op) => *op = Op::Bitcast(b.op(held, *op)),
            _ => unreachable!("only an array with plain accesses changes its type"),
        }
        None
    })
}
