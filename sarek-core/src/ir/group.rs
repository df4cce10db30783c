//! Blocks, subgroups, and the operations that their threads run together.
//!
//! On every target, thread `t = x + X * (y + Y * z)` of a block of shape `X, Y, Z` is lane
//! `t % size` of subgroup `t / size`. So only a block's last subgroup can be partial. The size
//! depends on the device.

use super::op::operators;

/// The most lanes in a subgroup. Every size is a power of two.
pub const MAX_SUBGROUP_SIZE: u32 = 64;

operators! {
    /// Threads that run a statement together, or that agree on a value.
    Group {
        Subgroup = "subgroup",
        Block = "block",
    }

    /// The threads that see a fence's ordering.
    FenceScope {
        Block = "block",
        Device = "device",
    }

    /// Where a thread stands among the subgroups of its block.
    SubgroupInput {
        /// The thread's position in its subgroup.
        Lane = "lane",
        /// Lanes in a full subgroup.
        Size = "size",
        /// The subgroup's position in its block.
        Id = "id",
        /// Subgroups in a block.
        Count = "count",
        /// Threads in this subgroup.
        Threads = "threads",
    }

    /// How a shuffle finds the lane that it reads: see [`ShuffleOp::source`].
    ShuffleOp {
        Index = "index",
        Xor = "xor",
        Up = "up",
        Down = "down",
    }

    /// What a subgroup makes of one `bool` from each of its threads.
    VoteOp {
        Any = "any",
        All = "all",
        /// A `u64` with each thread's `bool` at the bit of its lane, and zeros above.
        Ballot = "ballot",
    }
}

impl ShuffleOp {
    /// The lane that `lane` reads, given the operand `n`. If there is none, or it has no thread,
    /// the thread gets its own value.
    pub fn source(self, lane: u32, n: u32) -> Option<u32> {
        match self {
            Self::Index => Some(n),
            Self::Xor => Some(lane ^ n),
            Self::Up => lane.checked_sub(n),
            Self::Down => lane.checked_add(n),
        }
    }
}
