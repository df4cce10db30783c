//! How much shared memory a block needs, and where its launch-sized arrays go.

use crate::ir::{Kernel, Memory, ParamId, Scalar, SharedLen, Space};

/// A shared array whose length the launch gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedArray {
    /// The array.
    pub memory: Memory,
    /// The type of its scalars.
    pub ty: Scalar,
    /// The `#[shared]` parameter that sizes it.
    pub param: ParamId,
    /// Its scalars for each element of that parameter.
    pub per_element: u32,
}

impl SharedArray {
    /// Its bytes for each element of its parameter.
    pub(crate) fn element_bytes(&self) -> u64 {
        u64::from(self.per_element) * u64::from(self.ty.size())
    }
}

/// The bytes of fixed arrays that a PTX module declares. CUDA allows 48 KiB, of which the rest is
/// left for the single scalars that lowering adds.
const MAX_STATIC_BYTES: u64 = 47 << 10;

/// A block's shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedLayout {
    /// Bytes in the arrays of fixed length, each rounded up to 16 so that wide loads are aligned.
    pub fixed_bytes: u64,
    /// The arrays of fixed length that CUDA cannot declare, each with its offset in the memory that
    /// a launch sizes.
    pub overflow: Vec<(Memory, u64)>,
    /// Bytes in those arrays, which are part of `fixed_bytes`.
    pub overflow_bytes: u64,
    /// The launch-sized arrays, widest scalars first.
    ///
    /// Under CUDA they follow the overflow, end to end in this order, which keeps each one aligned.
    /// Under Vulkan the array at position `n` has specialization constant `n` as its length, which
    /// is at least 1.
    pub sized: Vec<SharedArray>,
}

impl SharedLayout {
    /// The shared memory that `kernel` declares.
    pub fn of(kernel: &Kernel) -> Self {
        let (mut fixed_bytes, mut sized) = (0, Vec::new());
        let (mut overflow, mut overflow_bytes) = (Vec::new(), 0);
        for (memory, info) in kernel.memories.iter() {
            match info.space {
                Space::Shared(ty, SharedLen::Fixed(len)) => {
                    let bytes = (u64::from(len) * u64::from(ty.size())).next_multiple_of(16);
                    fixed_bytes += bytes;
                    if len > 1 && fixed_bytes - overflow_bytes > MAX_STATIC_BYTES {
                        overflow.push((memory, overflow_bytes));
                        overflow_bytes += bytes;
                    }
                }
                Space::Shared(ty, SharedLen::PerElement(param, per_element)) => {
                    let at =
                        sized.partition_point(|other: &SharedArray| other.ty.size() >= ty.size());
                    sized.insert(
                        at,
                        SharedArray {
                            memory,
                            ty,
                            param,
                            per_element,
                        },
                    );
                }
                _ => {}
            }
        }
        Self {
            fixed_bytes,
            overflow,
            overflow_bytes,
            sized,
        }
    }

    /// Bytes in the launch-sized arrays, given each `#[shared]` parameter's length.
    pub fn sized_bytes(&self, len: impl Fn(ParamId) -> u32) -> u64 {
        let bytes = |array: &SharedArray| {
            array
                .element_bytes()
                .saturating_mul(len(array.param).into())
        };
        self.sized.iter().map(bytes).fold(0, u64::saturating_add)
    }
}
