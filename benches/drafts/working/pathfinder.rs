//! The cheapest path down several rows of a grid. Blocks overlap by a column for each row.

use crate::prelude::*;

#[kernel(block = 256)]
fn pathfinder(cols: i32, steps: i32, wall: &[i32], start: &[i32], end: &mut [i32]) {
    let cost = shared::<[i32; 256]>();
    let t = thread_id().x as i32;
    let x = block_id().x as i32 * (256 - 2 * steps) - steps + t;
    let inside = x >= 0 && x < cols;
    cost[t as usize] = if inside { start[x as usize] } else { i32::MAX };
    barrier();
    for step in 0..steps {
        let active = inside && t > step && t < 255 - step;
        let mut best = 0;
        if active {
            best = cost[(t - 1) as usize]
                .min(cost[t as usize])
                .min(cost[(t + 1) as usize]);
        }
        barrier();
        if active {
            cost[t as usize] = best + wall[(step * cols + x) as usize];
        }
        barrier();
    }
    if inside && t >= steps && t < 256 - steps {
        end[x as usize] = cost[t as usize];
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (cols, steps) = scale.pick((500usize, 5), (1_500_000, 20));
    Draft::blocks(pathfinder::compiled(), cols.div_ceil(256 - 2 * steps))
        .values([cols as i32, steps as i32])
        .input(steps * cols, |rng| rng.i32(0..10))
        .input(cols, |rng| rng.i32(0..10))
        .output::<i32>(cols)
}
