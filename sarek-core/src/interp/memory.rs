//! Finds the bytes behind an address. Never knows which thread runs, or why.

use std::ops::Range;

use super::{Arg, Launch, Stop};
use crate::ids::{Id, IdMap};
use crate::ir::{Const, Kernel, Memory, Scalar, SharedLen, Space};
use crate::layout::{GridUse, Layout, report};

/// The most shared and private memory that the interpreter gives one block, in bytes.
pub const MAX_SCRATCH_BYTES: u64 = 1 << 30;

/// What shared and private memory hold until they are written.
const UNWRITTEN: u8 = 0xa5;

enum Place<'k> {
    Buffer { arg: usize, column: usize },
    Shared(Range<usize>),
    Private(Range<usize>),
    Constant(&'k [u64]),
    Report,
}

/// Every memory but the private ones, whose bytes each thread brings.
pub(super) struct Memories<'a> {
    pub(super) launch: &'a mut Launch,
    places: IdMap<Memory, Place<'a>>,
    view_offsets: IdMap<Memory, u32>,
    shared: Vec<u8>,
    private_bytes: usize,
}

/// One scalar, wherever it lives.
pub(super) enum Cell<'a> {
    Bytes(&'a mut [u8]),
    Word(&'a mut u32),
    Constant(u64),
}

/// The little-endian number in at most 8 bytes.
pub(super) fn bits_of(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

impl Cell<'_> {
    pub(super) fn get(&self, ty: Scalar) -> Const {
        let bits = match self {
            Self::Bytes(bytes) => bits_of(bytes),
            Self::Word(word) => u64::from(**word),
            Self::Constant(bits) => *bits,
        };
        Const::new(ty, bits)
    }

    /// Stores as many of the value's low bits as fit.
    pub(super) fn set(self, value: Const) {
        match self {
            Self::Bytes(bytes) => bytes.copy_from_slice(&value.bits().to_le_bytes()[..bytes.len()]),
            Self::Word(word) => *word = value.bits() as u32,
            Self::Constant(_) => unreachable!("the verifier refuses a write to a constant"),
        }
    }
}

impl<'a> Memories<'a> {
    pub(super) fn new(kernel: &'a Kernel, launch: &'a mut Launch) -> Result<Self, Stop> {
        let (mut shared, mut private) = (0, 0);
        let reserve = |end: &mut u64, ty: Scalar, len: u64| {
            let start = *end;
            *end = start.saturating_add(len.saturating_mul(ty.size().into()));
            start as usize..*end as usize
        };
        let mut places = IdMap::default();
        for memory in kernel.memories.values() {
            places.push(match memory.space {
                Space::Buffer { param, column } => Place::Buffer {
                    arg: param.index(),
                    column: column as usize,
                },
                Space::Shared(ty, SharedLen::Fixed(len)) => {
                    Place::Shared(reserve(&mut shared, ty, len.into()))
                }
                Space::Shared(ty, SharedLen::PerElement(param, each)) => {
                    let len = u64::from(launch.args[param.index()].len()) * u64::from(each);
                    Place::Shared(reserve(&mut shared, ty, len))
                }
                Space::Private(ty, len) => Place::Private(reserve(&mut private, ty, len.into())),
                Space::Constant(_, ref table) => Place::Constant(table),
                Space::Report => {
                    let mut words = vec![0; launch.report.len().max(report::WORDS as usize)];
                    words[..launch.report.len()].copy_from_slice(&launch.report);
                    launch.report = words;
                    Place::Report
                }
            });
        }
        let threads = kernel.signature.block_size();
        let total = private.saturating_mul(threads).saturating_add(shared);
        if total > MAX_SCRATCH_BYTES {
            return Err(Stop::BadLaunch(format!(
                "a block needs {total} bytes of shared and private memory, \
                 and the interpreter's limit is {MAX_SCRATCH_BYTES}"
            )));
        }
        let layout = Layout::new(&kernel.signature, GridUse::default());
        let view_offsets = kernel.memories.map(|memory| {
            let binding = layout.binding_of(&memory.space);
            let offset = binding.and_then(|binding| launch.view_offsets.get(binding as usize));
            offset.copied().unwrap_or(0)
        });
        Ok(Self {
            launch,
            view_offsets,
            places,
            shared: vec![UNWRITTEN; shared as usize],
            private_bytes: private as usize,
        })
    }

    /// Bytes from the start of a memory's binding to its first scalar.
    pub(super) fn view_offset(&self, memory: Memory) -> u32 {
        self.view_offsets[memory]
    }

    pub(super) fn reset_shared(&mut self) {
        self.shared.fill(UNWRITTEN);
    }

    pub(super) fn reset_private(&self, private: &mut Vec<u8>) {
        private.clear();
        private.resize(self.private_bytes, UNWRITTEN);
    }

    /// The scalar at `index`, unless that is out of bounds.
    pub(super) fn cell<'m>(
        &'m mut self,
        private: &'m mut [u8],
        memory: Memory,
        ty: Scalar,
        index: u64,
    ) -> Option<Cell<'m>> {
        let index = usize::try_from(index).ok()?;
        let bytes = match &self.places[memory] {
            Place::Buffer { arg, column } => match &mut self.launch.args[*arg] {
                Arg::Buffer { columns, .. } => &mut columns[*column],
                Arg::Value(_) | Arg::Shared(_) => unreachable!("the launch was checked"),
            },
            Place::Shared(range) => &mut self.shared[range.clone()],
            Place::Private(range) => &mut private[range.clone()],
            Place::Constant(table) => return table.get(index).copied().map(Cell::Constant),
            Place::Report => return self.launch.report.get_mut(index).map(Cell::Word),
        };
        let size = ty.size() as usize;
        let start = index.checked_mul(size)?;
        bytes
            .get_mut(start..start.checked_add(size)?)
            .map(Cell::Bytes)
    }
}
