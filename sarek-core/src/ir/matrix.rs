//! The types of cooperative matrices, which a subgroup holds together and multiplies on tensor
//! cores.
//!
//! The IR has no matrix type for values. A matrix is an opaque handle of type `u32`, so passes need
//! no special case to move one through locals, selections and private arrays. Only the matrix
//! operations, which name a [`MatrixType`], make or read a handle. `analysis::Matrices` later
//! recovers which variables hold handles, and a printer declares those with the target's own matrix
//! type.

use super::Scalar;
use super::op::operators;
use crate::collections::MapEach;

/// The bytes that one [`CopyAsync`](super::StmtKind::CopyAsync) moves, and the most alignment that
/// any access needs.
pub const PIECE_BYTES: u32 = 16;

operators! {
    /// The type of a matrix's entries.
    Entry {
        F16 = "f16",
        Bf16 = "bf16",
        I8 = "i8",
        U8 = "u8",
        F32 = "f32",
        I32 = "i32",
        U32 = "u32",
    }

    /// A matrix's place in `A * B + C`.
    Role {
        A = "a",
        B = "b",
        C = "c",
    }

    /// Which entries are neighbours in memory.
    Order {
        RowMajor = "row_major",
        ColumnMajor = "column_major",
    }
}

impl Entry {
    /// The type as which memory holds it.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::F16 | Self::Bf16 => Scalar::U16,
            Self::I8 => Scalar::I8,
            Self::U8 => Scalar::U8,
            Self::F32 => Scalar::F32,
            Self::I32 => Scalar::I32,
            Self::U32 => Scalar::U32,
        }
    }

    /// The type in which its products are added. That of a sum is itself.
    pub fn sum(self) -> Self {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 => Self::F32,
            Self::I8 | Self::I32 => Self::I32,
            Self::U8 | Self::U32 => Self::U32,
        }
    }
}

/// One of the three matrices of a product in which A is m x k, B is k x n, and C is m x n.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MatrixType {
    /// Which of them it is.
    pub role: Role,
    /// C has a [sum](Entry::sum), and the others do not.
    pub entry: Entry,
    /// m, n and k.
    pub shape: [u8; 3],
}

impl MatrixType {
    /// Whether a dimension may have this size.
    pub fn allows(size: u64) -> bool {
        size.is_power_of_two() && (4..=64).contains(&size)
    }

    /// Whether its entry suits its role, and its dimensions are allowed.
    pub fn is_valid(self) -> bool {
        (self.role == Role::C) == (self.entry.sum() == self.entry)
            && self.shape.iter().all(|size| Self::allows((*size).into()))
    }

    /// Its rows and columns.
    pub fn extent(self) -> [u32; 2] {
        let [m, n, k] = self.shape.map_each(u32::from);
        match self.role {
            Role::A => [m, k],
            Role::B => [k, n],
            Role::C => [m, n],
        }
    }

    /// What its start and its stride must be multiples of, in bytes.
    pub fn alignment(self, order: Order) -> u32 {
        let line = self.extent()[usize::from(order == Order::RowMajor)];
        PIECE_BYTES.min(line * self.entry.scalar().size())
    }

    /// A, B and C of the product that has this A.
    pub fn product(self) -> [Self; 3] {
        let (entry, shape) = (self.entry, self.shape);
        [(Role::A, entry), (Role::B, entry), (Role::C, entry.sum())]
            .map_each(|(role, entry)| Self { role, entry, shape })
    }
}
