//! Runs generated functions on every device, and compares each result with the host's.

mod evidence;
mod inputs;
mod oracle;
#[path = "../../common/skips.rs"]
mod skips;
mod support;

mod batches {
    #![allow(
        warnings,
        clippy::all,
        arithmetic_overflow,
        overflowing_literals,
        unconditional_panic
    )]
    include!(concat!(env!("OUT_DIR"), "/batches.rs"));
}

use std::collections::BTreeSet;
use std::io::Write;

use evidence::Evidence;
use oracle::{Case, Expected, Outcome};
use sarek::{Backend, Buffer, Compiled, Device, Error, Result};

/// The functions of one kernel.
struct Batch {
    /// What the kernel calls. It gives the hash of every value that the function has seen.
    host: fn(Case) -> u64,
    launch: fn(&Device, &Buffer<Case>, &mut Buffer<u64>) -> Result<()>,
    compiled: fn() -> &'static Compiled,
    functions: &'static [Function],
}

struct Function {
    seed: u64,
    inputs: [&'static str; 3],
    source: &'static str,
}

#[derive(Default)]
struct Tally {
    functions: usize,
    calls: usize,
    panics: usize,
    failed_seeds: BTreeSet<u64>,
}

/// Writes where the test harness cannot hide it.
#[allow(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
fn report(text: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "{text}").unwrap();
}

#[test]
fn every_device_agrees_with_rustc() {
    for backend in Backend::ALL {
        if let Err(why) = backend.devices() {
            skips::skip_unless_required(backend.name(), why);
        }
    }
    let batches: Vec<_> = share()
        .map(|batch| (batch, oracle::expectations(batch)))
        .collect();
    assert!(!batches.is_empty(), "this share has no kernel");
    let mut failed = BTreeSet::new();
    for device in Device::all() {
        let mut tally = Tally::default();
        for (batch, expected) in &batches {
            let failures = tally.failed_seeds.len();
            let evidence = Evidence::write(&device, batch, expected);
            if let Err(error) = tally.compare(&device, batch, expected) {
                let seeds: Vec<_> = batch.functions.iter().map(|each| each.seed).collect();
                report(format!("seeds {seeds:?} cannot run on {device}: {error}"));
                tally.failed_seeds.extend(seeds);
            }
            if tally.failed_seeds.len() == failures {
                evidence.discard();
            }
        }
        let Tally {
            functions,
            calls,
            panics,
            failed_seeds,
        } = tally;
        report(format!(
            "{device}: {functions} functions, {calls} calls, {panics} panics, {} functions differ",
            failed_seeds.len()
        ));
        failed.extend(failed_seeds);
    }
    assert!(failed.is_empty(), "these seeds differ: {failed:?}");
}

/// The batches that `SAREK_GENERATED_SHARE` gives this process.
fn share() -> impl Iterator<Item = &'static Batch> {
    let text = std::env::var("SAREK_GENERATED_SHARE").unwrap_or("0/1".into());
    let parsed = text
        .split_once('/')
        .and_then(|(own, all)| Some((own.parse().ok()?, all.parse().ok()?)));
    let (own, all): (usize, usize) = parsed
        .filter(|(own, all)| own < all)
        .expect("SAREK_GENERATED_SHARE is like `0/4`");
    batches::BATCHES.iter().skip(own).step_by(all)
}

impl Tally {
    fn compare(&mut self, device: &Device, batch: &Batch, expected: &[Expected]) -> Result<()> {
        let (returning, panicking): (Vec<_>, Vec<_>) =
            expected.iter().partition(|call| call.outcome.is_ok());
        self.functions += batch.functions.len();
        self.calls += expected.len();
        self.panics += panicking.len();
        // A launch reports one fault, so each call that may have one runs alone.
        let mut alone = panicking;
        match run(device, batch, &returning)? {
            Ok(hashes) => returning
                .iter()
                .zip(hashes)
                .for_each(|(call, hash)| self.judge(device, batch, call, Ok(hash))),
            Err(_) => alone.extend(returning),
        }
        for call in alone {
            let found = run(device, batch, &[call])?.map(|hashes| hashes[0]);
            self.judge(device, batch, call, found);
        }
        Ok(())
    }

    fn judge(&mut self, device: &Device, batch: &Batch, call: &Expected, found: Outcome) {
        let function = &batch.functions[call.case[3] as usize];
        if found != call.outcome && self.failed_seeds.insert(function.seed) {
            report(format!(
                "seed {} differs on {device}\narguments' bits: {:x?}\nrustc: {:x?}\nSarek: {found:x?}\n{}",
                function.seed,
                &call.case[..3],
                call.outcome,
                function.source
            ));
        }
    }
}

/// The hash of each call, or the message of a fault.
fn run(device: &Device, batch: &Batch, calls: &[&Expected]) -> Result<Result<Vec<u64>, String>> {
    let cases: Vec<_> = calls.iter().map(|call| call.case).collect();
    let launch = || {
        let mut hashes = device.zeros(cases.len())?;
        (batch.launch)(device, &device.upload(&cases)?, &mut hashes)?;
        hashes.to_vec()
    };
    match launch() {
        Err(Error::Fault { message, .. }) => Ok(Err(message)),
        other => other.map(Ok),
    }
}
