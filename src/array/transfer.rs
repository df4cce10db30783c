//! How the host moves an array's elements, and passes an array to a launch.

use std::array::from_fn;
use std::cmp::Reverse;

use sarek_rt::__private::{Composite, Parts, alias_mut};

use super::layout::Layout;
use super::{Array, ArrayMut, Memory};
use crate::parameter::Choose;
use crate::{Argument, Element, Error, Parameter, Result};

impl<T: Element + Clone, const N: usize> Array<'_, T, N> {
    /// The elements in row-major order. For an array in a buffer, it waits as
    /// [`Slice::to_vec`](crate::Slice::to_vec) does, and reads all from the first element to the last.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let layout = self.layout;
        match self.memory {
            // SAFETY: the array has borrowed the element at each of its positions.
            Memory::Host(first, _) => gather(layout, |at| unsafe { first.add(at).as_ref() }),
            Memory::Device(buffer) => {
                let span = buffer.view(layout.span())?.to_vec()?;
                if layout.is_row_major() {
                    return Ok(span);
                }
                gather(layout, |at| &span[at - layout.start])
            }
        }
    }
}

fn gather<'a, T: Clone + 'a, const N: usize>(
    layout: Layout<N>,
    element: impl Fn(usize) -> &'a T,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    // A broadcast array may be larger than any memory.
    let bytes = layout.len().saturating_mul(size_of::<T>()) as u64;
    let room = values.try_reserve_exact(layout.len());
    room.map_err(|_| Error::OutOfMemory { bytes })?;
    values.extend(layout.positions().map(element).cloned());
    Ok(values)
}

impl<T: Element + Clone, const N: usize> ArrayMut<'_, T, N> {
    /// As [`Array::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }

    /// Replaces the elements with as many `values`, in row-major order. What lies between the elements
    /// is left alone, so each run of neighbours in a buffer takes a transfer of its own.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        let layout = self.array.layout;
        let (from, to) = (values.len(), layout.len());
        if from != to {
            return Err(Error::Length { from, to });
        }
        let buffer = match self.array.memory {
            Memory::Device(buffer) => buffer,
            Memory::Host(first, _) => {
                for (at, value) in layout.positions().zip(values) {
                    // SAFETY: the array has borrowed the element mutably.
                    unsafe { first.add(at).as_mut() }.clone_from(value);
                }
                return Ok(());
            }
        };
        // SAFETY: only the array's own elements are written.
        let mut buffer = unsafe { alias_mut(buffer) };
        if layout.is_row_major() {
            return buffer.view_mut(layout.span())?.write(values);
        }
        // With the longest stride first, the positions rise.
        let mut order: [usize; N] = from_fn(|axis| axis);
        order.sort_by_key(|&axis| Reverse(layout.axes[axis].stride));
        let sorted = Array::from_slice(values, layout.shape()).permute(order);
        let sorted = sorted.to_vec()?;
        let mut positions = self.array.permute(order).layout.positions().peekable();
        let mut rest = &sorted[..];
        while let Some(start) = positions.next() {
            let mut len = 1;
            while positions.next_if_eq(&(start + len)).is_some() {
                len += 1;
            }
            buffer.view_mut(start..start + len)?.write(&rest[..len])?;
            rest = &rest[len..];
        }
        Ok(())
    }
}

macro_rules! arguments {
    ($($name:ident $is_mutable:literal),*) => {$(
        impl<T: Element, const N: usize> Argument<Composite<()>> for $name<'_, T, N> {
            fn put(self, parts: &mut Parts<'_>) {
                let Array { memory, layout } = *self.array();
                let Memory::Device(buffer) = memory else {
                    return parts.host_array();
                };
                let axes = [layout.shape(), layout.strides()].map(|it| it.map(|n| n as u32));
                // SAFETY: only an `ArrayMut` is mutable.
                unsafe { parts.array(buffer, layout.start, axes, $is_mutable) }
            }
            fn put_absent(parts: &mut Parts<'_>) {
                parts.absent_array::<T, N>();
            }
        }

        impl<T, const N: usize> Parameter for $name<'_, T, N> {
            type OnHost = Self;
        }

        impl<T, const N: usize, Same, Twin> Choose<Same, Twin> for $name<'_, T, N> {
            type Chosen = Same;
        }
    )*};
}

arguments!(Array false, ArrayMut true);
