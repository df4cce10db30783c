//! Sarek inside your own [`ash`] device, beside your renderer.
//!
//! Sarek's background threads leave your queue alone, and Sarek destroys no handle of yours.

use std::ops::Deref;
use std::sync::Arc;

pub use ash;
use ash::vk;

use super::plain_bytes;
use crate::api::{Buffer, Device, Slice, capture};
use crate::base::{Error, Rejected, Result};
use crate::element::Element;
use crate::hal::vulkan as backend;
pub use crate::hal::vulkan::Handles;
use crate::hal::{Bytes, GRANULE};
use crate::sched::{DeviceState, MAIN, StreamLease};

/// Your Vulkan device as one of Sarek's. It dereferences to a [`Device`].
///
/// Sarek's commands are in order with yours by when they are submitted, and each of its submissions
/// begins and ends with a barrier. It submits when a batch is full, at a sync or read, and at
/// [`flush`](Self::flush).
#[derive(Debug)]
pub struct Adopted(Device);

impl Deref for Adopted {
    type Target = Device;
    fn deref(&self) -> &Device {
        &self.0
    }
}

impl Adopted {
    /// Adopts a device.
    ///
    /// # Safety
    ///
    /// The handles are what their documentation says, and stay valid until [`close`](Self::close)
    /// succeeds. No other thread uses the queue during a call to Sarek on this device, which includes
    /// dropping what it made.
    pub unsafe fn new(handles: &Handles<'_>) -> Result<Self> {
        // SAFETY: the caller's contract is the same.
        let adapter = unsafe { backend::adapter(handles)? };
        let state = Box::leak(Box::new(DeviceState::new(adapter)));
        let device = Device::main(state).with_lease(Arc::new(StreamLease { stream: MAIN }));
        drop(device.scheduler()?);
        Ok(Self(device))
    }

    /// Submits all work so far, so that it comes before your next submission.
    pub fn flush(&self) -> Result<()> {
        capture::refuse("a flush")?;
        self.scheduler()?.start_all()
    }

    /// [Flushes](Self::flush), and says where the elements are. Keep their buffer until your
    /// commands have finished with it.
    ///
    /// Sarek's own buffers serve as storage, uniform, vertex, index and indirect buffers, and in copies.
    pub fn lend<T: Element>(&self, slice: &Slice<T>) -> Result<vk::DescriptorBufferInfo> {
        self.check_owns("buffer", slice.device())?;
        self.flush()?;
        let bytes = slice.region().bytes();
        let info = vk::DescriptorBufferInfo::default().buffer(backend::buffer(bytes.memory));
        Ok(info.offset(bytes.offset).range(bytes.len))
    }

    /// Makes a buffer of the first `len` elements in one of yours, which has `size` bytes. Dropping
    /// it flushes, and does not destroy yours.
    ///
    /// Kernels bind whole groups of 16 bytes, so `size` must reach the end of the last one.
    ///
    /// # Safety
    ///
    /// `buffer` is this device's, has that size and memory, is imported only once, and can be a
    /// storage buffer and both ends of a transfer in the adopted queue's family. It lasts until the
    /// result has been dropped and the queue has run all that was submitted by then.
    pub unsafe fn import<T: Element>(
        &self,
        buffer: vk::Buffer,
        size: u64,
        len: usize,
    ) -> Result<Buffer<T>> {
        let bytes = Bytes::first(backend::memory(buffer), plain_bytes::<T>(len)?);
        let needed = bytes.len.max(1).next_multiple_of(GRANULE);
        if size < needed {
            let ty = T::ty();
            let why = format!(
                "{len} elements of `{ty}` need a buffer of {needed} bytes, and it has {size}"
            );
            return Err(Error::Interop(why));
        }
        Ok(Buffer::foreign(self, bytes, len, Box::new(())))
    }

    /// Waits for Sarek's work, and destroys all that Sarek made in the device, which you may then
    /// destroy. Without this call, those objects are never destroyed.
    ///
    /// It is refused while a buffer, graph, stream, event or cloned handle is left. If it returns a
    /// kernel's fault, call it again.
    pub fn close(self) -> Result<(), Rejected<Self>> {
        self.0.close().map_err(|error| Rejected::new(error, self))
    }
}
