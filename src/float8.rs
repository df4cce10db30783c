//! The two 8-bit floats of the Open Compute Project's FP8 specification.
//!
//! The kernel library's `float8.rs` is the device's side, with the same arithmetic.

use std::cmp::Ordering;
use std::fmt;

use half::f16;
use sarek_rt::__private::{Shape, Type, struct_type};

use crate::Element;

macro_rules! float8 {
    ($($(#[$doc:meta])* $name:ident {
        fraction: $fraction:literal, bias: $bias:literal, max: $max:literal, nans_from: $nans:literal
    })*) => {$(
        $(#[$doc])*
        ///
        /// It is for storage and for the tensor cores. To compute with it, convert it to `f32`.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            /// Positive zero.
            pub const ZERO: Self = Self(0);
            /// One.
            pub const ONE: Self = Self($bias << $fraction);
            /// The greatest finite value.
            pub const MAX: Self = Self($max);
            /// The least finite value.
            pub const MIN: Self = Self(0x80 | $max);
            /// The least positive value that is not subnormal.
            pub const MIN_POSITIVE: Self = Self(1 << $fraction);
            /// The NaN that [`from_f32`](Self::from_f32) gives.
            pub const NAN: Self = Self(0x7f);

            /// The value that has these bits.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// The value's bits.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Whether it is a NaN.
            pub const fn is_nan(self) -> bool {
                self.0 & 0x7f >= $nans
            }

            /// Rounds to the nearest value, and at a tie to the even one. What is too large, an
            /// infinity included, becomes [`MAX`](Self::MAX) or [`MIN`](Self::MIN).
            pub const fn from_f32(value: f32) -> Self {
                if value.is_nan() {
                    return Self::NAN;
                }
                let sign = (value.to_bits() >> 24) as u8 & 0x80;
                let rounded = round(value.to_bits() & 0x7fff_ffff, $fraction, $bias);
                Self(sign | if rounded < $max { rounded as u8 } else { $max })
            }

            /// The same number, exactly. Every NaN gives `f32::NAN`.
            pub const fn to_f32(self) -> f32 {
                if self.is_nan() {
                    return f32::NAN;
                }
                // As an `f16`, the same fields are short of the value by a power of two.
                let bits = self.0 as u16;
                let half = f16::from_bits((bits & 0x80) << 8 | (bits & 0x7f) << (10 - $fraction));
                half.to_f32_const() * (1 << (15 - $bias)) as f32
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }

        // SAFETY: it is a `u8` on both sides, and any bits are a value.
        unsafe impl Element for $name {
            const SHAPE: Shape = u8::SHAPE;
            const PLAIN: bool = true;

            fn ty() -> Type {
                struct_type(stringify!($name), [u8::ty()])
            }
            fn encode(&self, bytes: &mut [u8]) {
                self.0.encode(bytes);
            }
            fn decode(bytes: &[u8]) -> Self {
                Self(u8::decode(bytes))
            }
        }
    )*};
}

float8! {
    /// A float with 4 bits of exponent and 3 of fraction, up to 448. It has no infinities, like
    /// PyTorch's `float8_e4m3fn`.
    f8e4m3 { fraction: 3, bias: 7, max: 0x7e, nans_from: 0x7f }
    /// A float with 5 bits of exponent and 2 of fraction, up to 57,344: an `f16`'s high byte.
    f8e5m2 { fraction: 2, bias: 15, max: 0x7b, nans_from: 0x7d }
}

/// Rounds the bits of a positive `f32` to those of a float with an exponent of any width.
const fn round(magnitude: u32, fraction: u32, bias: u32) -> u32 {
    let exponent = magnitude >> 23;
    let rebias = 127 - bias;
    let (bits, shift) = if exponent > rebias {
        (magnitude - (rebias << 23), 23 - fraction)
    } else {
        let significand = (magnitude & 0x7f_ffff) | 0x80_0000;
        (significand, 24 - fraction + rebias - exponent)
    };
    if shift > 24 {
        return 0;
    }
    let below_half = (1 << (shift - 1)) - 1;
    (bits + below_half + ((bits >> shift) & 1)) >> shift
}
