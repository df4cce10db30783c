//! Times kernels as a user would first write them, beside the same text in CUDA C++, and prints
//! Markdown tables.
//!
//! Run it with `cargo bench --bench drafts`. The program holds the C++ and builds it with the `nvcc`
//! on the path, so it also works where Rust is not installed.

#![allow(
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "the kernels follow their C++ line for line"
)]

mod argument;
#[path = "../../examples/common/mod.rs"]
mod common;
mod draft;
mod held_out;
mod item;
mod prepared;
mod working;

/// The harness of the `versus` benchmark, of which this one uses only a part.
#[allow(dead_code)]
#[path = "../versus"]
mod versus {
    pub mod cuda;
    pub mod field;
    pub mod measure;
    pub mod nvcc;
    pub mod required;
    pub mod results;
    pub mod table;
    pub mod workload;
}

/// What every kernel's file uses.
mod prelude {
    pub use fastrand::Rng;
    pub use sarek::prelude::*;

    pub use crate::draft::{Draft, Scale};
    pub use crate::item::{Item, coarse, signed, signed_bf16, signed_f16, signed_f64};
}

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, builder::PossibleValuesParser};
use rayon::prelude::*;

use draft::{Entry, Scale};
use field::{Field, FieldOptions};
use measure::Row;
use nvcc::Source;
use prepared::Prepared;
use results::Results;
use versus::{cuda, field, measure, nvcc, required, results, table, workload};
use workload::Size;

/// Times first-draft kernels beside the same text in CUDA C++, and verifies every result.
///
/// Without the C++, the inputs are small and the checked device is the reference.
/// What is absent is skipped, unless SAREK_REQUIRE names it: any of `cuda,vulkan,nvcc`.
#[derive(Parser)]
#[command(mut_arg("rounds", |rounds| rounds.default_value("7")))]
struct Options {
    /// The kernels to run, from either set
    #[arg(hide_possible_values = true, value_parser = PossibleValuesParser::new(
        working::ALL.iter().chain(held_out::ALL).map(|entry| entry.name)
    ))]
    kernels: Vec<String>,
    /// Run the working set. This is the default
    #[arg(long)]
    working: bool,
    /// Run the held-out set, which the compiler is not tuned on
    #[arg(long)]
    held_out: bool,
    #[command(flatten)]
    field: FieldOptions,
    /// Leave each kernel's C++, PTX and cubin in this folder. SAREK_DUMP keeps Sarek's code
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let options = Options::parse();
    let Some(field) = Field::find(&options.field)? else {
        return Ok(());
    };
    let is_default = options.kernels.is_empty() && !options.held_out;
    let sets = [
        (
            "The working set",
            working::ALL,
            options.working || is_default,
        ),
        ("The held-out set", held_out::ALL, options.held_out),
    ];
    let mut failed = Vec::new();
    for (title, all, is_whole) in sets {
        let is_chosen =
            |entry: &&Entry| is_whole || options.kernels.iter().any(|name| name == entry.name);
        let entries: Vec<_> = all.iter().filter(is_chosen).collect();
        if entries.is_empty() {
            continue;
        }
        let mut rows = Vec::new();
        for (entry, outcome) in
            entries
                .iter()
                .zip(measure(&field, &entries, options.keep.as_deref())?)
        {
            match outcome {
                Ok(row) => rows.push((entry.name, row)),
                Err(error) => {
                    eprintln!("error: {}: {error:#}", entry.name);
                    failed.push(entry.name);
                }
            }
        }
        println!("\n## {title}");
        table::print(&Results {
            contenders: &field.contenders,
            cuda: field.cuda.as_ref(),
            rounds: field.rounds,
            rows,
            copy: None,
        });
    }
    ensure!(
        failed.is_empty(),
        "these failed, and are left out: {}",
        failed.join(", ")
    );
    Ok(())
}

/// Each entry's row. Kernels are prepared and verified in parallel, and timed while nothing else runs.
fn measure(field: &Field, entries: &[&Entry], keep: Option<&Path>) -> Result<Vec<Result<Row>>> {
    let scale = match (field.size, &field.cuda) {
        (Size::Gpu, Some(_)) => Scale::Full,
        _ => Scale::Small,
    };
    let source = |entry: &&Entry| {
        (
            entry.name,
            Some(Source {
                text: entry.cpp,
                fast_math: false,
            }),
        )
    };
    let modules = match &field.cuda {
        Some(cuda) => cuda.build_all(&Vec::from_iter(entries.iter().map(source)), keep)?,
        None => &[],
    };
    let prepare = |(at, entry): (_, &&Entry)| {
        Prepared::new(
            entry.name,
            (entry.draft)(scale),
            modules.get(at),
            &field.contenders,
        )
    };
    let prepared: Vec<_> = entries
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(prepare)
        .collect();

    let time = |(entry, prepared): (&&Entry, Result<Prepared>)| {
        eprintln!("measuring {}", entry.name);
        let prepared = prepared?;
        prepared.warm_up()?;
        let row = prepared.time(field.rounds)?;
        Ok((prepared, row))
    };
    let timed: Vec<_> = entries.iter().zip(prepared).map(time).collect();

    let verify = |timed: Result<(Prepared, Row)>| {
        let (mut prepared, row) = timed?;
        prepared.verify_again()?;
        Ok(row)
    };
    Ok(timed.into_par_iter().with_max_len(1).map(verify).collect())
}
