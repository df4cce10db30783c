//! The smallest useful kernel: `y = a * x + y`, one element for each thread.

mod common;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use sarek::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

/// Computes y = a * x + y on the best device, and compares each element with the host's answer.
#[derive(Parser)]
struct Options {
    /// How many elements x and y have
    #[arg(short, default_value_t = 1_000_000)]
    n: u32,
    /// The factor
    #[arg(short, default_value_t = 0.1, allow_negative_numbers = true)]
    a: f32,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options { n, a } = Options::parse();
    let x: Vec<f32> = (0..n).map(|i| i as f32).collect();
    let y: Vec<f32> = x.iter().map(|x| x.sqrt()).collect();

    let gpu = Device::best()?;
    let mut sums = gpu.upload(&y)?;
    saxpy::launch(&gpu, Grid::threads(x.len()), a, &gpu.upload(&x)?, &mut sums)?;

    // A kernel rounds as the host does, so the comparison needs no tolerance.
    for (i, sum) in sums.to_vec()?.into_iter().enumerate() {
        let expected = y[i] + a * x[i];
        let agrees = sum == expected || (sum.is_nan() && expected.is_nan());
        ensure!(agrees, "element {i} is {sum}, but the host says {expected}");
    }
    println!("{gpu}: all {n} elements equal the host's");
    Ok(())
}
