//! Lists the particles of its own cell that are within a radius of each particle.

use crate::prelude::*;

#[device]
const MOST: usize = 16;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    x: f32,
    y: f32,
    z: f32,
    cell: u32,
}

#[kernel(block = 128)]
fn neighbours(
    n: usize,
    radius: f32,
    particles: &[Particle],
    cell_starts: &[u32],
    lists: &mut [u32],
    counts: &mut [u32],
) {
    let i = global_id().x;
    if i >= n {
        return;
    }
    let p = particles[i];
    let mut count = 0;
    for j in cell_starts[p.cell as usize] as usize..cell_starts[p.cell as usize + 1] as usize {
        let q = particles[j];
        let (dx, dy, dz) = (q.x - p.x, q.y - p.y, q.z - p.z);
        if j != i && dx * dx + dy * dy + dz * dz < radius * radius && count < MOST {
            lists[count * n + i] = j as u32;
            count += 1;
        }
    }
    counts[i] = count as u32;
}

pub fn draft(scale: Scale) -> Draft {
    let (cells, per_cell) = scale.pick((8, 20), (3000, 200));
    let n = cells * per_cell;
    Draft::threads(neighbours::compiled(), n)
        .ints([n])
        .values([0.25f32])
        .indexed(n, |i, rng| Particle {
            x: coarse(rng),
            y: coarse(rng),
            z: coarse(rng),
            cell: (i / per_cell) as u32,
        })
        .indexed(cells + 1, |cell, _| (cell * per_cell) as u32)
        .output::<u32>(MOST * n)
        .output::<u32>(n)
}
