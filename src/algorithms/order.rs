//! Orders numbers by their bits. Never compares two floats, which a driver may first flush to zero.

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

    /// The bits to flip in a number to get its *rank*: an unsigned integer that compares as it does.
    #[derive(Clone, Copy)]
    pub struct Order<W> {
        /// This never has the sign bit.
        pub if_negative: W,
        pub always: W,
    }

    impl<W: Integer> Order<W> {
        pub fn rank(self, bits: W) -> W {
            self.by_sign(bits) ^ self.always
        }

        /// The bits that have this rank.
        pub fn bits(self, rank: W) -> W {
            self.by_sign(rank ^ self.always)
        }

        fn by_sign(self, bits: W) -> W {
            bits ^ ((bits >> (W::BITS - 1)).wrapping_neg() & self.if_negative)
        }
    }
}
