//! Times products, attention and GPT-2 beside PyTorch and Triton, which `peers.py` runs.
//!
//! Both sides draw the same inputs. Both are checked against samples of the result that PyTorch computes
//! in `float32`, and both are timed on the device, as replays of a graph that makes several calls.

#[path = "../../../examples/gpt2/src/model/mod.rs"]
#[allow(dead_code, reason = "the benchmark reads no tokens back")]
mod model;
mod python;
mod workloads;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use sarek::prelude::*;
use sarek::{Backend, Slice};

use crate::field::Field;
use crate::measure::Contender;
use crate::workload::Size;
use python::Python;
pub use workloads::WORKLOADS;

/// The entries of a result that are checked.
const SAMPLES: usize = 256;

/// How far a sample may be off, as a fraction of the largest sample.
const TOLERANCE: f32 = 0.02;

/// The calls in a graph.
const CALLS: u32 = 8;

/// The target length of a batch of replays.
const BATCH: Duration = Duration::from_millis(10);

/// The batches that are not counted. They bring the device up to speed, and let Sarek specialise kernels.
const WARM_ROUNDS: usize = 3;

/// Measures workloads on one device, and prints a row for each peer.
pub struct Table<'a> {
    gpu: &'a Device,
    size: Size,
    rounds: usize,
    python: Option<&'a mut Python>,
    /// Sarek's speed over a peer's, by the kind of work and the peer.
    ratios: BTreeMap<(String, String), Vec<f64>>,
}

/// Sarek's side of a row.
#[derive(Clone)]
struct Measured {
    seconds: f64,
    samples: Vec<f32>,
}

impl Table<'_> {
    /// Times `call`, which writes the buffer that `result` finds in its state.
    fn measure<S, T: Number>(
        &self,
        state: &mut S,
        call: impl Fn(&mut S) -> sarek::Result<()>,
        result: impl Fn(&S) -> &Slice<T>,
    ) -> Result<Measured> {
        let gpu = self.gpu;
        // A recording cannot tune, so this call does.
        call(state)?;
        let calls = if matches!(self.size, Size::Gpu) {
            CALLS
        } else {
            1
        };
        let graph = gpu.record(|| (0..calls).try_for_each(|_| call(state)))?;
        let batch = |replays: u32| {
            graph.replay()?;
            let time = gpu.time(|| (0..replays).try_for_each(|_| graph.replay()))?;
            gpu.wait_for_builds();
            anyhow::Ok(time / replays)
        };
        let replays = (BATCH.div_duration_f64(batch(1)?) as u32).max(1);
        let warm_rounds = if calls > 1 { WARM_ROUNDS } else { 0 };
        let times = (0..warm_rounds + self.rounds).map(|_| batch(replays));
        let mut times = times.collect::<Result<Vec<_>>>()?.split_off(warm_rounds);
        times.sort();

        let result = result(state);
        let sample = |nth: usize| {
            let at = nth * 0x9e37_79b9 % result.len();
            Ok(result.view(at..=at)?.to_vec()?[0].to_f32())
        };
        Ok(Measured {
            seconds: (times[times.len() / 2] / calls).as_secs_f64(),
            samples: (0..SAMPLES).map(sample).collect::<Result<_>>()?,
        })
    }

    /// Prints a row for each of the peers that answer `request`, or a row without a peer.
    fn compare(&mut self, row: &Row, own: &Measured, request: &str) -> Result<()> {
        let Some(python) = &mut self.python else {
            ensure!(
                own.samples.iter().all(|it| it.is_finite()),
                "{}: a result is not finite",
                row.work
            );
            println!(
                "| {} | {} | {} | | | |",
                row.work,
                row.size,
                row.speed(own.seconds)
            );
            return Ok(());
        };
        let answer = python.ask(request)?;
        check(row, &own.samples, &answer.reference)?;
        for (peer, seconds) in answer.peers {
            self.print(row, own, (&peer, seconds));
        }
        Ok(())
    }

    fn print(&mut self, row: &Row, own: &Measured, (peer, seconds): (&str, f64)) {
        let ratio = seconds / own.seconds;
        let [own, theirs] = [own.seconds, seconds].map(|seconds| row.speed(seconds));
        println!(
            "| {} | {} | {own} | {peer} | {theirs} | {ratio:.2} |",
            row.work, row.size
        );
        let key = (row.work.clone(), peer.to_owned());
        self.ratios.entry(key).or_default().push(ratio);
    }
}

/// What a row says of its workload.
struct Row {
    work: String,
    size: String,
    /// What one call gets done, and the unit of that much in a second.
    amount: (f64, &'static str),
}

impl Row {
    fn speed(&self, seconds: f64) -> String {
        let (amount, unit) = self.amount;
        format!("{:.1} µs, {:.0} {unit}", seconds * 1e6, amount / seconds)
    }
}

fn check(row: &Row, samples: &[f32], reference: &[f32]) -> Result<()> {
    let largest = reference
        .iter()
        .fold(0.0, |most, value| value.abs().max(most));
    for (found, expected) in samples.iter().zip(reference) {
        let is_near = (found - expected).abs() <= TOLERANCE * largest;
        ensure!(
            is_near,
            "{} of {}: a sample is {found}, and should be {expected}",
            row.work,
            row.size
        );
    }
    Ok(())
}

/// Prints a table of the chosen workloads for each device. Peers run only beside a CUDA device.
pub fn run(field: &Field, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
    let chosen = Vec::from_iter(WORKLOADS.iter().filter(|workload| is_chosen(workload.0)));
    let mut failed = Vec::new();
    for contender in &field.contenders {
        let (Contender::Sarek(gpu), false) = (contender, chosen.is_empty()) else {
            continue;
        };
        let has_peers = gpu.backend() == Backend::Cuda && matches!(field.size, Size::Gpu);
        let mut python = has_peers.then(|| Python::start(field.rounds)).transpose()?;
        let versions = python
            .as_ref()
            .map_or("No peer ran".into(), |it| it.versions.clone());
        let mut table = Table {
            gpu,
            size: field.size,
            rounds: field.rounds,
            python: python.as_mut(),
            ratios: BTreeMap::new(),
        };
        println!("\n| Work | Size | {contender} | Peer | Its speed | Ratio |");
        println!("|---|---|---|---|---|---|");
        for (name, measure) in &chosen {
            if let Err(error) = measure(&mut table) {
                eprintln!("error: {name}: {error:#}");
                failed.push(*name);
            }
        }
        println!();
        for ((work, peer), ratios) in table.ratios.iter().filter(|entry| entry.1.len() > 2) {
            let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
            println!(
                "- {work} / {peer}: geometric mean {:.3} over {} sizes.",
                mean.exp(),
                ratios.len()
            );
        }
        println!(
            "- {gpu}. {versions}. Each time is the median of {} batches of graph replays.",
            field.rounds
        );
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
