//! [`LaunchPlan`]: what launches need to know of a kernel, such as where each argument goes and which
//! buffers are written. It is derived from the IR once, so that no launch walks the IR.

use std::any::TypeId;
use std::ops::Range;

use once_cell::sync::OnceCell;
use sarek_core::ids::IdMap;
use sarek_core::ir::{Access, Input, MatrixType, Notes, ParamId, ParamKind, Space, StmtKind, walk};
use sarek_core::layout::{Binding, Field, Layout, Leaf, SharedLayout, leaves};
use sarek_core::verify::Verified;

use crate::element::{Element, ElementType};
use crate::kernel::{Origin, cpu};

/// Where a launch finds an input's value.
#[derive(Clone, Copy)]
pub(crate) enum InputSource {
    Len(ParamId),
    Scalar(ParamId, Leaf),
    GridDim(usize),
}

impl InputSource {
    /// An input that a queue or a part of the grid provides has none.
    pub fn of(input: Input, leaves: &IdMap<ParamId, Vec<Leaf>>) -> Option<Self> {
        match input {
            Input::Len(param) => Some(Self::Len(param)),
            Input::Arg(param, leaf) => Some(Self::Scalar(param, leaves[param][leaf as usize])),
            Input::GridDim(axis) => Some(Self::GridDim(axis as usize)),
            _ => None,
        }
    }
}

/// Writes a field of the block.
#[inline]
pub(crate) fn put<T: Element>(block: &mut [u8], offset: usize, value: T) {
    value.encode(&mut block[offset..][..T::SHAPE.size as usize]);
}

pub(crate) struct LaunchPlan {
    /// The source IR, or a fused kernel's own.
    pub kernel: Verified,
    /// A hash of the IR, by which fault reports name the kernel.
    pub id: u64,
    /// Only the checked device's variant has any.
    pub notes: Notes,
    /// Without this code, the CPU device uses the interpreter.
    pub cpu: Option<cpu::Entry>,
    pub layout: Layout,
    pub shared: SharedLayout,
    /// Whether the kernel can fault.
    pub reports: bool,
    pub prints: bool,
    pub has_tiles: bool,
    /// The types of its cooperative matrices.
    pub matrices: Vec<MatrixType>,
    /// Whether matrices or copies reach each parameter, whose view must then be aligned.
    pub is_aligned: IdMap<ParamId, bool>,
    /// How many `#[each]` elements a thread handles on a GPU.
    pub elements_per_thread: u32,
    /// How many of the launch's threads a thread of a coarsened variant runs, or else 1. Only the
    /// dispatch divides the grid by it.
    pub coarsening: u32,
    /// Whether the kernel may be a grid-stride loop.
    pub may_stride: bool,
    /// What a coarsened variant was made from, unless it is specialised too.
    pub origin: Option<Origin>,
    /// The scalars of each by-value parameter, and the columns of each struct-of-arrays one.
    pub leaves: IdMap<ParamId, Vec<Leaf>>,
    /// The fields of the block that come from the arguments and the grid.
    pub sources: Vec<(InputSource, Field)>,
    /// Where in the block each buffer binding's view offset goes.
    pub view_offsets: Vec<usize>,
    /// Whether the kernel writes each buffer binding.
    pub writes: Vec<bool>,
    /// Each axis along which the kernel reads a split grid's base, and where in the block that goes.
    pub block_bases: Vec<(usize, usize)>,
    /// The parts of each parameter as it is written.
    pub declared: Vec<Range<usize>>,
    /// For each parameter, a Rust type that is known to match it.
    accepted: IdMap<ParamId, OnceCell<TypeId>>,
}

impl LaunchPlan {
    pub fn new(kernel: Verified, id: u64) -> Self {
        let layout = Layout::of(&kernel);
        let params = &kernel.signature.params;
        let leaves = params.map(|param| match param.kind {
            ParamKind::Value | ParamKind::Soa(_) => leaves(&param.ty),
            _ => Vec::new(),
        });
        let mut sources = Vec::new();
        let mut view_offsets = Vec::new();
        let mut block_bases = Vec::new();
        for field in layout.fields() {
            let offset = field.offset as usize;
            match field.input {
                Input::ViewOffset(_) => view_offsets.push(offset),
                Input::BlockBase(axis) => block_bases.push((axis as usize, offset)),
                input => sources.extend(InputSource::of(input, &leaves).zip(Some(*field))),
            }
        }
        let mut reports = false;
        let mut prints = false;
        let mut is_aligned = params.map(|_| false);
        walk(&kernel.body, &mut |stmt| {
            reports |= matches!(stmt.kind, StmtKind::Check(..));
            prints |= matches!(stmt.kind, StmtKind::Print(..));
            let matrix_address = stmt.kind.matrix().and(stmt.kind.address());
            if let Some(at) = stmt.kind.source().or(matrix_address)
                && let Space::Buffer { param, .. } = kernel.memories[at.memory].space
            {
                is_aligned[param] = true;
            }
        });
        let bindings = layout.bindings().iter();
        let writes = bindings.filter_map(|binding| match *binding {
            Binding::Buffer { param, .. } => params[param].kind.access().map(Access::writes),
            Binding::Report | Binding::Spill => None,
        });
        Self {
            id,
            notes: Notes::default(),
            cpu: None,
            writes: writes.collect(),
            layout,
            shared: SharedLayout::of(&kernel),
            reports,
            prints,
            has_tiles: sarek_core::analysis::has_tiles(&kernel),
            matrices: sarek_core::analysis::matrix_types(&kernel),
            is_aligned,
            elements_per_thread: sarek_core::transform::elements_per_thread(&kernel),
            coarsening: 1,
            may_stride: sarek_core::opt::may_have_grid_stride_loop(&kernel),
            origin: None,
            leaves,
            sources,
            view_offsets,
            block_bases,
            declared: kernel.signature.declared(),
            accepted: params.map(|_| OnceCell::new()),
            kernel,
        }
    }

    pub fn name(&self) -> &str {
        &self.kernel.signature.name
    }

    /// Where in the block one of its fields is.
    pub fn offset(&self, input: Input) -> usize {
        let at = self.layout.position(input).expect("the block has it");
        self.layout.fields()[at].offset as usize
    }

    /// The bits of one of the fields of a packed block.
    #[cfg(feature = "cuda")]
    pub fn read(&self, block: &[u8], input: Input) -> u64 {
        let field = self.layout.fields()[self.layout.position(input).expect("the block has it")];
        let bytes = &block[field.offset as usize..][..field.ty.size() as usize];
        match bytes.len() {
            8 => u64::decode(bytes),
            _ => u32::decode(bytes).into(),
        }
    }

    /// The length of a parameter, from a packed block.
    pub fn len_in(&self, block: &[u8], param: ParamId) -> u32 {
        u32::decode(&block[self.offset(Input::Len(param))..][..4])
    }

    /// The blocks that a GPU runs, for a grid with one thread for each element.
    #[inline]
    pub fn coarsened(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        match self.elements_per_thread {
            1 => [x, y, z],
            count => [x.div_ceil(count), y, z],
        }
    }

    /// Whether `ty` is the parameter's type. Describing a type allocates, so a match is remembered.
    #[inline]
    pub fn accepts(&self, param: ParamId, ty: &ElementType) -> bool {
        self.accepted[param].get() == Some(&ty.id) || self.compare(param, ty)
    }

    #[cold]
    fn compare(&self, param: ParamId, ty: &ElementType) -> bool {
        let matches = (ty.describe)() == self.kernel.signature.params[param].ty;
        if matches {
            self.accepted[param].get_or_init(|| ty.id);
        }
        matches
    }
}
