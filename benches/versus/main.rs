//! Times Sarek's kernels beside the same algorithms in CUDA C++, and prints a Markdown table.
//!
//! Run it with `cargo bench --bench versus`. The program holds the C++ and builds it with the `nvcc`
//! on the path, so it also works where Rust is not installed.

mod chart;
#[path = "../../examples/common/mod.rs"]
mod common;
mod cuda;
mod data;
mod kernels;
mod measure;
mod nvcc;
mod results;
mod table;
mod workload;
mod workloads;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, builder::PossibleValuesParser, value_parser};
use rayon::prelude::*;
use sarek::{Backend, Device, DeviceKind};

use chart::Chart;
use cuda::{Cuda, Module};
use measure::{Contender, Race};
use results::Results;
use workload::Size;
use workloads::Entry;

/// Times Sarek's kernels beside the same algorithms in CUDA C++, and verifies every result.
///
/// With `--device cpu` the inputs are smaller, and hand-written rayon code is timed too.
/// What is absent is skipped, unless SAREK_REQUIRE names it: any of `cuda,vulkan,nvcc`.
#[derive(Parser)]
struct Options {
    /// The workloads to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(workloads::ALL.iter().map(|entry| entry.name)))]
    workloads: Vec<String>,
    /// A device for Sarek, such as `vulkan:1` or `cpu`; may be repeated [default: the first GPU of
    /// CUDA and of Vulkan]
    #[arg(short, long)]
    device: Vec<String>,
    /// Use small inputs, which check the results but say little about speed
    #[arg(long)]
    small: bool,
    /// How many times each contender is timed
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
    /// Draw the ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Leave each workload's C++, PTX and cubin in this folder. SAREK_DUMP keeps Sarek's code
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let options = Options::parse();
    let devices = devices(&options.device)?;
    if devices.is_empty() {
        println!("Nothing was measured. `--device cpu --small` checks the kernels without a GPU.");
        return Ok(());
    }
    let on_cpu = |gpu: &Device| gpu.backend() == Backend::Cpu;
    let cuda = match devices.iter().all(on_cpu) {
        true => None,
        false => or_skip(Cuda::open(), Contender::Cpp, "nvcc")?,
    };
    let mut contenders = Vec::from_iter(cuda.as_ref().map(|_| Contender::Cpp));
    contenders.extend(devices.iter().any(on_cpu).then_some(Contender::Rayon));
    contenders.extend(devices.iter().map(Contender::Sarek));
    let size = match (options.small, devices.iter().all(is_gpu)) {
        (true, _) => Size::Small,
        (false, false) => Size::Cpu,
        (false, true) => Size::Gpu,
    };

    let is_chosen = |entry: &&Entry| {
        options.workloads.is_empty() || options.workloads.iter().any(|name| name == entry.name)
    };
    let entries: Vec<_> = workloads::ALL.iter().filter(is_chosen).collect();
    let modules = match &cuda {
        Some(cuda) => build(cuda, &entries, options.keep.as_deref())?,
        None => &[],
    };
    let mut results = Results {
        contenders: &contenders,
        cuda: cuda.as_ref(),
        rounds: options.rounds.into(),
        rows: Vec::new(),
        copy: None,
    };
    let mut failed = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        eprintln!("measuring {}", entry.name);
        let race = Race {
            contenders: &contenders,
            module: modules.get(at),
            size,
            rounds: results.rounds,
        };
        match ((entry.run)(&race), entry.source) {
            (Ok(row), Some(_)) => results.rows.push((entry.name, row)),
            (Ok(row), None) => results.copy = Some(row),
            (Err(error), _) => {
                eprintln!("error: {}: {error:#}", entry.name);
                failed.push(entry.name);
            }
        }
    }
    table::print(&results);
    if let Some(path) = &options.chart {
        let written = fs::write(path, Chart(&results).to_string());
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    ensure!(
        failed.is_empty(),
        "these failed, and are left out: {}",
        failed.join(", ")
    );
    Ok(())
}

fn devices(names: &[String]) -> Result<&'static [Device]> {
    let mut devices = Vec::new();
    for name in names {
        let gpu = Device::named(name)?;
        ensure!(!devices.contains(&gpu), "`{name}` is named twice");
        devices.push(gpu);
    }
    if devices.is_empty() {
        for backend in [Backend::Cuda, Backend::Vulkan] {
            let what = format!("Sarek under {backend}");
            devices.extend(or_skip(first_gpu(backend), &what, backend.name())?);
        }
    }
    Ok(devices.leak())
}

/// Builds every entry's C++ at once, before anything is timed.
fn build(cuda: &Cuda, entries: &[&Entry], keep: Option<&Path>) -> Result<&'static [Module]> {
    let scratch = env::temp_dir().join(format!("sarek-versus-{}", process::id()));
    fs::create_dir(&scratch).with_context(|| format!("cannot make {}", scratch.display()))?;
    let modules = entries.par_iter().with_max_len(1).map(|entry| {
        let folder = keep.unwrap_or(&scratch).join(entry.name);
        let cubin = entry.source.map(|source| cuda.nvcc.build(source, &folder));
        cuda.load(cubin.transpose().context(entry.name)?)
    });
    let modules: Result<Vec<_>> = modules.collect();
    fs::remove_dir_all(&scratch)?;
    Ok(modules?.leak())
}

fn is_gpu(device: &Device) -> bool {
    !matches!(device.info().kind, DeviceKind::Cpu | DeviceKind::Software)
}

fn first_gpu(backend: Backend) -> Result<Device> {
    match backend.devices()?.into_iter().next() {
        Some(device) if is_gpu(&device) => Ok(device),
        _ => bail!("{backend} has only a software driver"),
    }
}

/// Says why something is skipped, or fails if `SAREK_REQUIRE` has its `key`.
fn or_skip<T>(found: Result<T>, what: impl Display, key: &str) -> Result<Option<T>> {
    if let Err(why) = &found {
        let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
        let is_required = required.split(',').any(|name| name.trim() == key);
        ensure!(!is_required, "SAREK_REQUIRE names `{key}`: {why:#}");
        println!("Skipped {what}: {why:#}");
    }
    Ok(found.ok())
}
