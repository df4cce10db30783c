//! What coarsening knows about the launches that a kernel is coarsened for, and how that gets into the IR.

use super::affine::MAX_LANES;
use crate::collections::{MapEach, SortedMap};
use crate::ir::{Axis, BinaryOp, Const, Input, Kernel, Op, ParamKind};
use crate::layout::size_of;
use crate::opt::KnownInputs;
use crate::transform::rewrite;

/// The fewest hardware threads that a coarsened launch keeps: half of what a large GPU holds at once.
const MIN_THREADS: u64 = 1 << 17;

/// A launch of up to this many blocks takes about as long to start as to run.
const SMALL_BLOCKS: u64 = 1024;

/// The rough size of a grid. Only speed depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridClass {
    pub(super) max_lanes: u32,
    /// The blocks along x, rounded down.
    pub(super) row_blocks: u32,
}

impl GridClass {
    /// The class of a grid that needs all of its threads. Only a grid-stride loop is coarsened over one.
    pub const SMALL: Self = Self {
        max_lanes: 1,
        row_blocks: 1,
    };

    pub(super) const LARGEST: Self = Self {
        max_lanes: MAX_LANES as u32,
        row_blocks: SMALL_BLOCKS as u32,
    };

    /// The class of a grid of `blocks` with `block_size` threads each, unless it is too small to coarsen.
    #[inline]
    pub fn of(blocks: [u32; 3], block_size: u64) -> Option<Self> {
        let [x, y, z] = blocks;
        let all = (u64::from(x) * u64::from(y)).saturating_mul(z.into());
        let max_lanes = (all.saturating_mul(block_size) / MIN_THREADS).min(x.into());
        (all > SMALL_BLOCKS && max_lanes > 1).then(|| Self {
            max_lanes: 1 << max_lanes.min(MAX_LANES as u64).ilog2(),
            row_blocks: 1 << x.min(SMALL_BLOCKS as u32).ilog2(),
        })
    }

    /// The largest factor that leaves such a grid enough threads.
    pub fn max_factor(self) -> u32 {
        self.max_lanes
    }
}

/// What holds for every launch of a coarsened kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchClass {
    /// The class of the grid.
    pub grid: GridClass,
    /// The grid's size along x, if it is always the same.
    pub blocks: Option<u32>,
    /// Whether the threads along each axis, and the bytes in each view, are at most [`Self::SMALL`].
    pub is_small: bool,
    /// The bindings whose `ViewOffset` is zero.
    pub aligned_views: Vec<u32>,
    /// Integer inputs, each with a number of trailing bits that are zero.
    pub trailing_zeros: Vec<(Input, u32)>,
}

impl LaunchClass {
    /// More trailing zeros than this make no difference.
    pub const MAX_ZEROS: u32 = MAX_LANES.ilog2();

    /// The most that a count may be, for indices to be computed in 32 bits.
    pub const SMALL: u64 = i32::MAX as u64;

    /// The class of those launches of a `general` class that have the known inputs. A specialised kernel
    /// has those as constants and ceilings already, so only a known grid adds anything.
    pub(crate) fn refined(
        general: Option<&Self>,
        known: &KnownInputs,
        block_size: u64,
    ) -> Option<Self> {
        let blocks =
            Axis::ALL.map_each(|axis| known.get(&Input::GridDim(axis)).map(|it| *it as u32));
        let [Some(x), Some(y), Some(z)] = blocks else {
            return general.cloned();
        };
        let grid = GridClass::of([x, y, z], block_size).or(general.map(|class| class.grid))?;
        Some(Self {
            grid,
            blocks: Some(x),
            ..general.map_or(Self::any(grid), Self::clone)
        })
    }

    /// The class of all launches over such a grid.
    pub(super) fn any(grid: GridClass) -> Self {
        Self {
            grid,
            blocks: None,
            is_small: false,
            aligned_views: Vec::new(),
            trailing_zeros: Vec::new(),
        }
    }

    pub(super) fn add_ceilings(&self, mut kernel: Kernel) -> Kernel {
        let mut ceilings = Vec::new();
        for &binding in &self.aligned_views {
            ceilings.push((Input::ViewOffset(binding), 0));
        }
        if self.is_small {
            let signature = &kernel.signature;
            for axis in Axis::ALL {
                let threads = u64::from(signature.block[axis as usize]);
                ceilings.push((Input::GridDim(axis), Self::SMALL / threads));
            }
            for (id, param) in signature.params.iter() {
                let bytes = match param.kind {
                    ParamKind::Slice(_) => size_of(&param.ty),
                    // Each column is a view, of scalars of at least one byte.
                    ParamKind::Soa(_) => size_of(&param.ty).min(1),
                    _ => 0,
                };
                ceilings.extend(
                    Self::SMALL
                        .checked_div(bytes)
                        .map(|len| (Input::Len(id), len)),
                );
            }
        }
        for (input, ceiling) in ceilings {
            kernel.ceilings.get_or_insert_with(input, || ceiling as u32);
        }
        kernel
    }

    /// Masks off the bits of each input that are known to be zero, so that every analysis sees them.
    pub(super) fn show_zeros(&self, kernel: Kernel) -> Kernel {
        let zeros: SortedMap<Input, u32> = self.trailing_zeros.iter().copied().collect();
        rewrite::ops(kernel, |b, ty, op| {
            let Op::Input(input) = op else { return None };
            let mask = Const::new(
                ty,
                u64::MAX << zeros.get(&input).filter(|zeros| **zeros > 0)?,
            );
            let whole = b.op(ty, op);
            Some(b.binary(BinaryOp::And, whole, mask))
        })
    }
}
