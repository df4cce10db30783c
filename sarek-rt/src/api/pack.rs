//! Turns validated arguments into what an engine takes: a block of scalars, and bindings.
//!
//! Never places a field, and never searches: where each comes from is worked out once per kernel.

use std::sync::Arc;

use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{Input, ParamId, Scalar};
use sarek_core::layout::Leaf;

use super::args::Arg;
use super::soa;
use crate::api::Args;
use crate::element::Element;
use crate::hal::{Bytes, Memory};
use crate::kernel::Plan;
use crate::sched::Listener;

/// Where a launch finds an input's value.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Len(ParamId),
    Scalar(ParamId, Leaf),
    GridDim(usize),
}

impl Source {
    /// An input that an engine or a part of the grid provides has none.
    pub fn of(input: Input, leaves: &IdMap<ParamId, Vec<Leaf>>) -> Option<Self> {
        match input {
            Input::Len(param) => Some(Self::Len(param)),
            Input::Arg(param, leaf) => Some(Self::Scalar(param, leaves[param][leaf as usize])),
            Input::GridDim(axis) => Some(Self::GridDim(axis as usize)),
            _ => None,
        }
    }

    /// The value, extended by its own sign.
    #[inline]
    pub fn bits(&self, args: &Args, blocks: &[u32; 3]) -> u64 {
        match *self {
            Self::Len(param) => len(args, param).into(),
            Self::GridDim(axis) => blocks[axis].into(),
            Self::Scalar(param, leaf) => {
                let Arg::Value(_, place) = args.validated(param.index()) else {
                    unreachable!("validation gives this parameter a value");
                };
                scalar(leaf.ty, &args.bytes(place)[leaf.offset as usize..])
            }
        }
    }
}

#[inline]
fn scalar(ty: Scalar, bytes: &[u8]) -> u64 {
    fn first<T: Element>(bytes: &[u8]) -> T {
        T::decode(&bytes[..size_of::<T>()])
    }
    match ty {
        Scalar::Bool | Scalar::U8 => first::<u8>(bytes).into(),
        Scalar::U16 => first::<u16>(bytes).into(),
        Scalar::U32 | Scalar::F32 => first::<u32>(bytes).into(),
        Scalar::I8 => first::<i8>(bytes) as u64,
        Scalar::I16 => first::<i16>(bytes) as u64,
        Scalar::I32 => first::<i32>(bytes) as u64,
        Scalar::U64 | Scalar::I64 | Scalar::F64 => first(bytes),
    }
}

/// The length of a buffer or of launch-sized shared memory.
#[inline]
pub(crate) fn len(args: &Args, param: ParamId) -> u32 {
    match args.validated(param.index()) {
        Arg::Buffer(buffer) => buffer.region.len,
        Arg::Shared(len) => *len as u32,
        Arg::Value(..) => unreachable!("validation gives this parameter a length"),
    }
}

/// Writes a field of the block.
#[inline]
pub(crate) fn put<T: Element>(block: &mut [u8], offset: usize, value: T) {
    value.encode(&mut block[offset..][..T::SHAPE.size as usize]);
}

/// One launch's grid and arguments.
#[derive(Clone)]
pub(crate) struct Packed {
    /// A field that nothing writes on this device stays zero.
    pub block: Vec<u8>,
    /// `Layout` numbers the buffers in declaration order, and then the report.
    pub bindings: Vec<Bytes>,
    pub shared_lens: Vec<u32>,
    /// The bytes in all launch-sized shared arrays.
    pub shared_bytes: u32,
    /// The blocks along each axis.
    pub blocks: [u32; 3],
    /// Who wants its time. The dispatch takes it.
    pub listener: Option<Arc<Listener>>,
}

impl Packed {
    pub fn new(plan: &Plan) -> Self {
        Self {
            block: vec![0; plan.layout.size_with_addresses() as usize],
            bindings: vec![Bytes::first(Memory(0), 0); plan.view_offsets.len() + 1],
            shared_lens: vec![0; plan.shared.sized.len()],
            shared_bytes: 0,
            blocks: [0; 3],
            listener: None,
        }
    }

    /// Becomes a copy of `other`, in the memory that it has.
    #[inline]
    pub fn assign(&mut self, other: &Self) {
        self.block.clone_from(&other.block);
        self.bindings.clone_from(&other.bindings);
        self.shared_lens.clone_from(&other.shared_lens);
        self.listener.clone_from(&other.listener);
        (self.shared_bytes, self.blocks) = (other.shared_bytes, other.blocks);
    }

    #[inline]
    pub fn bind_report(&mut self, report: Bytes) {
        *self.bindings.last_mut().expect("the report is bound") = report;
    }

    /// Fills all that is the same for every caller, every engine and every part of the grid.
    #[inline]
    pub fn fill(&mut self, plan: &Plan, args: &Args) {
        let blocks = &self.blocks;
        for (source, field) in &plan.sources {
            let (bits, offset) = (source.bits(args, blocks), field.offset as usize);
            match field.ty {
                Scalar::U64 | Scalar::I64 | Scalar::F64 => put(&mut self.block, offset, bits),
                _ => put(&mut self.block, offset, bits as u32),
            }
        }
        let mut bindings = self.bindings.iter_mut();
        for (index, arg) in args.iter() {
            let Arg::Buffer(buffer) = arg else { continue };
            let whole = buffer.region.bytes();
            if buffer.is_soa {
                let columns = soa::columns(&plan.leaves[ParamId::new(index)], buffer.region.len);
                for (column, binding) in columns.zip(&mut bindings) {
                    *binding = whole.part(column.start, column.end - column.start);
                }
            } else if let Some(binding) = bindings.next() {
                *binding = whole;
            }
        }
        for (array, scalars) in plan.shared.sized.iter().zip(&mut self.shared_lens) {
            *scalars = len(args, array.param) * array.per_element;
        }
    }
}
