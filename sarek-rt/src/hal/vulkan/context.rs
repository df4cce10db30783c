//! What all the streams of one logical device share. Never records a command.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;
use sarek_core::target::Target;

use super::logical::Logical;
use super::memory::Heap;
use super::physical::Physical;
use super::pipeline::Shader;
use super::timer::Queries;
use crate::base::{DeviceInfo, DeviceKind, Result, lock};
use crate::hal::{Loader, Program};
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
            heap: Mutex::new(Heap::new(&physical, info.kind, &device)?),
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
        self.queue(
            self.physical
                .queues
                .of_stream(self.streams.fetch_add(1, Relaxed)),
        )
    }

    /// The family and the queue for long copies in one direction.
    pub fn copy_queue(&self, to_host: bool) -> (u32, vk::Queue) {
        let own = self.physical.queues.of_copies(to_host);
        own.map_or_else(|| self.next_queue(), |own| self.queue(own))
    }

    fn queue(&self, (family, index): (u32, u32)) -> (u32, vk::Queue) {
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

impl Loader for Arc<Context> {
    fn load(&self, kernel: &Compiled) -> Result<Program> {
        Ok(Program(Arc::new(Shader::new(self, kernel)?)))
    }

    fn shader_target(&self) -> Target {
        self.target.get().copied().unwrap_or(Target::VULKAN)
    }
}
