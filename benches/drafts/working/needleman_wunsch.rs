//! Scores the alignment of two sequences in each block, one antidiagonal at a time.

use crate::prelude::*;

#[device]
const LEN: usize = 64;

#[kernel(block = LEN)]
fn needleman_wunsch(gap: i16, similarity: &[i8], a: &[u8], b: &[u8], scores: &mut [i16]) {
    let table = shared::<[[i16; LEN + 1]; LEN + 1]>();
    let pair = block_id().x;
    let t = thread_id().x;
    if t == 0 {
        table[0][0] = 0;
    }
    table[0][t + 1] = -gap * (t as i16 + 1);
    table[t + 1][0] = -gap * (t as i16 + 1);
    barrier();
    for diagonal in 0..2 * LEN - 1 {
        if t <= diagonal && diagonal - t < LEN {
            let j = diagonal - t;
            let alike = similarity[a[pair * LEN + t] as usize * 24 + b[pair * LEN + j] as usize];
            let skipped = table[t][j + 1].max(table[t + 1][j]) - gap;
            table[t + 1][j + 1] = skipped.max(table[t][j] + alike as i16);
        }
        barrier();
    }
    if t == 0 {
        scores[pair] = table[LEN][LEN];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let pairs = scale.pick(2, 15_000);
    Draft::blocks(needleman_wunsch::compiled(), pairs)
        .values([3i16])
        .input(24 * 24, |rng| rng.i8(-4..8))
        .input(pairs * LEN, |rng| rng.u8(..24))
        .input(pairs * LEN, |rng| rng.u8(..24))
        .output::<i16>(pairs)
}
