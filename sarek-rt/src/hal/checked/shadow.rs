//! The accesses that are remembered for each scalar of one memory. Never judges one.

use sarek_core::ids::{Id, IdMap};
use sarek_core::interp::AccessKind;
use sarek_core::ir::{Kernel, Memory, Notes, Op, ParamKind, Space, Span, StmtKind, walk};

use super::order::Stamp;

/// The scalars whose stamps are allocated together.
const PAGE: usize = 256;

/// The accesses that compete for the same stamps.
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
            AccessKind::Write | AccessKind::MatrixWrite | AccessKind::Copy => Self::Write,
            AccessKind::Read | AccessKind::MatrixRead => Self::Read,
            AccessKind::AtomicWrite | AccessKind::AtomicUpdate => Self::AtomicWrite,
            AccessKind::AtomicRead => Self::AtomicRead,
        }
    }

    /// Whether two accesses race unless one happens before the other.
    pub fn conflicts(self, other: Self) -> bool {
        match (self, other) {
            (Self::Write, _) | (_, Self::Write) => true,
            pair => matches!(
                pair,
                (Self::Read, Self::AtomicWrite) | (Self::AtomicWrite, Self::Read)
            ),
        }
    }
}

/// Which stamps each scalar of a memory has.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// The start and the end of each class's stamps. Plain writes are all in order, so one is enough.
    /// Of two others that are in no order, a later thread is not the author of one.
    pub slots: [(usize, usize); 4],
    /// How many those are. If it `needs_writing`, the block's first write follows them.
    pub racing: usize,
    pub needs_writing: bool,
    pub is_shared: bool,
    pub is_scratch: bool,
    /// The size of its narrowest scalar.
    grain: u64,
}

impl Shape {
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
        let shape = |(memory, &(has, grain)): (Memory, &([bool; 4], u32))| {
            let (space, params) = (&kernel.memories[memory].space, &kernel.signature.params);
            let is_shared = matches!(space, Space::Shared(..));
            let is_each = matches!(*space, Space::Buffer { param, .. } if matches!(params[param].kind, ParamKind::Each(_)));
            let has_plain = has[Class::Write as usize] || has[Class::Read as usize];
            let (mut slots, mut racing) = ([(0, 0); 4], 0);
            for class in (0..4).filter(|class| has_plain && !is_each && has[*class]) {
                let start = racing;
                racing += if class == Class::Write as usize { 1 } else { 2 };
                slots[class] = (start, racing);
            }
            Self {
                slots,
                racing,
                needs_writing: is_shared && !notes.payloads.contains(&memory),
                is_shared,
                is_scratch: notes.scratch.contains(&memory),
                grain: grain.into(),
            }
        };
        uses.iter().map(shape).collect()
    }
}

/// One memory's stamps in one launch.
pub(super) struct Shadow {
    pub shape: Shape,
    /// One that nothing has touched is empty.
    pages: Vec<Box<[Stamp]>>,
}

impl Shadow {
    pub fn new(shape: Shape) -> Self {
        let pages = Vec::new();
        Self { shape, pages }
    }

    /// The stamps of the scalar at an offset. What that allocates is added to `bytes`.
    pub fn stamps(&mut self, offset: u64, bytes: &mut u64) -> &mut [Stamp] {
        let each = self.shape.racing + self.shape.needs_writing as usize;
        if each == 0 {
            return &mut [];
        }
        let scalar = (offset / self.shape.grain) as usize;
        let (page, start) = (scalar / PAGE, scalar % PAGE * each);
        if page >= self.pages.len() {
            *bytes += ((page + 1 - self.pages.len()) * size_of::<Box<[Stamp]>>()) as u64;
            self.pages.resize_with(page + 1, Box::default);
        }
        let page = &mut self.pages.as_mut_slice()[page];
        if page.is_empty() {
            let none = Stamp {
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
