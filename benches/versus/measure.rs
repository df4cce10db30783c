//! Verifies and times one workload's contenders. Never knows what the workload computes.

use std::time::Duration;

use anyhow::{Context, Result};
use sarek::Device;

use crate::nvcc::Nvcc;
use crate::workload::{Size, Work, Workload};

/// Launches between one pair of timestamps, which spreads the cost of starting an idle device.
pub const BATCH: u32 = 20;

/// Who runs, and how much.
pub struct Plan {
    pub nvcc: Option<Nvcc>,
    pub devices: Vec<Device>,
    pub size: Size,
    pub rounds: usize,
}

pub struct Row {
    pub name: &'static str,
    pub size: String,
    pub work: Work,
    pub nvcc: Option<Timing>,
    /// One for each of the plan's devices.
    pub sarek: Vec<Timing>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// The median time of one launch.
    pub seconds: f64,
    /// The distance between the quartiles, as a fraction of the median.
    pub spread: f64,
}

/// Times one batch of launches.
type Contender<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

pub fn measure<W: Workload>(plan: &Plan) -> Result<Row> {
    let workload = W::new(plan.size);
    let mut contenders = Vec::new();
    for gpu in &plan.devices {
        contenders.push(enter_sarek(&workload, gpu).with_context(|| format!("on {gpu}"))?);
    }
    if let Some(nvcc) = &plan.nvcc {
        contenders.push(enter_cuda(&workload, nvcc).context("in CUDA C++")?);
    }
    let mut sarek = take_turns(&mut contenders, plan.rounds)?;
    Ok(Row {
        name: W::NAME,
        size: workload.describe(),
        work: workload.work(),
        nvcc: plan.nvcc.as_ref().and_then(|_| sarek.pop()),
        sarek,
    })
}

fn enter_sarek<'a>(workload: &impl Workload, gpu: &'a Device) -> Result<Contender<'a>> {
    let mut trial = workload.sarek(gpu)?;
    trial.launch(1)?;
    workload.verify(&trial.output.to_vec()?)?;
    Ok(Box::new(move || Ok(gpu.time(|| trial.launch(BATCH))?)))
}

fn enter_cuda<W: Workload>(workload: &W, nvcc: &Nvcc) -> Result<Contender<'static>> {
    let module = nvcc.build(W::CUDA)?;
    let mut trial = workload.cuda(&module)?;
    trial.launch(1)?;
    let output = module.stream.clone_dtoh(&trial.output)?;
    module.stream.synchronize()?;
    workload.verify(&output)?;
    Ok(Box::new(move || module.time(|| trial.launch(BATCH))))
}

/// Each round starts with the next contender, so that none always follows the same one. A first
/// round brings the device up to speed, and is not counted.
fn take_turns(contenders: &mut [Contender], rounds: usize) -> Result<Vec<Timing>> {
    let count = contenders.len();
    let mut samples = vec![Vec::new(); count];
    for round in 0..=rounds {
        for turn in 0..count {
            let who = (round + turn) % count;
            let time = contenders[who]()?;
            if round > 0 {
                samples[who].push(time.as_secs_f64() / f64::from(BATCH));
            }
        }
    }
    Ok(samples.into_iter().map(summarise).collect())
}

fn summarise(mut samples: Vec<f64>) -> Timing {
    samples.sort_by(f64::total_cmp);
    let [low, seconds, high] = [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4]);
    let spread = (high - low) / seconds;
    Timing { seconds, spread }
}
