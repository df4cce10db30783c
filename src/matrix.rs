//! Cooperative matrices, and asynchronous copies to shared memory.
//!
//! These declarations let rustc type-check a kernel's body, and panic on the host. In a kernel, the
//! macro compiles each call to the device's own operation.

use std::marker::PhantomData;

use half::{bf16, f16};

use crate::thread::only_in_a_kernel;
use crate::{Element, Number};

mod sealed {
    pub trait Sealed {}
}

/// The entries of a [`MatrixA`] and a [`MatrixB`]: `f16`, `bf16`, `i8` or `u8`.
pub trait MatrixInput: Element + Copy + Default + sealed::Sealed {
    /// The entries of the [`MatrixC`] to which their products are added: `f32`, `i32` or `u32`.
    type Sum: Number;
}

macro_rules! inputs {
    ($($input:ty => $sum:ty),*) => {$(
        impl sealed::Sealed for $input {}

        impl MatrixInput for $input {
            type Sum = $sum;
        }
    )*};
}

inputs!(f16 => f32, bf16 => f32, i8 => i32, u8 => u32);

macro_rules! matrices {
    ($($(#[$doc:meta])* $name:ident: $bound:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// A subgroup holds it together. Every thread of the subgroup must be shown to reach each
        /// call, with the same arguments. On the host, each call panics.
        #[derive(Clone, Copy)]
        pub struct $name<T, const M: usize, const N: usize, const K: usize>(PhantomData<T>);

        impl<T: $bound, const M: usize, const N: usize, const K: usize> $name<T, M, N, K> {
            /// The matrix whose every entry is `each`.
            #[track_caller]
            pub fn fill(each: T) -> Self {
                let _ = each;
                only_in_a_kernel("fill")
            }

            /// The matrix whose rows start `stride` entries apart, from the start of `from`.
            ///
            /// It is a fault if rows overlap or leave the slice, or if one starts at no multiple of
            /// 16 bytes, or of its own length if that is less.
            #[track_caller]
            pub fn load_row_major(from: &[T], stride: usize) -> Self {
                let _ = (from, stride);
                only_in_a_kernel("load_row_major")
            }

            /// Like [`load_row_major`](Self::load_row_major), for columns.
            #[track_caller]
            pub fn load_column_major(from: &[T], stride: usize) -> Self {
                let _ = (from, stride);
                only_in_a_kernel("load_column_major")
            }
        }
    )*};
}

matrices! {
    /// The left factor in `A * B + C`, which has `M` rows and `K` columns.
    MatrixA: MatrixInput;
    /// The right factor in `A * B + C`, which has `K` rows and `N` columns.
    MatrixB: MatrixInput;
    /// The accumulator in `A * B + C`, which has `M` rows and `N` columns of `f32`, `i32` or `u32`.
    MatrixC: Number;
}

impl<T: MatrixInput, const M: usize, const N: usize, const K: usize> MatrixA<T, M, N, K> {
    /// `self * b + c`, on the tensor cores. Integers are exact, and wrap. The order and the rounding
    /// with which floats are added are the hardware's.
    #[track_caller]
    pub fn mul_add(
        self,
        b: MatrixB<T, M, N, K>,
        c: MatrixC<T::Sum, M, N, K>,
    ) -> MatrixC<T::Sum, M, N, K> {
        let _ = (b, c);
        only_in_a_kernel("mul_add")
    }
}

impl<T: Number, const M: usize, const N: usize, const K: usize> MatrixC<T, M, N, K> {
    /// Writes the entries where [`load_row_major`](Self::load_row_major) would read them.
    #[track_caller]
    pub fn store_row_major(self, to: &mut [T], stride: usize) {
        let _ = (to, stride);
        only_in_a_kernel("store_row_major")
    }

    /// Writes the entries where [`load_column_major`](Self::load_column_major) would read them.
    #[track_caller]
    pub fn store_column_major(self, to: &mut [T], stride: usize) {
        let _ = (to, stride);
        only_in_a_kernel("store_column_major")
    }
}

kernel_only! {
    /// Starts this thread's copy of numbers from a `&[T]` parameter to a [`shared`](crate::shared)
    /// array. Until [`wait_copies`] has waited for it, `to` holds unspecified values.
    ///
    /// It is a fault unless both slices have one length, and start and end at multiples of 16 bytes.
    /// Hardware without such copies makes plain ones.
    fn copy_async<T: Copy>(to: &mut [T], from: &[T]);
    /// Closes a batch, which holds the copies that this thread has started since the last batch.
    fn commit_copies();
    /// Waits for all of this thread's batches but the latest `left`, which is a constant up to 8. With 0
    /// it also waits for copies that are in no batch. Other threads see the copies after the next
    /// [`barrier`](crate::barrier).
    fn wait_copies(left: usize);
}
