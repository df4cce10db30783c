//! The gradient of the cross entropy with respect to the logits.

use crate::prelude::*;

#[kernel]
fn cross_entropy(
    rows: usize,
    classes: usize,
    targets: &[i64],
    log_sums: &[f32],
    logits: &[f32],
    gradients: &mut [f32],
) {
    let i = global_id().x;
    if i < rows * classes {
        let row = i / classes;
        let label = i % classes;
        let probability = (logits[i] - log_sums[row]).exp();
        let wanted = if label as i64 == targets[row] {
            1.0
        } else {
            0.0
        };
        gradients[i] = (probability - wanted) / rows as f32;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, classes) = scale.pick((6, 101), (384, 50_257));
    Draft::threads(cross_entropy::compiled(), rows * classes)
        .ints([rows, classes])
        .input(rows, |rng| rng.i64(0..classes as i64))
        .input(rows, |rng| 11.0 + rng.f32())
        .input(rows * classes, |rng| 3.0 * signed(rng))
        .output::<f32>(rows * classes)
}
