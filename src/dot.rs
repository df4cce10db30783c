//! The dot product of four bytes.

mod sealed {
    pub trait Bytes: Copy {
        fn dot(self, other: Self, sum: Self) -> Self;
    }
}

/// A word that [`dp4a`] reads as four bytes: `u32` for unsigned bytes, and `i32` for signed ones.
pub trait PackedBytes: sealed::Bytes {}

macro_rules! packed_bytes {
    ($($word:ident $byte:ident)*) => {$(
        impl PackedBytes for $word {}
        impl sealed::Bytes for $word {
            #[inline]
            fn dot(self, other: Self, sum: Self) -> Self {
                let byte = |word: Self, at: u32| Self::from((word >> (8 * at)) as $byte);
                (0..4).fold(sum, |sum, at| sum.wrapping_add(byte(self, at) * byte(other, at)))
            }
        }
    )*};
}

packed_bytes!(u32 u8 i32 i8);

/// Multiplies each byte of `a` by the same byte of `b`, and adds the four products to `sum`, with
/// wrapping. The bytes of an `i32` are signed, and those of a `u32` are not.
///
/// It is the device's own instruction where there is one, and also runs on the host.
///
/// ```
/// let (a, b) = (0x01_02_03_ff, 0x01_01_01_02);
/// assert_eq!(sarek::dp4a::<u32>(a, b, 100), 100 + 1 + 2 + 3 + 255 * 2);
/// assert_eq!(sarek::dp4a(a as i32, b as i32, 100), 100 + 1 + 2 + 3 - 2);
/// ```
#[inline]
pub fn dp4a<T: PackedBytes>(a: T, b: T, sum: T) -> T {
    a.dot(b, sum)
}
