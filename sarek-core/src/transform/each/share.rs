//! Computes which elements a thread has, and moves their fields between memory and locals.
//!
//! A *turn* is one of the thread's elements, numbered from 0.

use super::elements::{Elements, Field, FieldUse};
use super::policy;
use crate::collections::{CollectVec, MapEach, SortedMap};
use crate::ir::math::Math;
use crate::ir::{
    Address, Axis, Builder, Input, Local, LoopHints, Memory, Op, Operand, Scalar, StmtKind,
};
use crate::layout::{GridUse, Layout};
use crate::transform::pack::{MAX_BYTES, Run};

/// Which elements a thread has, and the locals that hold them.
#[derive(Clone)]
pub(super) struct Share<'a> {
    elements: &'a Elements,
    pub count: u32,
    /// How many of them are neighbours, if any are. The next such run is after the whole block's.
    run: u32,
    /// Threads in a block.
    pub threads: u32,
    /// The block that the block's first element would have had.
    pub first_block: Operand,
    /// That element's index.
    start: Operand,
    /// Elements from that one on.
    pub remaining: Operand,
    /// Whether the thread's elements are neighbours.
    pub is_wide: Operand,
    /// The position of its first among the block's, and the distance to the next.
    pub first: Operand,
    step: Operand,
    /// Each field of the element of each turn.
    pub held: SortedMap<(Field, u32), Local>,
}

impl<'a> Share<'a> {
    pub fn new(b: &mut Builder, elements: &'a Elements, count: u32) -> Self {
        let threads = b.kernel.signature.block[0];
        let run = count.min(policy::run_len(&b.kernel));
        let param = policy::each_params(&b.kernel)
            .next()
            .expect("the kernel has elements")
            .0;
        let inputs = [
            Input::BlockId(Axis::X),
            Input::ThreadId(Axis::X),
            Input::Len(param),
        ];
        let [block, thread, len] = inputs.map_each(|input| b.input(input));
        let first_block = b.mul(block, count);
        let start = b.mul(first_block, threads);
        let before = b.at_most(start, len);
        let remaining = b.sub(len, before);

        let layout = Layout::new(&b.kernel.signature, GridUse::default());
        let mut beyond = 0u32.into();
        for (memory, bytes) in memories(elements, run) {
            let binding = layout.binding_of(&b.kernel.memories[memory].space);
            let offset = b.input(Input::ViewOffset(binding.expect("a buffer has a binding")));
            let own = b.and(offset, run_bytes(bytes) - 1);
            beyond = b.or(beyond, own);
        }
        let is_aligned = b.equal(beyond, 0u32);
        let is_full = b.ge(remaining, count * threads);
        let is_wide = b.and(is_aligned, is_full);
        let packed = b.mul(thread, run);

        let mut held = SortedMap::new();
        for (&field, used) in elements.fields.iter() {
            let name = b.kernel.memories[field.0].name.clone();
            held.extend(
                (0..count).map(|turn| ((field, turn), b.local(used.ty.widened(), Some(&name)))),
            );
        }
        Self {
            elements,
            count,
            run,
            threads,
            first_block,
            start,
            remaining,
            is_wide,
            first: b.select(is_wide, packed, thread),
            step: b.select(is_wide, 1u32, threads),
            held,
        }
    }

    /// The same share, where its elements are known to be neighbours.
    pub fn when_wide(&self, b: &mut Builder) -> Self {
        let thread = b.input(Input::ThreadId(Axis::X));
        Self {
            is_wide: true.into(),
            first: b.mul(thread, self.run),
            step: 1u32.into(),
            remaining: (self.count * self.threads).into(),
            ..self.clone()
        }
    }

    /// Loops over elements that are a block's width apart, and gives `work` each as a share.
    pub fn one_at_a_time(&self, b: &mut Builder, work: impl FnOnce(&mut Builder, &Self)) {
        let position = b.local(Scalar::U32, None);
        let thread = b.input(Input::ThreadId(Axis::X));
        let end = b.at_most(self.remaining, self.count * self.threads);
        b.set(position, thread);
        b.repeat(LoopHints::ROLLED, |b, done| {
            let first = b.get(position);
            let is_done = b.ge(first, end);
            let next = b.add(first, self.threads);
            b.break_if(is_done, done);
            b.set(position, next);
            let single = Self {
                count: 1,
                run: 1,
                is_wide: false.into(),
                first,
                ..self.clone()
            };
            work(b, &single);
        });
    }

    /// Runs `f`, given the position of a turn's element among the block's, if there is that
    /// element.
    pub fn if_exists(&self, b: &mut Builder, turn: u32, f: impl FnOnce(&mut Builder, Operand)) {
        let (position, exists) = self.position(b, turn);
        b.when(exists, |b| f(b, position));
    }

    /// That position, or the first turn's if there is no such element.
    pub fn position_or_first(&self, b: &mut Builder, turn: u32) -> Operand {
        let (position, exists) = self.position(b, turn);
        b.select(exists, position, self.first)
    }

    fn position(&self, b: &mut Builder, turn: u32) -> (Operand, Operand) {
        let within = b.mul(self.step, turn % self.run);
        let distance = b.add(within, turn / self.run * self.run * self.threads);
        let position = b.add(self.first, distance);
        (position, b.lt(position, self.remaining))
    }

    /// The scalar `bytes` after the start of the element at `position`.
    fn address(
        &self,
        b: &mut Builder,
        position: Operand,
        (memory, bytes): Field,
        ty: Scalar,
    ) -> Address {
        let size = self.elements.sizes[memory].expect("a field is an element's");
        let index = b.add(self.start, position);
        let index = b.cast(index, Scalar::U64);
        let index = b.mul(index, u64::from(size / ty.size()));
        let index = b.add(index, u64::from(bytes / ty.size()));
        Address { memory, ty, index }
    }

    /// Loads the fields that the body reads, or stores those that it writes.
    pub fn transfer(&self, b: &mut Builder, stores: bool) {
        let moves = |(_, used): &(&Field, &FieldUse)| if stores { used.writes } else { used.reads };
        let fields: Vec<_> = self
            .elements
            .fields
            .iter()
            .filter(moves)
            .map(|(field, used)| (*field, used.ty))
            .collect_vec();
        let apart = |b: &mut Builder| {
            for turn in 0..self.count {
                let access = |b: &mut Builder, position| {
                    for &(field, ty) in &fields {
                        let at = self.address(b, position, field, ty);
                        scalar(b, at, self.held[&(field, turn)], stores);
                    }
                };
                if stores {
                    self.if_exists(b, turn, access);
                } else {
                    let position = self.position_or_first(b, turn);
                    access(b, position);
                }
            }
        };
        let together = |b: &mut Builder| {
            for first_turn in (0..self.count).step_by(self.run as usize) {
                self.together(b, first_turn, &fields, stores);
            }
        };
        b.branch(self.is_wide, together, apart);
    }

    /// Transfers the run of neighbours that starts with this turn's element.
    fn together(&self, b: &mut Builder, first_turn: u32, fields: &[(Field, Scalar)], stores: bool) {
        let first = b.add(self.first, first_turn * self.threads);
        for (memory, bytes) in memories(self.elements, self.run) {
            let (size, width) = (bytes / self.run, run_bytes(bytes));
            let own = |turn| {
                let own = fields.iter().filter(move |(field, _)| field.0 == memory);
                own.map(move |&(field, ty)| {
                    (
                        turn * size + field.1,
                        ty,
                        self.held[&(field, first_turn + turn)],
                    )
                })
            };
            let scalars: Vec<_> = (0..self.run).flat_map(own).collect_vec();
            for run in scalars.chunk_by(|a, b| a.0 / width == b.0 / width) {
                let (start, ty) = (run[0].0 / width * width, run[0].1);
                let len = width / ty.size();
                let is_even = run.iter().all(|scalar| scalar.1.size() == ty.size());
                if width < 4 || !is_even || run.len() < if stores { len.max(2) as usize } else { 2 }
                {
                    for &(offset, ty, local) in run {
                        let at = self.address(b, first, (memory, offset), ty);
                        scalar(b, at, local, stores);
                    }
                    continue;
                }
                let parts = run
                    .iter()
                    .map(|&(offset, ty, _)| ((offset - start) / ty.size(), ty));
                let wide = Run {
                    start: self.address(b, first, (memory, start), ty),
                    len,
                    parts: parts.collect_vec(),
                };
                if stores {
                    let operands: Vec<_> = run.iter().map(|scalar| b.get(scalar.2)).collect_vec();
                    wide.store(b, &operands);
                } else {
                    let loaded = wide.load(b);
                    run.iter()
                        .zip(loaded)
                        .for_each(|(scalar, value)| b.set(scalar.2, value));
                }
            }
        }
    }
}

/// The memories that are held in locals, each with the bytes of one thread's elements.
fn memories(elements: &Elements, count: u32) -> SortedMap<Memory, u32> {
    let bytes = |&(memory, _): &Field| Some((memory, elements.sizes[memory]? * count));
    elements.fields.keys().filter_map(bytes).collect()
}

/// The widest access that keeps its alignment from one thread's `bytes` to the next one's.
fn run_bytes(bytes: u32) -> u32 {
    MAX_BYTES.min(1 << bytes.trailing_zeros())
}

fn scalar(b: &mut Builder, at: Address, local: Local, stores: bool) {
    if stores {
        let value = b.get(local);
        b.push(StmtKind::Store(at, value));
    } else {
        let value = b.op(at.ty.widened(), Op::Load(at));
        b.set(local, value);
    }
}
