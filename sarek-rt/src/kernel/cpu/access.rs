//! Reads and writes of one scalar.
//!
//! Each function takes the start of a memory and an index that counts `T`s. The scalar there must
//! be live and aligned, and no other thread may race on it unless both use the atomic functions.
#![allow(
    clippy::missing_safety_doc,
    reason = "the module's header is the contract"
)]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{
    AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU8, AtomicU16, AtomicU32, AtomicU64,
};

/// A scalar that threads can share.
pub trait Word: Copy {
    /// The atomic type of the same size.
    type Atomic: 'static;
    /// A relaxed load.
    fn load(cell: &Self::Atomic) -> Self;
    /// A relaxed store.
    fn store(cell: &Self::Atomic, value: Self);
    /// A relaxed compare-and-exchange, which gives what the cell held.
    fn exchange(cell: &Self::Atomic, expected: Self, value: Self) -> Self;
}

macro_rules! words {
    ($($ty:ident $atomic:ident $(($to:ident $from:ident))?,)*) => {$(
        impl Word for $ty {
            type Atomic = $atomic;
            #[inline(always)]
            fn load(cell: &$atomic) -> Self {
                $(Self::$from)?(cell.load(Relaxed))
            }
            #[inline(always)]
            fn store(cell: &$atomic, value: Self) {
                cell.store(value$(.$to())?, Relaxed);
            }
            #[inline(always)]
            fn exchange(cell: &$atomic, expected: Self, value: Self) -> Self {
                let (Ok(old) | Err(old)) =
                    cell.compare_exchange(expected$(.$to())?, value$(.$to())?, Relaxed, Relaxed);
                $(Self::$from)?(old)
            }
        }
    )*};
}

words! {
    i8 AtomicI8, i16 AtomicI16, i32 AtomicI32, i64 AtomicI64,
    u8 AtomicU8, u16 AtomicU16, u32 AtomicU32, u64 AtomicU64,
    f32 AtomicU32 (to_bits from_bits), f64 AtomicU64 (to_bits from_bits),
}

/// A plain read.
#[inline(always)]
pub unsafe fn read<T: Word>(memory: *mut u8, index: usize) -> T {
    // SAFETY: the module's contract.
    unsafe { *(memory as *mut T).add(index) }
}

/// A plain write.
#[inline(always)]
pub unsafe fn write<T: Word>(memory: *mut u8, index: usize, value: T) {
    // SAFETY: the module's contract.
    unsafe { *(memory as *mut T).add(index) = value }
}

/// The scalar as an atomic.
#[inline(always)]
pub unsafe fn atomic<'a, T: Word>(memory: *mut u8, index: usize) -> &'a T::Atomic {
    // SAFETY: the module's contract, and `layout` aligns a scalar to its size as atomics need.
    unsafe { &*(memory as *mut T::Atomic).add(index) }
}

/// A read that may race.
#[inline(always)]
pub unsafe fn load<T: Word>(memory: *mut u8, index: usize) -> T {
    // SAFETY: the module's contract.
    T::load(unsafe { atomic::<T>(memory, index) })
}

/// A write that may race.
#[inline(always)]
pub unsafe fn store<T: Word>(memory: *mut u8, index: usize, value: T) {
    // SAFETY: the module's contract.
    T::store(unsafe { atomic::<T>(memory, index) }, value);
}

/// Stores `value` if the scalar is `expected`, and gives what it held.
#[inline(always)]
pub unsafe fn compare_exchange<T: Word>(memory: *mut u8, index: usize, expected: T, value: T) -> T {
    // SAFETY: the module's contract.
    T::exchange(unsafe { atomic::<T>(memory, index) }, expected, value)
}

/// Adds to the `f32` whose bits the scalar holds, and gives what it held.
#[inline]
pub unsafe fn float_add<T: Word<Atomic = AtomicU32>>(
    memory: *mut u8,
    index: usize,
    value: f32,
) -> f32 {
    // SAFETY: the module's contract.
    let cell = unsafe { atomic::<T>(memory, index) };
    let mut old = cell.load(Relaxed);
    loop {
        let new = (f32::from_bits(old) + value).to_bits();
        match cell.compare_exchange_weak(old, new, Relaxed, Relaxed) {
            Ok(_) => return f32::from_bits(old),
            Err(seen) => old = seen,
        }
    }
}
