//! A histogram of bytes: bound by atomics in shared memory.

use std::array;

use rng::Rng;

use super::{CHUNK, prelude::*};
use crate::kernels::histogram::{BINS, histogram as kernel};

/// About how many bytes each thread counts.
const PER_THREAD: usize = 512;

pub fn histogram(race: &Race) -> Result<Row> {
    let bytes = race.size.pick(200_000, 1 << 23, 1 << 28);
    let data = draw(0, bytes / 4, Rng::next_u32);
    let threads = bytes / PER_THREAD;
    let count = |words: &[u32]| {
        let mut counts = [0u32; BINS];
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        bytes.for_each(|byte| counts[usize::from(byte)] += 1);
        counts
    };
    let counts = data.par_chunks(CHUNK).map(count);
    let expected = counts.reduce(|| [0; BINS], |a, b| array::from_fn(|bin| a[bin] + b[bin]));
    race.run(Workload {
        size: format!("{bytes} bytes"),
        work: Work::Bytes(bytes),
        sarek: &|gpu| {
            let data = gpu.upload(quads(&data))?;
            Ok(trial(gpu.zeros(BINS)?, move |counts| {
                kernel::launch(gpu, Grid::threads(threads), &data, counts)
            }))
        },
        cuda: &|module| {
            let call = module.call("histogram", (threads, 1), (BINS, 1))?;
            let call = call.int(bytes / 16).input(&data)?;
            // SAFETY: the data has that many bytes, and there is a count for each thread of a block.
            Ok(unsafe { call.writing([module.zeros(BINS)?]) })
        },
        rayon: None,
        verify: &|counts| equal(counts, &expected),
    })
}
