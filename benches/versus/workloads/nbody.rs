//! All-pairs gravity: bound by arithmetic. Both sides use fast math, for the hardware's reciprocal
//! square root.

use std::array;

use super::prelude::*;
use crate::kernels::nbody::{BLOCK, nbody as kernel};

const SOFTENING: f32 = 0.01;

/// The customary count for one pair of bodies.
const FLOPS_PER_PAIR: usize = 20;

/// How many bodies the host works on side by side.
const LANES: usize = 64;

pub fn nbody(race: &Race) -> Result<Row> {
    let n = race.size.pick(2 * BLOCK, 1 << 12, 1 << 16);
    let bodies = quads(random(0, 4 * n)).iter();
    let bodies: Vec<_> = bodies.map(|&[x, y, z, w]| [x, y, z, 1.5 + w]).collect();
    let groups = bodies.as_chunks().0.par_iter();
    let expected: Vec<_> = groups
        .flat_map_iter(|group| pulls(group, &bodies))
        .collect();
    race.run(Workload {
        size: format!("{n} bodies"),
        work: Work::Flops(FLOPS_PER_PAIR * n * n),
        sarek: &|gpu| {
            let bodies = gpu.upload(&bodies)?;
            Ok(trial(gpu.zeros(n)?, move |pulls| {
                kernel::launch(gpu, Grid::threads(n), SOFTENING, &bodies, pulls)
            }))
        },
        cuda: &|module| {
            let call = module.call("nbody", (n, 1), (BLOCK, 1))?;
            let call = call.int(n).value(SOFTENING).input(&bodies)?;
            // SAFETY: whole blocks cover both buffers.
            Ok(unsafe { call.writing([module.zeros(n)?]) })
        },
        rayon: None,
        // A pull is up to about `n`, and a missed body would move those near it by 20 or more.
        verify: &|pulls| {
            close(
                pulls.as_flattened(),
                expected.as_flattened(),
                1e-5 * n as f32,
            )
        },
    })
}

fn pulls(group: &[[f32; 4]; LANES], bodies: &[[f32; 4]]) -> [[f32; 4]; LANES] {
    let [x, y, z] = [0, 1, 2].map(|axis| group.map(|body| body[axis]));
    let [mut ax, mut ay, mut az] = [[0.0; LANES]; 3];
    for other in bodies {
        for i in 0..LANES {
            let (dx, dy, dz) = (other[0] - x[i], other[1] - y[i], other[2] - z[i]);
            let squared = dx * dx + dy * dy + dz * dz + SOFTENING;
            let scale = other[3] / (squared * squared.sqrt());
            ax[i] += dx * scale;
            ay[i] += dy * scale;
            az[i] += dz * scale;
        }
    }
    array::from_fn(|i| [ax[i], ay[i], az[i], 0.0])
}
