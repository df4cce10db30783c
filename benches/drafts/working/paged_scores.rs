//! Attention scores of a query against a paged cache of `f16` keys, with a block for each page.

use half::f16;

use crate::prelude::*;

#[device]
const WIDTH: usize = 64;

/// The keys in a page, which holds them dimension by dimension.
#[device]
const PAGE: usize = 128;

#[kernel(block = PAGE)]
fn paged_scores(
    pages: usize,
    page_table: &[u32],
    queries: &[f16],
    cache: &[f16],
    scores: &mut [f32],
) {
    let query = shared::<[f16; WIDTH]>();
    let slot = block_id().y * pages + block_id().x;
    let t = thread_id().x;
    if t < WIDTH {
        query[t] = queries[block_id().y * WIDTH + t];
    }
    barrier();
    let keys = &cache[page_table[slot] as usize * WIDTH * PAGE..][..WIDTH * PAGE];
    let mut score = 0.0;
    for d in 0..WIDTH {
        score += query[d].to_f32() * keys[d * PAGE + t].to_f32();
    }
    scores[slot * PAGE + t] = score * 0.125;
}

pub fn draft(scale: Scale) -> Draft {
    let (sequences, pages, cached) = scale.pick((2, 2, 3), (600, 24, 5000));
    Draft::blocks(paged_scores::compiled(), (pages, sequences))
        .ints([pages])
        .input(sequences * pages, |rng| rng.u32(..cached as u32))
        .input(sequences * WIDTH, signed_f16)
        .input(cached * WIDTH * PAGE, signed_f16)
        .output::<f32>(sequences * pages * PAGE)
}
