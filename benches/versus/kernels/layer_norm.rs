//! Gives each row a mean of 0 and a variance of 1, then scales and shifts each column. A block
//! holds its row in registers, and so reads it once.

use std::array;

use sarek::prelude::*;

#[device]
pub const BLOCK: usize = 256;

/// How many groups of four each thread holds.
#[device]
pub const QUADS: usize = 4;

#[kernel(block = BLOCK)]
pub fn layer_norm(
    epsilon: f32,
    gains: &[[f32; 4]],
    biases: &[[f32; 4]],
    x: &[[f32; 4]],
    y: &mut [[f32; 4]],
) {
    let (t, width) = (thread_id().x, (BLOCK * QUADS * 4) as f32);
    let first = block_id().x * BLOCK * QUADS + t;
    let mine: [[f32; 4]; QUADS] = array::from_fn(|k| x[first + k * BLOCK]);
    let mut sum = 0.0;
    for quad in mine {
        for value in quad {
            sum += value;
        }
    }
    let mean = block::sum(sum) / width;
    let mine = mine.map(|quad| quad.map(|value| value - mean));
    let mut squares = 0.0;
    for quad in mine {
        for value in quad {
            squares = value.mul_add(value, squares);
        }
    }
    let scale = 1.0 / (block::sum(squares) / width + epsilon).sqrt();
    for k in 0..QUADS {
        let (gain, bias) = (gains[t + k * BLOCK], biases[t + k * BLOCK]);
        y[first + k * BLOCK] = array::from_fn(|j| (mine[k][j] * scale).mul_add(gain[j], bias[j]));
    }
}
