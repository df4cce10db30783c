//! Runs a test on every device found, and says which are absent.

mod skips;

use std::sync::{Mutex, PoisonError};

use sarek::{Backend, Device, Result};
pub use skips::*;

/// Runs `test` on each device, or only on a checked one that `SAREK_DEVICE` names. Tests take turns,
/// since they change a device's settings and count its memory and streams.
#[track_caller]
pub fn on_each_device(test: impl Fn(&Device) -> Result<()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let found = Backend::ALL.iter().flat_map(|backend| {
        backend.devices().unwrap_or_else(|why| {
            skip_unless_required(backend.name(), why);
            Vec::new()
        })
    });
    let devices = match std::env::var("SAREK_DEVICE") {
        Ok(name) if name.starts_with("checked") => vec![Device::named(&name).unwrap()],
        _ => found.collect(),
    };
    for gpu in devices {
        eprintln!("on {gpu}");
        test(&gpu)
            .and_then(|()| gpu.sync())
            .unwrap_or_else(|error| panic!("on {gpu}: {error}"));
    }
}
