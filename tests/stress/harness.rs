//! What the cases share: a watchdog, and a kernel that shows a device to be usable.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use sarek::prelude::*;
use sarek::{DeviceKind, Result};

use crate::child::child;
use crate::devices;

/// A case that takes longer than this on one device has hung.
const PATIENCE: Duration = Duration::from_secs(180);

/// Ends the process unless its result is dropped in time.
#[allow(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
pub fn watchdog() -> mpsc::Sender<()> {
    let test = thread::current();
    let (finished, wait) = mpsc::channel();
    thread::spawn(move || {
        if wait.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            writeln!(std::io::stderr(), "{:?} has hung", test.name()).unwrap();
            std::process::abort();
        }
    });
    finished
}

/// Runs `test` on each device, which must then still be usable and hold no buffer of the test's.
#[track_caller]
pub fn on_each_device(test: impl Fn(&Device) -> Result<()>) {
    devices::on_each_device(|gpu| {
        let _watch = watchdog();
        let before = gpu.memory_use().buffers;
        test(gpu)?;
        assert_usable(gpu)?;
        assert_eq!(gpu.memory_use().buffers, before, "a buffer has leaked");
        gpu.trim()
    });
}

/// Whether the device's work is done by this machine's cores, in its memory.
pub fn is_host(gpu: &Device) -> bool {
    matches!(gpu.info().kind, DeviceKind::Cpu | DeviceKind::Software)
}

/// What `SAREK_DEVICE` calls a device.
pub fn selector(gpu: &Device) -> Result<String> {
    let siblings = gpu.backend().devices()?;
    let position = siblings.iter().position(|other| other == gpu).unwrap();
    Ok(format!("{}:{position}", gpu.backend().name()))
}

/// Runs an ignored test in a process whose best device is `gpu`, and checks that it passes.
#[track_caller]
pub fn passes_alone(test: &str, gpu: &Device, variables: &[(&str, &str)]) -> Result<()> {
    let name = selector(gpu)?;
    passes(test, &[variables, &[("SAREK_DEVICE", &name)]].concat());
    Ok(())
}

/// Runs an ignored test in a process of its own, checks that it passes, and gives what it printed.
#[track_caller]
pub fn passes(test: &str, variables: &[(&str, &str)]) -> String {
    let output = child(test, variables);
    let [said, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let status = output.status;
    assert!(
        status.success() && said.contains("1 passed"),
        "{status} with {variables:?}\n{said}\n{errors}"
    );
    said.into_owned()
}

/// A field of one of Linux's tables of memory, in bytes.
pub fn memory_figure(table: &str, field: &str) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{table}")).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(field))?;
    let kibibytes = rest.trim_matches(|c: char| !c.is_ascii_digit());
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// One step of a sequence in which every value depends on all those before it.
#[device]
pub fn next(x: u32) -> u32 {
    x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)
}

/// Takes `steps` of those.
#[device]
pub fn after(steps: u32, x: u32) -> u32 {
    (0..steps).fold(x, |x, _| next(x))
}

#[kernel]
pub fn advance(steps: u32, #[each] x: u32, #[each] y: &mut u32) {
    *y = after(steps, x);
}

pub fn assert_usable(gpu: &Device) -> Result<()> {
    let x = gpu.upload(&[1, 2, 3])?;
    let mut y = gpu.zeros(3)?;
    advance::launch(gpu, 1, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [1, 2, 3].map(next));
    Ok(())
}
