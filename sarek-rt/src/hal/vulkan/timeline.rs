//! Fences, as values of a ring's timeline semaphore. The ring's nth batch signals the value n, if a fence
//! has asked for that.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use ash::vk;

use super::{Called, Context};
use crate::base::{Result, exit};
use crate::hal::Fence;

pub(super) struct Timeline {
    context: Arc<Context>,
    semaphore: vk::Semaphore,
    /// The last point that has been awaited. lavapipe can signal a fence before its semaphore.
    passed: AtomicU64,
}

#[derive(Clone)]
pub(super) struct Point(Arc<Timeline>, u64);

impl Timeline {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device has timeline semaphores enabled.
        let semaphore = unsafe { context.device.create_semaphore(&info, None) };
        Ok(Self {
            context: Arc::clone(context),
            semaphore: semaphore.called("vkCreateSemaphore")?,
            passed: AtomicU64::new(0),
        })
    }

    fn counter(&self) -> Result<u64> {
        // SAFETY: the semaphore is live, and any thread may read it.
        match unsafe { (self.context.device).get_semaphore_counter_value(self.semaphore) } {
            // Windows signals everything when it resets a device, and calls may still succeed.
            Ok(u64::MAX) => Err(vk::Result::ERROR_DEVICE_LOST),
            other => other,
        }
        .called("vkGetSemaphoreCounterValue")
    }

    /// Follows a wait for every point up to this one, which may succeed on a device that is lost.
    pub fn pass(&self, value: u64) -> Result<()> {
        if cfg!(windows) {
            self.counter()?;
        }
        self.passed.fetch_max(value, Ordering::Release);
        Ok(())
    }

    pub fn point(self: &Arc<Self>, value: u64) -> Point {
        Point(Arc::clone(self), value)
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: rings go only together, once all of them have been awaited.
        unsafe { self.context.device.destroy_semaphore(self.semaphore, None) };
    }
}

impl Point {
    pub fn raw(&self) -> (vk::Semaphore, u64) {
        (self.0.semaphore, self.1)
    }

    fn poll(&self) -> Result<bool> {
        if self.0.passed.load(Ordering::Acquire) >= self.1 {
            return Ok(true);
        }
        Ok(self.0.counter()? >= self.1)
    }
}

impl Fence for Point {
    fn is_reached(&self) -> Result<bool> {
        let _call = exit::CALLS.enter();
        self.poll()
    }

    fn wait(&self) -> Result<()> {
        let _call = exit::CALLS.enter();
        let context = &self.0.context;
        let semaphores = [self.0.semaphore];
        let values = [self.1];
        context.spin(Instant::now(), || self.poll() == Ok(false));
        let info = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the semaphore is live, and its signal has been submitted.
        unsafe { context.device.wait_semaphores(&info, u64::MAX) }.called("vkWaitSemaphores")?;
        self.0.pass(self.1)
    }
}
