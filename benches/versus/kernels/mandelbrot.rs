//! Escape counts of the Mandelbrot set, one pixel for each thread.

use sarek::prelude::*;

#[device]
pub fn escape_count(column: usize, row: usize, step: f32, limit: u32) -> u32 {
    let re = (column as f32).mul_add(step, -2.0);
    let im = (row as f32).mul_add(step, -1.25);
    let (mut x, mut y, mut count) = (0.0f32, 0.0f32, 0);
    while count < limit && x.mul_add(x, y * y) <= 4.0 {
        (x, y) = (x.mul_add(x, (-y).mul_add(y, re)), (x + x).mul_add(y, im));
        count += 1;
    }
    count
}

#[kernel(block = (16, 16))]
pub fn mandelbrot(n: usize, step: f32, limit: u32, counts: &mut [u32]) {
    let id = global_id();
    if id.x < n && id.y < n {
        counts[id.y * n + id.x] = escape_count(id.x, id.y, step, limit);
    }
}
