//! Random elements, and when two results count as the same.

use std::fmt::Debug;

use fastrand::Rng;
use half::{bf16, f16};

use crate::argument::Plain;

/// An element that a kernel writes. Its default is zero.
pub trait Item: Plain + Debug + Default {
    /// The distance allowed from an expected value, as a fraction of that value's magnitude plus the
    /// mean magnitude in its buffer. Floats need some: nvcc contracts products and sums, and has
    /// math functions of its own.
    const TOLERANCE: f64;

    fn distance(self, other: Self) -> f64;

    fn magnitude(self) -> f64 {
        self.distance(Self::default())
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Item for $ty {
            const TOLERANCE: f64 = 0.0;

            fn distance(self, other: Self) -> f64 {
                self.abs_diff(other) as f64
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($ty:ty: $tolerance:literal),*) => {$(
        impl Item for $ty {
            const TOLERANCE: f64 = $tolerance;

            fn distance(self, other: Self) -> f64 {
                (f64::from(self) - f64::from(other)).abs()
            }
        }
    )*};
}
floats!(bf16: 2e-2, f16: 4e-3, f32: 1e-4, f64: 1e-12);

/// From -1 to 1.
pub fn signed(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

pub fn signed_f64(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

pub fn signed_f16(rng: &mut Rng) -> f16 {
    f16::from_f32(signed(rng))
}

pub fn signed_bf16(rng: &mut Rng) -> bf16 {
    bf16::from_f32(signed(rng))
}

/// A multiple of 1/256 from 0 to 1. Short sums of their products are exact, so a comparison of such
/// sums comes out the same whether or not they are contracted.
pub fn coarse(rng: &mut Rng) -> f32 {
    f32::from(rng.u8(..)) / 256.0
}
