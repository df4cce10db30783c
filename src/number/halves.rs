//! `f16` and `bf16` as numbers. Where the `half` crate has no method of a name, they compute in `f32`
//! and round the result.

use half::{bf16, f16};

use super::{Float, Number, sealed};

/// Defines methods of a half that compute in `f32`.
macro_rules! in_f32 {
    ($($method:ident($($arg:ident)*))*) => {$(
        #[inline]
        fn $method(self $(, $arg: Self)*) -> Self {
            Self::from_f32(self.to_f32().$method($($arg.to_f32()),*))
        }
    )*};
}

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl sealed::Sealed for $ty {}

        impl Number for $ty {
            forwarding!(@define $ty {
                const ZERO: Self;
                const ONE: Self;
                const MIN: Self;
                const MAX: Self;
                fn to_f32(self) -> f32;
                fn to_f64(self) -> f64;
            });
            #[inline]
            fn from_f32(value: f32) -> Self {
                $ty::from_f32(value)
            }
            #[inline]
            fn from_f64(value: f64) -> Self {
                $ty::from_f64(value)
            }
            #[inline]
            fn from_usize(value: usize) -> Self {
                $ty::from_f32(value as f32)
            }
            #[inline]
            fn to_usize(self) -> usize {
                self.to_f32() as usize
            }
        }

        impl Float for $ty {
            forwarding!(@define $ty {
                const EPSILON: Self;
                const INFINITY: Self;
                const NEG_INFINITY: Self;
                const NAN: Self;
                const MIN_POSITIVE: Self;
                fn signum(self) -> Self;
                fn copysign(self, sign: Self) -> Self;
                fn min(self, other: Self) -> Self;
                fn max(self, other: Self) -> Self;
                fn clamp(self, min: Self, max: Self) -> Self;
                fn is_nan(self) -> bool;
                fn is_finite(self) -> bool;
                fn is_infinite(self) -> bool;
                fn is_sign_negative(self) -> bool;
                fn is_sign_positive(self) -> bool;
            });
            in_f32! {
                sqrt() floor() ceil() trunc() round() round_ties_even() fract() recip()
                to_degrees() to_radians() mul_add(factor addend) div_euclid(other) rem_euclid(other)
                sin() cos() tan() asin() acos() atan() sinh() cosh() tanh() asinh() acosh() atanh()
                exp() exp2() exp_m1() ln() log2() log10() ln_1p() cbrt()
                atan2(other) hypot(other) log(base) powf(exponent)
            }
            #[inline]
            fn abs(self) -> Self {
                self.copysign(Self::ZERO)
            }
            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
            #[inline]
            fn powi(self, exponent: i32) -> Self {
                Self::from_f32(self.to_f32().powi(exponent))
            }
        }
    )*};
}

halves!(f16 bf16);
