//! The checked device: each error with its whole message, and the near misses that must be quiet.

mod fences;
mod matrices;
mod overflows;
mod races;
mod runtime;
mod tiles;
mod unwritten;
mod widths;

use std::sync::{Mutex, PoisonError};

use sarek::{Device, Error, Result};

/// What the named device reports after `launches`. Tests take turns, since any sync may get a fault.
///
/// Each `file:line` is replaced by the `@mark` in the comment that ends that line.
fn report_on(name: &str, launches: impl FnOnce(&Device) -> Result<()>) -> Option<String> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let gpu = Device::named(name).unwrap();
    let error = launches(&gpu).and_then(|()| gpu.sync()).err()?;
    assert_eq!(gpu.sync(), Ok(()), "a fault is reported once");
    let Error::Fault { file, .. } = &error else {
        panic!("{error}");
    };
    let source = std::fs::read_to_string(format!("{}/{file}", env!("CARGO_MANIFEST_DIR")));
    let source = source.unwrap();
    let text = error.to_string();
    let marked = |part: &str| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = part[..part.len() - rest.len()].parse().unwrap();
        let line = source.lines().nth(number - 1).unwrap();
        format!("{}{rest}", line.rsplit("// ").next().unwrap())
    };
    let path = format!("{file}:");
    let mut parts = text.split(&path);
    Some(parts.next()?.to_owned() + &String::from_iter(parts.map(marked)))
}

#[track_caller]
fn reports(launches: impl FnOnce(&Device) -> Result<()>, expected: &str) {
    assert_eq!(report_on("checked", launches).as_deref(), Some(expected));
}

#[track_caller]
fn is_quiet(launches: impl FnOnce(&Device) -> Result<()>) {
    assert_eq!(report_on("checked", launches), None);
}
