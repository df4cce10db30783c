//! The types that the algorithms compute with. Never lets a kernel see one: types of one width
//! share their kernels, which work on bit patterns.

use crate::{Element, Number};

/// A 32- or 64-bit integer or float: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
pub trait Scalar: Number + Described {}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// It cannot be named outside this module's parent, which seals [`Scalar`].
pub trait Described {
    const KIND: Kind;
    const IS_FLOAT: bool = matches!(Self::KIND, Kind::Float);
}

macro_rules! scalars {
    ($($ty:ident $kind:ident,)*) => {$(
        impl Scalar for $ty {}
        impl Described for $ty {
            const KIND: Kind = Kind::$kind;
        }
    )*};
}

scalars! {
    u32 Unsigned, i32 Signed, f32 Float,
    u64 Unsigned, i64 Signed, f64 Float,
}

/// The value of another type, of the same width, that has these bits.
pub fn same_bits<To: Element, From: Element>(value: From) -> To {
    let bytes = &mut [0; 8][..size_of::<From>()];
    value.encode(bytes);
    To::decode(bytes)
}

/// Evaluates `$body` with `$word` as the unsigned type that is as wide as `$scalar`. The test is a
/// constant, so that a program links no kernel of the other width.
macro_rules! by_width {
    ($scalar:ty, $word:ident => $body:expr) => {
        if const { size_of::<$scalar>() == 4 } {
            type $word = u32;
            $body
        } else {
            type $word = u64;
            $body
        }
    };
}
pub(super) use by_width;
