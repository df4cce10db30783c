//! The number types that the algorithms take, and their dispatch to kernels.
//!
//! Types of one width share a kernel, which works on bit patterns: `by_width!` picks `u32` or `u64`,
//! and the host passes whatever depends on the type, such as its `Order`, as an argument.

use half::{bf16, f16};

use super::attention::AttentionKernels;
use super::rows::RowKernels;
use crate::{Element, Float, Number};

/// A 32- or 64-bit integer or float: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
pub trait Scalar: Number + Sealed {}

/// A float that norms and attention take: `f32`, `f16` or `bf16`. They compute in `f32`.
pub trait Real: Float + RowKernels + AttentionKernels {}

impl Real for f32 {}
impl Real for f16 {}
impl Real for bf16 {}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// Seals [`Scalar`], since it cannot be named outside `algorithms`, and gives the type's kind.
pub trait Sealed {
    const KIND: Kind;
    const IS_FLOAT: bool = matches!(Self::KIND, Kind::Float);
}

macro_rules! scalars {
    ($($ty:ident $kind:ident,)*) => {$(
        impl Scalar for $ty {}
        impl Sealed for $ty {
            const KIND: Kind = Kind::$kind;
        }
    )*};
}

scalars! {
    u32 Unsigned, i32 Signed, f32 Float,
    u64 Unsigned, i64 Signed, f64 Float,
}

/// A bit cast between two types of the same width.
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
