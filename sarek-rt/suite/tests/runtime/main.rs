//! The runtime's tests, each on every device found.

mod buffers;
#[path = "../../../../tests/common/child.rs"]
mod child;
mod devices;
mod emitted;
mod faults;
mod kernels;
mod launches;
mod memory;
mod random;
#[path = "../../../../tests/common/skips.rs"]
mod skips;
mod steady;
mod subgroups;
mod times;
mod transfers;
mod validation;

use std::sync::{Mutex, PoisonError};

use child::child;
use sarek_rt::{Backend, Device, Result};
use skips::{is_required, skip, skip_unless_required};

/// Runs `test` on each device. Tests take turns, since some count its memory and its prints.
fn on_devices(test: impl Fn(&Device) -> Result<()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    for backend in Backend::ALL {
        if let Err(why) = backend.devices() {
            skip_unless_required(backend.name(), why);
        }
    }
    let validates = std::env::var("SAREK_VULKAN_VALIDATION").is_ok_and(|value| value == "1");
    assert!(
        validates || !is_required("validation"),
        "SAREK_VULKAN_VALIDATION is not 1"
    );
    for device in Device::all() {
        println!("on {device}");
        test(&device).and_then(|()| device.sync()).unwrap();
    }
}

/// Leaves out the CPU, which would run a kernel from text on the interpreter.
fn on_gpus(test: impl Fn(&Device) -> Result<()>) {
    on_devices(|gpu| match gpu.backend() {
        Backend::Cpu => Ok(()),
        _ => test(gpu),
    });
}

/// What an ignored test prints as it passes, in a process with these variables.
fn output_of(test: &str, variables: &[(&str, &str)]) -> String {
    let output = child(test, variables);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// What `SAREK_DEVICE` calls a device.
fn selector(device: &Device) -> String {
    let siblings = device.backend().devices().unwrap();
    let position = siblings.iter().position(|other| other == device).unwrap();
    format!("{}:{position}", device.backend().name())
}
