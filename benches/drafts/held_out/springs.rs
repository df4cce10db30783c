//! Damps each particle's velocity, and adds the pull of its springs.

use crate::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Vector {
    x: f32,
    y: f32,
    z: f32,
}

#[kernel]
fn springs(
    n: usize,
    links: usize,
    rest: f32,
    dt: f32,
    others: &[u32],
    positions: &[Vector],
    velocities: &mut [Vector],
) {
    let i = global_id().x;
    if i < n {
        velocities[i].x *= 0.9;
        velocities[i].y *= 0.9;
        velocities[i].z *= 0.9;
        for link in 0..links {
            let j = others[link * n + i] as usize;
            let dx = positions[j].x - positions[i].x;
            let dy = positions[j].y - positions[i].y;
            let dz = positions[j].z - positions[i].z;
            let length = (dx * dx + dy * dy + dz * dz + 1e-6).sqrt();
            let pull = dt * (length - rest) / length;
            velocities[i].x += pull * dx;
            velocities[i].y += pull * dy;
            velocities[i].z += pull * dz;
        }
    }
}

impl Item for Vector {
    const TOLERANCE: f64 = f32::TOLERANCE;

    fn distance(self, other: Self) -> f64 {
        self.x.distance(other.x) + self.y.distance(other.y) + self.z.distance(other.z)
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (n, links) = scale.pick((300, 4), (1_500_000, 12));
    let vector = |rng: &mut Rng| Vector {
        x: signed(rng),
        y: signed(rng),
        z: signed(rng),
    };
    Draft::threads(springs::compiled(), n)
        .ints([n, links])
        .values([0.5f32, 0.05])
        .indexed(links * n, |at, rng| ((at + rng.usize(1..100)) % n) as u32)
        .input(n, vector)
        .in_place(n, vector)
}
