//! Shadow memory: the epochs that the race detector keeps for each scalar of one memory.
//!
//! A scalar has slots only for the classes of access that the kernel makes to its memory, and pages of
//! slots are allocated on first use. An `#[each]` buffer cannot race, and so has none.

use sarek_core::ids::{Id, IdMap};
use sarek_core::interp::AccessKind;
use sarek_core::ir::{Kernel, Memory, Notes, Op, ParamKind, Space, Span, StmtKind, walk};

use super::order::Epoch;

/// The scalars whose epochs are allocated together.
const PAGE: usize = 256;

/// The accesses that compete for the same epochs.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Class {
    pub fn of(kind: AccessKind) -> Self {
        match kind {
            AccessKind::Write
            | AccessKind::MatrixWrite
            | AccessKind::TileWrite
            | AccessKind::Copy => Self::Write,
            AccessKind::Read
            | AccessKind::MatrixRead
            | AccessKind::TileRead
            | AccessKind::FactorRead => Self::Read,
            AccessKind::AtomicWrite | AccessKind::AtomicUpdate => Self::AtomicWrite,
            AccessKind::AtomicRead => Self::AtomicRead,
        }
    }

    /// Whether two accesses race unless one happens before the other.
    pub fn conflicts(self, other: Self) -> bool {
        use Class::{AtomicWrite, Read, Write};
        let pair = (self, other);
        matches!(
            pair,
            (Write, _) | (_, Write) | (Read, AtomicWrite) | (AtomicWrite, Read)
        )
    }
}

/// Which epochs each scalar of a memory has.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots {
    /// The start and the end of each class's epochs. Plain writes are totally ordered, so that
    /// class has one. Each other class has two, so that one of them is another thread's.
    pub ranges: [(usize, usize); 4],
    /// How many epochs those are in all. With `needs_writing`, one more holds the block's first write.
    pub racing: usize,
    /// Whether a read before any write is an error.
    pub needs_writing: bool,
    pub is_shared: bool,
    /// Whether it is a `block::` function's own memory, which that function's barriers order.
    pub is_scratch: bool,
    /// The size of the memory's narrowest scalar.
    grain: u64,
}

impl Slots {
    pub fn all(kernel: &Kernel, notes: &Notes) -> IdMap<Memory, Self> {
        let mut uses = kernel.memories.map(|_| ([false; 4], 8));
        walk(&kernel.body, &mut |stmt| {
            let Some(at) = stmt.kind.address() else {
                return;
            };
            let classes: &[Class] = match stmt.kind {
                StmtKind::Let(_, Op::Load(_)) | StmtKind::LoadWide(..) => &[Class::Read],
                StmtKind::Let(..) | StmtKind::AtomicStore(..) => {
                    &[Class::AtomicWrite, Class::AtomicRead]
                }
                _ => &[Class::Write],
            };
            let (has, grain) = &mut uses[at.memory];
            classes.iter().for_each(|class| has[*class as usize] = true);
            *grain = at.ty.size().min(*grain);
        });
        let slots = |(memory, &(has, grain)): (Memory, &([bool; 4], u32))| {
            let space = &kernel.memories[memory].space;
            let params = &kernel.signature.params;
            let is_shared = matches!(space, Space::Shared(..));
            let is_each = matches!(*space, Space::Buffer { param, .. } if matches!(params[param].kind, ParamKind::Each(_)));
            let has_plain = has[Class::Write as usize] || has[Class::Read as usize];
            let mut ranges = [(0, 0); 4];
            let mut racing = 0;
            for class in (0..4).filter(|class| has_plain && !is_each && has[*class]) {
                let start = racing;
                racing += if class == Class::Write as usize { 1 } else { 2 };
                ranges[class] = (start, racing);
            }
            Self {
                ranges,
                racing,
                needs_writing: is_shared && !notes.payloads.contains(&memory),
                is_shared,
                is_scratch: notes.scratch.contains(&memory),
                grain: grain.into(),
            }
        };
        uses.iter().map(slots).collect()
    }
}

/// One memory's epochs in one launch.
pub(super) struct Shadow {
    pub slots: Slots,
    /// A page that nothing has accessed is empty.
    pages: Vec<Box<[Epoch]>>,
}

impl Shadow {
    pub fn new(slots: Slots) -> Self {
        let pages = Vec::new();
        Self { slots, pages }
    }

    /// The epochs of the scalar at an offset. What that allocates is added to `bytes`.
    pub fn epochs(&mut self, offset: u64, bytes: &mut u64) -> &mut [Epoch] {
        let each = self.slots.racing + self.slots.needs_writing as usize;
        if each == 0 {
            return &mut [];
        }
        let scalar = (offset / self.slots.grain) as usize;
        let page = scalar / PAGE;
        let start = scalar % PAGE * each;
        if page >= self.pages.len() {
            *bytes += ((page + 1 - self.pages.len()) * size_of::<Box<[Epoch]>>()) as u64;
            self.pages.resize_with(page + 1, Box::default);
        }
        let page = &mut self.pages.as_mut_slice()[page];
        if page.is_empty() {
            let none = Epoch {
                block: 0,
                time: 0,
                span: Span::new(0),
                thread: 0,
                kind: AccessKind::Read,
            };
            *page = [none].repeat(PAGE * each).into();
            *bytes += size_of_val(&**page) as u64;
        }
        &mut page[start..start + each]
    }
}
