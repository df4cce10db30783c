//! Times `sarek::algorithms` beside NVIDIA's libraries, PyTorch and Triton, and prints Markdown tables.
//!
//! Run it with `cargo bench --bench library`. The program holds the C++ that calls CUB and builds it
//! with the `nvcc` on the path, so it also works where Rust is not installed. It holds the Python too.

#[path = "../../examples/common/mod.rs"]
mod common;
mod cub;
mod peers;
mod primitives;
mod products;

/// The harness of the `versus` benchmark, of which this one uses only a part.
#[allow(dead_code)]
#[path = "../versus"]
mod versus {
    pub mod cuda;
    pub mod data;
    pub mod field;
    pub mod measure;
    pub mod nvcc;
    pub mod required;
    pub mod results;
    pub mod table;
    pub mod workload;
}

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, builder::PossibleValuesParser};
use half::{bf16, f16};

use cub::Cub;
use field::{Field, FieldOptions};
use measure::{Race, Row};
use nvcc::Nvcc;
use results::Results;
use versus::{cuda, data, field, measure, nvcc, required, results, table, workload};

/// One algorithm, which has a row for each of its sizes.
struct Entry {
    name: &'static str,
    /// The C++ that calls CUB. The matrix products have none, since they call cuBLAS directly.
    cub: Option<&'static str>,
    /// Measures the rows. The race has a module only if NVIDIA's side can run.
    run: fn(&Race, Option<&Cub>) -> Result<Vec<Row>>,
}

/// An algorithm of `primitives`, and the file in `cub/` that it is compared with.
macro_rules! primitive {
    ($name:ident, $file:literal) => {
        Entry {
            name: stringify!($name),
            cub: Some(include_str!(concat!("cub/", $file))),
            run: primitives::$name,
        }
    };
}

const fn product<T: products::CublasFactor>(name: &'static str) -> Entry {
    Entry {
        name,
        cub: None,
        run: products::matmul_rows::<T>,
    }
}

const ENTRIES: &[Entry] = &[
    primitive!(sum_into, "sum.cu"),
    primitive!(sum, "sum.cu"),
    primitive!(inclusive_scan, "scan.cu"),
    primitive!(byte_histogram, "histogram.cu"),
    primitive!(sort, "sort.cu"),
    primitive!(sort_by_key, "sort_by_key.cu"),
    Entry {
        name: "gemm_f32",
        cub: None,
        run: products::gemm_rows,
    },
    product::<f32>("matmul_f32"),
    product::<f16>("matmul_f16"),
    product::<bf16>("matmul_bf16"),
    product::<i8>("matmul_i8"),
];

/// Times `sarek::algorithms` beside NVIDIA's libraries, PyTorch and Triton, and verifies every result.
///
/// What is absent is skipped, unless SAREK_REQUIRE names it: any of `cuda,vulkan,nvcc`.
#[derive(Parser)]
struct Options {
    /// The algorithms to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(names()))]
    algorithms: Vec<String>,
    #[command(flatten)]
    field: FieldOptions,
    /// Only build and load the C++, for compute capability 9.0. This needs no GPU
    #[arg(long)]
    check_cpp: bool,
}

fn names() -> impl Iterator<Item = &'static str> {
    let beside_python = peers::WORKLOADS.iter().map(|workload| workload.0);
    ENTRIES.iter().map(|entry| entry.name).chain(beside_python)
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let options = Options::parse();
    let is_chosen = |name: &str| {
        options.algorithms.is_empty() || options.algorithms.iter().any(|chosen| chosen == name)
    };
    let entries = Vec::from_iter(ENTRIES.iter().filter(|entry| is_chosen(entry.name)));
    let sources: Vec<_> = entries.iter().map(|entry| entry.cub).collect();
    if options.check_cpp {
        let built = cub::build_all(&Nvcc::find((9, 0))?, &sources);
        return built.into_iter().try_for_each(|cub| cub.map(drop));
    }
    let Some(field) = Field::find(&options.field)? else {
        return Ok(());
    };
    let beside_nvidia = match entries.is_empty() {
        true => Ok(()),
        false => measure(&field, &entries, &sources),
    };
    beside_nvidia.and(peers::run(&field, is_chosen))
}

/// A failure drops only that algorithm's rows, and C++ that does not build only their C++ column.
fn measure(field: &Field, entries: &[&Entry], sources: &[Option<&str>]) -> Result<()> {
    let (module, rivals) = match &field.cuda {
        Some(cuda) => {
            let module = &*Box::leak(Box::new(cuda.load(None)?));
            (Some(module), cub::build_all(&cuda.nvcc, sources))
        }
        None => (None, sources.iter().map(|_| Ok(None)).collect()),
    };
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for (entry, rival) in entries.iter().zip(rivals) {
        eprintln!("measuring {}", entry.name);
        let race = Race {
            contenders: &field.contenders,
            module: module.filter(|_| rival.is_ok()),
            size: field.size,
            rounds: field.rounds,
        };
        let measured = (entry.run)(&race, rival.as_ref().ok().and_then(Option::as_ref));
        let kept = measured.map(|own| rows.extend(own.into_iter().map(|row| (entry.name, row))));
        if let Err(error) = kept.and(rival) {
            eprintln!("error: {}: {error:#}", entry.name);
            failed.push(entry.name);
        }
    }
    table::print(&Results {
        contenders: &field.contenders,
        cuda: field.cuda.as_ref(),
        rounds: field.rounds,
        rows,
        copy: None,
    });
    println!("- Each sort's time includes a copy of its input, on both sides.");
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
