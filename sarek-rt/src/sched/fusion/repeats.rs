//! Counts how often each recent run of launches has been seen, in a set-associative table of hashes with
//! least-recently-used replacement. Its size is fixed, so counting allocates nothing.

use crate::sched::Key;

/// A sequence is fused once it has run this many times.
pub(super) const THRESHOLD: u32 = 16;

/// It remembers `SETS` times `WAYS` sequences.
const SETS: usize = 256;
const WAYS: usize = 4;

/// A sequence's hash and count. Two with one hash are only counted together, which does no harm.
type Tally = (u64, u32);

/// Each set starts with its most recent sequence.
pub(super) struct Repeats(Vec<[Tally; WAYS]>);

fn hash(run: &[Key]) -> u64 {
    let mix = |hash: u64, key: &Key| {
        let product = (hash ^ key.bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    };
    run.iter().fold(!0, mix)
}

impl Repeats {
    pub fn new() -> Self {
        Self(vec![Default::default(); SETS])
    }

    #[inline]
    fn count(&mut self, run: &[Key]) -> &mut u32 {
        let hash = hash(run);
        let set = &mut self.0[hash as usize % SETS];
        let way = set.iter().position(|tally| tally.0 == hash);
        set[..=way.unwrap_or(WAYS - 1)].rotate_right(1);
        if way.is_none() {
            set[0] = (hash, 0);
        }
        &mut set[0].1
    }

    /// Counts a run, and says whether to build its kernels. It says so at each power of the
    /// threshold, so a sequence that found the cache full gets more chances, ever more rarely.
    #[inline]
    pub fn is_due(&mut self, run: &[Key]) -> bool {
        let count = self.count(run);
        *count = count.wrapping_add(1);
        *count > 1 && count.is_power_of_two() && count.ilog2().is_multiple_of(THRESHOLD.ilog2())
    }

    /// Starts counting a run again.
    pub fn restart(&mut self, run: &[Key]) {
        *self.count(run) = 0;
    }

    /// Starts counting every run again.
    pub fn clear(&mut self) {
        self.0.fill(Default::default());
    }
}
