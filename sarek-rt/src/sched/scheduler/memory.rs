//! Gives buffers their memory, from the pool or from the driver. Clearing or freeing a block counts as a
//! write to it, and so follows whatever any stream has queued on that block.

use super::Scheduler;
use crate::base::{Error, Result};
use crate::hal::{Bytes, Queue};
use crate::sched::{Contents, MemoryAccess, MemoryUse, PoolBlock};

impl Scheduler {
    pub fn memory_use(&self) -> MemoryUse {
        self.pool.used()
    }

    /// A block of at least `bytes`, which are within the device's limit.
    pub fn allocate(&mut self, stream: usize, bytes: u64, contents: Contents) -> Result<Bytes> {
        let (exact, len) = self.pool.sizes(bytes);
        if let Some(block) = self.pool.find(stream, len) {
            if contents == Contents::Zeros {
                let words = block.part(0, exact);
                // SAFETY: the block is live, and these are whole words of it.
                let clear = |queue: &mut dyn Queue| unsafe { queue.fill(words, 0) };
                self.run(stream, &[MemoryAccess::write(words)], clear)?;
            }
            self.pool.take(block);
            self.ledger.allocate(block);
            return Ok(block);
        }
        let mut fresh = |len| {
            let memory = self.run(stream, &[], |queue| queue.allocate(len))?;
            Ok(Bytes::first(memory, len))
        };
        let block = match fresh(len) {
            Err(Error::OutOfMemory { .. }) if exact < len => fresh(exact),
            other => other,
        };
        let block = block.map_err(|error| match error {
            Error::OutOfMemory { .. } => Error::OutOfMemory { bytes },
            other => other,
        })?;
        // The queue is still clearing it.
        self.run(stream, &[MemoryAccess::write(block)], |_| Ok(()))?;
        self.pool.take(block);
        self.ledger.allocate(block);
        Ok(block)
    }

    /// Takes back a block, and frees the oldest ones if the pool is then too full.
    ///
    /// # Safety
    ///
    /// The block is from [`Scheduler::allocate`] for this stream, and its owner queues nothing more on it.
    pub unsafe fn deallocate(&mut self, stream: usize, bytes: Bytes) {
        self.ledger.release(bytes);
        self.pool.put(PoolBlock { bytes, stream });
        while let Some(block) = self.pool.surplus() {
            // A device that has failed says so again when it is next used.
            _ = self.free(block);
        }
    }

    /// Frees every idle block, and waits until the driver has them back.
    pub fn trim(&mut self) -> Result<()> {
        while let Some(block) = self.pool.oldest() {
            self.free(block)?;
        }
        for stream in 0..self.streams.len() {
            self.end_run(stream);
            self.streams[stream].queue.wait()?;
        }
        self.readback_pool.empty();
        Ok(())
    }

    /// Frees a block that has left the pool.
    fn free(&mut self, PoolBlock { bytes, stream }: PoolBlock) -> Result<()> {
        self.end_run(stream);
        self.order(stream, &[MemoryAccess::write(bytes)], false)?;
        // SAFETY: only the pool had the block, and the stream follows all work on it.
        unsafe { self.streams[stream].queue.free(bytes.memory, bytes.len) };
        Ok(())
    }
}
