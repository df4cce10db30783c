//! The digit that one radix pass sorts by, and the size of a block's table of digit counters.
//!
//! Each subgroup needs a counter for every digit value, and the table has a fixed size. So a device with
//! smaller subgroups, and thus more of them, gets a narrower digit: 8 bits for subgroups of 32 or 64,
//! and 7, 6 and 5 bits for subgroups of 16, 8 and 4.

pub use digits::{DIGIT_BITS, Digit};

use crate::algorithms::tile::BLOCK;
use crate::prelude::*;

/// The table's rows when the digit is widest.
#[device]
pub const ROWS: usize = 8;

#[device]
pub const COUNTERS: usize = ROWS * BLOCK;

/// The radix: how many values a digit has on a device with this subgroup size.
#[device]
pub fn digits_for(subgroup_size: usize) -> usize {
    (ROWS * subgroup_size).min(BLOCK)
}

#[device]
pub fn clear_counters(counters: &[Atomic<u32>]) {
    for row in 0..ROWS {
        counters[row * BLOCK + thread_id().x].store(0);
    }
    barrier();
}

#[device]
mod digits {
    use sarek::prelude::*;

    use crate::algorithms::order::Order;
    use crate::algorithms::tile::BLOCK;

    /// The width of the widest digit, which has one value for each thread of a block.
    pub const DIGIT_BITS: u32 = BLOCK.ilog2();

    /// The bits of a key's rank that one pass sorts by.
    #[derive(Clone, Copy)]
    pub struct Digit<W> {
        pub order: Order<W>,
        pub shift: u32,
        pub mask: u32,
    }

    impl<W: Integer> Digit<W> {
        pub fn of(self, key: W) -> usize {
            (self.order.rank(key) >> self.shift).to_usize() & (self.mask as usize % BLOCK)
        }
    }
}
