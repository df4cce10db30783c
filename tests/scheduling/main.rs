//! When and where work runs: the launch window, graphs, streams, awaited transfers and interop.
//! None of them may change a result, so each is compared with the same operations on the host.

mod arrays;
mod awaiting;
#[path = "../common/child.rs"]
mod child;
mod cuda;
#[path = "../common/devices.rs"]
mod devices;
mod dump;
mod graphs;
mod kernels;
mod program;
mod random;
mod specialize;
mod streams;
mod tuner;
#[cfg(feature = "vulkan")]
mod vulkan;
mod window;

use std::time::{Duration, Instant};

use child::child;
use devices::on_each_device;
use sarek::{Backend, Device, Error, Result};

/// Runs `test` on each device that fuses, with fusion on.
#[track_caller]
fn on_each_gpu(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(|gpu| match gpu.backend() {
        Backend::Cpu => Ok(()),
        _ => gpu.set_fusion(true).and_then(|()| test(gpu)),
    });
}

/// Waits for something that another thread brings about.
#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Repeats `body` until the window has seen enough of it, and waits for the kernels that it builds.
fn warm_up(gpu: &Device, mut body: impl FnMut() -> Result<()>) -> Result<()> {
    (0..18).try_for_each(|_| body())?;
    gpu.wait_for_builds();
    Ok(())
}

/// The name of the kernel whose fault this is, and the message.
#[track_caller]
fn fault<T: std::fmt::Debug>(outcome: Result<T>) -> (String, String) {
    match outcome {
        Err(Error::Fault {
            kernel, message, ..
        }) => (kernel, message),
        other => panic!("a fault was expected: {other:?}"),
    }
}
