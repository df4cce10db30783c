//! Traits of the number types.

#[sarek::device]
pub mod items {
    use core::ops::{Add, Mul, Sub};

    pub trait Ring: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
        const ZERO: Self;
        const ONE: Self;

        fn doubled(self) -> Self {
            self * (Self::ONE + Self::ONE)
        }
    }

    impl Ring for u8 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i8 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u16 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i16 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u32 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i32 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u64 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i64 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for usize {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for isize {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for f32 {
        const ZERO: Self = 0.0;
        const ONE: Self = 1.0;
    }

    impl Ring for f64 {
        const ZERO: Self = 0.0;
        const ONE: Self = 1.0;
    }

    /// Settles what Rust leaves open about floats.
    pub trait Specified: Ring + PartialOrd {
        const QUIET_NAN: Self;

        /// `min`, with one result for zeros of either sign.
        fn least(self, other: Self) -> Self;

        /// `max`, likewise.
        fn most(self, other: Self) -> Self;
    }

    impl Specified for f32 {
        const QUIET_NAN: Self = f32::NAN;

        fn least(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.min(other)
            }
        }

        fn most(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.max(other)
            }
        }
    }

    impl Specified for f64 {
        const QUIET_NAN: Self = f64::NAN;

        fn least(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.min(other)
            }
        }

        fn most(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.max(other)
            }
        }
    }

    /// Makes all NaNs the same one.
    #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
    pub fn tidy<T: Specified>(value: T) -> T {
        if value == value { value } else { T::QUIET_NAN }
    }
}
