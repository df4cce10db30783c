//! Philox4x32-10, the counter-based random number generator of Salmon, Moraes, Dror and Shaw.
//!
//! Ten rounds of multiplication and XOR turn a 128-bit counter and a 64-bit key into four random words.
//! The key is the seed, and the counter is a stream's number and a position in it. So a thread can
//! start anywhere in any stream, with no state in memory.

pub use philox::Philox;

#[sarek::device]
mod philox {
    const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
    const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

    /// The Philox4x32-10 generator, for kernels and the host. It is not fit for cryptography.
    ///
    /// It costs nothing to start, so each thread makes a stream of its own. Every device gives the
    /// same numbers.
    ///
    /// ```
    /// use sarek::algorithms::Philox;
    /// use sarek::prelude::*;
    ///
    /// #[kernel]
    /// fn noise(seed: u64, #[each] y: &mut f32) {
    ///     *y = Philox::new(seed, global_id().x as u64).next_f32();
    /// }
    ///
    /// let gpu = Device::best()?;
    /// let mut y = gpu.zeros(8)?;
    /// noise::launch(&gpu, 42, &mut y)?;
    /// assert_eq!(y.to_vec()?[5], Philox::new(42, 5).next_f32());
    /// # Ok::<(), sarek::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug)]
    pub struct Philox {
        seed: u64,
        stream: u64,
        next_block: u64,
        /// The latest block. Its first `left` words are still unused.
        words: [u32; 4],
        left: u32,
    }

    impl Philox {
        /// The start of one of a seed's streams.
        pub fn new(seed: u64, stream: u64) -> Self {
            Self::at(seed, stream, 0)
        }

        /// A stream as it is after this many `blocks` of four `u32`s, without making them.
        pub fn at(seed: u64, stream: u64, blocks: u64) -> Self {
            Self {
                seed,
                stream,
                next_block: blocks,
                words: [0; 4],
                left: 0,
            }
        }

        /// The Philox function itself. A stream uses its seed as `key`. Its `counter` is the block's
        /// number and then the stream's number, each with the low word first.
        pub fn block(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
            #[unroll]
            for _ in 0..10 {
                let a = halves(MULTIPLIERS[0] * u64::from(counter[0]));
                let b = halves(MULTIPLIERS[1] * u64::from(counter[2]));
                counter = [
                    b[1] ^ counter[1] ^ key[0],
                    b[0],
                    a[1] ^ counter[3] ^ key[1],
                    a[0],
                ];
                key = [
                    key[0].wrapping_add(KEY_STEPS[0]),
                    key[1].wrapping_add(KEY_STEPS[1]),
                ];
            }
            counter
        }

        /// The next 32 random bits.
        pub fn next_u32(&mut self) -> u32 {
            if self.left == 0 {
                let ([a, b], [c, d]) = (halves(self.next_block), halves(self.stream));
                self.words = Self::block([a, b, c, d], halves(self.seed));
                self.next_block = self.next_block.wrapping_add(1);
                self.left = 4;
            }
            // Shifting the words keeps them in registers. A run-time index would put them in memory.
            let [word, a, b, c] = self.words;
            self.words = [a, b, c, 0];
            self.left -= 1;
            word
        }

        /// The next two `u32`s, the low one first.
        pub fn next_u64(&mut self) -> u64 {
            let low = u64::from(self.next_u32());
            u64::from(self.next_u32()) << 32 | low
        }

        /// A multiple of 2^-24, from 0 up to but not including 1.
        pub fn next_f32(&mut self) -> f32 {
            (self.next_u32() >> 8) as f32 * (f32::EPSILON / 2.0)
        }

        /// A multiple of 2^-53, from 0 up to but not including 1.
        pub fn next_f64(&mut self) -> f64 {
            (self.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0)
        }
    }

    fn halves(value: u64) -> [u32; 2] {
        [value as u32, (value >> 32) as u32]
    }
}
