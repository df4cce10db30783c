//! An open Vulkan device: the logical device, heap and query pools that all of its streams share.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;
use sarek_core::target::Target;

use super::memory::Heap;
use super::physical::Physical;
use super::timer::Queries;
use super::{Logical, Shader, Vulkan};
use crate::base::{DeviceInfo, DeviceKind, Error, Result, lock};
use crate::hal::{OpenDevice, Program, Queue};
use crate::kernel::Compiled;

/// How long a wait polls before it sleeps. A sleeping thread can take hundreds of microseconds to wake.
const SPIN: Duration = Duration::from_millis(10);

pub(super) struct Context {
    pub info: &'static DeviceInfo,
    pub physical: Physical,
    /// What the probe found, once it has run.
    pub target: OnceLock<Target>,
    heap: Mutex<Heap>,
    queries: Mutex<Queries>,
    streams: AtomicU32,
    /// It is dropped after all that was made in it.
    pub device: Logical,
}

impl Context {
    pub fn new(
        physical: Physical,
        info: &'static DeviceInfo,
        device: Logical,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            heap: Mutex::new(Heap::new(&physical, info.kind, &device)),
            queries: Mutex::new(Queries::new(&device)),
            info,
            physical,
            target: OnceLock::new(),
            device,
            streams: AtomicU32::new(0),
        }))
    }

    pub fn heap(&self) -> MutexGuard<'_, Heap> {
        lock(&self.heap)
    }

    pub fn queries(&self) -> MutexGuard<'_, Queries> {
        lock(&self.queries)
    }

    /// The family and the queue of a new stream.
    pub fn next_queue(&self) -> (u32, vk::Queue) {
        let stream = self.streams.fetch_add(1, Relaxed);
        self.device_queue(self.physical.queues.of_stream(stream))
    }

    /// The family and the queue for long copies in one direction.
    pub fn copy_queue(&self, to_host: bool) -> (u32, vk::Queue) {
        let own = self.physical.queues.of_copies(to_host);
        own.map_or_else(|| self.next_queue(), |own| self.device_queue(own))
    }

    fn device_queue(&self, (family, index): (u32, u32)) -> (u32, vk::Queue) {
        // SAFETY: the device was made with this queue.
        let own = || unsafe { self.device.get_device_queue(family, index) };
        (family, self.device.adopted.unwrap_or_else(own))
    }

    /// Polls for a while, in a wait that began at `start`. A software driver needs the core for the
    /// work that is awaited.
    pub fn spin(&self, start: Instant, is_running: impl Fn() -> bool) {
        while self.info.kind != DeviceKind::Software && start.elapsed() < SPIN && is_running() {
            std::hint::spin_loop();
        }
    }
}

impl OpenDevice for Arc<Context> {
    fn queue(&self) -> Result<Box<dyn Queue>> {
        Vulkan::open(Arc::clone(self))
    }

    fn load(&self, kernel: &Compiled) -> Result<Arc<dyn Program>> {
        Ok(Arc::new(Shader::new(self, kernel)?))
    }

    fn pin(&self, len: usize) -> Result<NonNull<u8>> {
        let what = || format!("bytes in a pinned buffer on {}", self.info);
        Error::check_limit(len as u64, self.info.limits.buffer_bytes, what)?;
        let start = self.heap().pin(len as u64)?;
        // SAFETY: these bytes are mapped, and nothing else has them.
        unsafe { start.write_bytes(0, len) };
        Ok(start)
    }

    unsafe fn unpin(&self, start: NonNull<u8>, _: usize) {
        // SAFETY: the caller has awaited every transfer that uses the memory.
        unsafe { self.heap().unpin(start) };
    }

    /// The probe's own shader is built before there is a result, for a driver without faults.
    fn target(&self) -> Target {
        self.target.get().copied().unwrap_or(Target::VULKAN)
    }
}
