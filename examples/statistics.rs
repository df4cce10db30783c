//! Draws random numbers in a kernel, and describes them with `sarek::algorithms`.

mod common;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use sarek::algorithms::{self, Philox};
use sarek::prelude::*;

/// Estimates the mean and the median distance between two random points in a unit square.
#[derive(Parser)]
struct Options {
    /// How many pairs of points to draw
    #[arg(long, default_value_t = 1 << 22, value_parser = clap::value_parser!(u32).range(1..))]
    pairs: u32,
}

#[kernel]
fn distances(seed: u64, #[each] distance: &mut f32) {
    let mut rng = Philox::new(seed, global_id().x as u64);
    let (x, y) = (
        rng.next_f32() - rng.next_f32(),
        rng.next_f32() - rng.next_f32(),
    );
    *distance = (x * x + y * y).sqrt();
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let pairs = Options::parse().pairs as usize;
    let gpu = Device::best()?;
    let mut samples = gpu.zeros(pairs)?;
    distances::launch(&gpu, 1, &mut samples)?;

    let mean = algorithms::sum(&gpu, &samples)? / pairs as f32;
    algorithms::sort(&gpu, &mut samples)?;
    let median = samples.view(pairs / 2..=pairs / 2)?.to_vec()?[0];

    let exact = (2.0 + 2f32.sqrt() + 5.0 * 1f32.asinh()) / 15.0;
    println!("{pairs} pairs on {gpu}: mean {mean:.4} (exactly {exact:.4}), median {median:.4}");
    // That is six standard errors.
    ensure!(
        (mean - exact).abs() < 1.5 / (pairs as f32).sqrt(),
        "the mean is too far out"
    );
    Ok(())
}
