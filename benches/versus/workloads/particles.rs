//! A particle update, as an array of structs and as a struct of arrays: bound by memory. Both layouts
//! count only the bytes of the fields that they use, so that their rates are comparable.

use cudarc::driver::DeviceRepr;

use super::{CHUNK, prelude::*};
use crate::kernels::particles::{self as kernels, Particle, advance};

const DT: f32 = 0.01;

/// Six fields are read, and three written.
const BYTES_USED: usize = 36;

// SAFETY: it is eight `f32`s in C's layout, like the C++ struct.
unsafe impl DeviceRepr for Particle {}

fn particles(race: &Race) -> Vec<Particle> {
    let n = race.size.pick(3_001, 1 << 23, 1 << 23);
    let particle = |&[x, y, z, mass, vx, vy, vz, charge]: &[f32; 8]| Particle {
        x,
        y,
        z,
        mass,
        vx,
        vy,
        vz,
        charge,
    };
    random(0, 8 * n)
        .as_chunks()
        .0
        .par_iter()
        .map(particle)
        .collect()
}

fn advance_all(particles: &mut [Particle]) {
    particles.par_iter_mut().for_each(|each| advance(each, DT));
}

pub fn particles_aos(race: &Race) -> Result<Row> {
    let start = particles(race);
    let n = start.len();
    let expected = after(start.clone(), advance_all);
    race.run(Workload {
        size: format!("{n} of 32 bytes"),
        work: Work::Bytes(BYTES_USED * n),
        sarek: &|gpu| {
            Ok(trial(gpu.upload(&start)?, move |particles| {
                kernels::particles_aos::launch(gpu, Grid::threads(n), DT, particles)
            }))
        },
        cuda: &|module| {
            let call = module.call("particles_aos", (n, 1), (256, 1))?;
            // SAFETY: there are `n` particles.
            Ok(unsafe { call.int(n).value(DT).writing([module.upload(&start)?]) })
        },
        rayon: Some(&|| on_host(start.clone(), advance_all)),
        verify: &|particles| equal(particles, &expected),
    })
}

pub fn particles_soa(race: &Race) -> Result<Row> {
    let start = particles(race);
    let n = start.len();
    let expected = after(start.clone(), advance_all);
    let column = |field: fn(&Particle) -> f32| start.par_iter().map(field).collect::<Vec<_>>();
    let (x, y, z) = (column(|p| p.x), column(|p| p.y), column(|p| p.z));
    let (vx, vy, vz) = (column(|p| p.vx), column(|p| p.vy), column(|p| p.vz));
    let host = |positions: &mut [f32]| {
        let (x, rest) = positions.split_at_mut(n);
        let (y, z) = rest.split_at_mut(n);
        let axes = [(x, &vx), (y, &vy), (z, &vz)].into_par_iter();
        let chunks = axes.flat_map(|(x, v)| x.par_chunks_mut(CHUNK).zip(v.par_chunks(CHUNK)));
        chunks.for_each(|(x, v)| {
            x.iter_mut()
                .zip(v)
                .for_each(|(x, v)| *x = v.mul_add(DT, *x))
        });
    };
    let gather = |positions: Vec<f32>| {
        let moved = |(i, &old): (usize, &Particle)| {
            let [x, y, z] = [0, 1, 2].map(|axis| positions[axis * n + i]);
            Particle { x, y, z, ..old }
        };
        start.par_iter().enumerate().map(moved).collect()
    };
    race.run(Workload {
        size: format!("{n} of 32 bytes"),
        work: Work::Bytes(BYTES_USED * n),
        sarek: &|gpu| {
            Ok(trial(gpu.upload_soa(&start)?, move |particles| {
                kernels::particles_soa::launch(gpu, Grid::threads(n), DT, particles)
            }))
        },
        cuda: &|module| {
            let call = module.call("particles_soa", (n, 1), (256, 1))?;
            let call = call.int(n).value(DT).input(&vx)?.input(&vy)?.input(&vz)?;
            let positions = [module.upload(&x)?, module.upload(&y)?, module.upload(&z)?];
            // SAFETY: each column has `n` elements.
            Ok(converted(unsafe { call.writing(positions) }, gather))
        },
        rayon: Some(&|| converted(on_host([&*x, &y, &z].concat(), host), gather)),
        verify: &|particles| equal(particles, &expected),
    })
}
