//! Load and store vectorisation: merges accesses to neighbouring scalars into wide ones of up to 16
//! bytes.
//!
//! [`bases`] splits each index into a base and a constant, [`groups`] finds the accesses that may
//! move to one place, and [`clusters`] covers those with aligned runs. No access crosses a jump, a
//! barrier or an access that may overlap it, and no scalar changes that the kernel did not change.
//!
//! Where a run is aligned only in most launches, as `a[4 * i + k]` is in a view that may start at
//! any element, the kernel tests that and keeps the scalar accesses for when it is not.

mod bases;
mod clusters;
mod gaps;
mod groups;
mod loops;
mod masks;
#[cfg(test)]
mod tests;

use std::mem::take;

use crate::analysis::usage;
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ids::{Id, IdMap};
use crate::ir::math::Math;
use crate::ir::{
    Address, Body, Builder, Const, Input, Kernel, Op, Operand, Scalar, SharedLen, Space, Span,
    Stmt, StmtKind, Value, walk, walk_mut,
};
use crate::layout::{GridUse, Layout};
use crate::target::Addressing;
use crate::transform::pack::Run;
use bases::Bases;
use clusters::{Chunk, Cluster, Member};
use groups::plain;
pub(crate) use masks::settle_alignments;

/// Whether a target has wide accesses to this kind of memory.
fn has_wide_accesses(addressing: Addressing, space: &Space) -> bool {
    match space {
        Space::Buffer { .. } => true,
        Space::Shared(_, SharedLen::Fixed(_)) => addressing == Addressing::Pointers,
        _ => false,
    }
}

/// Merges the accesses. It must follow the last simplification, and the widening of narrow
/// arithmetic.
pub(crate) fn merge(kernel: Kernel, addressing: Addressing) -> Kernel {
    let mut counts = kernel.memories.side_table([0, 0]);
    walk(&kernel.body, &mut |stmt| {
        if let Some((at, stores)) = plain(&stmt.kind) {
            counts[at.memory][usize::from(stores)] += 1;
        }
    });
    let repeats = |(memory, counts): (_, &[u32; 2])| {
        counts.iter().any(|count| *count > 1)
            && has_wide_accesses(addressing, &kernel.memories[memory].space)
    };
    if !counts.iter().any(repeats) {
        return kernel;
    }
    let layout = Layout::new(&kernel.signature, GridUse::default());
    let mut bases = Bases::of(&kernel, &layout);
    let (mut kernel, filled) = gaps::fill(kernel, &mut bases);
    if filled {
        bases = Bases::of(&kernel, &layout);
    }
    let body = take(&mut kernel.body);
    let mut merger = Merger {
        replaced: kernel.values.side_table(None),
        b: Builder::new(kernel, Span::new(0)),
        bases,
        layout,
        addressing,
        changed: false,
        load_tests: SortedSet::new(),
    };
    let mut body = merger.list(body);
    let mut kernel = merger.b.kernel;
    if !merger.changed {
        return Kernel { body, ..kernel };
    }
    replace(&mut body, &merger.replaced);
    if !merger.load_tests.is_empty() {
        loops::split(&mut kernel, &mut body, &merger.load_tests);
    }
    drop_unused(Kernel { body, ..kernel })
}

fn replace(body: &mut Body, replaced: &IdMap<Value, Option<Operand>>) {
    walk_mut(body, &mut |stmt| {
        stmt.kind.for_each_operand_mut(|operand| {
            if let Some(Some(other)) = operand.value().and_then(|value| replaced.get(value)) {
                *operand = *other;
            }
        });
    });
}

/// Drops the indices of the accesses that were merged.
fn drop_unused(mut kernel: Kernel) -> Kernel {
    fn retain(body: &mut Body, needed: &IdMap<Value, bool>) {
        body.retain_mut(|stmt| {
            stmt.kind
                .bodies_mut()
                .for_each(|inner| retain(inner, needed));
            !matches!(stmt.kind, StmtKind::Let(value, _) if !needed[value])
        });
    }
    let needed = usage::needed(&kernel, |at| at.index);
    retain(&mut kernel.body, &needed);
    kernel
}

struct Merger {
    b: Builder,
    bases: Bases,
    layout: Layout,
    addressing: Addressing,
    replaced: IdMap<Value, Option<Operand>>,
    changed: bool,
    /// The conditions that choose between wide and scalar loads.
    load_tests: SortedSet<Value>,
}

impl Merger {
    fn list(&mut self, mut list: Body) -> Body {
        let merges = |space: &Space| has_wide_accesses(self.addressing, space);
        let groups = groups::of(&self.b.kernel, &mut self.bases, &list, merges);
        for inner in list.iter_mut().flat_map(|stmt| stmt.kind.bodies_mut()) {
            *inner = self.list(take(inner));
        }
        let clusters = groups
            .into_iter()
            .flat_map(|group| clusters::of(&self.b.kernel, &self.bases, self.addressing, group));
        let mut replacements = SortedMap::new();
        for cluster in clusters.collect_vec() {
            replacements.extend(
                cluster
                    .members()
                    .map(|member| (member.position, Body::new())),
            );
            self.b.open();
            self.append(&cluster, &list);
            replacements.insert(cluster.anchor().position, self.b.close());
        }
        if replacements.is_empty() {
            return list;
        }
        self.changed = true;
        let replace =
            |(position, stmt)| replacements.remove(&position).unwrap_or_else(|| vec![stmt]);
        list.into_iter().enumerate().flat_map(replace).collect_vec()
    }

    fn append(&mut self, cluster: &Cluster, list: &[Stmt]) {
        let anchor = cluster.anchor();
        let address = |position: usize| {
            *list[position]
                .kind
                .address()
                .expect("a member is an access")
        };
        let b = &mut self.b;
        b.span = list[anchor.position].span;
        // Only the anchor's index is sure to be in scope.
        let moved = |b: &mut Builder, position: usize, to: i64| {
            let from = address(anchor.position).index;
            let step = to.wrapping_sub(anchor.offset);
            let step = Const::new(cluster.key.index_type, step as u64);
            let index = if step.bits() == 0 {
                from
            } else {
                b.add(from, step)
            };
            Address {
                index,
                ..address(position)
            }
        };
        let run = |chunk: &Chunk| {
            let part = |&Member { offset, position }| {
                ((offset - chunk.start) as u32, address(position).ty)
            };
            Run {
                start: moved(b, anchor.position, chunk.start),
                len: chunk.len,
                parts: chunk.members.iter().map(part).collect_vec(),
            }
        };
        let runs: Vec<_> = cluster.chunks.iter().map(run).collect_vec();
        let stored = |member: &Member| match list[member.position].kind {
            StmtKind::Store(_, operand) => Some(operand),
            _ => None,
        };
        let wide = |b: &mut Builder| {
            let mut loaded = Vec::new();
            for (run, chunk) in runs.iter().zip(&cluster.chunks) {
                match chunk.members.iter().map(stored).collect::<Option<Vec<_>>>() {
                    Some(operands) => run.store(b, &operands),
                    None => loaded.extend(run.load(b)),
                }
            }
            loaded
        };
        let values = cluster
            .members()
            .flat_map(|member| list[member.position].kind.defined());
        let values: Vec<Value> = values.copied().collect_vec();
        let results = if cluster.tested {
            let aligned = self.is_aligned(&runs[0]);
            self.load_tests
                .extend(aligned.value().filter(|_| !cluster.stores));
            let scalars = |b: &mut Builder| {
                let access = |member: Member| {
                    let at = moved(b, member.position, member.offset);
                    let Some(operand) = stored(&member) else {
                        return Some(b.op(at.ty.widened(), Op::Load(at)));
                    };
                    b.push(StmtKind::Store(at, operand));
                    None
                };
                cluster.members().filter_map(access).collect_vec()
            };
            either(&mut self.b, aligned, &values, wide, scalars)
        } else {
            wide(&mut self.b)
        };
        for (value, result) in values.into_iter().zip(results) {
            self.replaced[value] = Some(result);
        }
    }

    fn is_aligned(&mut self, run: &Run) -> Operand {
        let b = &mut self.b;
        let mut index = b.cast(run.start.index, Scalar::U32);
        let binding = self
            .layout
            .binding_of(&b.kernel.memories[run.start.memory].space);
        if let (Addressing::Pointers, Some(binding)) = (self.addressing, binding) {
            let bytes = b.input(Input::ViewOffset(binding));
            let start = b.shr(bytes, run.start.ty.size().trailing_zeros());
            // An aligned sum is not enough: narrow scalars are reached as the view's words.
            index = b.or(start, index);
        }
        let beyond = b.and(index, run.len - 1);
        b.equal(beyond, 0u32)
    }
}

/// What one side or the other gives for each of `values`.
fn either(
    b: &mut Builder,
    test: Operand,
    values: &[Value],
    then: impl FnOnce(&mut Builder) -> Vec<Operand>,
    otherwise: impl FnOnce(&mut Builder) -> Vec<Operand>,
) -> Vec<Operand> {
    let local = |value: &Value| b.kernel.locals.push(b.kernel.values[*value].clone());
    let locals: Vec<_> = values.iter().map(local).collect_vec();
    let keep = |results: Vec<Operand>, b: &mut Builder| {
        locals
            .iter()
            .zip(results)
            .for_each(|(local, result)| b.set(*local, result));
    };
    b.branch(test, |b| keep(then(b), b), |b| keep(otherwise(b), b));
    locals.into_iter().map(|local| b.get(local)).collect_vec()
}
