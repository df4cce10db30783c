//! Reports the faults of a driver that Sarek makes up for. A Vulkan device is probed for them when
//! it is opened, and the other back ends have none.

use sarek_core::target::Target;

use crate::api::Device;
use crate::base::Result;

/// How a driver's own arithmetic and loops differ from Rust's. Kernels still compute what Rust
/// does, so these tell what may be slow on a device, or may fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quirks {
    /// Whether the driver's `fma` on `f32` rounds once. If not, `mul_add` is computed in software.
    pub fused_mul_add: bool,
    /// Whether some operation of the driver's flushes subnormals to zero. Sarek guards each such
    /// operation, except under `fast_math`.
    pub flushes_subnormals: bool,
    /// The number of iterations after which the driver ends a thread's loops, as old versions of
    /// lavapipe do. A thread that reaches it faults.
    pub loop_limit: Option<u32>,
}

impl Device {
    /// What the driver gets wrong, and does not report. The first call opens the device.
    #[inline]
    pub fn quirks(&self) -> Result<Quirks> {
        let driver = &self.state.target()?.driver;
        Ok(Quirks {
            fused_mul_add: !driver.floats.f32.splits_fma,
            flushes_subnormals: driver.floats.f32.flushes() || driver.floats.f64.flushes(),
            loop_limit: driver.loop_limit,
        })
    }

    /// What this device's shaders are compiled for.
    #[doc(hidden)]
    pub fn shader_target(&self) -> Result<Target> {
        self.state.target().copied()
    }
}
