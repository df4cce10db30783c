//! Reductions over a block of 256 threads, which give every thread the result.

use sarek::prelude::*;

#[device]
fn reduce(value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (partial, t) = (shared::<[f32; 256]>(), thread_id().x);
    partial[t] = value;
    barrier();
    for step in 1..9 {
        let half = 256 >> step;
        if t < half {
            partial[t] = combine(partial[t], partial[t + half]);
        }
        barrier();
    }
    partial[0]
}

#[device]
pub fn sum(value: f32) -> f32 {
    reduce(value, |a, b| a + b)
}

#[device]
pub fn max(value: f32) -> f32 {
    reduce(value, f32::max)
}
