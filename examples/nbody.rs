//! A star cluster under its own gravity, with every pair of stars summed directly.
//!
//! The leapfrog method keeps the total energy nearly constant, so its drift measures the error.

mod common;

use std::array;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use rng::Rng;
use sarek::prelude::*;

#[device]
const BLOCK: usize = 128;

/// Each star is smeared over this radius, which keeps close encounters finite.
#[device]
const SOFTENING: f32 = 0.05;

#[device]
#[derive(Clone, Copy, Default)]
struct Star {
    position: [f32; 3],
    mass: f32,
}

/// The acceleration that `star` causes at `point`, in units where G is 1.
#[device]
fn pull(star: &Star, point: [f32; 3]) -> [f32; 3] {
    let offset: [f32; 3] = array::from_fn(|axis| star.position[axis] - point[axis]);
    let squared = offset.iter().map(|d| d * d).sum::<f32>() + SOFTENING * SOFTENING;
    let strength = star.mass / (squared * squared.sqrt());
    offset.map(|d| d * strength)
}

/// Changes each velocity by the pull of all stars, which pass through shared memory in tiles.
#[kernel(block = BLOCK)]
fn kick(dt: f32, stars: &[Star], velocities: &mut [[f32; 3]]) {
    let tile = shared::<[Star; BLOCK]>();
    let (i, lane) = (global_id().x, thread_id().x);
    // A star beyond the end has no mass, and so no pull.
    let star_at = |index: usize| stars.get(index).copied().unwrap_or_default();

    let here = star_at(i).position;
    let mut acceleration = [0.0; 3];
    for start in (0..stars.len()).step_by(BLOCK) {
        tile[lane] = star_at(start + lane);
        barrier();
        for star in tile.iter() {
            add_scaled(&mut acceleration, pull(star, here), 1.0);
        }
        barrier();
    }
    if let Some(velocity) = velocities.get_mut(i) {
        add_scaled(velocity, acceleration, dt);
    }
}

/// Moves each star along its velocity.
#[kernel]
fn coast(dt: f32, #[each] velocity: [f32; 3], #[each] star: &mut Star) {
    add_scaled(&mut star.position, velocity, dt);
}

#[device]
fn add_scaled(total: &mut [f32; 3], vector: [f32; 3], scale: f32) {
    for (sum, part) in total.iter_mut().zip(vector) {
        *sum += part * scale;
    }
}

/// Simulates a collapsing star cluster on the best device, and reports how its energy drifts.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    /// How many stars there are
    #[arg(short = 'n', long, default_value_t = 1000, value_parser = value_parser!(u32).range(2..))]
    stars: u32,
    /// How many steps to take
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
    /// The length of a step; the cluster collapses at about time 1.3
    #[arg(long, default_value_t = 0.01)]
    dt: f32,
    /// Fail if the energy drifts by more than this fraction
    #[arg(long, default_value_t = 0.01)]
    tolerance: f64,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options {
        stars: count,
        steps,
        dt,
        tolerance,
    } = Options::parse();
    let mut rng = Rng::new(7, 0);
    let mass = 1.0 / count as f32;
    let (stars, velocities): (Vec<_>, Vec<_>) = (0..count)
        .map(|_| {
            let position = in_ball(&mut rng);
            (Star { position, mass }, in_ball(&mut rng).map(|v| 0.5 * v))
        })
        .unzip();
    let initial = energy(&stars, &velocities);

    let gpu = Device::best()?;
    let (mut stars, mut velocities) = (gpu.upload(&stars)?, gpu.upload(&velocities)?);
    let grid = Grid::threads(stars.len());
    println!("{gpu}: {count} stars with energy {initial:.6}");
    println!(
        "{:>8} {:>8} {:>10} {:>10}",
        "step", "time", "energy", "drift"
    );

    let start = Instant::now();
    let mut worst = 0.0f64;
    for step in 1..=steps {
        coast::launch(&gpu, dt / 2.0, &velocities, &mut stars)?;
        kick::launch(&gpu, grid, dt, &stars, &mut velocities)?;
        coast::launch(&gpu, dt / 2.0, &velocities, &mut stars)?;
        if step % steps.div_ceil(5) == 0 || step == steps {
            let now = energy(&stars.to_vec()?, &velocities.to_vec()?);
            let drift = (now - initial) / initial.abs();
            println!(
                "{step:>8} {:>8.2} {now:>10.6} {drift:>+10.1e}",
                step as f32 * dt
            );
            ensure!(
                drift.abs() <= tolerance,
                "the energy drifted by more than --tolerance {tolerance}; try a smaller --dt"
            );
            worst = worst.max(drift.abs());
        }
    }
    let time = start.elapsed();
    println!("largest energy drift: {worst:.1e}; {time:.2?} with the host's energy sums");
    Ok(())
}

/// A random point within distance 1 of the origin.
fn in_ball(rng: &mut Rng) -> [f32; 3] {
    loop {
        let point = array::from_fn(|_| rng.within(-1.0..1.0));
        if squared_distance(point, [0.0; 3]) < 1.0 {
            return point;
        }
    }
}

/// Kinetic plus potential energy, in `f64` on the host, so that it shares no code with the kernels.
fn energy(stars: &[Star], velocities: &[[f32; 3]]) -> f64 {
    let mut total = 0.0;
    for (i, (star, &velocity)) in stars.iter().zip(velocities).enumerate() {
        let depth = |other: &Star| {
            let squared = squared_distance(star.position, other.position);
            f64::from(other.mass) / (squared + f64::from(SOFTENING).powi(2)).sqrt()
        };
        let potential: f64 = stars[..i].iter().map(depth).sum();
        total += f64::from(star.mass) * (0.5 * squared_distance(velocity, [0.0; 3]) - potential);
    }
    total
}

fn squared_distance(a: [f32; 3], b: [f32; 3]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(&a, b)| (f64::from(a) - f64::from(b)).powi(2))
        .sum()
}
