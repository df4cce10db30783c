//! Turns Vulkan's results into errors.

use ash::prelude::VkResult;
use ash::vk;

use crate::base::{Error, Result};
use crate::hal::LOST;

/// Names the call that a result came from.
pub(super) trait Called<T> {
    fn called(self, call: &'static str) -> Result<T>;
}

impl<T> Called<T> for VkResult<T> {
    #[inline]
    fn called(self, call: &'static str) -> Result<T> {
        self.map_err(|code| failure(call, code))
    }
}

#[cold]
fn failure(call: &'static str, code: vk::Result) -> Error {
    match code {
        vk::Result::ERROR_DEVICE_LOST => Error::driver(call, format!("{code:?}; {LOST}")),
        _ => Error::driver(call, format!("{code:?} ({code})")),
    }
}
