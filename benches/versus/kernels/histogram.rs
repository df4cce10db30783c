//! How often each byte occurs. A block counts in shared memory, and then adds to the totals.

use sarek::prelude::*;

/// Also the threads in a block.
#[device]
pub const BINS: usize = 256;

#[kernel(block = BINS)]
pub fn histogram(data: &[[u32; 4]], counts: &[Atomic<u32>]) {
    let (local, t) = (shared::<[Atomic<u32>; BINS]>(), thread_id().x);
    local[t].store(0);
    barrier();
    for i in (global_id().x..data.len()).step_by(grid_dim().x * BINS) {
        for word in data[i] {
            for byte in word.to_le_bytes() {
                local[usize::from(byte)].fetch_add(1);
            }
        }
    }
    barrier();
    counts[t].fetch_add(local[t].load());
}
