//! The types that a value can have, and constants of those types.

use std::fmt;

/// The type of a value. Rust's `usize` and `isize` are [`Scalar::U64`] and [`Scalar::I64`].
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Every scalar type.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    };

    /// The type's name in Rust.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The size in memory, in bytes.
    #[inline(always)]
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in memory, in bits.
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether this is `f32` or `f64`.
    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is an integer type, signed or not.
    #[inline(always)]
    pub fn is_int(self) -> bool {
        !matches!(self, Self::Bool | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer type.
    #[inline(always)]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer type of the same size.
    pub fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The type that holds this one in memory: a `bool` is a `u8`, and true unless it is zero.
    pub fn stored(self) -> Self {
        if self == Self::Bool { Self::U8 } else { self }
    }

    /// The 32-bit type that holds an 8- or 16-bit integer. Any other type is its own.
    pub fn widened(self) -> Self {
        match self {
            Self::I8 | Self::I16 => Self::I32,
            Self::U8 | Self::U16 => Self::U32,
            other => other,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A scalar that is known, held as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    ty: Scalar,
    bits: u64,
}

impl Const {
    /// The value of `ty` that has the low bits of `bits`.
    pub fn new(ty: Scalar, bits: u64) -> Self {
        let width = if let Scalar::Bool = ty { 1 } else { ty.bits() };
        let bits = bits & (u64::MAX >> (64 - width));
        Self { ty, bits }
    }

    /// The value of `ty` that `value as ty` gives.
    #[inline(never)]
    pub fn number(ty: Scalar, value: i128) -> Self {
        match ty {
            Scalar::F32 => (value as f32).into(),
            Scalar::F64 => (value as f64).into(),
            _ => Self::new(ty, value as u64),
        }
    }

    /// Zero, or `false`.
    pub fn zero(ty: Scalar) -> Self {
        Self::new(ty, 0)
    }

    /// The smallest value of an integer type.
    pub fn min(ty: Scalar) -> Self {
        Self::new(ty, u64::from(ty.is_signed()) << (ty.bits() - 1))
    }

    /// The largest value of an integer type.
    pub fn max(ty: Scalar) -> Self {
        Self::new(ty, !Self::min(ty).bits)
    }

    /// The constant's type.
    #[inline(always)]
    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// The constant's bits, zero-extended.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `bool` constant.
    pub fn int(self) -> i128 {
        if self.ty.is_signed() {
            let unused = 64 - self.ty.bits();
            i128::from((self.bits << unused) as i64 >> unused)
        } else {
            i128::from(self.bits)
        }
    }

    /// An integer constant's bits as a signed number: -1 for `255u8`.
    pub(crate) fn signed(self) -> i128 {
        let unused = 128 - self.ty.bits();
        self.int() << unused >> unused
    }

    /// The value of a float constant. Every `f32` is also an `f64`.
    pub fn float(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    /// The value of a `bool` constant.
    pub fn is_true(self) -> bool {
        self.bits != 0
    }
}

macro_rules! const_from {
    ($($rust:ty => $scalar:ident, $bits:expr;)*) => {$(
        impl From<$rust> for Const {
            fn from(value: $rust) -> Self {
                Self::new(Scalar::$scalar, $bits(value))
            }
        }
    )*};
}

const_from! {
    bool => Bool, u64::from;
    i8 => I8, |x| x as u64;
    i16 => I16, |x| x as u64;
    i32 => I32, |x| x as u64;
    i64 => I64, |x| x as u64;
    u8 => U8, u64::from;
    u16 => U16, u64::from;
    u32 => U32, u64::from;
    u64 => U64, u64::from;
    f32 => F32, |x: f32| u64::from(x.to_bits());
    f64 => F64, f64::to_bits;
}
