//! [`Region`]: untyped device memory that keeps its allocation alive, and the transfers to and from it. Each
//! transfer goes to the scheduler, or to this thread's recording if there is one.

use std::any::Any;
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use sarek_core::ir::PIECE_BYTES;

use super::fill;
use crate::api::{Device, capture};
use crate::base::{Error, Result};
use crate::element::{self, Element};
use crate::hal::{Bytes, Transfers};
use crate::sched::{Contents, MemoryAccess};

/// What keeps another library's memory allocated.
pub(crate) type Owner = dyn Any + Send + Sync;

/// A block of the device's pool, which goes back there when its last handle goes, or else another
/// library's memory.
struct Allocation {
    /// The stream that made it.
    device: Device,
    block: Bytes,
    is_foreign: bool,
    owner: Option<Box<Owner>>,
}

// Nothing but its drop ever uses the owner.
impl std::panic::RefUnwindSafe for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(mut sched) = self.device.scheduler_if_open() else {
            return;
        };
        let stream = self.device.stream_id();
        if self.is_foreign {
            // A device that has failed says so again when it is next used.
            let len = self.block.len.max(1);
            _ = sched.hand_over(stream, MemoryAccess::write(Bytes { len, ..self.block }));
            sched.ledger.release(self.block);
        } else {
            // SAFETY: this stream was given the block, and no handle to it is left.
            unsafe { sched.deallocate(stream, self.block) };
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

    pub fn allocate(device: &Device, len: u32, bytes: u64, contents: Contents) -> Result<Self> {
        Error::check_limit(bytes, device.info().limits.buffer_bytes, || {
            format!("bytes in a buffer on {device}")
        })?;
        let stream = device.stream_id();
        let block = device.with_room(|| device.scheduler()?.allocate(stream, bytes, contents))?;
        Ok(Self::new(device, block, bytes, len, None))
    }

    /// The first `bytes` of a block, which is from the pool unless it has an owner.
    pub fn new(
        device: &Device,
        block: Bytes,
        bytes: u64,
        len: u32,
        owner: Option<Box<Owner>>,
    ) -> Self {
        let allocation = Arc::new(Allocation {
            device: device.clone(),
            block,
            is_foreign: owner.is_some(),
            owner,
        });
        Self {
            allocation,
            bytes: block.part(0, bytes),
            len,
        }
    }

    /// Takes the owner of foreign memory, if `is_wanted` accepts it and no other handle is left.
    pub fn take_owner(&mut self, is_wanted: impl FnOnce(&Owner) -> bool) -> Result<Box<Owner>> {
        let refuse = |why: &str| Error::Interop(why.into());
        let allocation = Arc::get_mut(&mut self.allocation);
        let allocation =
            allocation.ok_or_else(|| refuse("a graph or an `Args` still holds the buffer"))?;
        let owner = allocation.owner.take_if(|owner| is_wanted(&**owner));
        owner.ok_or_else(|| refuse("the buffer was not imported from a slice; lend it instead"))
    }

    /// Allocates `bytes` zero bytes to hold `len` elements.
    pub fn zeros(device: &Device, len: u32, bytes: u64) -> Result<Self> {
        let region = Self::allocate(device, len, bytes, Contents::Zeros)?;
        if capture::is_on() {
            // Each replay starts from zeros too.
            region.change(None, |queue| {
                // SAFETY: the region keeps its allocation alive.
                unsafe { fill::fill(queue, region.bytes, &[0]) }
            })?;
        }
        Ok(region)
    }

    /// Allocates a copy of `data`, which holds `len` elements.
    pub fn upload(device: &Device, len: u32, data: &[u8]) -> Result<Self> {
        let contents = match capture::is_on() {
            true => Contents::Zeros,
            false => Contents::Any,
        };
        let region = Self::allocate(device, len, data.len() as u64, contents)?;
        region.write(data)?;
        Ok(region)
    }

    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    pub fn bytes(&self) -> Bytes {
        self.bytes
    }

    /// The bytes by which it starts past a multiple of 16.
    pub fn misalignment(&self) -> u64 {
        self.bytes.offset % u64::from(PIECE_BYTES)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation) && self.bytes.overlaps(other.bytes)
    }

    /// Waits for the region's stream and reports as it does, and fills `out`, which is as long.
    pub fn read(&self, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        assert_eq!(out.len() as u64, self.bytes.len);
        capture::refuse("a read")?;
        let accesses = [MemoryAccess::read(self.bytes)];
        let stream = self.device().stream_id();
        let mut sched = self.device().awaited(&accesses)?;
        if out.is_empty() {
            sched.run(stream, &[], |queue| queue.wait())?;
        } else {
            // SAFETY: the region keeps its allocation alive.
            sched.run(stream, &accesses, |queue| unsafe {
                queue.read(self.bytes, out)
            })?;
        }
        let fault = sched.after_read(stream)?;
        drop(sched);
        self.device().deliver(fault)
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

    /// Queues or records what `transfer` does to the region, unless that is empty.
    fn change(
        &self,
        source: Option<&Self>,
        transfer: impl FnOnce(&mut dyn Transfers) -> Result<()>,
    ) -> Result<()> {
        let device = self.device();
        if self.bytes.len == 0 {
            return Ok(());
        }
        if capture::is_on() {
            return capture::extend(device, |capture| {
                capture.keep(self);
                source.inspect(|source| capture.keep(source));
                transfer(capture)
            });
        }
        let write = MemoryAccess::write(self.bytes);
        let accesses: &[MemoryAccess] = match source {
            Some(source) => &[MemoryAccess::read(source.bytes), write],
            None => &[write],
        };
        (device.scheduler()?).run(device.stream_id(), accesses, |queue| transfer(queue))
    }

    /// Copies in `data`, which is as long as the region.
    pub fn write(&self, data: &[u8]) -> Result<()> {
        assert_eq!(data.len() as u64, self.bytes.len);
        // SAFETY: the region keeps its allocation alive.
        self.change(None, |queue| unsafe { queue.write(self.bytes, data) })
    }

    /// Copies in `source`, which is as long as the region and no part of it.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        assert!(source.bytes.len == self.bytes.len && !source.overlaps(self));
        if source.device() != self.device() {
            capture::refuse("a copy from another device")?;
            return self.write(&source.to_bytes()?);
        }
        // SAFETY: both regions are this device's, and keep their allocations alive.
        self.change(Some(source), |queue| unsafe {
            queue.copy(self.bytes, source.bytes)
        })
    }

    /// Sets every element to these bytes.
    pub fn fill(&self, element: &[u8]) -> Result<()> {
        assert_eq!(element.len() as u64 * u64::from(self.len), self.bytes.len);
        // SAFETY: the region keeps its allocation alive.
        self.change(None, |queue| unsafe {
            fill::fill(queue, self.bytes, element)
        })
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
        let len = (end - start) as u32;
        let size = T::SHAPE.size;
        Ok(Self {
            allocation: Arc::clone(&self.allocation),
            bytes: self.bytes.part(start as u64 * size, u64::from(len) * size),
            len,
        })
    }

    /// The same bytes, which are a whole number of `T`s, counted in those.
    pub fn retyped<T: Element>(&self) -> Result<Self> {
        let size = T::SHAPE.size;
        let align = T::SHAPE.align;
        assert!(self.bytes.len.is_multiple_of(size));
        let mut region = self.clone();
        region.len = Self::check_len((self.bytes.len / size) as usize)?;
        if region.len == 0 {
            region.bytes.offset = 0;
        } else if !self.misalignment().is_multiple_of(align) {
            let why = format!("imported elements must start at a multiple of {align} bytes");
            return Err(Error::Interop(why));
        }
        Ok(region)
    }

    /// Describes the region as the contents of a `name<T>`.
    pub fn debug<T>(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(&format!("{name}<{}>", std::any::type_name::<T>()))
            .field("len", &self.len)
            .field("device", self.device())
            .finish()
    }
}
