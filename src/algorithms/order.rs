//! Maps numbers to unsigned integers that compare the same way: the key transform of a radix sort.
//!
//! The integer is called the number's *rank*. An unsigned number is its own rank, a signed one has its
//! sign bit flipped, and a negative float has its other bits flipped too:
//!
//! ```text
//! f32    -1.0       -0.0       0.0        1.0
//! bits   bf800000   80000000   00000000   3f800000
//! rank   407fffff   7fffffff   80000000   bf800000
//! ```
//!
//! Comparing ranks lets all types of one width share a kernel. It is also exact for subnormals, which
//! a driver may flush to zero before a float comparison.

pub use orders::Order;

use super::Scalar;
use super::scalar::Kind;
use crate::Integer;

impl<W: Integer> Order<W> {
    /// The order of `T`, which is as wide as `W`. For floats it is that of `total_cmp`.
    pub fn of<T: Scalar>() -> Self {
        let sign = W::ONE << (W::BITS - 1);
        let (if_negative, always) = match T::KIND {
            Kind::Unsigned => (W::ZERO, W::ZERO),
            Kind::Signed => (W::ZERO, sign),
            Kind::Float => (!sign, sign),
        };
        Self {
            if_negative,
            always,
        }
    }

    pub fn reversed(self) -> Self {
        let always = !self.always;
        Self { always, ..self }
    }
}

#[sarek::device]
mod orders {
    use sarek::prelude::*;

    /// The bits to flip in a number to get its rank.
    #[derive(Clone, Copy)]
    pub struct Order<W> {
        /// Flipped if the sign bit is set. It never includes the sign bit, so it can be undone.
        pub if_negative: W,
        /// Flipped in every number.
        pub always: W,
    }

    impl<W: Integer> Order<W> {
        pub fn rank(self, bits: W) -> W {
            self.by_sign(bits) ^ self.always
        }

        /// The inverse of [`rank`](Self::rank).
        pub fn bits(self, rank: W) -> W {
            self.by_sign(rank ^ self.always)
        }

        fn by_sign(self, bits: W) -> W {
            bits ^ ((bits >> (W::BITS - 1)).wrapping_neg() & self.if_negative)
        }
    }
}
