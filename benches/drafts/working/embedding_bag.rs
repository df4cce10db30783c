//! The mean of the table's rows that a bag names, with a block for each bag.

use crate::prelude::*;

#[kernel(block = 128)]
fn embedding_bag(bag_size: usize, ids: &[u32], table: &[f32], out: &mut [f32]) {
    let bag = block_id().x;
    let t = thread_id().x;
    let mut sum = 0.0;
    for k in 0..bag_size {
        let row = &table[ids[bag * bag_size + k] as usize * 128..][..128];
        sum += row[t];
    }
    out[bag * 128 + t] = sum / bag_size as f32;
}

pub fn draft(scale: Scale) -> Draft {
    let (bags, bag_size, rows) = scale.pick((4, 5, 20), (30_000, 26, 100_000));
    Draft::blocks(embedding_bag::compiled(), bags)
        .ints([bag_size])
        .input(bags * bag_size, |rng| rng.u32(..rows as u32))
        .input(rows * 128, signed)
        .output::<f32>(bags * 128)
}
