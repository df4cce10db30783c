//! Keeps lavapipe to vectors of 256 bits, which are subgroups of 8.
//!
//! `LP_NATIVE_VECTOR_WIDTH=512` gives it subgroups of 16. Its compiler (26.2) then overflows a stack
//! array in `lp_build_pack` whenever it joins two words into a 64-bit number, and aborts the process.
//! Its own optimiser makes such joins out of ordinary 64-bit arithmetic, so no shader can be written
//! around them. Its cooperative matrices crash at that width too.

use ash::vk;

use crate::base::{Error, Result};

const VARIABLE: &str = "LP_NATIVE_VECTOR_WIDTH";
const MOST_BITS: u32 = 256;

/// Lowers the variable before the driver reads it. Vulkan has no other way to choose the width.
pub(super) fn limit_width() {
    let bits = std::env::var(VARIABLE).ok().and_then(|it| it.parse().ok());
    if cfg!(all(target_os = "linux", target_env = "gnu")) && bits > Some(MOST_BITS) {
        // SAFETY: glibc replaces an existing variable by storing one pointer, and frees nothing. So
        // a thread that reads the environment without std's lock sees the old value or the new one.
        unsafe { std::env::set_var(VARIABLE, MOST_BITS.to_string()) };
    }
}

/// Refuses a device that is too wide all the same, as when another library started the driver.
pub(super) fn check_width(name: &str, driver: vk::DriverId, subgroup_size: u32) -> Result<()> {
    if driver == vk::DriverId::MESA_LLVMPIPE && subgroup_size * u32::BITS > MOST_BITS {
        return Err(Error::NoDevice(format!(
            "{name} crashes on 64-bit arithmetic with subgroups of {subgroup_size}; \
             set {VARIABLE}={MOST_BITS}"
        )));
    }
    Ok(())
}
