//! The size of a launch, and the splitting of a grid that is larger than a device takes at once.
//!
//! With at most 3 x 2 blocks to a dispatch, a grid of 5 x 3 becomes four parts:
//!
//! ```text
//! 3 x 2 at (0, 0)    2 x 2 at (3, 0)
//! 3 x 1 at (0, 2)    2 x 1 at (3, 2)
//! ```
//!
//! Each part passes its first block to the kernel, which adds that to its block id.

use sarek_core::ir::{Axis, Signature};

use crate::base::{Error, Result};

/// A size along one, two or three axes: a `usize`, or a pair or triple of them.
pub trait Extent {
    /// The size along x, y and z. An axis that is not given has size 1.
    fn axes(self) -> [usize; 3];
}

impl Extent for usize {
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Extent for (usize, usize) {
    fn axes(self) -> [usize; 3] {
        [self.0, self.1, 1]
    }
}

impl Extent for (usize, usize, usize) {
    fn axes(self) -> [usize; 3] {
        self.into()
    }
}

/// The most blocks in a grid. A GPU would take days over them, and their parts are still few enough
/// to queue.
const MAX_BLOCKS: u64 = (1 << 48) - 1;

/// The size of a launch. It has fewer than 2^32 blocks along each axis and 2^48 in all, and may be
/// empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid(Size);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Size {
    Threads([usize; 3]),
    Blocks([usize; 3]),
}

impl Grid {
    /// At least this many threads: each axis is rounded up to whole blocks.
    pub fn threads(size: impl Extent) -> Self {
        Self(Size::Threads(size.axes()))
    }

    /// Exactly this many blocks.
    pub fn blocks(size: impl Extent) -> Self {
        Self(Size::Blocks(size.axes()))
    }

    /// The blocks along each axis, for this kernel's block shape.
    #[inline]
    pub(crate) fn blocks_of(self, kernel: &Signature) -> Result<[u32; 3]> {
        let mut blocks = [0; 3];
        for axis in Axis::ALL {
            let at = axis as usize;
            let count = match self.0 {
                // Most axes have one thread, and a division is slow.
                Size::Threads(size) if kernel.block[at] == 1 => size[at],
                Size::Threads(size) => size[at].div_ceil(kernel.block[at] as usize),
                Size::Blocks(size) => size[at],
            };
            Error::check_limit(count as u64, u32::MAX, || {
                format!("blocks along {} for kernel `{}`", axis.name(), kernel.name)
            })?;
            blocks[at] = count as u32;
        }
        if blocks[1] | blocks[2] > 1 {
            let total: u128 = blocks.into_iter().map(u128::from).product();
            Error::check_limit(total, MAX_BLOCKS, || {
                format!("blocks in the grid of kernel `{}`", kernel.name)
            })?;
        }
        Ok(blocks)
    }
}

/// One part of a grid that was cut to fit a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    /// Its first block.
    pub base: [u32; 3],
    /// Its size in blocks.
    pub blocks: [u32; 3],
}

/// Cuts a grid that is not empty into parts of at most `most` blocks along each axis.
#[inline]
pub(crate) fn split_grid(blocks: [u32; 3], most: [u32; 3]) -> impl Iterator<Item = Part> {
    let mut next = Some([0; 3]);
    std::iter::from_fn(move || {
        let base = next.take()?;
        let left = [0, 1, 2].map(|axis| blocks[axis] - base[axis]);
        if let Some(axis) = (0..3).find(|&axis| left[axis] > most[axis]) {
            let stepped = next.insert(base);
            stepped[..axis].fill(0);
            stepped[axis] += most[axis];
        }
        let blocks = [0, 1, 2].map(|axis| left[axis].min(most[axis]));
        Some(Part { base, blocks })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_tile_the_grid() {
        let parts = split_grid([5, 3, 1], [3, 2, 9]).map(|part| (part.base, part.blocks));
        let expected = [
            ([0, 0, 0], [3, 2, 1]),
            ([3, 0, 0], [2, 2, 1]),
            ([0, 2, 0], [3, 1, 1]),
            ([3, 2, 0], [2, 1, 1]),
        ];
        assert_eq!(parts.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_largest_axis_does_not_wrap() {
        let parts = split_grid([u32::MAX, 1, 1], [i32::MAX as u32, 1, 1]);
        let sizes: Vec<_> = parts.map(|part| part.blocks[0]).collect();
        assert_eq!(sizes, [i32::MAX as u32, i32::MAX as u32, 1]);
    }
}
