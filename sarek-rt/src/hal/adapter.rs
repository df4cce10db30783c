//! Lists a back end's devices without opening them. [`adapters`] is the one place that names every
//! back end's module.

use std::sync::Arc;

use super::OpenDevice;
use crate::base::{Backend, DeviceInfo, Result};

/// A device that a back end has found, and not opened yet.
pub(crate) struct Adapter {
    pub info: DeviceInfo,
    pub origin: Origin,
    pub execution: Execution,
    pub open: Open,
}

type Open = Box<dyn Fn(&'static DeviceInfo) -> Result<Arc<dyn OpenDevice>> + Send + Sync>;

/// Where an adapter comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// This position in its driver's list.
    Listed(usize),
    /// A user's own device, which Sarek's background threads must not touch.
    Adopted,
}

/// When a device runs what its queues are given. The layers above ask this, and not which back end
/// they have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Execution {
    /// Before the call returns, by interpreting a kernel's unoptimised IR.
    Interpreted,
    /// Before the call returns, from a kernel's Rust code.
    Immediate,
    /// In the background. Each call hands its work to the driver.
    Queued,
    /// In the background, once a batch is full or [flushed](super::Queue::flush).
    Batched,
}

impl Execution {
    /// Whether kernels run on the host, and have finished when their launches return.
    #[inline]
    pub fn is_on_host(self) -> bool {
        matches!(self, Self::Interpreted | Self::Immediate)
    }
}

/// The devices of one back end, or the reason that it has none.
pub(crate) fn adapters(backend: Backend) -> Result<Vec<Adapter>, String> {
    let feature = backend.name();
    match backend {
        #[cfg(feature = "cuda")]
        Backend::Cuda => super::cuda::adapters(),
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => super::vulkan::adapters(),
        #[cfg(feature = "cpu")]
        Backend::Cpu => Ok(vec![super::cpu::adapter()]),
        Backend::Checked => Ok(super::checked::adapters()),
        #[allow(unreachable_patterns, reason = "every feature may be on")]
        _ => Err(format!("Sarek was built without its `{feature}` feature")),
    }
}

/// The listed devices that Sarek can use, or why it can use none of them.
pub(super) fn usable(
    listed: impl Iterator<Item = Result<Adapter>>,
) -> Result<Vec<Adapter>, String> {
    let mut adapters = Vec::new();
    let mut reasons = Vec::new();
    for device in listed {
        match device {
            Ok(adapter) => adapters.push(adapter),
            Err(error) => reasons.push(error.to_string()),
        }
    }
    if !adapters.is_empty() {
        Ok(adapters)
    } else if reasons.is_empty() {
        Err("the driver lists none; check that this process is allowed to see the GPU".into())
    } else {
        Err(reasons.join("; "))
    }
}
