//! The softmax of attention scores up to each row's own position, with a subgroup for each row.

use crate::prelude::*;

#[kernel]
fn causal_softmax(rows: usize, time: usize, scores: &[f32], out: &mut [f32]) {
    let first = block_id().x * subgroup::count() + subgroup::id();
    for row in (first..rows).step_by(grid_dim().x * subgroup::count()) {
        let len = row % time + 1;
        let mut top = f32::MIN;
        for i in (subgroup::lane()..len).step_by(subgroup::size()) {
            top = top.max(scores[row * time + i]);
        }
        top = subgroup::max(top);
        let mut sum = 0.0;
        for i in (subgroup::lane()..len).step_by(subgroup::size()) {
            sum += (scores[row * time + i] - top).exp();
        }
        sum = subgroup::sum(sum);
        for i in (subgroup::lane()..len).step_by(subgroup::size()) {
            out[row * time + i] = (scores[row * time + i] - top).exp() / sum;
        }
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, time) = scale.pick((45, 40), (24 * 1024, 1024));
    Draft::threads(causal_softmax::compiled(), 32 * rows)
        .ints([rows, time])
        .input(rows * time, |rng| 4.0 * signed(rng))
        .output::<f32>(rows * time)
}
