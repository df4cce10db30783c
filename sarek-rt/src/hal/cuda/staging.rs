//! Page-locked memory, and a double buffer of it for short writes.
//!
//! A write must have finished with the caller's bytes when it returns. So a short write copies them here,
//! and queues a copy to the device from here, without waiting for the stream.

use std::ptr::{self, NonNull};

use super::{Called, Context, Event, sys};
use crate::base::Result;
use crate::hal::{Fence, QUEUED_WRITE_BYTES};

/// One half of the ring is filled while the stream reads the other.
const HALF_BYTES: usize = 4 * QUEUED_WRITE_BYTES;

/// Each write starts on a cache line of its own.
const ALIGN: usize = 64;

/// Allocates `len` zero bytes that every context can reach directly. One must be current.
pub(super) fn pin(len: usize) -> Result<NonNull<u8>> {
    let mut start = ptr::null_mut();
    // SAFETY: a context is current.
    unsafe { sys::cuMemHostAlloc(&mut start, len, sys::CU_MEMHOSTALLOC_PORTABLE) }
        .allocated("cuMemHostAlloc", len as u64)?;
    let start = NonNull::new(start.cast::<u8>()).expect("an allocation is not null");
    // SAFETY: these are the allocation's own bytes.
    unsafe { start.write_bytes(0, len) };
    Ok(start)
}

pub(super) struct Staging {
    start: NonNull<u8>,
    /// For each half, the point after which the stream no longer reads it.
    drained: [Event; 2],
    /// The half that is being filled, and how much of it is.
    half: usize,
    used: usize,
}

// SAFETY: the ring owns its memory.
unsafe impl Send for Staging {}

/// It is dropped only if its stream fails to open, and so before any write.
impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: its maker has left the context current, and nothing reads the memory.
        _ = unsafe { sys::cuMemFreeHost(self.start.as_ptr().cast()) };
    }
}

impl Staging {
    pub fn new(context: Context) -> Result<Self> {
        let drained = [Event::untimed(context)?, Event::untimed(context)?];
        Ok(Self {
            start: pin(2 * HALF_BYTES)?,
            drained,
            half: 0,
            used: 0,
        })
    }

    /// A copy of `data`, which lasts until `stream` has run what is queued before the next call.
    pub fn hold(&mut self, data: &[u8], stream: sys::CUstream) -> Result<NonNull<u8>> {
        assert!(data.len() <= HALF_BYTES);
        if self.used + data.len() > HALF_BYTES {
            let other = 1 - self.half;
            self.drained[self.half].record(stream)?;
            self.drained[other].wait()?;
            self.half = other;
            self.used = 0;
        }
        // SAFETY: the bytes lie inside this half, in a part that no queued copy reads.
        unsafe {
            let held = self.start.add(self.half * HALF_BYTES + self.used);
            ptr::copy_nonoverlapping(data.as_ptr(), held.as_ptr(), data.len());
            self.used += data.len().next_multiple_of(ALIGN);
            Ok(held)
        }
    }
}
