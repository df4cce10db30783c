//! A small random generator that runs in kernels and on the host alike.
//!
//! It is a crate of its own to show that a kernel can use another crate's `#[device]` items.

pub use pcg::Rng;

/// The PCG32 generator, with 64 bits of state. It is not fit for cryptography.
#[sarek::device]
pub mod pcg {
    use std::ops::Range;

    const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

    /// One stream of random numbers.
    #[derive(Clone, Debug)]
    pub struct Rng {
        state: u64,
        increment: u64,
    }

    impl Rng {
        /// Starts a stream. Give each thread a `stream` of its own.
        pub fn new(seed: u64, stream: u64) -> Self {
            let increment = (stream << 1) | 1;
            let mut rng = Self {
                state: scramble(seed ^ scramble(increment)),
                increment,
            };
            rng.next_u32();
            rng
        }

        /// The next 32 random bits.
        pub fn next_u32(&mut self) -> u32 {
            let old = self.state;
            self.state = old.wrapping_mul(MULTIPLIER).wrapping_add(self.increment);
            let folded = (((old >> 18) ^ old) >> 27) as u32;
            folded.rotate_right((old >> 59) as u32)
        }

        /// A number from 0 up to, but not including, 1.
        pub fn unit(&mut self) -> f32 {
            (self.next_u32() >> 8) as f32 / (1 << 24) as f32
        }

        /// A number spread evenly over `range`.
        pub fn within(&mut self, range: Range<f32>) -> f32 {
            range.start + (range.end - range.start) * self.unit()
        }
    }

    /// SplitMix64's finaliser, which keeps neighbouring seeds and streams from looking alike.
    fn scramble(mut bits: u64) -> u64 {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }
}
