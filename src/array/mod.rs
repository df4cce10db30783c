//! Shaped views: [`Array`] and [`ArrayMut`].
//!
//! One type serves three ends. Over a buffer it is a launch's argument. In a kernel's source it lets
//! rustc check what the macro compiles from the kernel library's `shaped.rs`. Over a slice it lets the
//! host call a `#[device]` function that takes an array.

mod layout;
mod transfer;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut, RangeBounds};
use std::ptr::NonNull;

use layout::{Layout, Problem};

use crate::{Device, Error, Result, Slice};

/// Elements with `N` axes, from 1 to 4, each with an extent and a stride. It borrows the elements as
/// a `&[T]` does.
///
/// A kernel takes an array as one parameter, and indexes it as `a[[i, j]]`. No view copies anything.
/// A wrong axis, index, range or shape panics on the host, and is a fault in a kernel.
///
/// ```
/// use sarek::prelude::*;
///
/// let x = Array::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3]);
/// assert_eq!(x.t()[[2, 0]], 3);
/// assert_eq!(x.slice(1, 1..).at(0, 1).to_vec()?, [5, 6]);
/// # Ok::<(), sarek::Error>(())
/// ```
pub struct Array<'a, T, const N: usize> {
    memory: Memory<'a, T>,
    /// Each of its positions is an element of the memory.
    layout: Layout<N>,
}

/// An [`Array`] that borrows its elements as a `&mut [T]` does. No two of its indices share an element.
///
/// A launch and each view consume it. To use it again, give them its [`view_mut`](Self::view_mut).
pub struct ArrayMut<'a, T, const N: usize> {
    array: Array<'a, T, N>,
    borrow: PhantomData<&'a mut [T]>,
}

enum Memory<'a, T> {
    /// No reference, since two mutable arrays may interleave.
    Host(NonNull<T>, PhantomData<&'a [T]>),
    Device(&'a Slice<T>),
}

// SAFETY: it gives what a `&[T]` does.
unsafe impl<T: Sync, const N: usize> Send for Array<'_, T, N> {}
// SAFETY: as above.
unsafe impl<T: Sync, const N: usize> Sync for Array<'_, T, N> {}
// SAFETY: it gives what a `&mut [T]` does.
unsafe impl<T: Send, const N: usize> Send for ArrayMut<'_, T, N> {}

impl<T> Copy for Memory<'_, T> {}

impl<T> Clone for Memory<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Array<'_, T, N> {}

impl<T, const N: usize> Clone for Array<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

#[track_caller]
fn or_panic<T>(outcome: Result<T, Problem>) -> T {
    match outcome {
        Ok(value) => value,
        Err(problem) => panic!("{problem}"),
    }
}

impl<'a, T, const N: usize> Array<'a, T, N> {
    /// All of a buffer or a view, in row-major order. The shape must have as many elements.
    pub fn new(buffer: &'a Slice<T>, shape: [usize; N]) -> Result<Self> {
        Self::on_device(buffer, Layout::dense(shape, buffer.len()))
    }

    /// The elements `buffer[i * strides[0] + j * strides[1] + ...]`, which must all exist. A stride
    /// of 0 repeats an element.
    pub fn with_strides(
        buffer: &'a Slice<T>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        Self::on_device(buffer, Layout::strided(shape, strides, buffer.len()))
    }

    /// Like [`new`](Self::new), for a slice in a kernel or on the host.
    #[track_caller]
    pub fn from_slice(slice: &'a [T], shape: [usize; N]) -> Self {
        Self::on_host(slice.into(), Layout::dense(shape, slice.len()))
    }

    /// Like [`with_strides`](Self::with_strides), for a slice in a kernel or on the host.
    #[track_caller]
    pub fn from_slice_with_strides(slice: &'a [T], shape: [usize; N], strides: [usize; N]) -> Self {
        Self::on_host(slice.into(), Layout::strided(shape, strides, slice.len()))
    }

    fn on_device(buffer: &'a Slice<T>, layout: Result<Layout<N>, Problem>) -> Result<Self> {
        Ok(Self {
            memory: Memory::Device(buffer),
            layout: layout.map_err(Error::Shape)?,
        })
    }

    #[track_caller]
    fn on_host(slice: NonNull<[T]>, layout: Result<Layout<N>, Problem>) -> Self {
        Self {
            memory: Memory::Host(slice.cast(), PhantomData),
            layout: or_panic(layout),
        }
    }

    /// The element at `index`, unless that is outside the array.
    ///
    /// # Panics
    ///
    /// If the host calls it on an array in a buffer, as does indexing.
    #[track_caller]
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        if !self.layout.contains(index) {
            return None;
        }
        // SAFETY: the array has borrowed the element.
        Some(unsafe { self.pointer(index).as_ref() })
    }

    /// Repeats the array to fill `shape`, by NumPy's rule: the last axes line up, and an axis of
    /// extent 1 or a missing one gets a stride of 0.
    #[track_caller]
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Array<'a, T, M> {
        self.with(or_panic(self.layout.broadcast(shape)))
    }

    #[track_caller]
    fn pointer(&self, index: [usize; N]) -> NonNull<T> {
        let position = or_panic(self.layout.position(index));
        match self.memory {
            // SAFETY: each of the layout's positions is inside the slice.
            Memory::Host(first, _) => unsafe { first.add(position) },
            Memory::Device(_) => panic!("the host cannot index an array in a buffer; use `to_vec`"),
        }
    }

    fn array(&self) -> &Self {
        self
    }

    /// Some of the same elements.
    fn with<const M: usize>(&self, layout: Layout<M>) -> Array<'a, T, M> {
        let memory = self.memory;
        Array { memory, layout }
    }
}

impl<'a, T, const N: usize> ArrayMut<'a, T, N> {
    /// All of a buffer or a view, in row-major order. The shape must have as many elements.
    pub fn new(buffer: &'a mut Slice<T>, shape: [usize; N]) -> Result<Self> {
        Array::new(buffer, shape).map(Self::wrap)
    }

    /// As [`Array::with_strides`]. Each stride must also step over all that the shorter strides
    /// reach, so that no elements overlap.
    pub fn with_strides(
        buffer: &'a mut Slice<T>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        Array::on_device(buffer, Layout::distinct(shape, strides, buffer.len())).map(Self::wrap)
    }

    /// Like [`new`](Self::new), for a slice in a kernel or on the host.
    #[track_caller]
    pub fn from_slice(slice: &'a mut [T], shape: [usize; N]) -> Self {
        let layout = Layout::dense(shape, slice.len());
        Self::wrap(Array::on_host(slice.into(), layout))
    }

    /// Like [`with_strides`](Self::with_strides), for a slice in a kernel or on the host.
    #[track_caller]
    pub fn from_slice_with_strides(
        slice: &'a mut [T],
        shape: [usize; N],
        strides: [usize; N],
    ) -> Self {
        let layout = Layout::distinct(shape, strides, slice.len());
        Self::wrap(Array::on_host(slice.into(), layout))
    }

    /// Borrows the same elements for reading.
    pub fn view(&self) -> Array<'_, T, N> {
        self.array
    }

    /// Borrows the same elements mutably, for a shorter time.
    pub fn view_mut(&mut self) -> ArrayMut<'_, T, N> {
        ArrayMut::wrap(self.array)
    }

    /// As [`Array::get`].
    #[track_caller]
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        self.view().get(index)
    }

    /// As [`Array::get`], mutably.
    #[track_caller]
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        if self.array.layout.contains(index) {
            Some(&mut self[index])
        } else {
            None
        }
    }

    fn wrap(array: Array<'a, T, N>) -> Self {
        let borrow = PhantomData;
        Self { array, borrow }
    }

    fn array(&self) -> &Array<'a, T, N> {
        &self.array
    }

    /// Some of the same elements. The caller gives up `self`.
    fn with<const M: usize>(&self, layout: Layout<M>) -> ArrayMut<'a, T, M> {
        ArrayMut::wrap(self.array.with(layout))
    }
}

/// Writes what both types have.
macro_rules! views {
    ($($name:ident)*) => {$(
        impl<'a, T, const N: usize> $name<'a, T, N> {
            /// The number of indices along an axis.
            #[track_caller]
            pub fn extent(&self, axis: usize) -> usize {
                or_panic(self.array().layout.axis(axis)).extent
            }

            /// The distance in elements between neighbours along an axis.
            #[track_caller]
            pub fn stride(&self, axis: usize) -> usize {
                or_panic(self.array().layout.axis(axis)).stride
            }

            /// Each axis's extent.
            pub fn shape(&self) -> [usize; N] {
                self.array().layout.shape()
            }

            /// Each axis's stride.
            pub fn strides(&self) -> [usize; N] {
                self.array().layout.strides()
            }

            /// The product of the extents, which saturates.
            pub fn len(&self) -> usize {
                self.array().layout.len()
            }

            /// Whether some extent is zero.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device that holds the elements, unless they are in a slice. Only the host has this method.
            pub fn device(&self) -> Option<&'a Device> {
                match self.array().memory {
                    Memory::Device(buffer) => Some(buffer.device()),
                    Memory::Host(..) => None,
                }
            }

            /// The elements whose index along `axis` is in `range`.
            #[track_caller]
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Self {
                self.with(or_panic(self.array().layout.slice(axis, range)))
            }

            /// The elements before `mid` along `axis`, and those from `mid` on.
            #[track_caller]
            pub fn split_at(self, axis: usize, mid: usize) -> (Self, Self) {
                let before = or_panic(self.array().layout.slice(axis, ..mid));
                (self.with(before), self.slice(axis, mid..))
            }

            /// The elements whose index along `axis` is a multiple of `step`.
            #[track_caller]
            pub fn step_by(self, axis: usize, step: usize) -> Self {
                self.with(or_panic(self.array().layout.step_by(axis, step)))
            }

            /// The array whose axis `k` is this array's axis `order[k]`.
            #[track_caller]
            pub fn permute(self, order: [usize; N]) -> Self {
                self.with(or_panic(self.array().layout.permute(order)))
            }

            /// Swaps the last two axes, which transposes a matrix or each matrix of a batch. An
            /// array with one axis stays as it is.
            pub fn t(self) -> Self {
                self.with(self.array().layout.t())
            }

            /// The same elements, in row-major order, under a shape that has as many. Panics if no
            /// strides can describe that, as when a transposed matrix is flattened.
            #[track_caller]
            pub fn reshape<const M: usize>(self, shape: [usize; M]) -> $name<'a, T, M> {
                let (old, strides) = (self.shape(), self.strides());
                let Some(array) = self.try_reshape(shape) else {
                    panic!("the shape {old:?} with strides {strides:?} cannot become {shape:?} without a copy");
                };
                array
            }

            /// Like [`reshape`](Self::reshape), but gives `None` where that would need a copy.
            #[track_caller]
            pub fn try_reshape<const M: usize>(self, shape: [usize; M]) -> Option<$name<'a, T, M>> {
                Some(self.with(or_panic(self.array().layout.reshape(shape))?))
            }
        }

        views!(@at $name: 2 => 1, 3 => 2, 4 => 3);

        impl<T, const N: usize> Index<[usize; N]> for $name<'_, T, N> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                // SAFETY: the array has borrowed the element, and is itself borrowed.
                unsafe { self.array().pointer(index).as_ref() }
            }
        }

        impl<T> Index<usize> for $name<'_, T, 1> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: usize) -> &T {
                &self[[index]]
            }
        }

        impl<T, const N: usize> fmt::Debug for $name<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("shape", &self.shape())
                    .field("strides", &self.strides())
                    .field("device", &self.device())
                    .finish()
            }
        }
    )*};
    (@at $name:ident: $($rank:literal => $less:literal),*) => {$(
        impl<'a, T> $name<'a, T, $rank> {
            /// The elements whose index along `axis` is `index`, without that axis. Of a matrix,
            /// `at(0, i)` is a row and `at(1, j)` is a column.
            #[track_caller]
            pub fn at(self, axis: usize, index: usize) -> $name<'a, T, $less> {
                self.with(or_panic(self.array().layout.at(axis, index)))
            }
        }
    )*};
}

views!(Array ArrayMut);

impl<T, const N: usize> IndexMut<[usize; N]> for ArrayMut<'_, T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: the array has borrowed the element mutably, and is itself borrowed so.
        unsafe { self.array.pointer(index).as_mut() }
    }
}

impl<T> IndexMut<usize> for ArrayMut<'_, T, 1> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[[index]]
    }
}
