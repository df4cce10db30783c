//! A random program generator in the style of Csmith, run as this package's build script.
//!
//! Each seed gives one well-typed Rust function, which the harness runs on the host and on each device.
//! Generation is type-directed: `Generator::expr(ty, mode)` picks a construct that has type `ty` and
//! recurses until its fuel runs out. `scope` tracks variables and borrows, so that the result passes the
//! borrow checker. The function feeds its intermediate values to a hash, `h`, so a wrong value or order of
//! evaluation changes its result. The generator does not evaluate anything: rustc is the oracle.

mod borrow;
mod calls;
mod closure;
mod control;
mod expr;
mod imports;
mod iter;
mod literal;
mod macros;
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
