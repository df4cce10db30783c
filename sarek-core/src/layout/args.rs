//! The block of scalars that a launch passes, and the bindings of its buffers.

use super::leaves;
use crate::collections::{CollectVec, MapEach};
use crate::ir::{
    Axis, Input, Kernel, Op, Param, ParamId, ParamKind, Scalar, Signature, Space, StmtKind, Type,
    walk,
};

/// The bytes of push constants that Vulkan guarantees. A larger block spills to a buffer.
pub const MAX_PUSH_BYTES: u32 = 128;

/// The most bytes that a kernel's block and its buffers' 8-byte addresses take together: what
/// every CUDA device accepts as parameters.
pub const MAX_BLOCK_BYTES: u32 = 4096;

/// The type of the field that holds a scalar: `bool` and narrower integers take 4 bytes, and are
/// extended by their own sign.
pub fn field_type(ty: Scalar) -> Scalar {
    ty.stored().widened()
}

/// The signature of the kernel that lays its members' grids end to end along x.
///
/// It has their parameters in member order, and then two `u32`s for each member: the offset of its
/// first block, and how many blocks it has.
///
/// # Panics
///
/// If there is no member.
pub fn fused_signature(members: &[&Signature]) -> Signature {
    let pair = |member| {
        ["offset", "size"].map_each(|what| Param {
            name: format!("member_{member}_{what}"),
            ty: Type::Scalar(Scalar::U32),
            kind: ParamKind::Value,
        })
    };
    let own = members.iter().flat_map(|member| member.params.values());
    let names: Vec<_> = members.iter().map(|member| &*member.name).collect_vec();
    Signature {
        name: names.join(" + "),
        params: own
            .cloned()
            .chain((0..members.len()).flat_map(pair))
            .collect(),
        block: members[0].block,
    }
}

/// One scalar of the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// What it holds.
    pub input: Input,
    /// Its type, of 4 or 8 bytes.
    pub ty: Scalar,
    /// Bytes from the start of the block.
    pub offset: u32,
}

/// What one binding of descriptor set 0 holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A buffer argument, or one field's array of a struct-of-arrays argument.
    Buffer {
        /// The parameter that passes it.
        param: ParamId,
        /// Which field of a struct-of-arrays parameter; otherwise 0.
        column: u32,
    },
    /// The device's [`report`](super::report) words.
    Report,
    /// The block itself, when it [spills](Layout::spills). It alone is a uniform buffer, and it is
    /// last.
    Spill,
}

/// The axes along which a kernel reads the grid. Only those take room in its block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GridUse {
    /// Where it reads `block_id()`, and so needs the base of a split grid.
    pub block_id: [bool; 3],
    /// Where it reads `grid_dim()`.
    pub grid_dim: [bool; 3],
}

impl GridUse {
    /// What `kernel` reads.
    pub fn of(kernel: &Kernel) -> Self {
        let mut used = Self::default();
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Let(_, Op::Input(Input::BlockId(axis) | Input::BlockBase(axis))) => {
                used.block_id[axis as usize] = true;
            }
            StmtKind::Let(_, Op::Input(Input::GridDim(axis))) => {
                used.grid_dim[axis as usize] = true;
            }
            _ => {}
        });
        used
    }
}

/// Where a launch's arguments go.
///
/// The declared part of the block has one 4-byte length for each buffer parameter, then the
/// scalars, both in declaration order and each aligned to its own size. Aggregates are flattened,
/// and the length of a `#[shared]` parameter counts as a scalar. Sarek's own fields follow: each
/// buffer's view offset, the base of a split grid, and the grid's size.
///
/// Buffers take bindings 0, 1, 2... in declaration order, and Sarek's own come after.
///
/// ```
/// use sarek_core::ir::{Access, Param, ParamKind, Scalar, Signature, Type};
/// use sarek_core::layout::{GridUse, Layout};
///
/// // fn k(a: f32, x: &[f32], b: f64, y: &mut [f32])
/// let params = [
///     ("a", Scalar::F32, ParamKind::Value),
///     ("x", Scalar::F32, ParamKind::Slice(Access::Read)),
///     ("b", Scalar::F64, ParamKind::Value),
///     ("y", Scalar::F32, ParamKind::Slice(Access::Write)),
/// ];
/// let params = params.map(|(name, ty, kind)| Param { name: name.into(), ty: Type::Scalar(ty), kind });
/// let signature = Signature { name: "k".into(), params: params.into_iter().collect(), block: [256, 1, 1] };
///
/// let layout = Layout::new(&signature, GridUse::default());
/// let offsets: Vec<u32> = layout.fields().iter().map(|field| field.offset).collect();
/// assert_eq!(offsets, [0, 4, 8, 16, 24, 28]);
/// assert_eq!((layout.declared_size(), layout.size()), (24, 32));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    fields: Vec<Field>,
    declared_size: u32,
    bindings: Vec<Binding>,
}

impl Layout {
    /// The layout of a kernel that has not been lowered for a target yet. Every target uses it.
    pub fn of(kernel: &Kernel) -> Self {
        Self::new(&kernel.signature, GridUse::of(kernel))
    }

    /// The layout of the kernel that has the [`fused_signature`] of these members.
    pub fn fused(members: &[&Signature]) -> Self {
        let grid = GridUse {
            block_id: [true, false, false],
            grid_dim: [false; 3],
        };
        Self::new(&fused_signature(members), grid)
    }

    /// The layout of any kernel that has this signature and reads this much of the grid.
    pub fn new(signature: &Signature, grid: GridUse) -> Self {
        let mut layout = Self {
            fields: Vec::new(),
            declared_size: 0,
            bindings: Vec::new(),
        };
        for (id, param) in signature.params.iter() {
            let columns = match param.kind {
                ParamKind::Slice(_) | ParamKind::Each(_) => 1,
                ParamKind::Soa(_) => super::leaf_count(&param.ty) as u32,
                ParamKind::Value | ParamKind::Shared => continue,
            };
            layout.push_input(Input::Len(id));
            let binding = |column| Binding::Buffer { param: id, column };
            layout.bindings.extend((0..columns).map(binding));
        }
        for (id, param) in signature.params.iter() {
            match param.kind {
                ParamKind::Value => {
                    for (at, leaf) in (0..).zip(leaves(&param.ty)) {
                        layout.push(Input::Arg(id, at), field_type(leaf.ty));
                    }
                }
                ParamKind::Shared => layout.push_input(Input::Len(id)),
                ParamKind::Slice(_) | ParamKind::Each(_) | ParamKind::Soa(_) => {}
            }
        }
        layout.declared_size = layout.size();

        let used = |axes: [bool; 3]| Axis::ALL.into_iter().filter(move |a| axes[*a as usize]);
        let own = (0..layout.bindings.len() as u32).map(Input::ViewOffset);
        let own = own.chain(used(grid.block_id).map(Input::BlockBase));
        let own = own.chain(used(grid.grid_dim).map(Input::GridDim));
        own.for_each(|input| layout.push_input(input));

        layout.bindings.push(Binding::Report);
        if layout.spills() {
            layout.bindings.push(Binding::Spill);
        }
        layout
    }

    fn push_input(&mut self, input: Input) {
        self.push(input, Scalar::U32);
    }

    fn push(&mut self, input: Input, ty: Scalar) {
        let offset = self.size().next_multiple_of(ty.size());
        self.fields.push(Field { input, ty, offset });
    }

    /// The block's fields, by rising offset.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position in [`Layout::fields`] of the field that holds `input`. The hardware's own
    /// ids have none.
    pub fn position(&self, input: Input) -> Option<usize> {
        self.fields.iter().position(|field| field.input == input)
    }

    /// Bytes up to the end of the last field that the signature declares.
    pub fn declared_size(&self) -> u32 {
        self.declared_size
    }

    /// Bytes in the whole block, Sarek's own fields included.
    #[inline]
    pub fn size(&self) -> u32 {
        let last = self.fields.last();
        last.map_or(0, |field| field.offset + field.ty.size())
    }

    /// Whether the block is too large for push constants, so that Vulkan reads all of it from
    /// [`Binding::Spill`].
    #[inline]
    pub fn spills(&self) -> bool {
        self.size() > MAX_PUSH_BYTES
    }

    /// What each binding holds, by number.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// The number of the binding that holds `binding`.
    pub fn binding(&self, binding: Binding) -> Option<u32> {
        let position = self.bindings.iter().position(|other| *other == binding);
        position.map(|position| position as u32)
    }

    /// The number of the binding that holds a memory, if that is a buffer argument.
    pub(crate) fn binding_of(&self, space: &Space) -> Option<u32> {
        match *space {
            Space::Buffer { param, column } => self.binding(Binding::Buffer { param, column }),
            _ => None,
        }
    }

    /// Where CUDA, which has no bindings, finds the 8-byte address of the first element of a
    /// binding's view. The addresses follow the block, in binding order, and nothing spills.
    #[inline]
    pub fn address_offset(&self, binding: u32) -> u32 {
        self.size().next_multiple_of(8) + 8 * binding
    }

    /// Bytes in the block and the addresses together; at most [`MAX_BLOCK_BYTES`] in a verified
    /// kernel.
    #[inline]
    pub fn size_with_addresses(&self) -> u32 {
        self.address_offset(self.bindings.len() as u32 - u32::from(self.spills()))
    }
}
