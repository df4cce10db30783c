//! Times Sarek's kernels beside the same algorithms in CUDA C++, and prints a Markdown table.
//!
//! Run it with `cargo bench --bench versus`. The program holds the C++ and builds it with the `nvcc`
//! on the path, so it also works where Rust is not installed.

mod chart;
#[path = "../../examples/common/mod.rs"]
mod common;
mod cuda;
mod data;
mod field;
mod kernels;
mod measure;
mod nvcc;
mod required;
mod results;
mod table;
mod workload;
mod workloads;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Parser, builder::PossibleValuesParser};
use sarek::Backend;

use chart::Chart;
use field::{Field, FieldOptions};
use measure::{Contender, Race};
use results::Results;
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
    #[command(flatten)]
    field: FieldOptions,
    /// Draw the ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Leave each workload's C++, PTX and cubin in this folder. SAREK_DUMP keeps Sarek's code
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let options = Options::parse();
    let Some(Field {
        mut contenders,
        cuda,
        size,
        rounds,
    }) = Field::find(&options.field)?
    else {
        return Ok(());
    };
    let on_cpu = |who: &_| matches!(who, Contender::Sarek(gpu) if gpu.backend() == Backend::Cpu);
    if contenders.iter().any(on_cpu) {
        contenders.insert(usize::from(cuda.is_some()), Contender::Rayon);
    }

    let is_chosen = |entry: &&Entry| {
        options.workloads.is_empty() || options.workloads.iter().any(|name| name == entry.name)
    };
    let entries: Vec<_> = workloads::ALL.iter().filter(is_chosen).collect();
    let sources = Vec::from_iter(entries.iter().map(|entry| (entry.name, entry.source)));
    let modules = match &cuda {
        Some(cuda) => cuda.build_all(&sources, options.keep.as_deref())?,
        None => &[],
    };
    let mut results = Results {
        contenders: &contenders,
        cuda: cuda.as_ref(),
        rounds,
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
            rounds,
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
