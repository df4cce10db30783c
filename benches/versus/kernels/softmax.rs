//! The softmax of each row. A block holds its row in registers, and so reads it once.

use std::array;

use sarek::prelude::*;

#[device]
pub const BLOCK: usize = 256;

/// How many groups of four each thread holds.
#[device]
pub const QUADS: usize = 4;

#[kernel(block = BLOCK)]
pub fn softmax(x: &[[f32; 4]], y: &mut [[f32; 4]]) {
    let first = block_id().x * BLOCK * QUADS + thread_id().x;
    let mine: [[f32; 4]; QUADS] = array::from_fn(|k| x[first + k * BLOCK]);
    let mut max = f32::NEG_INFINITY;
    for quad in mine {
        for value in quad {
            max = max.max(value);
        }
    }
    let max = block::max(max);
    let mine = mine.map(|quad| quad.map(|value| (value - max).exp()));
    let mut sum = 0.0;
    for quad in mine {
        for value in quad {
            sum += value;
        }
    }
    let scale = 1.0 / block::sum(sum);
    for k in 0..QUADS {
        y[first + k * BLOCK] = mine[k].map(|value| value * scale);
    }
}
