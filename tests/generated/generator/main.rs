//! Writes one well-typed Rust function for each seed in a range, and the kernels that run them.
//!
//! Never knows what a function computes: rustc does.

mod borrow;
mod closure;
mod control;
mod expr;
mod iter;
mod literal;
mod pattern;
mod program;
mod rules;
mod scope;
mod stmt;
mod template;
mod ty;

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

const QUICK_SEEDS: Range<u64> = 0..160;
const SEEDS: &str = "SAREK_GENERATED_SEEDS";

fn main() {
    println!("cargo::rerun-if-env-changed={SEEDS}");
    let seeds = env::var(SEEDS).map_or(QUICK_SEEDS, |text| {
        parse(&text).unwrap_or_else(|| panic!("{SEEDS} is `{text}`, not a range like `0..500`"))
    });
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let path = Path::new(&out).join("batches.rs");
    fs::write(path, program::batches(seeds)).expect("OUT_DIR is writable");
}

fn parse(text: &str) -> Option<Range<u64>> {
    let (start, end) = text.split_once("..")?;
    Some(start.parse().ok()?..end.parse().ok()?).filter(|seeds| !seeds.is_empty())
}
