//! Packs validated [`Args`] into what a queue takes: a block of scalars, and a byte range for each binding.
//! The [`LaunchPlan`] lists where each field comes from, so packing is one pass with no search.

use sarek_core::ids::Id;
use sarek_core::ir::{ParamId, Scalar};
use sarek_core::target::Target;

use super::args::Arg;
use super::soa;
use crate::api::Args;
use crate::element::Element;
use crate::hal::{Bytes, view_alignment};
use crate::kernel::{InputSource, Launch, LaunchPlan, put};
use crate::sched::PackedArgs;

/// The value of an input in a launch over `blocks`. A signed scalar is sign-extended.
#[inline(always)]
fn input_bits(source: &InputSource, args: &Args, blocks: &[u32; 3]) -> u64 {
    match *source {
        InputSource::Len(param) => len(args, param).into(),
        InputSource::GridDim(axis) => blocks[axis].into(),
        InputSource::Scalar(param, leaf) => {
            let Arg::Value(_, place) = args.part(param.index()) else {
                unreachable!("validation gives this parameter a value");
            };
            scalar(leaf.ty, &args.bytes(place)[leaf.offset as usize..])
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
    match args.part(param.index()) {
        Arg::Buffer(buffer) => buffer.region.len,
        Arg::Shared(len) => *len as u32,
        Arg::Absent(_) => 0,
        Arg::Value(..) | Arg::HostArray => unreachable!("validation gives this parameter a length"),
    }
}

/// Calls `f` on the view of each buffer binding, in order. `absent` is bound for a buffer in a `None`.
#[inline]
fn for_each_view(plan: &LaunchPlan, args: &Args, absent: Bytes, mut f: impl FnMut(Bytes)) {
    for (at, (_, arg)) in args.entries().iter().enumerate() {
        if let Arg::Absent(_) = arg {
            f(absent);
        }
        let Arg::Buffer(buffer) = arg else { continue };
        let whole = buffer.region.bytes();
        if buffer.is_soa {
            for column in soa::columns(&plan.leaves[ParamId::new(at)], buffer.region.len) {
                f(whole.part(column.start, column.end - column.start));
            }
        } else {
            f(whole);
        }
    }
}

/// A validated launch that has not been packed.
pub(super) struct Unpacked<'a> {
    pub plan: &'a LaunchPlan,
    pub target: &'a Target,
    pub blocks: [u32; 3],
    pub args: &'a Args,
}

impl Launch for Unpacked<'_> {
    #[inline]
    fn blocks(&self) -> [u32; 3] {
        self.blocks
    }

    #[inline]
    fn read(&self, input: &InputSource) -> u64 {
        input_bits(input, self.args, &self.blocks)
    }

    fn for_each_view(&self, f: &mut dyn FnMut(u64, bool)) {
        let alignment = view_alignment(self.target);
        for_each_view(self.plan, self.args, Bytes::NONE, |view| {
            f(view.len, view.offset.is_multiple_of(alignment));
        });
    }
}

impl PackedArgs {
    /// Fills all that is the same for every caller, every queue and every part of the grid.
    #[inline]
    pub fn fill(&mut self, plan: &LaunchPlan, args: &Args, absent: Bytes) {
        let blocks = &self.grid;
        for (source, field) in &plan.sources {
            let bits = input_bits(source, args, blocks);
            let offset = field.offset as usize;
            match field.ty {
                Scalar::U64 | Scalar::I64 | Scalar::F64 => put(&mut self.block, offset, bits),
                _ => put(&mut self.block, offset, bits as u32),
            }
        }
        let mut bindings = self.bindings.iter_mut();
        for_each_view(plan, args, absent, |view| {
            *bindings.next().expect("each view has a binding") = view;
        });
        for (array, scalars) in plan.shared.sized.iter().zip(&mut self.shared_lens) {
            *scalars = len(args, array.param) * array.per_element;
        }
    }
}
