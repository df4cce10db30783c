//! A caching allocator with size classes. It keeps the memory of dropped buffers for later ones, since
//! drivers are slow to allocate and free.
//!
//! Sizes are rounded up to eight classes for each doubling, so a dropped buffer of 5,000 bytes leaves a
//! block of 5,120 that serves 4,999 too. A block serves only the stream that made it, so the stream's own
//! order makes reuse safe without a wait. This module keeps the books, and `scheduler/memory.rs` calls the queue.
//!
//! It serves every back end. Under CUDA it is also faster than `cuMemAllocAsync`; `docs/runtime.md` has
//! the figures.

use std::collections::VecDeque;

use crate::base::DeviceInfo;
use crate::hal::Bytes;

/// Every block is a multiple of this, unless the device's limit cuts it short.
const ROUNDING: u64 = 256;

/// Sizes between one power of two and the next, so a block wastes under an eighth of a buffer.
const CLASSES_PER_DOUBLING: u64 = 8;

/// The pool keeps at most this many blocks, and at most one part in `SHARE` of the device's memory.
const MAX_BLOCKS: usize = 1024;
const SHARE: u64 = 8;

/// What it keeps for a device that has no memory of its own.
const HOST_BYTES: u64 = 256 << 20;

/// The bytes that Sarek holds on a device, from [`Device::memory_use`](crate::Device::memory_use).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// In live buffers, each rounded up to its block of the pool.
    pub buffers: u64,
    /// Kept from dropped buffers, for later ones.
    pub pooled: u64,
}

/// What a new buffer must hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Zeros,
    /// Its maker overwrites it.
    Any,
}

/// An idle allocation, and the stream that it serves.
#[derive(Clone, Copy)]
pub(crate) struct PoolBlock {
    pub bytes: Bytes,
    pub stream: usize,
}

pub(crate) struct Pool {
    /// From the least to the most recently dropped.
    idle: VecDeque<PoolBlock>,
    used: MemoryUse,
    /// The most bytes that may be idle.
    capacity: u64,
    largest_block: u64,
}

/// The size of the block that serves `bytes`.
fn class(bytes: u64) -> u64 {
    let bytes = bytes.max(1);
    bytes.next_multiple_of(((1 << bytes.ilog2()) / CLASSES_PER_DOUBLING).max(ROUNDING))
}

impl Pool {
    pub fn new(info: &DeviceInfo) -> Self {
        Self {
            idle: VecDeque::new(),
            used: MemoryUse::default(),
            capacity: info.memory.map_or(HOST_BYTES, |bytes| bytes / SHARE),
            largest_block: info.limits.buffer_bytes,
        }
    }

    pub fn used(&self) -> MemoryUse {
        self.used
    }

    /// The least that serves `bytes`, which are within the device's limit, and the size to ask for.
    pub fn sizes(&self, bytes: u64) -> (u64, u64) {
        let rounded = bytes.max(1).next_multiple_of(ROUNDING);
        let exact = rounded.min(self.largest_block);
        // A block that is too large to be kept gains nothing from rounding.
        match exact > self.capacity {
            true => (exact, exact),
            false => (exact, class(bytes).min(self.largest_block)),
        }
    }

    /// A stream's most recently dropped block of this size.
    pub fn find(&self, stream: usize, len: u64) -> Option<Bytes> {
        let suits = |idle: &&PoolBlock| idle.stream == stream && idle.bytes.len == len;
        self.idle.iter().rfind(suits).map(|idle| idle.bytes)
    }

    /// Counts a block, which is idle or new, as a buffer's.
    pub fn take(&mut self, block: Bytes) {
        if let Some(at) = self.idle.iter().rposition(|idle| idle.bytes == block) {
            self.idle.remove(at);
            self.used.pooled -= block.len;
        }
        self.used.buffers += block.len;
    }

    /// Takes back a buffer's block. One that is too large to be kept is the first to go.
    pub fn put(&mut self, block: PoolBlock) {
        self.used.buffers -= block.bytes.len;
        self.used.pooled += block.bytes.len;
        match block.bytes.len > self.capacity {
            true => self.idle.push_front(block),
            false => self.idle.push_back(block),
        }
    }

    /// Gives up the oldest block, if the pool is too full.
    pub fn surplus(&mut self) -> Option<PoolBlock> {
        let is_full = self.idle.len() > MAX_BLOCKS || self.used.pooled > self.capacity;
        is_full.then(|| self.oldest()).flatten()
    }

    /// Gives up the oldest block.
    pub fn oldest(&mut self) -> Option<PoolBlock> {
        let oldest = self.idle.pop_front()?;
        self.used.pooled -= oldest.bytes.len;
        Some(oldest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_holds_its_buffer_and_wastes_little() {
        let near_powers = (0..63).flat_map(|power| [-1, 0, 1].map(|step| (1i64 << power) + step));
        for bytes in near_powers.chain(0..5000).map(|bytes| bytes as u64) {
            let len = class(bytes);
            assert!(bytes <= len && len - bytes <= (bytes / 8).max(ROUNDING));
            assert_eq!((len % ROUNDING, class(len)), (0, len));
        }
    }
}
