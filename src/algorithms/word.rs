//! Addition on bit patterns, as integers or as floats, so that sums and scans need only kernels for
//! `u32` and `u64`.

pub use words::{Word, add, identity};

#[sarek::device]
mod words {
    use sarek::prelude::*;

    /// The bits of a 32- or 64-bit number.
    pub trait Word: Integer {
        fn add_as_floats(self, other: Self) -> Self;
    }

    impl Word for u32 {
        fn add_as_floats(self, other: Self) -> Self {
            (f32::from_bits(self) + f32::from_bits(other)).to_bits()
        }
    }

    impl Word for u64 {
        fn add_as_floats(self, other: Self) -> Self {
            (f64::from_bits(self) + f64::from_bits(other)).to_bits()
        }
    }

    pub fn add<W: Word, const FLOAT: bool>(a: W, b: W) -> W {
        if FLOAT {
            a.add_as_floats(b)
        } else {
            a.wrapping_add(b)
        }
    }

    /// The additive identity. For floats that is -0.0, since `-0.0 + 0.0` loses the sign.
    pub fn identity<W: Word, const FLOAT: bool>() -> W {
        if FLOAT {
            W::ONE << (W::BITS - 1)
        } else {
            W::ZERO
        }
    }
}
