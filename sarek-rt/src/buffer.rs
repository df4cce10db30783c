//! Typed device memory, and borrowed parts of it.
//!
//! Never knows a back end's handles beyond passing them on.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};
use std::sync::Arc;

use crate::backend::{Bytes, Memory};
use crate::element::{self, Element};
use crate::{Device, Error, Result};

/// Device memory, which is freed when its last handle goes.
struct Allocation {
    device: Device,
    memory: Memory,
    len: u64,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Ok(mut queue) = self.device.queue() {
            // SAFETY: this engine made the allocation, and no handle to it is left.
            unsafe { queue.engine.free(self.memory, self.len) };
        }
    }
}

/// A run of elements of any type. It lies inside its allocation, and keeps that alive.
#[derive(Clone)]
pub(crate) struct Region {
    allocation: Arc<Allocation>,
    offset: u64,
    bytes: u64,
    /// The number of elements.
    pub len: u32,
}

impl Region {
    /// The length of a buffer, if it is one that a buffer can have.
    pub fn check_len(len: usize) -> Result<u32> {
        Error::check_limit(len as u64, u32::MAX, || "elements in a buffer".into())?;
        Ok(len as u32)
    }

    /// Allocates `bytes` zero bytes to hold `len` elements.
    pub fn zeros(device: &Device, len: u32, bytes: u64) -> Result<Self> {
        Error::check_limit(bytes, device.info().limits.buffer_bytes, || {
            format!("bytes in a buffer on {device}")
        })?;
        // No driver allocates nothing.
        let allocated = bytes.max(1);
        let memory = device.queue()?.engine.allocate(allocated)?;
        let allocation = Arc::new(Allocation {
            device: device.clone(),
            memory,
            len: allocated,
        });
        Ok(Self {
            allocation,
            offset: 0,
            bytes,
            len,
        })
    }

    /// Allocates a copy of `data`, which holds `len` elements.
    pub fn upload(device: &Device, len: u32, data: &[u8]) -> Result<Self> {
        let region = Self::zeros(device, len, data.len() as u64)?;
        if !data.is_empty() {
            // SAFETY: the allocation is live, and was made to hold `data`.
            unsafe {
                device
                    .queue()?
                    .engine
                    .write(region.allocation.memory, data)?
            };
        }
        Ok(region)
    }

    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    pub fn bytes(&self) -> Bytes {
        Bytes {
            memory: self.allocation.memory,
            offset: self.offset,
            len: self.bytes,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let end = (self.offset + self.bytes).min(other.offset + other.bytes);
        Arc::ptr_eq(&self.allocation, &other.allocation) && self.offset.max(other.offset) < end
    }

    /// Waits as [`Device::sync`] does, and copies out the first `len` plain values.
    pub fn read<T: Element>(&self, len: usize) -> Result<Vec<T>> {
        assert!(T::SHAPE.array(len as u64).size <= self.bytes);
        let mut queue = self.device().queue()?;
        // SAFETY: the values lie inside the region, which keeps its allocation alive.
        let values = unsafe { queue.read(self.allocation.memory, self.offset, len)? };
        let report = queue.take_report()?;
        drop(queue);
        report.deliver().map(|()| values)
    }

    /// Like [`Region::read`], for all of the region's bytes.
    pub fn read_bytes(&self) -> Result<Vec<u8>> {
        let bytes = self.bytes;
        self.read(usize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })?)
    }

    fn part<T: Element>(&self, range: impl RangeBounds<usize>) -> Result<Self> {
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
        Ok(Self {
            allocation: Arc::clone(&self.allocation),
            offset: self.offset + start as u64 * T::SHAPE.size,
            bytes: u64::from(len) * T::SHAPE.size,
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

/// Elements in device memory: what a [`Buffer`], a [`View`] and a [`ViewMut`] all dereference to,
/// as a `Vec<T>` does to `[T]`.
///
/// It is unsized, so that a `&mut Slice<T>` can change the elements but not which ones they are.
#[repr(transparent)]
pub struct Slice<T> {
    element: PhantomData<fn(T) -> T>,
    /// Always exactly one.
    region: [Region],
}

impl<T> Slice<T> {
    fn new(region: &Region) -> &Self {
        // SAFETY: `Slice` is a transparent wrapper of `[Region]`.
        unsafe { &*(std::ptr::from_ref(std::slice::from_ref(region)) as *const Self) }
    }

    fn new_mut(region: &mut Region) -> &mut Self {
        // SAFETY: `Slice` is a transparent wrapper of `[Region]`.
        unsafe { &mut *(std::ptr::from_mut(std::slice::from_mut(region)) as *mut Self) }
    }

    pub(crate) fn region(&self) -> &Region {
        &self.region[0]
    }

    /// The number of elements, which is less than 2^32.
    pub fn len(&self) -> usize {
        self.region().len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.region().device()
    }
}

impl<T: Element> Slice<T> {
    /// Waits as [`Device::sync`] does, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        if T::PLAIN {
            return self.region().read(self.len());
        }
        let bytes = self.region().read_bytes()?;
        let mut values = element::reserve(self.len())?;
        values.extend((0..self.len()).map(|at| element::decode_at::<T>(&bytes, at)));
        Ok(values)
    }

    /// Borrows the elements in `range`, which may start anywhere.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View(self.region().part::<T>(range)?, PhantomData))
    }

    /// Borrows the elements in `range` mutably.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut(self.region().part::<T>(range)?, PhantomData))
    }

    /// Borrows the elements before `mid` and those from `mid` on, both mutably.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        let before = ViewMut(self.region().part::<T>(..mid)?, PhantomData);
        let after = ViewMut(self.region().part::<T>(mid..)?, PhantomData);
        Ok((before, after))
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.region().debug::<T>("Slice", f)
    }
}

/// Elements in device memory, from [`Device::upload`] or [`Device::zeros`]. Its methods are those
/// of [`Slice`].
///
/// It may be dropped while a launch still uses it: the memory is freed after that launch.
pub struct Buffer<T>(Region, PhantomData<fn(T) -> T>);

/// Part of a buffer, borrowed. Its methods are those of [`Slice`].
pub struct View<'a, T>(Region, PhantomData<&'a Slice<T>>);

/// Part of a buffer, borrowed mutably. Its methods are those of [`Slice`].
pub struct ViewMut<'a, T>(Region, PhantomData<&'a mut Slice<T>>);

impl<T: Element> Buffer<T> {
    pub(crate) fn upload(device: &Device, values: &[T]) -> Result<Self> {
        let len = Region::check_len(values.len())?;
        let region = Region::upload(device, len, &element::encode_all(values)?)?;
        Ok(Self(region, PhantomData))
    }

    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self> {
        let len = Region::check_len(len)?;
        let region = Region::zeros(device, len, T::SHAPE.array(len.into()).size)?;
        Ok(Self(region, PhantomData))
    }
}

macro_rules! derefs_to_slice {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        impl<T> Deref for $name<$($life,)? T> {
            type Target = Slice<T>;
            fn deref(&self) -> &Slice<T> {
                Slice::new(&self.0)
            }
        }

        impl<T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.debug::<T>(stringify!($name), f)
            }
        }
    )*};
}

derefs_to_slice!(Buffer, View<'_>, ViewMut<'_>);

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.0)
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.0)
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}
