//! What a device offers to the portable lowerings of tile products.

use crate::ir::{Entry, MatrixType, Role, TileLayout};

/// The shared memory and the cooperative matrices that tile products may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileSupport {
    /// The most bytes of shared memory that a block may have.
    pub shared_bytes: u32,
    /// The lanes of a subgroup, if tiles may use subgroups.
    pub subgroup_size: Option<u32>,
    /// The `[m, n, k]` of the matrices for each of [`ENTRIES`].
    shapes: [Option<[u8; 3]>; 3],
}

const ENTRIES: [Entry; 3] = [Entry::F16, Entry::Bf16, Entry::I8];

impl TileSupport {
    /// A device that has no matrices.
    pub const fn without_matrices(shared_bytes: u32) -> Self {
        Self {
            shared_bytes,
            subgroup_size: None,
            shapes: [None; 3],
        }
    }

    /// An NVIDIA GPU that has `wmma` for these entries. A module declares at most 47 KiB of arrays.
    pub(super) const fn wmma(mut entries: &[Entry]) -> Self {
        let mut support = Self::without_matrices(47 << 10);
        support.subgroup_size = Some(32);
        while let [entry, rest @ ..] = entries {
            if let Some(slot) = Self::slot(*entry) {
                support.shapes[slot] = Some([16; 3]);
            }
            entries = rest;
        }
        support
    }

    /// A device that has the products whose left factors are `products`. For each entry, tiles take the
    /// largest shape that divides every tile.
    pub fn new(shared_bytes: u32, subgroup_size: u32, products: &[MatrixType]) -> Self {
        let mut support = Self::without_matrices(shared_bytes);
        support.subgroup_size = Some(subgroup_size);
        for ty in products.iter().filter(|ty| ty.is_valid()) {
            let [m, n, k] = ty.shape.map(u32::from);
            let sides = 8..=TileLayout::COLUMN_STEP;
            let divides = sides.contains(&m) && sides.contains(&n);
            if let Some(slot) = Self::slot(ty.entry)
                && divides
                && k * ty.entry.scalar().size() <= 32
            {
                support.shapes[slot] = support.shapes[slot].max(Some(ty.shape));
            }
        }
        support
    }

    const fn slot(entry: Entry) -> Option<usize> {
        let mut slot = 0;
        while slot < ENTRIES.len() {
            if ENTRIES[slot] as u8 == entry as u8 {
                return Some(slot);
            }
            slot += 1;
        }
        None
    }

    /// The left factor of the product that tiles of this entry use.
    pub(crate) fn matrix(&self, entry: Entry) -> Option<MatrixType> {
        let (role, shape) = (Role::A, self.shapes[Self::slot(entry)?]?);
        Some(MatrixType { role, entry, shape })
    }
}
