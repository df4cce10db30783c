//! The largest scores of each column, kept in order by insertion.

use crate::prelude::*;

#[device]
const K: usize = 8;

#[kernel(block = 128)]
fn top_k(rows: usize, cols: usize, scores: &[f32], out: &mut [f32]) {
    let col = global_id().x;
    if col >= cols {
        return;
    }
    let mut best = [f32::MIN; K];
    for row in 0..rows {
        let score = scores[row * cols + col];
        if score > best[K - 1] {
            let mut place = K - 1;
            while place > 0 && best[place - 1] < score {
                best[place] = best[place - 1];
                place -= 1;
            }
            best[place] = score;
        }
    }
    for k in 0..K {
        out[k * cols + col] = best[k];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, cols) = scale.pick((20, 150), (100, 250_000));
    Draft::threads(top_k::compiled(), cols)
        .ints([rows, cols])
        .input(rows * cols, signed)
        .output::<f32>(K * cols)
}
