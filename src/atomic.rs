//! Numbers that many threads may update at once.
//!
//! In a kernel, these methods become the device's atomic instructions. The code here is for the host,
//! where a `#[device]` function may also run: it keeps the value's bits in an `AtomicU64`, and updates
//! them with a compare-and-swap loop.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use half::{bf16, f16};

use crate::__private::{Shape, Type};
use crate::{Element, Integer};

/// A type that an [`Atomic`] can hold: a 32- or 64-bit integer, `f32`, `f64`, `f16` or `bf16`.
pub trait AtomicValue: sealed::Bits {}

mod sealed {
    pub trait Bits: Copy {
        fn to_word(self) -> u64;
        fn from_word(word: u64) -> Self;
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
        fn lesser(self, other: Self) -> Self;
        fn greater(self, other: Self) -> Self;
    }
}

macro_rules! atomic_values {
    ($($($ty:ident)* => $to_word:expr, $from_word:expr, $plus:expr, $minus:expr;)*) => {$($(
        impl AtomicValue for $ty {}
        #[allow(clippy::unnecessary_cast, reason = "one of the types is the word itself")]
        impl sealed::Bits for $ty {
            fn to_word(self) -> u64 {
                $to_word(self)
            }
            fn from_word(word: u64) -> Self {
                $from_word(word)
            }
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*)*};
}

atomic_values! {
    u32 i32 u64 i64 usize isize => |value| value as u64, |word| word as Self, Self::wrapping_add, Self::wrapping_sub;
    f32 => |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32), std::ops::Add::add, std::ops::Sub::sub;
    f64 => f64::to_bits, f64::from_bits, std::ops::Add::add, std::ops::Sub::sub;
    f16 bf16 => |value: Self| value.to_bits().into(), |word| Self::from_bits(word as u16), std::ops::Add::add, std::ops::Sub::sub;
}

/// A number in a buffer or in shared memory that many threads may update at once.
///
/// A kernel takes `&[Atomic<T>]`, and its launch takes `&mut Buffer<T>`. Every operation has
/// relaxed ordering, and each `fetch_` returns the value from before it.
pub struct Atomic<T: AtomicValue>(AtomicU64, PhantomData<T>);

impl<T: AtomicValue> Atomic<T> {
    /// An atomic on the host. Device code cannot make one.
    pub fn new(value: T) -> Self {
        Self(AtomicU64::new(value.to_word()), PhantomData)
    }

    /// Reads the value.
    pub fn load(&self) -> T {
        T::from_word(self.0.load(Relaxed))
    }

    /// Writes the value.
    pub fn store(&self, value: T) {
        self.0.store(value.to_word(), Relaxed);
    }

    /// Writes the value, and returns the one from before.
    pub fn swap(&self, value: T) -> T {
        self.update(|_| value)
    }

    /// Writes `new` if the value has the bits of `current`. It never fails spuriously.
    ///
    /// # Errors
    ///
    /// The value, if it has other bits.
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let exchanged = self
            .0
            .compare_exchange(current.to_word(), new.to_word(), Relaxed, Relaxed);
        exchanged.map(T::from_word).map_err(T::from_word)
    }

    /// Adds to the value. An integer wraps.
    pub fn fetch_add(&self, value: T) -> T {
        self.update(|old| old.plus(value))
    }

    /// Subtracts from the value. An integer wraps.
    pub fn fetch_sub(&self, value: T) -> T {
        self.update(|old| old.minus(value))
    }

    /// Keeps the lesser value.
    pub fn fetch_min(&self, value: T) -> T {
        self.update(|old| old.lesser(value))
    }

    /// Keeps the greater value.
    pub fn fetch_max(&self, value: T) -> T {
        self.update(|old| old.greater(value))
    }

    fn update(&self, f: impl Fn(T) -> T) -> T {
        let (Ok(old) | Err(old)) = self.0.fetch_update(Relaxed, Relaxed, |word| {
            Some(f(T::from_word(word)).to_word())
        });
        T::from_word(old)
    }
}

impl<T: AtomicValue + Integer> Atomic<T> {
    /// Keeps the bits that `value` has too.
    pub fn fetch_and(&self, value: T) -> T {
        self.update(|old| old & value)
    }

    /// Sets the bits that `value` has.
    pub fn fetch_or(&self, value: T) -> T {
        self.update(|old| old | value)
    }

    /// Flips the bits that `value` has.
    pub fn fetch_xor(&self, value: T) -> T {
        self.update(|old| old ^ value)
    }
}

impl<T: AtomicValue + std::fmt::Debug> std::fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        T::from_word(self.0.load(Relaxed)).fmt(f)
    }
}

impl<T: AtomicValue + Default> Default for Atomic<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// An atomic can be a field of an element. A buffer of bare atomics holds their `T`s instead.
// SAFETY: a struct of one field has that field's shape, and nothing is copied as it is.
unsafe impl<T: AtomicValue + Element> Element for Atomic<T> {
    const SHAPE: Shape = T::SHAPE;

    fn ty() -> Type {
        Type::atomic(T::ty())
    }
    fn encode(&self, bytes: &mut [u8]) {
        self.load().encode(bytes);
    }
    fn decode(bytes: &[u8]) -> Self {
        Self::new(T::decode(bytes))
    }
}
