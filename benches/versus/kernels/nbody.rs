//! The pull of every body on every other, through tiles of shared memory.

use sarek::prelude::*;

#[device]
pub const BLOCK: usize = 256;

/// A body is its position and then its mass. Their number is a multiple of `BLOCK`.
#[kernel(block = BLOCK, fast_math)]
pub fn nbody(softening: f32, bodies: &[[f32; 4]], pulls: &mut [[f32; 4]]) {
    let tile = shared::<[[f32; 4]; BLOCK]>();
    let (i, t) = (global_id().x, thread_id().x);
    let [x, y, z, _] = bodies[i];
    let (mut ax, mut ay, mut az) = (0.0f32, 0.0f32, 0.0f32);
    for start in (0..bodies.len()).step_by(BLOCK) {
        tile[t] = bodies[start + t];
        barrier();
        #[unroll(64)]
        for &[other_x, other_y, other_z, mass] in tile.iter() {
            let (dx, dy, dz) = (other_x - x, other_y - y, other_z - z);
            let squared = dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, softening)));
            let inverse = squared.sqrt().recip();
            let scale = mass * inverse * (inverse * inverse);
            ax = dx.mul_add(scale, ax);
            ay = dy.mul_add(scale, ay);
            az = dz.mul_add(scale, az);
        }
        barrier();
    }
    pulls[i] = [ax, ay, az, 0.0];
}
