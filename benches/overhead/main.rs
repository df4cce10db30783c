//! Times Sarek's launches and transfers beside the same calls made directly to each driver, and
//! prints Markdown tables. Run it with `cargo bench --bench overhead`.

#[path = "../../examples/common/mod.rs"]
mod common;
mod cuda;
mod launches;
mod measure;
mod transfers;
mod vulkan;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use sarek::{Backend, Device, DeviceKind};

/// Times Sarek's launches and transfers beside raw cudarc and ash, and verifies every result.
///
/// An absent back end is skipped, unless SAREK_REQUIRE names it.
#[derive(Parser)]
struct Options {
    /// Do little, and accept a software driver. It checks the results, and says nothing of speed
    #[arg(long)]
    quick: bool,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// How much is measured.
struct Scale {
    rounds: usize,
    launches: u32,
    /// The sizes of transfers, in elements of 4 bytes.
    lens: [usize; 2],
}

const FULL: Scale = Scale {
    rounds: 15,
    launches: 2048,
    lens: [1 << 20, 1 << 25],
};

const QUICK: Scale = Scale {
    rounds: 1,
    launches: 70,
    lens: [1 << 10, 1 << 17],
};

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let quick = Options::parse().quick;
    let (scale, mut devices) = (if quick { QUICK } else { FULL }, Vec::new());
    let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
    for backend in [Backend::Cuda, Backend::Vulkan] {
        match first_device(backend, quick) {
            Ok(gpu) => devices.push(gpu),
            Err(why) => {
                let key = backend.name();
                let is_required = required.split(',').any(|name| name.trim() == key);
                ensure!(!is_required, "SAREK_REQUIRE names `{key}`: {why}");
                println!("Skipped {backend}: {why}\n");
            }
        }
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
        "\nEach time is the median of {} rounds, by the host's clock.\n",
        scale.rounds
    );
    launches::report(&devices, &scale)?;
    println!();
    transfers::report(&devices, &scale)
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
