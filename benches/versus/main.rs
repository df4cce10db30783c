//! Times Sarek's kernels beside the same algorithms in CUDA C++, and prints a Markdown table.
//!
//! Run it with `cargo bench --bench versus`. The program holds the C++ and builds it with the `nvcc`
//! on the path, so it also works where Rust is not installed.

#[path = "../../examples/common/mod.rs"]
mod common;
mod measure;
mod nvcc;
mod table;
mod workload;
mod workloads;

use std::fmt::Display;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, builder::PossibleValuesParser, value_parser};
use sarek::{Backend, Device, DeviceKind};

use measure::Plan;
use nvcc::Nvcc;
use workload::Size;

/// Times Sarek's kernels beside the same algorithms in CUDA C++, and verifies every result.
///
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
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let options = Options::parse();
    let mut devices = Vec::new();
    for name in &options.device {
        devices.push(Device::named(name)?);
    }
    if devices.is_empty() {
        for backend in [Backend::Cuda, Backend::Vulkan] {
            let what = format!("Sarek under {backend}");
            devices.extend(or_skip(first_gpu(backend), &what, backend.name())?);
        }
    }
    let nvcc = or_skip(Nvcc::find(), "CUDA C++", "nvcc")?;
    if devices.is_empty() {
        println!("Nothing was measured. `--device cpu --small` checks the kernels without a GPU.");
        return Ok(());
    }

    let plan = Plan {
        nvcc,
        devices,
        size: if options.small {
            Size::Small
        } else {
            Size::Full
        },
        rounds: options.rounds.into(),
    };
    let mut rows = Vec::new();
    for entry in workloads::ALL {
        if options.workloads.is_empty() || options.workloads.iter().any(|name| name == entry.name) {
            eprintln!("measuring {}", entry.name);
            rows.push((entry.measure)(&plan).context(entry.name)?);
        }
    }
    table::print(&plan, &rows);
    Ok(())
}

fn first_gpu(backend: Backend) -> Result<Device> {
    match backend.devices()?.into_iter().next() {
        Some(device) if device.info().kind != DeviceKind::Software => Ok(device),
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
