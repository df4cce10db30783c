//! Sorts each block's keys with a bitonic network in shared memory.

use crate::prelude::*;

#[device]
const KEYS: usize = 512;

#[kernel(block = KEYS)]
fn bitonic_sort(keys: &[u32], sorted: &mut [u32]) {
    let tile = shared::<[u32; KEYS]>();
    let t = thread_id().x;
    tile[t] = keys[global_id().x];
    barrier();
    let mut run = 2;
    while run <= KEYS {
        let mut distance = run / 2;
        while distance > 0 {
            let partner = t ^ distance;
            if partner > t {
                let (a, b) = (tile[t], tile[partner]);
                if (a > b) == (t & run == 0) {
                    tile[t] = b;
                    tile[partner] = a;
                }
            }
            barrier();
            distance /= 2;
        }
        run *= 2;
    }
    sorted[global_id().x] = tile[t];
}

pub fn draft(scale: Scale) -> Draft {
    let n = KEYS * scale.pick(2, 8000);
    Draft::threads(bitonic_sort::compiled(), n)
        .input(n, |rng| rng.u32(..))
        .output::<u32>(n)
}
