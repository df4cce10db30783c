//! The shared-memory buffer in which a block reorders a tile of keys, stored as 32-bit words.

use crate::prelude::*;

#[device]
pub const WORDS: usize = 4096;

/// For 64-bit keys, the first half holds the low words and the second half the high words.
///
/// The digit counters use the same memory before the keys do. Separate arrays would take over 24 KiB,
/// and NVIDIA's Vulkan driver gives all the blocks on a multiprocessor only 48 KiB between them.
#[device]
pub type Stage = [Atomic<u32>; WORDS];

#[device]
fn word<W: Integer>(stage: &Stage, at: usize, part: u32) -> &Atomic<u32> {
    let len = WORDS * 32 / W::BITS as usize;
    &stage[part as usize * len + at % len]
}

#[device]
pub fn set_key<W: Integer>(stage: &Stage, at: usize, key: W) {
    for part in 0..W::BITS / 32 {
        word::<W>(stage, at, part).store((key >> (32 * part)).to_usize() as u32);
    }
}

#[device]
pub fn key_at<W: Integer>(stage: &Stage, at: usize) -> W {
    let mut key = W::ZERO;
    for part in 0..W::BITS / 32 {
        key |= W::from_usize(word::<W>(stage, at, part).load() as usize) << (32 * part);
    }
    key
}
