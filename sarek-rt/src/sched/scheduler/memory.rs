//! Gives buffers their memory, from the pool or the driver. Never reuses or frees a block before
//! the work that any lane has queued on it.

use super::{MAIN, Queue};
use crate::base::{Error, Result};
use crate::hal::{Bytes, Engine};
use crate::sched::{Contents, Landing, MemoryUse, PoolBlock, Touch};

impl Queue {
    pub fn memory_use(&self) -> MemoryUse {
        self.pool.used()
    }

    /// A block of at least `bytes`, which are within the device's limit.
    pub fn allocate(&mut self, lane: usize, bytes: u64, contents: Contents) -> Result<Bytes> {
        let (exact, len) = self.pool.sizes(bytes);
        if let Some(block) = self.pool.find(lane, len) {
            if contents == Contents::Zeros {
                let words = block.part(0, exact);
                // SAFETY: the block is live, and these are whole words of it.
                let clear = |engine: &mut dyn Engine| unsafe { engine.fill(words, 0) };
                self.run(lane, &[Touch::write(words)], clear)?;
            }
            self.pool.take(block);
            self.ledger.allocate(block);
            return Ok(block);
        }
        let mut fresh = |len| {
            let memory = self.run(lane, &[], |engine| engine.allocate(len))?;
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
        // The engine is still clearing it.
        self.run(lane, &[Touch::write(block)], |_| Ok(()))?;
        self.pool.take(block);
        self.ledger.allocate(block);
        Ok(block)
    }

    /// Takes back a block, and frees the oldest ones if the pool is then too full.
    ///
    /// # Safety
    ///
    /// The block is from [`Queue::allocate`] for this lane, and its owner queues nothing more on it.
    pub unsafe fn deallocate(&mut self, lane: usize, bytes: Bytes) {
        self.ledger.release(bytes);
        self.pool.put(PoolBlock { bytes, lane });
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
        for lane in 0..self.lanes.len() {
            self.end_run(lane);
            self.lanes[lane].engine.wait()?;
        }
        self.landings.empty(&mut *self.lanes[MAIN].engine);
        Ok(())
    }

    /// Pinned memory of at least `bytes`, for an awaited transfer.
    pub fn take_landing(&mut self, bytes: usize) -> Result<Landing> {
        self.landings.take(&mut *self.lanes[MAIN].engine, bytes)
    }

    /// # Safety
    ///
    /// The landing is this device's, and all work has finished with it.
    pub unsafe fn put_landing(&mut self, landing: Landing) {
        // SAFETY: the caller's contract is the same.
        unsafe { self.landings.put(&mut *self.lanes[MAIN].engine, landing) };
    }

    /// Frees a block that has left the pool.
    fn free(&mut self, PoolBlock { bytes, lane }: PoolBlock) -> Result<()> {
        self.end_run(lane);
        self.order(lane, &[Touch::write(bytes)], false)?;
        // SAFETY: only the pool had the block, and the lane follows all work on it.
        unsafe { self.lanes[lane].engine.free(bytes.memory, bytes.len) };
        Ok(())
    }
}
