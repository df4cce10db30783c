//! MinHash signatures: the least FNV-1a hash of a document's 4-byte shingles, for each of 64 seeds.

use crate::prelude::*;

#[kernel(block = 64)]
fn min_hash(starts: &[u32], text: &[u8], seeds: &[u64], signatures: &mut [u64]) {
    let document = block_id().x;
    let t = thread_id().x;
    let mut least = u64::MAX;
    for i in starts[document] as usize..starts[document + 1] as usize - 3 {
        let mut hash = seeds[t];
        for j in i..i + 4 {
            hash = (hash ^ text[j] as u64).wrapping_mul(0x100_0000_01b3);
        }
        least = least.min(hash);
    }
    signatures[document * 64 + t] = least;
}

pub fn draft(scale: Scale) -> Draft {
    let (documents, len) = scale.pick((3, 20), (6000, 300));
    Draft::blocks(min_hash::compiled(), documents)
        .indexed(documents + 1, |i, rng| {
            (i * len + rng.usize(..len / 2)) as u32
        })
        .input((documents + 1) * len, |rng| rng.u8(b'a'..=b'z'))
        .input(64, |rng| rng.u64(..))
        .output::<u64>(documents * 64)
}
