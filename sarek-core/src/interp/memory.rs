//! The interpreter's memories: finds the bytes behind an address, unless it is out of bounds.

use super::program::Program;
use super::{Arg, Launch, Stop};
use crate::ids::{Id, IdMap};
use crate::ir::{Memory, Scalar, SharedLen, Space};
use crate::layout::{GridUse, Layout, report};

/// The most memory that the interpreter gives one block, in bytes: its shared arrays, and 8 bytes
/// for each scalar that a thread has or computes.
pub const MAX_SCRATCH_BYTES: u64 = 1 << 30;

/// What each byte of shared and private memory holds until it is written.
pub(super) const UNWRITTEN: u8 = 0xa5;

enum Store<'a> {
    /// The argument's position, and the column's.
    Buffer(usize, usize),
    Shared(Box<[u8]>),
    /// The first of its registers, and how many there are.
    Private(usize, u32),
    Constant(&'a [u64]),
    Report,
}

/// Every memory but the private ones, whose registers each thread brings.
pub(super) struct Memories<'a> {
    stores: IdMap<Memory, Store<'a>>,
    view_offsets: IdMap<Memory, u32>,
    args: &'a mut [Arg],
    report: &'a mut Vec<u32>,
}

/// One scalar, wherever it lives.
pub(super) enum Cell<'a> {
    Bytes(&'a mut [u8]),
    Word(&'a mut u32),
    Register(&'a mut u64),
    Constant(u64),
}

/// The little-endian number in a scalar's bytes.
pub(super) fn bits_of(bytes: &[u8]) -> u64 {
    let (mut bits, mut at) = (0, bytes.len());
    while at > 0 {
        at -= 1;
        bits = bits << 8 | bytes[at] as u64;
    }
    bits
}

impl Cell<'_> {
    /// Its bits. Those of a register may have others above them.
    pub(super) fn get(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bits_of(bytes),
            Self::Word(word) => u64::from(**word),
            Self::Register(bits) => **bits,
            Self::Constant(bits) => *bits,
        }
    }

    /// Stores as many of the low bits as fit.
    pub(super) fn set(self, bits: u64) {
        match self {
            Self::Bytes(bytes) => {
                let mut at = bytes.len();
                while at > 0 {
                    at -= 1;
                    bytes[at] = (bits >> (8 * at)) as u8;
                }
            }
            Self::Word(word) => *word = bits as u32,
            Self::Register(register) => *register = bits,
            Self::Constant(_) => unreachable!("the verifier refuses a write to a constant"),
        }
    }
}

impl<'a> Memories<'a> {
    pub(super) fn new(program: &'a Program, launch: &'a mut Launch) -> Result<Self, Stop> {
        let kernel = program.kernel();
        let shared_bytes = |space: &Space| match *space {
            Space::Shared(ty, SharedLen::Fixed(len)) => u64::from(len) * u64::from(ty.size()),
            Space::Shared(ty, SharedLen::PerElement(param, each)) => {
                (u64::from(launch.args[param.index()].len()) * u64::from(each))
                    .saturating_mul(ty.size().into())
            }
            _ => 0,
        };
        let own = (program.code.registers as u64).saturating_mul(8 * kernel.signature.block_size());
        let shared = kernel
            .memories
            .values()
            .map(|memory| shared_bytes(&memory.space));
        let total = shared.fold(own, u64::saturating_add);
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
        let stores = kernel
            .memories
            .iter()
            .map(|(id, memory)| match memory.space {
                Space::Buffer { param, column } => Store::Buffer(param.index(), column as usize),
                Space::Shared(..) => {
                    Store::Shared(vec![0; shared_bytes(&memory.space) as usize].into())
                }
                Space::Private(_, len) | Space::Fragment(_, len) => {
                    Store::Private(program.code.arrays[id], len)
                }
                Space::Constant(_, ref table) => Store::Constant(table),
                Space::Report => {
                    let len = launch.report.len().max(report::LOG as usize);
                    launch.report.resize(len, 0);
                    Store::Report
                }
            });
        Ok(Self {
            stores: stores.collect(),
            view_offsets,
            args: &mut launch.args,
            report: &mut launch.report,
        })
    }

    /// Bytes from the start of a memory's binding to its first scalar.
    pub(super) fn view_offset(&self, memory: Memory) -> u32 {
        self.view_offsets[memory]
    }

    pub(super) fn reset_shared(&mut self) {
        for store in self.stores.values_mut() {
            if let Store::Shared(bytes) = store {
                bytes.fill(UNWRITTEN);
            }
        }
    }

    /// The scalar at `index`, unless that is out of bounds.
    pub(super) fn cell<'m>(
        &'m mut self,
        registers: &'m mut [u64],
        memory: Memory,
        ty: Scalar,
        index: u64,
    ) -> Option<Cell<'m>> {
        let bytes: &mut [u8] = match &mut self.stores[memory] {
            Store::Buffer(arg, column) => match &mut self.args[*arg] {
                Arg::Buffer { columns, .. } => &mut columns.as_mut_slice()[*column],
                Arg::Value(_) | Arg::Shared(_) => unreachable!("the launch was checked"),
            },
            Store::Shared(bytes) => bytes,
            Store::Private(first, len) if index < *len as u64 => {
                return Some(Cell::Register(&mut registers[*first + index as usize]));
            }
            Store::Constant(table) if index < table.len() as u64 => {
                return Some(Cell::Constant(table[index as usize]));
            }
            Store::Report if index < u64::from(report::WORDS) => {
                let len = self.report.len().max(index as usize + 1);
                self.report.resize(len, 0);
                return Some(Cell::Word(&mut self.report[index as usize]));
            }
            _ => return None,
        };
        let size = ty.size() as usize;
        if index >= (bytes.len() / size) as u64 {
            return None;
        }
        let start = index as usize * size;
        Some(Cell::Bytes(&mut bytes[start..start + size]))
    }
}
