//! Arithmetic on the bit patterns of numbers. Never touches memory.

pub use words::{Word, add, nothing};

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

    /// What changes nothing when it is added. For floats that is -0.0.
    pub fn nothing<W: Word, const FLOAT: bool>() -> W {
        if FLOAT {
            W::ONE << (W::BITS - 1)
        } else {
            W::ZERO
        }
    }
}
