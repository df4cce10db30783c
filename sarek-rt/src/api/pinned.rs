//! [`Pinned`]: host memory that a device reaches directly.
//!
//! A transfer either has finished with the memory when it returns, or owns the `Pinned`. So whoever can
//! borrow it may treat it as an ordinary slice.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::api::Device;
use crate::base::{Error, Result};
use crate::element::Element;

/// Page-locked host memory, from [`Device::pinned`]. It dereferences to `[T]`.
///
/// [`Device::upload`], [`Slice::write`](crate::Slice::write) and [`Slice::read`](crate::Slice::read)
/// recognise any part of it, and have its device copy it with no stop in between. It is slow to
/// make and cannot be swapped out, so make a few and reuse them.
pub struct Pinned<T> {
    device: Device,
    /// What the device gave, and its length.
    allocation: (NonNull<u8>, usize),
    values: NonNull<[T]>,
}

// SAFETY: it owns its elements, as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Pinned<T> {}

// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl<T: Element> Pinned<T> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self> {
        if !T::PLAIN {
            return Err(Error::NotPlain(T::ty()));
        }
        // The spare bytes let the elements be aligned, and keep the allocation from being empty.
        let bytes = len as u128 * size_of::<T>() as u128 + align_of::<T>() as u128;
        Error::check_limit(bytes, isize::MAX as u64, || {
            "bytes in a pinned buffer".into()
        })?;
        let bytes = bytes as usize;
        let start = device.with_room(|| device.scheduler()?.device.pin(bytes))?;
        // SAFETY: fewer bytes are skipped than are spare.
        let first = unsafe { start.add(start.addr().get().wrapping_neg() % align_of::<T>()) };
        Ok(Self {
            device: device.clone(),
            allocation: (start, bytes),
            values: NonNull::slice_from_raw_parts(first.cast(), len),
        })
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        // SAFETY: the elements are live and aligned, and any bytes are valid in a plain type.
        unsafe { self.values.as_ref() }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else reaches them.
        unsafe { self.values.as_mut() }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        let (start, bytes) = self.allocation;
        if let Some(sched) = self.device.scheduler_if_open() {
            // SAFETY: this device pinned it, and no borrow of it is left.
            unsafe { sched.device.unpin(start, bytes) };
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
