//! Keeps the memory of dropped buffers for later ones, since drivers are slow to allocate and free.
//!
//! Never waits before reusing a block. The host reaches device memory only through the engine,
//! which runs everything in order, so a block's next use follows all the work that was queued on
//! it. A pool therefore belongs to one queue.

use std::collections::VecDeque;

use crate::backend::{Bytes, Engine};
use crate::{DeviceInfo, Error, Result, discovery};

/// Every block is a multiple of this, unless the device's limit cuts it short.
const GRANULE: u64 = 256;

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

/// Each method takes the one engine that the pool serves.
pub(crate) struct Pool {
    /// From the least to the most recently dropped.
    idle: VecDeque<Bytes>,
    used: MemoryUse,
    /// The most bytes that may be idle.
    capacity: u64,
    largest_block: u64,
}

/// Runs `allocate`. If memory runs out, empties every pool and runs it again: two back ends may
/// share one card, and several devices the host's memory. The caller holds no device's lock.
pub(crate) fn with_room<T>(allocate: impl Fn() -> Result<T>) -> Result<T> {
    match allocate() {
        Err(Error::OutOfMemory { .. }) => {
            // A device that has failed says so again when it is next used.
            discovery::found().for_each(|device| _ = device.trim());
            allocate()
        }
        other => other,
    }
}

/// The size of the block that serves `bytes`.
fn class(bytes: u64) -> u64 {
    let bytes = bytes.max(1);
    bytes.next_multiple_of(((1 << bytes.ilog2()) / CLASSES_PER_DOUBLING).max(GRANULE))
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

    /// A block of at least `bytes`, which are within the device's limit.
    pub fn take(
        &mut self,
        engine: &mut dyn Engine,
        bytes: u64,
        contents: Contents,
    ) -> Result<Bytes> {
        let exact = bytes
            .max(1)
            .next_multiple_of(GRANULE)
            .min(self.largest_block);
        // A block that is too large to be kept gains nothing from rounding.
        let len = match exact > self.capacity {
            true => exact,
            false => class(bytes).min(self.largest_block),
        };
        let mut fresh = |len| engine.allocate(len).map(|memory| Bytes::first(memory, len));
        let block = match self.idle.iter().rposition(|block| block.len == len) {
            Some(at) => {
                let block = self.idle[at];
                if contents == Contents::Zeros {
                    // SAFETY: the block is live, and these are whole words of it.
                    unsafe { engine.fill(block.part(0, exact), 0)? };
                }
                self.idle.remove(at);
                self.used.pooled -= len;
                block
            }
            None => match fresh(len) {
                Err(Error::OutOfMemory { .. }) if exact < len => fresh(exact),
                other => other,
            }
            .map_err(|error| match error {
                Error::OutOfMemory { .. } => Error::OutOfMemory { bytes },
                other => other,
            })?,
        };
        self.used.buffers += block.len;
        Ok(block)
    }

    /// Takes back a block, and frees the oldest ones if the pool is then too full.
    ///
    /// # Safety
    ///
    /// The block is from [`Pool::take`], and its owner queues nothing more on it.
    pub unsafe fn put(&mut self, engine: &mut dyn Engine, block: Bytes) {
        self.used.buffers -= block.len;
        if block.len > self.capacity {
            // SAFETY: the caller gives it up.
            return unsafe { engine.free(block.memory, block.len) };
        }
        self.shrink(engine, MAX_BLOCKS - 1, self.capacity - block.len);
        self.idle.push_back(block);
        self.used.pooled += block.len;
    }

    /// Frees every idle block.
    pub fn empty(&mut self, engine: &mut dyn Engine) {
        self.shrink(engine, 0, 0);
    }

    fn shrink(&mut self, engine: &mut dyn Engine, blocks: usize, bytes: u64) {
        while (self.idle.len() > blocks || self.used.pooled > bytes)
            && let Some(block) = self.idle.pop_front()
        {
            self.used.pooled -= block.len;
            // SAFETY: the engine made it, and only the pool had it.
            unsafe { engine.free(block.memory, block.len) };
        }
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
            assert!(bytes <= len && len - bytes <= (bytes / 8).max(GRANULE));
            assert_eq!((len % GRANULE, class(len)), (0, len));
        }
    }
}
