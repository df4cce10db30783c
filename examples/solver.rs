//! Solves several small Poisson problems at once, which takes thousands of tiny launches. The same
//! loop runs with each launch on its own, through the launch window, and as a recorded graph.

mod common;

use std::f32::consts::PI;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use sarek::prelude::*;

/// The five-point Laplacian, negated, of an `n` by `n` plate whose edges are held at zero.
#[device]
fn laplacian(n: usize, u: &[f32], at: usize) -> f32 {
    let (row, column) = (at / n, at % n);
    let left = if column > 0 { u[at - 1] } else { 0.0 };
    let right = if column + 1 < n { u[at + 1] } else { 0.0 };
    let above = if row > 0 { u[at - n] } else { 0.0 };
    let below = if row + 1 < n { u[at + n] } else { 0.0 };
    4.0 * u[at] - left - right - above - below
}

/// Polyak's heavy-ball method: the step keeps some of the last one, and leans towards the residual.
#[kernel]
fn steer(n: u32, [rate, momentum]: [f32; 2], u: &[f32], #[each] f: f32, #[each] step: &mut f32) {
    *step = momentum * *step + rate * (f - laplacian(n as usize, u, global_id().x));
}

#[kernel]
fn advance(#[each] step: f32, #[each] u: &mut f32) {
    *u += step;
}

/// One problem: find `u` such that its Laplacian is `f`.
struct Plate {
    n: u32,
    solution: Vec<f32>,
    f: Buffer<f32>,
    u: Buffer<f32>,
    step: Buffer<f32>,
    tuning: [f32; 2],
}

impl Plate {
    /// A problem whose answer is known, since `f` is made from it.
    fn new(gpu: &Device, n: u32) -> Result<Self> {
        let (side, len) = (n as usize, (n * n) as usize);
        let bump = |at: usize| {
            let [x, y] = [at % side, at / side].map(|index| (index + 1) as f32 / (n + 1) as f32);
            x * (PI * x).sin() * (2.0 * PI * y).sin()
        };
        let solution: Vec<f32> = (0..len).map(bump).collect();
        let f: Vec<f32> = (0..len).map(|at| laplacian(side, &solution, at)).collect();
        // The best rate and momentum follow from the Laplacian's extreme eigenvalues.
        let spread = (PI / (n + 1) as f32).sin();
        Ok(Self {
            n,
            solution,
            f: gpu.upload(&f)?,
            u: gpu.zeros(len)?,
            step: gpu.zeros(len)?,
            tuning: [0.5 / (1.0 + spread), (1.0 - spread) / (1.0 + spread)],
        })
    }
}

/// One iteration. Within each loop the launches are independent, so they can be fused.
fn iterate(gpu: &Device, plates: &mut [Plate]) -> sarek::Result<()> {
    for plate in &mut *plates {
        steer::launch(
            gpu,
            plate.n,
            plate.tuning,
            &plate.u,
            &plate.f,
            &mut plate.step,
        )?;
    }
    for plate in plates {
        advance::launch(gpu, &plate.step, &mut plate.u)?;
    }
    Ok(())
}

/// The iterations in one recording.
const RECORDED: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Singly,
    Window,
    Graph,
}

/// Solves every plate from zero, and gives the time and the answers.
fn solve(
    gpu: &Device,
    plates: &mut [Plate],
    iterations: u32,
    way: Way,
) -> Result<(Duration, Vec<Vec<f32>>)> {
    gpu.set_fusion(way != Way::Singly)?;
    // Kernels are built before the clock starts. The window fuses a sequence that has repeated, and
    // the fused kernel is specialised once that has run for a while. Both happen in the background.
    let several = |plates: &mut [Plate]| (0..RECORDED).try_for_each(|_| iterate(gpu, plates));
    let graph = (way == Way::Graph)
        .then(|| gpu.record(|| several(plates)))
        .transpose()?;
    let progress = |plates: &mut [Plate]| match &graph {
        Some(graph) => graph.replay(),
        None => several(plates),
    };
    for _ in 0..iterations / RECORDED {
        progress(plates)?;
        gpu.wait_for_builds();
    }
    for plate in &mut *plates {
        plate.u.fill(0.0)?;
        plate.step.fill(0.0)?;
    }
    gpu.sync()?;

    let start = Instant::now();
    (0..iterations / RECORDED).try_for_each(|_| progress(plates))?;
    gpu.sync()?;
    let elapsed = start.elapsed();
    let answers = plates.iter().map(|plate| plate.u.to_vec());
    Ok((elapsed, answers.collect::<Result<_, _>>()?))
}

/// Solves Poisson's equation on several small plates in three ways, and compares their times.
#[derive(Parser)]
struct Options {
    /// How many plates there are. Each is two points wider than the last
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=64))]
    plates: u32,
    /// The points along each side of the first plate
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..=256))]
    side: u32,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options {
        plates: count,
        side,
    } = Options::parse();
    let gpu = Device::best()?;
    let plates = (0..count).map(|at| Plate::new(&gpu, side + 2 * at));
    let mut plates = plates.collect::<Result<Vec<_>>>()?;
    let iterations = (8 * (side + 2 * count)).next_multiple_of(RECORDED);
    println!(
        "{gpu}: {count} plates, {iterations} iterations, {} launches",
        2 * count * iterations
    );

    let (baseline, answers) = solve(&gpu, &mut plates, iterations, Way::Singly)?;
    println!("  launched singly     {baseline:>9.2?}");
    for (name, way) in [
        ("through the window", Way::Window),
        ("as a recorded graph", Way::Graph),
    ] {
        let (elapsed, same) = solve(&gpu, &mut plates, iterations, way)?;
        ensure!(same == answers, "the answers {name} differ");
        println!(
            "  {name:<19} {elapsed:>9.2?}, {:.1} times as fast",
            baseline.div_duration_f64(elapsed)
        );
    }
    let pairs = plates
        .iter()
        .zip(&answers)
        .flat_map(|(plate, u)| plate.solution.iter().zip(u));
    let error = pairs
        .map(|(exact, found)| (exact - found).abs())
        .max_by(f32::total_cmp);
    let error = error.unwrap_or_default();
    ensure!(
        error < 1e-3,
        "the solver did not converge: its error is {error}"
    );
    println!("All three give the same answers, whose largest error is {error:.1e}.");
    Ok(())
}
