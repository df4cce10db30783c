//! The hash of every value that a function sees.

#[sarek::device]
pub mod items {
    use core::cmp::Ordering;

    use half::{bf16, f16};

    use crate::support::tidy;

    /// Makes `value` count towards the hash.
    pub fn see<T: Digest>(value: T, h: &mut u64) -> T {
        value.digest(h);
        value
    }

    pub fn mix(bits: u64, h: &mut u64) {
        *h = (*h ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (*h >> 29);
    }

    pub trait Digest {
        fn digest(&self, h: &mut u64);

        fn weight(&self) -> u32 {
            let mut h = 7;
            self.digest(&mut h);
            (h >> 32) as u32
        }
    }

    impl Digest for bool {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u8 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i8 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u16 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i16 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u32 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i32 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u64 {
        fn digest(&self, h: &mut u64) {
            mix(*self, h);
        }
    }

    impl Digest for i64 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for usize {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for isize {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for Ordering {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for f32 {
        fn digest(&self, h: &mut u64) {
            mix(tidy(*self).to_bits() as u64, h);
        }
    }

    impl Digest for f64 {
        fn digest(&self, h: &mut u64) {
            mix(tidy(*self).to_bits(), h);
        }
    }

    impl Digest for f16 {
        fn digest(&self, h: &mut u64) {
            mix(
                if self.is_nan() {
                    1 << 16
                } else {
                    self.to_bits() as u64
                },
                h,
            );
        }
    }

    impl Digest for bf16 {
        fn digest(&self, h: &mut u64) {
            mix(
                if self.is_nan() {
                    1 << 16
                } else {
                    self.to_bits() as u64
                },
                h,
            );
        }
    }

    impl<A: Digest, B: Digest> Digest for (A, B) {
        fn digest(&self, h: &mut u64) {
            self.0.digest(h);
            self.1.digest(h);
        }
    }

    impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
        fn digest(&self, h: &mut u64) {
            let (a, b, c) = self;
            a.digest(h);
            b.digest(h);
            c.digest(h);
        }
    }

    impl<T: Digest> Digest for [T] {
        fn digest(&self, h: &mut u64) {
            for element in self {
                element.digest(h);
            }
        }
    }

    impl<T: Digest, const N: usize> Digest for [T; N] {
        fn digest(&self, h: &mut u64) {
            self.as_slice().digest(h);
        }
    }

    impl<T: Digest> Digest for Option<T> {
        fn digest(&self, h: &mut u64) {
            match self {
                Some(value) => value.digest(h),
                None => mix(0xdead, h),
            }
        }
    }
}
