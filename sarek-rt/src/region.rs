//! Untyped runs of device memory, and the transfers to and from them.
//!
//! Never knows a back end's handles beyond passing them on.

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use crate::backend::Bytes;
use crate::element::{self, Element};
use crate::pool::{self, Contents};
use crate::queue::Queue;
use crate::{Device, Error, Result, fill};

/// A block of the device's pool, which goes back there when its last handle goes.
struct Allocation {
    device: Device,
    block: Bytes,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(mut queue) = self.device.queue_if_open() {
            let Queue { engine, pool, .. } = &mut *queue;
            // SAFETY: this pool gave the block, and no handle to it is left.
            unsafe { pool.put(&mut **engine, self.block) };
        }
    }
}

/// A run of elements of any type. It lies inside its allocation, and keeps that alive.
#[derive(Clone)]
pub(crate) struct Region {
    allocation: Arc<Allocation>,
    bytes: Bytes,
    /// The number of elements.
    pub len: u32,
}

impl Region {
    /// The length of a buffer, if it is one that a buffer can have.
    pub fn check_len(len: usize) -> Result<u32> {
        Error::check_limit(len as u64, u32::MAX, || "elements in a buffer".into())?;
        Ok(len as u32)
    }

    fn allocate(device: &Device, len: u32, bytes: u64, contents: Contents) -> Result<Self> {
        Error::check_limit(bytes, device.info().limits.buffer_bytes, || {
            format!("bytes in a buffer on {device}")
        })?;
        let block = pool::with_room(|| {
            let Queue { engine, pool, .. } = &mut *device.queue()?;
            pool.take(&mut **engine, bytes, contents)
        })?;
        let device = device.clone();
        Ok(Self {
            allocation: Arc::new(Allocation { device, block }),
            bytes: block.part(0, bytes),
            len,
        })
    }

    /// Allocates `bytes` zero bytes to hold `len` elements.
    pub fn zeros(device: &Device, len: u32, bytes: u64) -> Result<Self> {
        Self::allocate(device, len, bytes, Contents::Zeros)
    }

    /// Allocates a copy of `data`, which holds `len` elements.
    pub fn upload(device: &Device, len: u32, data: &[u8]) -> Result<Self> {
        let region = Self::allocate(device, len, data.len() as u64, Contents::Any)?;
        region.write(data)?;
        Ok(region)
    }

    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    pub fn bytes(&self) -> Bytes {
        self.bytes
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (this, that) = (self.bytes, other.bytes);
        Arc::ptr_eq(&self.allocation, &other.allocation)
            && this.offset.max(that.offset) < (this.offset + this.len).min(that.offset + that.len)
    }

    /// Waits as [`Device::sync`] does, and fills `out`, which is as long as the region.
    pub fn read(&self, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, self.bytes.len);
        if out.is_empty() {
            return self.device().sync();
        }
        let mut queue = self.device().queue()?;
        // SAFETY: the region keeps its allocation alive.
        unsafe { queue.engine.read(self.bytes, out)? };
        let report = queue.take_report()?;
        drop(queue);
        report.deliver()
    }

    /// Reads the region as the `len` plain values that it holds.
    pub fn to_vec<T: Element>(&self, len: usize) -> Result<Vec<T>> {
        // SAFETY: a read fills what it is given.
        unsafe { element::read_plain(len, |out| self.read(out)) }
    }

    /// Reads the region's bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes = self.bytes.len;
        self.to_vec(usize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })?)
    }

    /// Copies in `data`, which is as long as the region.
    pub fn write(&self, data: &[u8]) -> Result<()> {
        assert_eq!(data.len() as u64, self.bytes.len);
        if data.is_empty() {
            return Ok(());
        }
        // SAFETY: the region keeps its allocation alive.
        unsafe { self.device().queue()?.engine.write(self.bytes, data) }
    }

    /// Copies in `source`, which is as long as the region and no part of it.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        assert!(source.bytes.len == self.bytes.len && !source.overlaps(self));
        if source.device() != self.device() {
            return self.write(&source.to_bytes()?);
        }
        if self.bytes.len == 0 {
            return Ok(());
        }
        // SAFETY: both regions are this device's, and keep their allocations alive.
        unsafe { self.device().queue()?.engine.copy(self.bytes, source.bytes) }
    }

    /// Sets every element to these bytes.
    pub fn fill(&self, element: &[u8]) -> Result<()> {
        assert_eq!(element.len() as u64 * u64::from(self.len), self.bytes.len);
        // SAFETY: the region keeps its allocation alive.
        unsafe { fill::fill(&mut *self.device().queue()?.engine, self.bytes, element) }
    }

    /// The elements in `range`, if it lies inside the region.
    pub fn part<T: Element>(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len.into(),
        };
        if start > end || end > self.len.into() {
            let len = self.len as usize;
            return Err(Error::Range { start, end, len });
        }
        let (len, size) = ((end - start) as u32, T::SHAPE.size);
        Ok(Self {
            allocation: Arc::clone(&self.allocation),
            bytes: self.bytes.part(start as u64 * size, u64::from(len) * size),
            len,
        })
    }

    /// Describes the region as the contents of a `name<T>`.
    pub fn debug<T>(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(&format!("{name}<{}>", std::any::type_name::<T>()))
            .field("len", &self.len)
            .field("device", self.device())
            .finish()
    }
}
