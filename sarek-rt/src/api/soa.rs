//! [`SoaBuffer`]: structs stored as one array for each field. The arrays, or *columns*, lie end to end in
//! one allocation, and a launch binds each separately.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use sarek_core::layout::{Leaf, leaves};

use crate::api::{Device, Region};
use crate::base::{Error, Result};
use crate::element::{self, Element};

/// Each array starts at a multiple of this, so that a subgroup's accesses fill whole cache lines.
const COLUMN_ALIGN: u64 = 256;

/// Structs or tuples in device memory, with one array for each scalar in them: the argument of a
/// `#[soa]` parameter. [`Device::upload_soa`] makes it.
pub struct SoaBuffer<T> {
    pub(crate) region: Region,
    element: PhantomData<fn(T) -> T>,
}

/// The bytes of the one allocation that hold each field's array.
pub(crate) fn columns(fields: &[Leaf], len: u32) -> impl Iterator<Item = Range<u64>> {
    fields.iter().scan(0u64, move |end, field| {
        let start = end.next_multiple_of(COLUMN_ALIGN);
        *end = start + u64::from(len) * u64::from(field.ty.size());
        Some(start..*end)
    })
}

/// For each field of element `at`, its bytes in the element and in the allocation.
fn cells(fields: &[Leaf], len: u32, at: usize) -> impl Iterator<Item = [Range<usize>; 2]> {
    let fields = fields.iter().zip(columns(fields, len));
    fields.map(move |(field, column)| {
        let size = field.ty.size() as usize;
        [field.offset as usize, column.start as usize + at * size].map(|start| start..start + size)
    })
}

impl<T: Element> SoaBuffer<T> {
    pub(crate) fn upload(device: &Device, values: &[T]) -> Result<Self> {
        let ty = T::ty();
        if !ty.has_columns() {
            return Err(Error::NotFlat(ty));
        }
        let fields = leaves(&ty);
        let len = Region::check_len(values.len())?;
        let size = columns(&fields, len).last().map_or(0, |last| last.end);
        let size = usize::try_from(size).map_err(|_| Error::OutOfMemory { bytes: size })?;
        let mut data = element::reserve(size)?;
        data.resize(size, 0);
        let mut row = vec![0; element::size::<T>()];
        for (at, value) in values.iter().enumerate() {
            row.fill(0);
            value.encode(&mut row);
            for [in_row, in_data] in cells(&fields, len, at) {
                data[in_data].copy_from_slice(&row[in_row]);
            }
        }
        Ok(Self {
            region: Region::upload(device, len, &data)?,
            element: PhantomData,
        })
    }

    /// Waits as [`Device::sync`] does, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let fields = leaves(&T::ty());
        let data = self.region.to_bytes()?;
        let mut values = element::reserve(self.len())?;
        let mut row = vec![0; element::size::<T>()];
        for at in 0..self.len() {
            for [in_row, in_data] in cells(&fields, self.region.len, at) {
                row[in_row].copy_from_slice(&data[in_data]);
            }
            values.push(T::decode(&row));
        }
        Ok(values)
    }
}

impl<T> SoaBuffer<T> {
    /// The number of elements, which is less than 2^32.
    pub fn len(&self) -> usize {
        self.region.len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.region.device()
    }
}

impl<T> fmt::Debug for SoaBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.region.debug::<T>("SoaBuffer", f)
    }
}
