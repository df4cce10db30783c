//! Makes long copies to and from pinned memory on transfer queues. On NVIDIA's compute queues they would
//! overlap neither each other nor a kernel.
//!
//! The stream's order is kept by two semaphore waits: the copy follows the stream, and the stream follows
//! the copy.

use std::sync::Arc;

use super::{Ring, Vulkan};
use crate::base::Result;
use crate::hal::Bytes;

/// A shorter copy takes less time than the change of queues.
const LONG_BYTES: u64 = 1 << 20;

impl Vulkan {
    /// # Safety
    ///
    /// The ranges are live and as long, and the host's lasts until the copy has finished.
    pub(super) unsafe fn copy_pinned(
        &mut self,
        to: Bytes,
        from: Bytes,
        to_host: bool,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        let copy = |ring: &mut Ring| unsafe {
            match to_host {
                true => ring.copy_to_host(to, from),
                false => ring.copy(to, from),
            }
        };
        let context = Arc::clone(&self.ring.context);
        if to.len < LONG_BYTES || context.device.adopted.is_some() {
            return copy(&mut self.ring);
        }
        let slot = &mut self.transfer_rings[usize::from(to_host)];
        let transfer_ring = match slot {
            Some(ring) => ring,
            None => slot.insert(Ring::new(context.clone(), context.copy_queue(to_host))?),
        };
        transfer_ring.follow(self.ring.signal()?)?;
        copy(transfer_ring)?;
        self.ring.follow(transfer_ring.signal()?)
    }
}
