//! Writes one well-typed Rust function for each of some seeds, and the kernels that run them.
//!
//! Never knows what a function computes: rustc does.

mod borrow;
mod closure;
mod control;
mod expr;
mod imports;
mod iter;
mod literal;
mod pattern;
mod program;
mod rivals;
mod rules;
mod scope;
mod stmt;
mod template;
mod ty;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

const QUICK_SEEDS: Range<u64> = 0..160;
const SEEDS: &str = "SAREK_GENERATED_SEEDS";

fn main() {
    println!("cargo::rerun-if-env-changed={SEEDS}");
    let seeds = match env::var(SEEDS) {
        Ok(text) => parse(&text),
        Err(_) => QUICK_SEEDS.collect(),
    };
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let path = Path::new(&out).join("batches.rs");
    fs::write(path, program::batches(seeds)).expect("OUT_DIR is writable");
}

fn parse(list: &str) -> BTreeSet<u64> {
    let seeds = |item: &str| {
        range(item.trim()).unwrap_or_else(|| {
            panic!("{SEEDS} holds `{item}`, which is not a seed or a range, as in `7,100..500`")
        })
    };
    list.split(',').flat_map(seeds).collect()
}

fn range(item: &str) -> Option<Range<u64>> {
    let seeds = match item.split_once("..") {
        Some((start, end)) => start.parse().ok()?..end.parse().ok()?,
        None => item.parse().ok()?..item.parse::<u64>().ok()?.checked_add(1)?,
    };
    (!seeds.is_empty()).then_some(seeds)
}
