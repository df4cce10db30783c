//! Completes a run of stores that leaves out one word of four, such as the mass beside a position,
//! by storing what the word already holds.
//!
//! That is safe only for a word that no statement writes, in any element, since no other thread can
//! then be changing it.

use std::mem::take;

use super::bases::Bases;
use super::clusters::take_chunks;
use super::groups::{self, AccessGroup};
use crate::analysis::Zeros;
use crate::collections::SortedMap;
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{Address, Body, Builder, Const, Kernel, Memory, Op, Scalar, Space, StmtKind, walk};
use crate::transform::pack::MAX_BYTES;

const WORD: Scalar = Scalar::U32;

/// Words in a run.
const LEN: u32 = MAX_BYTES / WORD.size();

/// Returns whether it added anything.
pub(super) fn fill(kernel: Kernel, bases: &mut Bases) -> (Kernel, bool) {
    let unwritten = unwritten(&kernel, bases);
    if !unwritten.values().any(|words| words.count_ones() == 1) {
        return (kernel, false);
    }
    let values = kernel.values.len();
    let (mut b, body) = Builder::rebuild(kernel);
    b.kernel.body = list(&mut b, body, bases, &unwritten);
    let added = b.kernel.values.len() > values;
    (b.kernel, added)
}

/// For each buffer whose elements are whole runs, a bit for each position in a run that is not
/// written.
fn unwritten(kernel: &Kernel, bases: &mut Bases) -> IdMap<Memory, u32> {
    let mut unwritten = kernel.memories.map(|memory| {
        let is_whole = 1 << Zeros::of_element(kernel, &memory.space) == MAX_BYTES;
        u32::from(is_whole) * ((1 << LEN) - 1)
    });
    walk(&kernel.body, &mut |stmt| {
        let reads = matches!(
            stmt.kind,
            StmtKind::Let(_, Op::Load(_)) | StmtKind::LoadWide(..)
        );
        let Some(at) = stmt
            .kind
            .address()
            .filter(|at| !reads && unwritten[at.memory] != 0)
        else {
            return;
        };
        let form = bases.index(at.index);
        let is_placed = matches!(stmt.kind, StmtKind::Store(..))
            && at.ty.size() == WORD.size()
            && 1 << bases.zeros(form.base).known >= LEN;
        unwritten[at.memory] &= if is_placed {
            !(1 << form.offset.rem_euclid(LEN.into()))
        } else {
            0
        };
    });
    unwritten
}

fn list(b: &mut Builder, body: Body, bases: &mut Bases, unwritten: &IdMap<Memory, u32>) -> Body {
    let is_buffer = |space: &Space| matches!(space, Space::Buffer { .. });
    let groups = groups::of(&b.kernel, bases, &body, is_buffer).into_iter();
    let groups = groups.filter(|group| unwritten[group.key.memory].count_ones() == 1);
    let (stores, loads): (Vec<_>, Vec<_>) = groups.partition(|group| group.stores);
    // The position of the store that each gap's goes before, and how far that one is from the gap.
    let mut gaps = SortedMap::new();
    for AccessGroup {
        key, mut members, ..
    } in stores
    {
        for chunk in take_chunks(&mut members, LEN, LEN - 1) {
            // The word comes for nothing only with a load of its neighbours.
            let run = chunk.start..=chunk.start + i64::from(LEN - 1);
            let reads = |group: &AccessGroup| {
                group.key == key
                    && run
                        .clone()
                        .filter(|at| group.members.contains_key(at))
                        .count()
                        > 1
            };
            let gap = chunk.start + i64::from(unwritten[key.memory].trailing_zeros());
            let first = chunk.members.iter().min_by_key(|member| member.position);
            let first = first.filter(|_| loads.iter().any(reads));
            gaps.extend(first.map(|member| (member.position, gap - member.offset)));
        }
    }
    b.open();
    for (position, mut stmt) in body.into_iter().enumerate() {
        for inner in stmt.kind.bodies_mut() {
            *inner = list(b, take(inner), bases, unwritten);
        }
        b.span = stmt.span;
        if let (Some(&distance), Some(&at)) = (gaps.get(&position), stmt.kind.address()) {
            let index = b.add(at.index, Const::new(b.ty(at.index), distance as u64));
            let gap = Address {
                ty: WORD,
                index,
                ..at
            };
            let held = b.load(gap);
            b.push(StmtKind::Store(gap, held));
        }
        b.push(stmt.kind);
    }
    b.close()
}
