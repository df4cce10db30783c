//! `Number`, `Float` and `Integer`: trait bounds for generic device code.
//!
//! They are sealed, and each method forwards to the type's inherent method of the same name.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops;

use crate::Element;

mod sealed {
    pub trait Sealed {}
}

/// Declares or defines the casts to and from each type that has them.
macro_rules! conversions {
    ($how:ident) => {
        conversions!($how f32 from_f32 to_f32);
        conversions!($how f64 from_f64 to_f64);
        conversions!($how usize from_usize to_usize);
    };
    (declare $other:ident $from:ident $to:ident) => {
        /// `value as Self`, or the conversion that `f16` and `bf16` have instead.
        fn $from(value: $other) -> Self;
        #[doc = concat!("`self as ", stringify!($other), "`.")]
        fn $to(self) -> $other;
    };
    (define $other:ident $from:ident $to:ident) => {
        #[inline]
        fn $from(value: $other) -> Self {
            value as Self
        }
        #[inline]
        fn $to(self) -> $other {
            self as $other
        }
    };
}

/// Any primitive number type, `f16` or `bf16`.
pub trait Number:
    sealed::Sealed
    + Element
    + Copy
    + Send
    + Sync
    + Debug
    + Display
    + Default
    + PartialOrd
    + Sum
    + for<'a> Sum<&'a Self>
    + Product
    + for<'a> Product<&'a Self>
    + ops::Add<Output = Self>
    + ops::Sub<Output = Self>
    + ops::Mul<Output = Self>
    + ops::Div<Output = Self>
    + ops::Rem<Output = Self>
    + ops::AddAssign
    + ops::SubAssign
    + ops::MulAssign
    + ops::DivAssign
    + ops::RemAssign
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    conversions!(declare);

    #[doc(hidden)]
    const NUMBER_IS_IN_SCOPE: () = ();
}

macro_rules! numbers {
    ($($ty:ident)*) => {$(
        impl sealed::Sealed for $ty {}
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            conversions!(define);
        }
    )*};
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// Declares a trait whose members forward to the inherent ones of each of its types. The hidden
/// constant lets an expansion confirm that the trait is in scope.
macro_rules! forwarding {
    ($(#[$doc:meta])* trait $name:ident($in_scope:ident): [$($bound:tt)*] for [$($ty:ident)*] $members:tt) => {
        $(#[$doc])*
        pub trait $name: $($bound)* {
            forwarding!(@declare $members);

            #[doc(hidden)]
            const $in_scope: () = ();
        }
        $(impl $name for $ty {
            forwarding!(@define $ty $members);
        })*
    };
    (@declare { $(const $constant:ident: $kind:ty;)* $(fn $method:ident(self $(, $arg:ident: $input:ty)*) -> $output:ty;)* }) => {
        $(#[doc = concat!("The type's own `", stringify!($constant), "`.")]
        const $constant: $kind;)*
        $(#[doc = concat!("The type's own `", stringify!($method), "`.")]
        fn $method(self $(, $arg: $input)*) -> $output;)*
    };
    (@define $ty:ident { $(const $constant:ident: $kind:ty;)* $(fn $method:ident(self $(, $arg:ident: $input:ty)*) -> $output:ty;)* }) => {
        $(const $constant: $kind = $ty::$constant;)*
        $(#[inline]
        fn $method(self $(, $arg: $input)*) -> $output {
            $ty::$method(self $(, $arg)*)
        })*
    };
}

forwarding! {
    /// `f32`, `f64`, `f16` or `bf16`.
    trait Float(FLOAT_IS_IN_SCOPE): [Number + ops::Neg<Output = Self> + From<u8> + From<i8>] for [f32 f64] {
        const EPSILON: Self;
        const INFINITY: Self;
        const NEG_INFINITY: Self;
        const NAN: Self;
        const MIN_POSITIVE: Self;
        fn abs(self) -> Self;
        fn sqrt(self) -> Self;
        fn floor(self) -> Self;
        fn ceil(self) -> Self;
        fn trunc(self) -> Self;
        fn round(self) -> Self;
        fn round_ties_even(self) -> Self;
        fn fract(self) -> Self;
        fn recip(self) -> Self;
        fn signum(self) -> Self;
        fn to_degrees(self) -> Self;
        fn to_radians(self) -> Self;
        fn copysign(self, sign: Self) -> Self;
        fn min(self, other: Self) -> Self;
        fn max(self, other: Self) -> Self;
        fn clamp(self, min: Self, max: Self) -> Self;
        fn mul_add(self, factor: Self, addend: Self) -> Self;
        fn div_euclid(self, other: Self) -> Self;
        fn rem_euclid(self, other: Self) -> Self;
        fn is_nan(self) -> bool;
        fn is_finite(self) -> bool;
        fn is_infinite(self) -> bool;
        fn is_sign_negative(self) -> bool;
        fn is_sign_positive(self) -> bool;
        fn sin(self) -> Self;
        fn cos(self) -> Self;
        fn tan(self) -> Self;
        fn asin(self) -> Self;
        fn acos(self) -> Self;
        fn atan(self) -> Self;
        fn sinh(self) -> Self;
        fn cosh(self) -> Self;
        fn tanh(self) -> Self;
        fn asinh(self) -> Self;
        fn acosh(self) -> Self;
        fn atanh(self) -> Self;
        fn exp(self) -> Self;
        fn exp2(self) -> Self;
        fn exp_m1(self) -> Self;
        fn ln(self) -> Self;
        fn log2(self) -> Self;
        fn log10(self) -> Self;
        fn ln_1p(self) -> Self;
        fn cbrt(self) -> Self;
        fn sin_cos(self) -> (Self, Self);
        fn atan2(self, other: Self) -> Self;
        fn hypot(self, other: Self) -> Self;
        fn log(self, base: Self) -> Self;
        fn powf(self, exponent: Self) -> Self;
        fn powi(self, exponent: i32) -> Self;
    }
}

forwarding! {
    /// Any primitive integer type.
    trait Integer(INTEGER_IS_IN_SCOPE): [
        Number + Ord
            + ops::Not<Output = Self>
            + ops::BitAnd<Output = Self> + ops::BitOr<Output = Self> + ops::BitXor<Output = Self>
            + ops::Shl<u32, Output = Self> + ops::Shr<u32, Output = Self>
            + ops::BitAndAssign + ops::BitOrAssign + ops::BitXorAssign
            + ops::ShlAssign<u32> + ops::ShrAssign<u32>
    ] for [u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize] {
        const BITS: u32;
        fn count_ones(self) -> u32;
        fn leading_zeros(self) -> u32;
        fn trailing_zeros(self) -> u32;
        fn reverse_bits(self) -> Self;
        fn rotate_left(self, count: u32) -> Self;
        fn rotate_right(self, count: u32) -> Self;
        fn pow(self, exponent: u32) -> Self;
        fn div_euclid(self, other: Self) -> Self;
        fn rem_euclid(self, other: Self) -> Self;
        fn wrapping_add(self, other: Self) -> Self;
        fn wrapping_sub(self, other: Self) -> Self;
        fn wrapping_mul(self, other: Self) -> Self;
        fn wrapping_neg(self) -> Self;
        fn saturating_add(self, other: Self) -> Self;
        fn saturating_sub(self, other: Self) -> Self;
        fn saturating_mul(self, other: Self) -> Self;
        fn checked_add(self, other: Self) -> Option<Self>;
        fn checked_sub(self, other: Self) -> Option<Self>;
        fn checked_mul(self, other: Self) -> Option<Self>;
        fn checked_div(self, other: Self) -> Option<Self>;
    }
}

// This comes last, to see `forwarding!`.
mod halves;
