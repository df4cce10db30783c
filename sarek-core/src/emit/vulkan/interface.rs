//! Works out what a shader declares: its argument block, arrays, types and features. The SPIR-V and
//! GLSL printers both read this, so they agree.

use spirv::{Capability, ExecutionMode};

use super::coherence::BarrierSpans;
use super::float_controls::FLOAT_MODES;
use super::{Error, limits};
use crate::analysis::usage::{self, Use};
use crate::analysis::{Matrices, matrix_types};
use crate::collections::{SortedMap, SortedSet};
use crate::emit::names;
use crate::ir::{
    Address, AtomicOp, Entry, Input, Kernel, Memory, Op, Scalar, SharedLen, Space, Stmt, StmtKind,
    UnaryOp, VoteOp, walk,
};
use crate::layout::{Binding, Layout, SharedLayout};

/// One memory, as an array of one type: a scalar, or a vector of this many.
pub(super) type View = (Memory, Scalar, u32);

/// Where an array lives.
#[derive(Clone, Copy)]
pub(super) enum Storage<'a> {
    Buffer(Buffer),
    /// Shared memory of this length.
    Shared(u32),
    /// Shared memory whose length is the specialization constant of this number.
    LaunchSized(u32),
    /// A thread's own array of this length.
    Private(u32),
    /// A table with these bits, of which there is at least one.
    Constant(&'a [u64]),
}

/// How a storage buffer is declared.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub binding: u32,
    pub read_only: bool,
    /// Whether a barrier has to order accesses to it.
    pub coherent: bool,
    /// Whether it is written, and another array reaches the same bytes: that of an `f32` atomic, or
    /// of a wide access.
    pub aliased: bool,
}

/// One member of the argument block.
pub(super) struct Member {
    /// An identifier, not unique.
    pub name: String,
    pub offset: u32,
    /// `None` for 8 bytes of a type that the shader has no other use for. Declaring them as two
    /// words spares the device a feature.
    pub ty: Option<Scalar>,
}

/// Everything that a shader declares outside its body.
pub(super) struct Interface<'a> {
    /// The argument block's members, or none if the shader reads none.
    pub members: Vec<Member>,
    /// The position of the member that holds each input.
    pub positions: SortedMap<Input, u32>,
    /// The binding of the uniform buffer that holds the argument block, if push constants do not.
    pub spill: Option<u32>,
    pub arrays: SortedMap<View, Storage<'a>>,
    /// The types that need arithmetic: those of values, constants and all arrays but buffers.
    pub types: SortedSet<Scalar>,
    /// The 8- and 16-bit sizes that buffers hold, in bits.
    pub narrow_storage: SortedSet<u32>,
    pub wide_atomics: bool,
    pub float_atomics: bool,
    /// Whether it has a dot product of bytes.
    pub dots: bool,
    fast_math: bool,
    /// Whether a barrier or a fence has to order any buffer.
    pub barriers_order_buffers: bool,
    pub subgroups: SortedSet<SubgroupFeature>,
    pub matrices: Matrices,
    /// The types of their entries.
    pub entries: SortedSet<Entry>,
}

/// A family of subgroup operations. Each of the others needs the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SubgroupFeature {
    Basic,
    Vote,
    Ballot,
    Shuffle,
}

impl SubgroupFeature {
    fn of(op: &Op) -> Option<Self> {
        match op {
            Op::Input(Input::Subgroup(_)) => Some(Self::Basic),
            Op::Vote(VoteOp::Ballot, _) => Some(Self::Ballot),
            Op::Vote(..) => Some(Self::Vote),
            Op::Shuffle(..) => Some(Self::Shuffle),
            _ => None,
        }
    }
}

/// The array through which a statement reaches `at`.
pub(super) fn view(stmt: &StmtKind, at: &Address) -> View {
    match stmt {
        StmtKind::Let(_, Op::Atomic(AtomicOp::FloatAdd, ..)) => (at.memory, Scalar::F32, 1),
        _ if stmt.matrix().is_some_and(|ty| ty.entry.scalar() != at.ty) => (at.memory, at.ty, 4),
        _ => (at.memory, at.ty, stmt.width().unwrap_or(1)),
    }
}

/// Whether a driver must compute an operation of type `ty` as it is written. Such a result is
/// marked `NoContraction` in SPIR-V, and goes to a `precise` variable in GLSL.
pub(super) fn must_not_contract(kernel: &Kernel, ty: Scalar, op: &Op) -> bool {
    let arithmetic = matches!(
        op,
        Op::Binary(..) | Op::Fma(..) | Op::Unary(UnaryOp::Neg, _)
    );
    arithmetic && ty.is_float() && !kernel.fast_math
}

impl<'a> Interface<'a> {
    pub fn of(kernel: &'a Kernel, layout: &Layout) -> Result<Self, Error> {
        let (mut types, mut views) = (SortedSet::new(), SortedSet::new());
        let mut aliased = SortedSet::new();
        let mut reads_block = false;
        let mut wide_atomics = false;
        let mut subgroups = SortedSet::new();
        let mut float_atomics = false;
        let mut dots = false;
        let mut seen = [false; Scalar::ALL.len()];
        walk(&kernel.body, &mut |Stmt { kind, .. }| {
            kind.for_each_operand(|operand| seen[kernel.ty(operand) as usize] = true);
            kind.defined()
                .iter()
                .for_each(|value| seen[kernel.values[*value].ty as usize] = true);
            if let StmtKind::Let(_, op) = kind {
                let built_in = matches!(
                    op,
                    Op::Input(Input::ThreadId(_) | Input::DispatchId(_) | Input::Subgroup(_))
                );
                if let Some(feature) = SubgroupFeature::of(op) {
                    subgroups.extend([SubgroupFeature::Basic, feature]);
                }
                dots |= matches!(op, Op::Dot(..));
                reads_block |= matches!(op, Op::Input(_)) && !built_in;
            }
            if let Some(at) = kind.address() {
                let plain = matches!(kind, StmtKind::Let(_, Op::Load(_)) | StmtKind::Store(..));
                wide_atomics |= !plain && kind.width().is_none() && at.ty.size() == 8;
                views.insert(view(kind, at));
                float_atomics |= view(kind, at).1 != at.ty;
                if view(kind, at).1 != at.ty || kind.width().is_some() {
                    aliased.insert(at.memory);
                }
            }
        });
        types.extend(Scalar::ALL.into_iter().filter(|ty| seen[*ty as usize]));

        let entries: SortedSet<_> = matrix_types(kernel).iter().map(|ty| ty.entry).collect();
        types.extend(entries.iter().map(|entry| entry.scalar()));

        let uses = usage::memories(kernel);
        let spans = BarrierSpans::of(kernel);
        let buffer = |memory: Memory, binding: Binding| {
            let read_only = uses[memory] == Use::ReadOnly;
            Storage::Buffer(Buffer {
                binding: layout.binding(binding).expect("a buffer has a binding"),
                read_only,
                coherent: !read_only && binding != Binding::Report && spans.crosses(memory),
                aliased: !read_only && aliased.contains(&memory),
            })
        };
        let sized = SharedLayout::of(kernel).sized;
        let mut arrays = SortedMap::new();
        let mut narrow_storage = SortedSet::new();
        let mut barriers_order_buffers = false;
        for (memory, ty, width) in views {
            let info = &kernel.memories[memory];
            let storage = match &info.space {
                &Space::Buffer { param, column } => {
                    buffer(memory, Binding::Buffer { param, column })
                }
                Space::Report => buffer(memory, Binding::Report),
                Space::Shared(_, SharedLen::Fixed(len)) => Storage::Shared((*len / width).max(1)),
                Space::Shared(_, SharedLen::PerElement(..)) => {
                    let before = sized.iter().take_while(|array| array.memory != memory);
                    Storage::LaunchSized(before.count() as u32)
                }
                Space::Private(_, len) | Space::Fragment(_, len) => Storage::Private((*len).max(1)),
                Space::Constant(_, entries) => table(&info.name, entries)?,
            };
            if let Storage::Buffer(buffer) = storage {
                barriers_order_buffers |= buffer.coherent;
                narrow_storage.extend((ty.size() < 4).then_some(ty.bits()));
            } else {
                types.insert(ty);
            }
            arrays.insert((memory, ty, width), storage);
        }

        let is_private = |(_, storage): &(_, &Storage)| matches!(storage, Storage::Private(_));
        let privates = arrays.iter().filter(is_private).count();
        limits::GLOBALS.check("the kernel", arrays.len() - privates)?;
        limits::LOCALS.check("the kernel", usage::locals(kernel).len() + privates)?;

        let fields = if reads_block { layout.fields() } else { &[] };
        let mut interface = Self {
            members: Vec::new(),
            positions: SortedMap::new(),
            spill: layout.binding(Binding::Spill),
            arrays,
            types,
            narrow_storage,
            wide_atomics,
            float_atomics,
            dots,
            fast_math: kernel.fast_math,
            barriers_order_buffers,
            subgroups,
            matrices: Matrices::of(kernel),
            entries,
        };
        for (position, field) in (0..).zip(fields) {
            interface.positions.insert(field.input, position);
            let declared = match field.ty {
                Scalar::F64 => interface.types.contains(&Scalar::F64),
                ty => ty.size() == 4 || interface.has_ints(64),
            };
            interface.members.push(Member {
                name: names::field(&kernel.signature, layout, field.input),
                offset: field.offset,
                ty: declared.then_some(field.ty),
            });
        }
        Ok(interface)
    }

    /// Whether the shader has cooperative matrices, and so must use Vulkan's memory model.
    pub fn has_matrices(&self) -> bool {
        !self.entries.is_empty()
    }

    /// Whether the shader needs arithmetic on integers of this many bits.
    pub fn has_ints(&self, bits: u32) -> bool {
        self.types.iter().any(|ty| ty.is_int() && ty.bits() == bits)
    }

    /// The float-control modes to ask for at each width, with their capabilities.
    ///
    /// Under `RoundingModeRTE`, NVIDIA's driver takes `/` from its
    /// routines (see `legalize::routines`), and only a `fast_math` shader still has a `/`.
    pub fn float_modes(&self) -> impl Iterator<Item = (ExecutionMode, Capability)> {
        let rounds = !self.fast_math;
        let modes = FLOAT_MODES.into_iter();
        modes.filter(move |(mode, _)| rounds || *mode != ExecutionMode::RoundingModeRTE)
    }

    /// The size in bits of each float type that the shader computes with. `f32` comes last, since
    /// that is the one whose modes glslang keeps when someone else builds the GLSL.
    pub fn float_widths(&self) -> impl Iterator<Item = u32> {
        let floats = self.types.iter().filter(|ty| ty.is_float());
        floats.rev().map(|ty| ty.bits())
    }
}

fn table<'a>(name: &str, entries: &'a [u64]) -> Result<Storage<'a>, Error> {
    limits::TABLE.check(format_args!("the constant table {name:?}"), entries.len())?;
    Ok(Storage::Constant(if entries.is_empty() {
        &[0]
    } else {
        entries
    }))
}
