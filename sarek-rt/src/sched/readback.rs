//! Keeps the pinned memory in which awaited reads land, since it is slow to make and to free.

use std::ptr::NonNull;

use crate::base::Result;
use crate::hal::Queue;

/// The most blocks that are kept, and the most bytes in them.
const MAX_BLOCKS: usize = 16;
const MAX_BYTES: usize = 256 << 20;

const SMALLEST: usize = 4096;

/// A block of pinned memory, which must go back to its [`ReadbackPool`].
pub(crate) struct ReadbackBuffer {
    pub start: NonNull<u8>,
    len: usize,
}

// SAFETY: it owns its bytes.
unsafe impl Send for ReadbackBuffer {}

/// The idle blocks of one device. Each method takes one of its queues.
#[derive(Default)]
pub(crate) struct ReadbackPool(Vec<ReadbackBuffer>);

impl ReadbackPool {
    /// A block of at least `bytes`.
    pub fn take(&mut self, queue: &mut dyn Queue, bytes: usize) -> Result<ReadbackBuffer> {
        let len = match bytes > MAX_BYTES {
            true => bytes,
            false => bytes.max(SMALLEST).next_power_of_two(),
        };
        match self.0.iter().position(|idle| idle.len == len) {
            Some(at) => Ok(self.0.remove(at)),
            None => queue.pin(len).map(|start| ReadbackBuffer { start, len }),
        }
    }

    /// Takes back a block, and frees the oldest ones if there are then too many.
    ///
    /// # Safety
    ///
    /// The block is from [`ReadbackPool::take`], and all work has finished with it.
    pub unsafe fn put(&mut self, queue: &mut dyn Queue, block: ReadbackBuffer) {
        let at = if block.len > MAX_BYTES {
            0
        } else {
            self.0.len()
        };
        self.0.insert(at, block);
        self.shrink(queue, MAX_BLOCKS);
    }

    /// Frees every idle block.
    pub fn empty(&mut self, queue: &mut dyn Queue) {
        self.shrink(queue, 0);
    }

    fn shrink(&mut self, queue: &mut dyn Queue, blocks: usize) {
        while self.0.len() > blocks || self.0.iter().map(|idle| idle.len).sum::<usize>() > MAX_BYTES
        {
            let ReadbackBuffer { start, len } = self.0.remove(0);
            // SAFETY: the device pinned it, and it is idle.
            unsafe { queue.unpin(start, len) };
        }
    }
}
