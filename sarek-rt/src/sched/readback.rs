//! A pool of pinned memory for awaited reads, since pinned memory is slow to make and to free.

use std::ptr::NonNull;
use std::sync::Arc;

use crate::base::Result;
use crate::hal::OpenDevice;

/// The most blocks that are kept, and the most bytes in them.
const MAX_BLOCKS: usize = 16;
const MAX_BYTES: usize = 256 << 20;

const SMALLEST: usize = 4096;

/// A block of pinned memory, which must go back to its [`ReadbackPool`].
pub(crate) struct ReadbackBuffer {
    pub start: NonNull<u8>,
    len: usize,
}

impl ReadbackBuffer {
    pub fn new(device: &dyn OpenDevice, len: usize) -> Result<Self> {
        device.pin(len).map(|start| Self { start, len })
    }
}

// SAFETY: it owns its bytes.
unsafe impl Send for ReadbackBuffer {}

/// The idle blocks of one device.
pub(crate) struct ReadbackPool {
    device: Arc<dyn OpenDevice>,
    /// From the least to the most recently used.
    idle: Vec<ReadbackBuffer>,
}

impl ReadbackPool {
    pub fn new(device: Arc<dyn OpenDevice>) -> Self {
        let idle = Vec::new();
        Self { device, idle }
    }

    /// A block of at least `bytes`.
    pub fn take(&mut self, bytes: usize) -> Result<ReadbackBuffer> {
        let len = match bytes > MAX_BYTES {
            true => bytes,
            false => bytes.max(SMALLEST).next_power_of_two(),
        };
        match self.idle.iter().position(|idle| idle.len == len) {
            Some(at) => Ok(self.idle.remove(at)),
            None => ReadbackBuffer::new(&*self.device, len),
        }
    }

    /// Takes back a block, and frees the oldest ones if there are then too many.
    ///
    /// # Safety
    ///
    /// The block is from [`ReadbackPool::take`], and all work has finished with it.
    pub unsafe fn put(&mut self, block: ReadbackBuffer) {
        if block.len > MAX_BYTES {
            self.idle.insert(0, block)
        } else {
            self.idle.push(block)
        }
        self.shrink(MAX_BLOCKS);
    }

    /// Frees every idle block.
    pub fn empty(&mut self) {
        self.shrink(0);
    }

    fn shrink(&mut self, blocks: usize) {
        let bytes = |idle: &[ReadbackBuffer]| idle.iter().map(|block| block.len).sum::<usize>();
        while self.idle.len() > blocks || bytes(&self.idle) > MAX_BYTES {
            let ReadbackBuffer { start, len } = self.idle.remove(0);
            // SAFETY: the device pinned it, and it is idle.
            unsafe { self.device.unpin(start, len) };
        }
    }
}
