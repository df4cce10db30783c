//! [`Element`]: the types that cross between host and device, and their conversion to and from bytes.
//!
//! `sarek_core::layout` decides where each field goes on the device. A *plain* type, such as `f32` or
//! `[u32; 3]`, has the same bytes on the host and is copied as it is. Any other type, such as `bool` or
//! `Option<u8>`, is encoded and decoded one element at a time.

pub(crate) mod fields;
mod impls;

use std::any::TypeId;
use std::borrow::Cow;
use std::mem::MaybeUninit;

use sarek_core::ir::Type;
use sarek_core::layout::Shape;

use crate::base::{Error, Result};

/// A type that can be a buffer's element, or a kernel's argument.
///
/// Numbers, `bool`, `char`, arrays, tuples of up to 12 fields, `Option`, `Result`, `Ordering`, `Wrapping`,
/// `Saturating`, and `half`'s `f16` and `bf16` have it, and `#[device]` gives it to a struct or enum whose fields all have it.
///
/// # Safety
///
/// [`SHAPE`](Self::SHAPE) is the shape of [`ty`](Self::ty), which never changes, and
/// [`PLAIN`](Self::PLAIN) is true only when what it says holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross between host and device",
    note = "use scalars, arrays, tuples, `Option`, or a `#[device]` struct or enum made of those",
    note = "if a parameter is a struct that holds slices or arrays, write its lifetime, as in `S<'_>`"
)]
pub unsafe trait Element: Sized + 'static {
    /// The room that a value takes on the device.
    const SHAPE: Shape;

    /// Whether a value's bytes are the same on the host as on the device, with no padding and no
    /// invalid bit pattern. Transfers are then plain copies.
    const PLAIN: bool = false;

    /// The type as kernels know it.
    fn ty() -> Type;

    /// Writes the device's representation to `bytes`, which are `SHAPE.size` zeros.
    fn encode(&self, bytes: &mut [u8]);

    /// Reads the device's representation from `SHAPE.size` bytes. Every bit pattern gives a value.
    fn decode(bytes: &[u8]) -> Self;
}

/// An [`Element`] type, which is cheap to copy and to recognise.
#[derive(Clone, Copy)]
pub(crate) struct ElementType {
    pub id: TypeId,
    pub describe: fn() -> Type,
}

impl ElementType {
    pub fn of<T: Element>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            describe: T::ty,
        }
    }
}

/// The bytes that a `T` takes on the device.
pub(crate) const fn size<T: Element>() -> usize {
    T::SHAPE.size as usize
}

/// An empty vector with room for `len` values. Failure is an error, and not an abort.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    let reserved = values.try_reserve_exact(len).map(|()| values);
    reserved.map_err(|_| Error::OutOfMemory { bytes })
}

/// The bytes of `values`, to be overwritten.
///
/// # Safety
///
/// What is stored there leaves each value valid.
pub(crate) unsafe fn room<T>(values: &mut [T]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: these are the slice's own bytes, and any byte is a `MaybeUninit<u8>`.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

/// A vector of `len` plain values, whose bytes come from `read`.
///
/// # Safety
///
/// When it succeeds, `read` has initialised every byte.
pub(crate) unsafe fn read_plain<T: Element>(
    len: usize,
    read: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<()>,
) -> Result<Vec<T>> {
    assert!(T::PLAIN, "only plain values are copied as they are");
    let mut values = reserve::<T>(len)?;
    // SAFETY: spare capacity may hold anything. Then every byte is written, and every bit pattern
    // of a plain type is valid.
    unsafe {
        read(room(&mut values.spare_capacity_mut()[..len]))?;
        values.set_len(len);
    }
    Ok(values)
}

/// The device's representation of `values`.
pub(crate) fn encode_all<T: Element>(values: &[T]) -> Result<Cow<'_, [u8]>> {
    if T::PLAIN {
        // SAFETY: a plain type has no padding, so all of these bytes are initialised.
        let bytes =
            unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        return Ok(Cow::Borrowed(bytes));
    }
    let len = values.len().saturating_mul(size::<T>());
    let mut bytes = reserve(len)?;
    bytes.resize(len, 0);
    for (at, value) in values.iter().enumerate() {
        value.encode(&mut bytes[at * size::<T>()..][..size::<T>()]);
    }
    Ok(Cow::Owned(bytes))
}

/// The `len` elements that the device represents as `bytes`.
pub(crate) fn decode_all<T: Element>(bytes: &[u8], len: usize) -> Result<Vec<T>> {
    if T::PLAIN {
        let copy = |out: &mut [MaybeUninit<u8>]| {
            assert_eq!(out.len(), bytes.len());
            // SAFETY: both are as long, and `out` is borrowed mutably.
            unsafe { bytes.as_ptr().copy_to(out.as_mut_ptr().cast(), out.len()) };
            Ok(())
        };
        // SAFETY: the copy fills what it is given.
        return unsafe { read_plain(len, copy) };
    }
    let mut values = reserve(len)?;
    values.extend((0..len).map(|at| decode_at::<T>(bytes, at)));
    Ok(values)
}

/// The element at position `at` of the device's representation of many.
pub(crate) fn decode_at<T: Element>(bytes: &[u8], at: usize) -> T {
    T::decode(&bytes[at * size::<T>()..][..size::<T>()])
}
