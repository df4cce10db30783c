//! The grid, arguments and settings that the interpreter runs a kernel on.

use crate::collections::CollectVec;
use crate::ir::{MAX_SUBGROUP_SIZE, Param, ParamKind, Signature};
use crate::layout::{leaves, size_of};

/// One argument, in the representation that [`crate::layout`] defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// The bytes of a by-value parameter.
    Value(Vec<u8>),
    /// A buffer.
    Buffer {
        /// Its elements.
        len: u32,
        /// Its bytes: one array for each field of a struct-of-arrays parameter, else one in all.
        columns: Vec<Vec<u8>>,
    },
    /// The length of a `#[shared]` parameter.
    Shared(u32),
}

impl Arg {
    /// A buffer of `len` elements that lie in one array.
    pub fn buffer(len: u32, bytes: Vec<u8>) -> Self {
        let columns = vec![bytes];
        Self::Buffer { len, columns }
    }

    /// The bytes of a value, or of a buffer's first column.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Value(bytes) => bytes,
            Self::Buffer { columns, .. } => columns.first().map_or(&[], Vec::as_slice),
            Self::Shared(_) => &[],
        }
    }

    pub(super) fn len(&self) -> u32 {
        match *self {
            Self::Buffer { len, .. } | Self::Shared(len) => len,
            Self::Value(_) => 1,
        }
    }

    fn fits(&self, param: &Param) -> bool {
        let holds = |strides: Vec<u64>, columns: &[Vec<u8>]| {
            let needed = |stride: u64| stride.saturating_mul(self.len().into());
            let mut pairs = columns.iter().zip(&strides);
            columns.len() == strides.len()
                && pairs.all(|(bytes, stride)| bytes.len() as u64 >= needed(*stride))
        };
        match (self, param.kind) {
            (Self::Value(bytes), ParamKind::Value) => bytes.len() as u64 == size_of(&param.ty),
            (Self::Buffer { columns, .. }, ParamKind::Slice(_) | ParamKind::Each(_)) => {
                holds(vec![size_of(&param.ty)], columns)
            }
            (Self::Buffer { columns, .. }, ParamKind::Soa(_)) => {
                let fields = leaves(&param.ty).into_iter();
                holds(
                    fields.map(|leaf| leaf.ty.size().into()).collect_vec(),
                    columns,
                )
            }
            (Self::Shared(_), ParamKind::Shared) => true,
            _ => false,
        }
    }
}

/// A grid, its arguments, and how strictly to run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Blocks along each axis.
    pub grid: [u32; 3],
    /// One argument for each parameter.
    pub args: Vec<Arg>,
    /// The most steps that all threads together may take. A statement is about one step.
    pub step_limit: u64,
    /// Whether it is an error for a thread to end while others wait for it, as under Vulkan.
    pub strict_barriers: bool,
    /// Lanes in a subgroup: a power of two up to 64, and 32 at first.
    pub subgroup_size: u32,
    /// The [`report`](crate::layout::report) words. A kernel that uses them extends them with
    /// zeros, to the start of the log or to the last word that it touches.
    pub report: Vec<u32>,
    /// The first block to run along each axis, as in the last part of a split grid.
    pub block_base: [u32; 3],
    /// What [`Input::ViewOffset`](crate::ir::Input::ViewOffset) gives for each binding, or else
    /// zero. Addresses count from the start of a buffer's bytes whatever this says.
    pub view_offsets: Vec<u32>,
}

impl Launch {
    /// The step limit of a new launch.
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

    /// A launch of the whole grid.
    pub fn new(grid: [u32; 3], args: Vec<Arg>) -> Self {
        Self {
            grid,
            args,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            strict_barriers: false,
            subgroup_size: 32,
            report: Vec::new(),
            block_base: [0; 3],
            view_offsets: Vec::new(),
        }
    }

    pub(super) fn check(&self, signature: &Signature) -> Result<(), String> {
        let size = self.subgroup_size;
        if !size.is_power_of_two() || size > MAX_SUBGROUP_SIZE {
            return Err(format!(
                "a subgroup's size is a power of two up to {MAX_SUBGROUP_SIZE}, not {size}"
            ));
        }
        let (wanted, given) = (signature.params.len(), self.args.len());
        if wanted != given {
            return Err(format!("the kernel takes {wanted} arguments, not {given}"));
        }
        let mut pairs = signature.params.values().zip(&self.args);
        match pairs.find(|(param, arg)| !arg.fits(param)) {
            Some((Param { name, .. }, _)) => Err(format!(
                "the argument for `{name}` is of the wrong kind or size"
            )),
            None => Ok(()),
        }
    }
}
