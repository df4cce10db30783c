//! Tiles: matrices that a whole block holds in its threads' registers, and multiplies together.
//!
//! A tile's entries are dealt to the threads in one fixed [`TileLayout`], and each thread keeps its
//! share in an array, its *fragment*. So mapping, zipping and reducing are ordinary per-thread code,
//! which the kernel library writes. Only three operations need the block as a whole:
//!
//! ```text
//! tile_load 128 64 m1 u16[0u32] window m0 u16[%4] %5 %6 %7 1u32 0u16
//! tile_product f16 128 256 64 held m1 u16[0u32] window m2 u16[%8] %9 %10 1u32 %11 m3 f32[0u32] accumulates
//! tile_store 128 256 window m4 f32[%12] %5 %10 %13 1u32 m3 f32[0u32]
//! ```
//!
//! To every pass such a statement is a barrier with operands, and a [fragment](super::Space::Fragment)
//! is memory that the barrier may change. `legalize::tiles` replaces them all.

use super::math::Math;
use super::op::operators;
use super::{Address, Axis, Builder, Half, Input, Operand, Order, Scalar};

operators! {
    /// How a product reads the entries of its factors.
    TileFormat {
        F16 = "f16",
        Bf16 = "bf16",
        /// Exact: each term is added by a fused multiply-add, in order.
        F32 = "f32",
        /// An `f32` whose low 13 bits are taken to be zero.
        Tf32 = "tf32",
        I8 = "i8",
        U8 = "u8",
        /// An 8-bit float with 4 bits of exponent, and no infinity.
        E4m3 = "e4m3",
        /// An 8-bit float with 5 bits of exponent.
        E5m2 = "e5m2",
    }
}

impl TileFormat {
    /// The type as which memory holds an entry.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::F16 | Self::Bf16 => Scalar::U16,
            Self::F32 | Self::Tf32 => Scalar::F32,
            Self::I8 => Scalar::I8,
            Self::U8 | Self::E4m3 | Self::E5m2 => Scalar::U8,
        }
    }

    /// The type in which products are added.
    pub fn sum(self) -> Scalar {
        match self {
            Self::I8 => Scalar::I32,
            Self::U8 => Scalar::U32,
            _ => Scalar::F32,
        }
    }

    /// What a product's `k` is a multiple of: the entries in 32 bytes.
    pub fn depth_step(self) -> u32 {
        32 / self.scalar().size()
    }

    pub(crate) fn half(self) -> Option<Half> {
        match self {
            Self::F16 => Some(Half::F16),
            Self::Bf16 => Some(Half::Bf16),
            _ => None,
        }
    }
}

/// Which thread holds which entries of a tile. It is the layout of the accumulators of NVIDIA's
/// `mma.sync` and `wgmma`, on every target.
///
/// Each 32 threads take bands of 16 rows in turn. In a band, each four neighbouring threads hold two
/// rows that are 8 apart, and take the pairs of columns in turn:
///
/// ```text
/// column    0 1 2 3 4 5 6 7 8 9
/// row 0     0 0 1 1 2 2 3 3 0 0     the thread that holds each entry
/// row 1     4 4 5 5 6 6 7 7 4 4
/// row 8     0 0 1 1 2 2 3 3 0 0
/// ```
///
/// A tile with one row is held by every thread that would hold its columns in a taller tile, and a tile
/// with one column likewise. A fragment lists a thread's entries row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileLayout {
    shape: [u32; 2],
    threads: u32,
}

impl TileLayout {
    /// The most entries of one tile that a thread holds.
    pub const MAX_FRAGMENT: u32 = 256;

    /// What a tile's columns are a multiple of, unless it has only one.
    pub const COLUMN_STEP: u32 = 16;

    /// The layout of a tile of these rows and columns. There is none unless the block is one row of a
    /// multiple of 32 threads, the rows are 1 or a multiple of half the threads, the columns are 1 or a
    /// multiple of [`COLUMN_STEP`](Self::COLUMN_STEP), and a thread holds at most
    /// [`MAX_FRAGMENT`](Self::MAX_FRAGMENT) entries.
    pub fn new(shape: [u32; 2], block: [u32; 3]) -> Option<Self> {
        let [threads, 1, 1] = block else { return None };
        let fits = |size: u32, step| size == 1 || (size > 0 && size.is_multiple_of(step));
        let is_dealt = threads.is_multiple_of(32)
            && fits(shape[0], threads / 2)
            && fits(shape[1], Self::COLUMN_STEP);
        let layout = Self { shape, threads };
        let is_small = || {
            let [rows, columns] = layout.held();
            rows.saturating_mul(columns) <= Self::MAX_FRAGMENT
        };
        (is_dealt && is_small()).then_some(layout)
    }

    /// The tile's rows and columns.
    pub fn shape(self) -> [u32; 2] {
        self.shape
    }

    /// How many rows and columns each thread holds entries of.
    pub fn held(self) -> [u32; 2] {
        let [rows, columns] = self.shape;
        [rows.div_ceil(self.threads / 4), columns.div_ceil(4)]
    }

    /// The entries in a fragment.
    pub fn fragment_len(self) -> u32 {
        self.held()[0] * self.held()[1]
    }

    /// The calling thread's first row, for axis 0, or its first column.
    pub(crate) fn origin(self, b: &mut Builder, axis: usize) -> Operand {
        if self.shape[axis] == 1 {
            return 0u32.into();
        }
        let thread = b.input(Input::ThreadId(Axis::X));
        if axis == 1 {
            let pair = b.and(thread, 3u32);
            return b.mul(pair, 2u32);
        }
        let subgroup = b.shr(thread, 5u32);
        let band = b.mul(subgroup, 16u32);
        let quad = b.shr(thread, 2u32);
        let row = b.and(quad, 7u32);
        b.add(band, row)
    }

    /// How far a thread's `nth` row or column is from its first.
    pub(crate) fn offset(self, b: &mut Builder, axis: usize, nth: Operand) -> Operand {
        let (between_pairs, within_pair) = match axis {
            0 => (self.threads / 2, 8u32),
            _ => (8, 1),
        };
        let pair = b.shr(nth, 1u32);
        let pair = b.mul(pair, between_pairs);
        let member = b.and(nth, 1u32);
        let member = b.mul(member, within_pair);
        b.add(pair, member)
    }

    /// The calling thread's `nth` row, for axis 0, or its `nth` column. Both numbers are `u32`s.
    pub fn position(self, b: &mut Builder, axis: usize, nth: Operand) -> Operand {
        let origin = self.origin(b, axis);
        let offset = self.offset(b, axis, nth);
        b.add(origin, offset)
    }
}

/// The part of a buffer or a shared array that a tile covers. The whole block agrees on its operands.
///
/// Earlier checks keep `at + row * stride[0] + column * stride[1]` in bounds for every row and column
/// within the extents. If an extent is zero, `at` may be anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// The entry in row 0 and column 0.
    pub at: Address,
    /// The rows and the columns that exist, as `u32`s. Neither is more than the tile's.
    pub extent: [Operand; 2],
    /// The scalars from one row to the next and from one column to the next, as `u32`s.
    pub stride: [Operand; 2],
    /// Whether one stride is the constant 1, the other is a launch's constant that spans a multiple of
    /// 16 bytes, and the buffer's view starts at such a multiple. Only the runtime can know that.
    pub is_aligned: bool,
}

impl Window {
    /// What the stride of an [aligned](Self::is_aligned) window is less than, in bytes.
    pub const MAX_ALIGNED_BYTES: u64 = 1 << 26;

    /// Which entries are neighbours in memory, if that is known.
    pub(crate) fn order(&self) -> Option<Order> {
        match self.stride.map(|stride| stride == 1u32.into()) {
            [_, true] => Some(Order::RowMajor),
            [true, false] => Some(Order::ColumnMajor),
            [false, false] => None,
        }
    }
}

/// Where a product finds one of its factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    /// In memory, with zeros beyond the window's extents. The product reads it.
    Window(Window),
    /// In the fragments that start at this address.
    Held(Address),
    /// In those fragments, with its rows and columns exchanged.
    Transposed(Address),
}

/// `sum = a * b`, or `sum += a * b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// The format of both factors. Integers wrap. Floats are added in any order and with any rounding,
    /// except in [`TileFormat::F32`].
    pub format: TileFormat,
    /// m, n and k, where the factors are m x k and k x n. m and n are more than 1.
    pub shape: [u32; 3],
    /// The left and the right factor.
    pub factors: [Factor; 2],
    /// The fragment of the m x n result, which overlaps neither factor's.
    pub sum: Address,
    /// Whether the sum starts from what it holds, and not from zero.
    pub accumulates: bool,
}

impl Product {
    /// The rows and columns of the left factor, for side 0, or of the right one.
    pub fn factor_shape(&self, side: usize) -> [u32; 2] {
        let [m, n, k] = self.shape;
        [[m, k], [k, n]][side]
    }
}

/// An operation that a whole block runs together. Each [`Address`] of a fragment has a constant index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TileOp {
    /// Reads a window into fragments.
    Load {
        /// The tile's rows and columns.
        shape: [u32; 2],
        /// The fragment.
        to: Address,
        /// The window.
        from: Window,
        /// What the entries beyond the window's extents become.
        fill: Operand,
    },
    /// Writes the entries that are within a window's extents.
    Store {
        /// The tile's rows and columns.
        shape: [u32; 2],
        /// The window.
        to: Window,
        /// The fragment.
        from: Address,
    },
    /// Multiplies two tiles.
    Product(Product),
}

impl TileOp {
    /// Its windows.
    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        let windows = match self {
            Self::Load { from: only, .. } | Self::Store { to: only, .. } => [Some(only), None],
            Self::Product(product) => product.factors.each_ref().map(|factor| match factor {
                Factor::Window(window) => Some(window),
                Factor::Held(_) | Factor::Transposed(_) => None,
            }),
        };
        windows.into_iter().flatten()
    }

    /// Calls `f` on each of its windows, which it may change.
    pub(crate) fn for_each_window_mut(&mut self, f: &mut dyn FnMut(&mut Window)) {
        match self {
            Self::Load { from: only, .. } | Self::Store { to: only, .. } => f(only),
            Self::Product(product) => {
                for factor in &mut product.factors {
                    if let Factor::Window(window) = factor {
                        f(window);
                    }
                }
            }
        }
    }

    pub(super) fn for_each_address_mut(&mut self, f: &mut dyn FnMut(&mut Address)) {
        self.for_each_window_mut(&mut |window| f(&mut window.at));
        match self {
            Self::Load { to: only, .. } | Self::Store { from: only, .. } => f(only),
            Self::Product(product) => {
                for factor in &mut product.factors {
                    if let Factor::Held(at) | Factor::Transposed(at) = factor {
                        f(at);
                    }
                }
                f(&mut product.sum);
            }
        }
    }

    pub(super) fn visit(&self, f: &mut dyn FnMut(Operand)) {
        { *self }.visit_mut(&mut |operand| f(*operand));
    }

    pub(super) fn visit_mut(&mut self, f: &mut dyn FnMut(&mut Operand)) {
        self.for_each_window_mut(&mut |window| {
            f(&mut window.at.index);
            window.extent.iter_mut().for_each(&mut *f);
            window.stride.iter_mut().for_each(&mut *f);
        });
        if let Self::Load { fill, .. } = self {
            f(fill);
        }
    }
}
