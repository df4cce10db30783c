//! One step of a chip's temperature. A cell at an edge is its own neighbour.

use crate::prelude::*;

#[kernel(block = (16, 16))]
fn hotspot(
    rows: usize,
    cols: usize,
    step: f32,
    rx: f32,
    ry: f32,
    rz: f32,
    power: &[f32],
    temp: &[f32],
    next: &mut [f32],
) {
    let x = global_id().x;
    let y = global_id().y;
    if x >= cols || y >= rows {
        return;
    }
    let west = if x > 0 { x - 1 } else { x };
    let east = if x < cols - 1 { x + 1 } else { x };
    let north = if y > 0 { y - 1 } else { y };
    let south = if y < rows - 1 { y + 1 } else { y };
    let here = temp[y * cols + x];
    let across = (temp[y * cols + west] + temp[y * cols + east] - 2.0 * here) / rx;
    let down = (temp[north * cols + x] + temp[south * cols + x] - 2.0 * here) / ry;
    next[y * cols + x] = here + step * (power[y * cols + x] + across + down + (80.0 - here) / rz);
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, cols) = scale.pick((21, 35), (4096, 4096));
    Draft::threads(hotspot::compiled(), (cols, rows))
        .ints([rows, cols])
        .values([0.3f32, 2.5, 3.5, 40.0])
        .input(rows * cols, Rng::f32)
        .input(rows * cols, |rng| 60.0 + 30.0 * rng.f32())
        .output::<f32>(rows * cols)
}
