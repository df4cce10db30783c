//! Typed device memory: [`Buffer`], its borrowed views, and the [`Slice`] that they all dereference to. Each
//! is a [`Region`] with an element type, and Rust's borrows say who may write it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};

use crate::api::{Device, Owner, Region};
use crate::base::{Error, Rejected, Result};
use crate::element::{self, Element};
use crate::hal::Bytes;
use crate::sched::Contents;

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

    /// The device that holds the elements, as the stream that made them. Their own transfers are
    /// queued there.
    pub fn device(&self) -> &Device {
        self.region().device()
    }
}

impl<T: Element> Slice<T> {
    /// Waits as [`Device::sync`] does, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        if T::PLAIN {
            return self.region().to_vec(self.len());
        }
        element::decode_all(&self.region().to_bytes()?, self.len())
    }

    /// Waits as [`Device::sync`] does, and copies the elements to `out`, which is as long. It is
    /// fastest when `out` is part of a [`Pinned`](crate::Pinned).
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        check_lengths(self.len(), out.len())?;
        if T::PLAIN {
            // SAFETY: a read stores only initialised bytes, and any are valid in a plain type.
            return self.region().read(unsafe { element::room(out) });
        }
        let bytes = self.region().to_bytes()?;
        for (at, value) in out.iter_mut().enumerate() {
            *value = element::decode_at(&bytes, at);
        }
        Ok(())
    }

    /// Replaces the elements with as many `values`, after all earlier launches. It is fastest when
    /// `values` is part of a [`Pinned`](crate::Pinned).
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        check_lengths(values.len(), self.len())?;
        self.region().write(&element::encode_all(values)?)
    }

    /// Queues a copy of `source`, which is as long, over the elements.
    ///
    /// A source on another device is copied through the host, which waits for that device as
    /// [`Device::sync`] does.
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        check_lengths(source.len(), self.len())?;
        self.region().copy_from(source.region())
    }

    /// Queues the setting of every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.region().fill(&element::encode_all(&[value])?)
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

/// The same bytes, which are a whole number of `U`s, as those. Any bytes are a valid element.
pub fn reinterpret<U: Element, T: Element>(slice: &Slice<T>) -> Result<View<'_, U>> {
    Ok(View(slice.region().retyped::<U>()?, PhantomData))
}

/// As [`reinterpret`], mutably.
pub fn reinterpret_mut<U: Element, T: Element>(slice: &mut Slice<T>) -> Result<ViewMut<'_, U>> {
    Ok(ViewMut(slice.region().retyped::<U>()?, PhantomData))
}

/// A mutable view of a slice that other views share, as interleaved arrays do.
///
/// # Safety
///
/// The caller has borrowed mutably the elements that it changes.
pub unsafe fn alias_mut<T>(slice: &Slice<T>) -> ViewMut<'_, T> {
    ViewMut(slice.region().clone(), PhantomData)
}

/// The first position that is at a multiple of 16 bytes. It may be past the end.
pub fn aligned_start(bytes: &Slice<u8>) -> usize {
    (16 - bytes.region().misalignment() as usize) % 16
}

/// A buffer that holds whatever this process last left in its memory, which saves clearing it.
pub fn scratch<T: Element>(device: &Device, len: usize) -> Result<Buffer<T>> {
    let len = Region::check_len(len)?;
    let region = Region::allocate(device, len, T::SHAPE.array(len.into()).size, Contents::Any)?;
    Ok(Buffer(region, PhantomData))
}

pub(crate) fn check_lengths(from: usize, to: usize) -> Result<()> {
    (from == to).then_some(()).ok_or(Error::Length { from, to })
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.region().debug::<T>("Slice", f)
    }
}

/// Elements in device memory, from [`Device::upload`] or [`Device::zeros`]. Its methods are those
/// of [`Slice`].
///
/// It may be dropped while a launch still uses it: nothing reuses the memory before that launch ends.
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

    /// A buffer of another library's memory, whose length has been checked.
    pub(crate) fn foreign(device: &Device, bytes: Bytes, len: usize, owner: Box<Owner>) -> Self {
        let region = Region::new(device, bytes, bytes.len, len as u32, Some(owner));
        Self(region, PhantomData)
    }

    /// Ends such a buffer, and gives what owns its memory if `is_wanted` accepts that.
    pub(crate) fn into_owner(
        mut self,
        is_wanted: impl FnOnce(&Owner) -> bool,
    ) -> Result<Box<Owner>, Rejected<Self>> {
        let owner = self.0.take_owner(is_wanted);
        owner.map_err(|error| Rejected::new(error, self))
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
