//! Atomics in arrays and structs, `Atomic<f64>`, nested `#[soa]` elements, `&T` arguments and paired instances.

use sarek::prelude::*;

use crate::harness::on_each_device;

#[device]
#[derive(Debug, Default)]
struct Bin {
    below: u8,
    count: Atomic<u32>,
    sums: [Atomic<f32>; 2],
}

#[kernel]
fn tally(#[each] x: u8, bins: &[Bin]) {
    if let Some(bin) = bins.iter().find(|bin| x < bin.below) {
        bin.count.fetch_add(1);
        bin.sums[usize::from(x % 2)].fetch_add(x.into());
    }
}

#[test]
fn atomics_in_a_struct() {
    on_each_device(|gpu| {
        let bins = gpu.upload(&[4, 200].map(|below| Bin {
            below,
            ..Bin::default()
        }))?;
        tally::launch(gpu, &gpu.upload(&Vec::from_iter(0..=255))?, &bins)?;
        let read = |bin: &Bin| {
            (
                bin.below,
                bin.count.load(),
                bin.sums.each_ref().map(Atomic::load),
            )
        };
        let found = Vec::from_iter(bins.to_vec()?.iter().map(read));
        assert_eq!(found, [(4, 4, [2.0, 4.0]), (200, 196, [9898.0, 9996.0])]);
        Ok(())
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Particle {
    at: (f32, f32),
    owner: Option<u8>,
    speed: (f32, (bool, f32)),
    trail: [u8; 3],
}

#[kernel]
fn deposit(#[each] momentum: [f32; 3], nodes: &[[Atomic<f32>; 3]], totals: &[Atomic<f64>]) {
    for axis in 0..3 {
        nodes[global_id().x % 2][axis].fetch_add(momentum[axis]);
    }
    totals[0].fetch_add(f64::from(momentum[0]) + 1e12);
    totals[1].fetch_min(-(global_id().x as f64));
}

#[test]
fn atomics_in_arrays_and_of_f64() {
    on_each_device(|gpu| {
        let (mut nodes, mut totals) = (gpu.zeros(2)?, gpu.zeros(2)?);
        deposit::launch(
            gpu,
            &gpu.upload(&[[1.0, 2.0, 3.0]; 301])?,
            &mut nodes,
            &mut totals,
        )?;
        assert_eq!(
            nodes.to_vec()?,
            [[151.0, 302.0, 453.0], [150.0, 300.0, 450.0]]
        );
        assert_eq!(totals.to_vec()?, [301.0 * (1e12 + 1.0), -300.0]);
        Ok(())
    });
}

#[device]
fn advance(particle: &mut Particle, wind: &Particle) {
    particle.at.1 += particle.speed.1.1 + wind.speed.0;
    particle.trail[particle.at.1 as usize % 3] += 10;
    particle.trail = particle.trail.map(|step| step + particle.trail[0]);
    particle.owner = particle.owner.xor(wind.owner);
}

#[kernel]
fn drift(wind: &Particle, #[soa] particles: &mut [Particle]) {
    if let Some(particle) = particles.get_mut(global_id().x) {
        advance(particle, wind);
    }
}

#[test]
fn nested_columns_and_a_borrowed_argument() {
    let particle = |n: u8| Particle {
        at: (1.0, n.into()),
        owner: (n % 2 == 1).then_some(n),
        speed: (0.5, (n > 1, 2.0)),
        trail: [n, 1, 2],
    };
    let (wind, before) = (particle(7), [0, 1, 2].map(particle));
    let mut after = before;
    after.iter_mut().for_each(|it| advance(it, &wind));
    on_each_device(|gpu| {
        let mut particles = gpu.upload_soa(&before)?;
        drift::launch(gpu, Grid::threads(3), &wind, &mut particles)?;
        assert_eq!(particles.to_vec()?, after);
        Ok(())
    });
}

/// The cross product would hold `(u8, 4)`, whose constant panics.
#[kernel(instances((T, N) = [(u8, 16), (u32, 4)], STEP = [1, 2]))]
fn count<T: Integer, const STEP: usize, const N: usize>(#[each] y: &mut T) {
    const { assert!(T::BITS as usize * N == 128) };
    *y = T::from_usize(N * STEP);
}

#[test]
fn paired_instances() {
    on_each_device(|gpu| {
        let (mut bytes, mut words) = (gpu.zeros(1)?, gpu.zeros(1)?);
        count::<u8, 2, 16>::launch(gpu, &mut bytes)?;
        count::<u32, 1, 4>::launch(gpu, &mut words)?;
        assert_eq!((bytes.to_vec()?, words.to_vec()?), (vec![32], vec![4]));
        Ok(())
    });
}
