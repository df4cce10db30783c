//! Value profiling: finds the words of a kernel's keys that repeat, and says when a variant is due.
//!
//! All words start out *stable*. The profile tallies each distinct *shape*, which is a key's stable
//! words. When one shape too many turns up, the word that has taken the most values stops being stable,
//! and the tallies start again.
//!
//! ```text
//! (len, step)   (64, 0)  (96, 1)  (64, 2)  ...  (64, 16)    17 shapes, so `step` is dropped
//! (len)         (96)     (64)     (96)     ...              two shapes, and each gets a variant
//! ```
//!
//! A program may settle down later, so all words become stable again after a pause, which doubles each
//! time. The variants that a kernel can ask for therefore grow with the logarithm of its launches.

use super::key::{KeyLayout, agree};
use crate::base::BitSet;

/// The most shapes that a kernel may alternate among.
pub(super) const MAX_SHAPES: usize = 16;

/// A shape is due after this many launches, if they have done [`MIN_WORK`].
const MIN_LAUNCHES: u32 = 3;

/// The threads that those launches must have had in all, as the caller weighs them.
pub(super) const MIN_WORK: u64 = 1 << 20;

/// The launches in the first pause.
const FIRST_PAUSE: u64 = 1024;

#[derive(Default)]
struct Tally {
    launches: u32,
    work: u64,
}

/// What a profile makes of a launch.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Wait,
    /// Build a variant for the stable words of this launch.
    Due,
    /// These words have stopped being stable.
    Dropped(BitSet),
}

/// Its memory is reserved at the start, so that profiling allocates nothing.
pub(super) struct Profile {
    pub stable: BitSet,
    all: BitSet,
    /// One key of each shape, end to end.
    keys: Vec<u64>,
    tallies: Vec<Tally>,
    /// The launches that are left of the pause, or 0 outside one.
    pause: u64,
    next_pause: u64,
}

impl Profile {
    /// A profile of keys that have `len` words.
    pub fn new(len: usize) -> Self {
        Self {
            stable: BitSet::first(len),
            all: BitSet::first(len),
            keys: Vec::with_capacity((MAX_SHAPES + 1) * len),
            tallies: Vec::with_capacity(MAX_SHAPES + 1),
            pause: 0,
            next_pause: FIRST_PAUSE,
        }
    }

    /// Counts any launch towards the end of the pause.
    #[inline]
    pub fn tick(&mut self) {
        if self.pause == 1 {
            self.restart(self.all);
        }
        self.pause = self.pause.saturating_sub(1);
    }

    fn restart(&mut self, stable: BitSet) {
        self.stable = stable;
        self.keys.clear();
        self.tallies.clear();
    }

    /// Tallies a launch that has no variant for its shape.
    #[inline]
    pub fn observe(&mut self, layout: &KeyLayout, key: &[u64], work: u64) -> Verdict {
        if !layout.required.is_subset(self.stable) {
            return Verdict::Wait;
        }
        let mut keys = self.keys.chunks_exact(key.len());
        let shape = keys.position(|other| agree(self.stable, key, other));
        let shape = shape.unwrap_or_else(|| {
            self.keys.extend_from_slice(key);
            self.tallies.push(Tally::default());
            self.tallies.len() - 1
        });
        if shape == MAX_SHAPES {
            return Verdict::Dropped(self.generalize(layout));
        }
        let tally = &mut self.tallies[shape];
        tally.launches += 1;
        tally.work = tally.work.saturating_add(work);
        if tally.launches < MIN_LAUNCHES || tally.work < MIN_WORK {
            return Verdict::Wait;
        }
        *tally = Tally::default();
        Verdict::Due
    }

    /// Drops the words that have taken the most values, and returns them.
    #[cold]
    fn generalize(&mut self, layout: &KeyLayout) -> BitSet {
        let distinct = |word: usize| {
            let values = || self.keys[word..].iter().step_by(layout.len());
            let is_new = |(at, value)| !values().take(at).any(|earlier| earlier == value);
            values().enumerate().filter(|it| is_new(*it)).count()
        };
        let most = self.stable.iter().map(distinct).max();
        let mut dropped = self.stable.filter(|word| Some(distinct(word)) == most);
        // A grid that follows a changing length takes few values, but is worth little without that length.
        if dropped.iter().any(|word| layout.lengths.contains(word)) {
            dropped = dropped.union(KeyLayout::GRID.filter(|word| distinct(word) > 1));
        }
        if self.pause == 0 {
            self.pause = self.next_pause;
            self.next_pause *= 2;
        }
        self.restart(self.stable.difference(dropped));
        dropped
    }
}
