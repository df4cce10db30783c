//! Times Sarek's launches and transfers beside the same calls made directly to each driver, and what
//! fusion and streams gain. It prints Markdown tables. Run it with `cargo bench --bench overhead`.

#[path = "../../examples/common/mod.rs"]
mod common;
mod cuda;
mod fusion;
mod launches;
mod measure;
#[path = "../versus/nvcc.rs"]
#[allow(dead_code, reason = "only `versus` prints the compiler's version")]
mod nvcc;
#[path = "../versus/required.rs"]
mod required;
mod transfers;
mod vulkan;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use required::or_skip;
use sarek::{Backend, Device, DeviceKind};

/// Times Sarek's launches and transfers beside raw cudarc and ash, and its fusion. It verifies every result.
///
/// An absent back end or nvcc is skipped, unless SAREK_REQUIRE names it.
#[derive(Parser)]
struct Options {
    /// The tables to print; all of them by default
    parts: Vec<Part>,
    /// Do little, and accept a software driver. It checks the results, and says nothing of speed
    #[arg(long)]
    quick: bool,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Launches,
    Transfers,
    Fusion,
}

/// How much is measured.
struct Scale {
    rounds: usize,
    launches: u32,
    /// The sizes of transfers, in elements of 4 bytes.
    lens: [usize; 2],
    /// The elements that a chain of kernels goes over.
    chain_len: usize,
}

const FULL: Scale = Scale {
    rounds: 15,
    launches: 2048,
    lens: [1 << 20, 1 << 25],
    chain_len: 1 << 27,
};

const QUICK: Scale = Scale {
    rounds: 1,
    launches: 70,
    lens: [1 << 10, 1 << 17],
    chain_len: 1 << 14,
};

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options { parts, quick, .. } = Options::parse();
    let scale = if quick { QUICK } else { FULL };
    let mut devices = Vec::new();
    for backend in [Backend::Cuda, Backend::Vulkan] {
        let found = first_device(backend, quick);
        devices.extend(or_skip(found, backend, backend.name())?);
    }
    if devices.is_empty() {
        println!("Nothing was measured.");
        return Ok(());
    }
    for gpu in &devices {
        let driver = &gpu.info().driver;
        println!("- {gpu}: {}, {}", driver.name, driver.version);
    }
    println!(
        "\nEach time is a median of at least {} rounds, by the host's clock.",
        scale.rounds
    );
    for part in Part::value_variants() {
        if parts.is_empty() || parts.contains(part) {
            println!();
            match part {
                Part::Launches => launches::report(&devices, &scale)?,
                Part::Transfers => transfers::report(&devices, &scale)?,
                Part::Fusion => fusion::report(&devices, &scale)?,
            }
        }
    }
    Ok(())
}

fn first_device(backend: Backend, accepts_software: bool) -> Result<Device> {
    let gpu = backend.devices()?.remove(0);
    let is_fit = accepts_software || gpu.info().kind != DeviceKind::Software;
    ensure!(
        is_fit,
        "it has only a software driver, which `--quick` accepts"
    );
    Ok(gpu)
}
