//! Completes a run of stores that leaves out one word of four, such as the mass beside a position,
//! by storing what the word already holds.
//!
//! Never does so for a word that any statement may write, in any element: no other thread can then
//! be changing it.

use std::mem::take;

use super::alignment::Zeros;
use super::clusters::take_chunks;
use super::forms::Forms;
use super::groups::{self, Group};
use crate::collections::SortedMap;
use crate::ids::{Id, IdMap};
use crate::ir::math::Math;
use crate::ir::{
    Address, Body, Builder, Const, Kernel, Memory, Op, Scalar, Space, Span, StmtKind, walk,
};
use crate::transform::pack::MAX_BYTES;

const WORD: Scalar = Scalar::U32;

/// Words in a run.
const LEN: u32 = MAX_BYTES / WORD.size();

/// Returns whether it added anything.
pub(super) fn fill(mut kernel: Kernel, forms: &mut Forms) -> (Kernel, bool) {
    let unwritten = unwritten(&kernel, forms);
    if !unwritten.values().any(|words| words.count_ones() == 1) {
        return (kernel, false);
    }
    let (body, values) = (take(&mut kernel.body), kernel.values.len());
    let mut b = Builder::new(kernel, Span::new(0));
    b.kernel.body = list(&mut b, body, forms, &unwritten);
    let added = b.kernel.values.len() > values;
    (b.kernel, added)
}

/// For each buffer whose elements are whole runs, a bit for each position in a run that is not written.
fn unwritten(kernel: &Kernel, forms: &mut Forms) -> IdMap<Memory, u32> {
    let mut unwritten = kernel.memories.map(|memory| {
        let is_whole = 1 << Zeros::of_view(kernel, &memory.space).known == MAX_BYTES;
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
        let form = forms.index(at.index);
        let is_placed = matches!(stmt.kind, StmtKind::Store(..))
            && at.ty.size() == WORD.size()
            && 1 << forms.zeros(form.base).known >= LEN;
        unwritten[at.memory] &= match is_placed {
            true => !(1 << form.offset.rem_euclid(LEN.into())),
            false => 0,
        };
    });
    unwritten
}

fn list(b: &mut Builder, body: Body, forms: &mut Forms, unwritten: &IdMap<Memory, u32>) -> Body {
    let is_buffer = |space: &Space| matches!(space, Space::Buffer { .. });
    let groups = groups::of(&b.kernel, forms, &body, is_buffer).into_iter();
    let groups = groups.filter(|group| unwritten[group.key.memory].count_ones() == 1);
    let (stores, loads): (Vec<_>, Vec<_>) = groups.partition(|group| group.stores);
    // The position of the store that each gap's goes before, and how far that one is from the gap.
    let mut gaps = SortedMap::new();
    for Group {
        key, mut members, ..
    } in stores
    {
        for chunk in take_chunks(&mut members, LEN, LEN - 1) {
            // The word comes for nothing only with a load of its neighbours.
            let run = chunk.start..=chunk.start + i64::from(LEN - 1);
            let reads = |group: &Group| {
                group.key == key
                    && run
                        .clone()
                        .filter(|at| group.members.contains_key(at))
                        .count()
                        > 1
            };
            let gap = chunk.start + i64::from(unwritten[key.memory].trailing_zeros());
            let first = chunk.members.iter().min_by_key(|member| member.1);
            let first = first.filter(|_| loads.iter().any(reads));
            gaps.extend(first.map(|&(offset, position)| (position, gap - offset)));
        }
    }
    b.open();
    for (position, mut stmt) in body.into_iter().enumerate() {
        for inner in stmt.kind.bodies_mut() {
            *inner = list(b, take(inner), forms, unwritten);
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
