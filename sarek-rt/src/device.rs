//! A handle to a device, through which buffers are made and work is awaited.
//!
//! Never knows which back end is beneath it.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use once_cell::sync::OnceCell;

use crate::backend::Adapter;
use crate::queue::Queue;
use crate::{Backend, Buffer, DeviceInfo, Element, MemoryUse, Pinned, Quirks, Result, SoaBuffer};

/// A GPU, or the host's cores.
///
/// A device is opened once, when it is first used, and stays open until the process ends. All
/// handles to it are equal and share one queue, so its operations take effect in program order.
#[derive(Clone)]
pub struct Device(pub(crate) &'static Shared);

/// What all handles to a device share.
pub(crate) struct Shared {
    adapter: Adapter,
    queue: OnceCell<Mutex<Queue>>,
    pub quirks: OnceCell<Quirks>,
}

impl Shared {
    pub fn new(adapter: Adapter) -> Self {
        Self {
            adapter,
            queue: OnceCell::new(),
            quirks: OnceCell::new(),
        }
    }
}

// The only state is the queue, which a panic leaves usable: see `Device::queue`.
impl panic::RefUnwindSafe for Shared {}

impl Device {
    /// What the device is and can do.
    pub fn info(&self) -> &'static DeviceInfo {
        &self.0.adapter.info
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &'static str {
        &self.info().name
    }

    /// The back end that drives it.
    pub fn backend(&self) -> Backend {
        self.info().backend
    }

    /// Copies `values` to a new buffer.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::upload(self, values)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero: numbers are 0, a `bool` is
    /// false, and an enum is its first variant.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self, len)
    }

    /// Copies flat structs or tuples to a new buffer that has one array for each field.
    pub fn upload_soa<T: Element>(&self, values: &[T]) -> Result<SoaBuffer<T>> {
        SoaBuffer::upload(self, values)
    }

    /// Makes `len` zeroed elements of host memory, which this device reads and writes at the full
    /// speed of its link.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::zeros(self, len)
    }

    /// How much memory this process's buffers hold on the device, and how much is pooled.
    pub fn memory_use(&self) -> MemoryUse {
        let queue = self.queue_if_open();
        queue.map(|queue| queue.pool.used()).unwrap_or_default()
    }

    /// Gives the memory of dropped buffers back to the driver, for other libraries and processes.
    /// It waits for earlier launches, and leaves their faults and prints to the next
    /// [`sync`](Self::sync).
    pub fn trim(&self) -> Result<()> {
        let Some(mut queue) = self.queue_if_open() else {
            return Ok(());
        };
        let Queue { engine, pool, .. } = &mut *queue;
        pool.empty(&mut **engine);
        engine.wait()
    }

    /// Waits for all earlier launches, prints what they printed, and returns a fault if one of
    /// them had any.
    pub fn sync(&self) -> Result<()> {
        let report = self.queue()?.finish()?;
        report.deliver()
    }

    /// Runs `work`, waits as [`sync`](Self::sync) does, and says how long the device took over
    /// what was queued meanwhile, by its own clock.
    ///
    /// A kernel is built when it is first launched, so launch it once before timing it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timer = self.queue()?.engine.start_timer()?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        // SAFETY: this engine started the timer.
        let elapsed = unsafe { self.queue()?.engine.stop_timer(timer) };
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        self.sync()?;
        elapsed
    }

    /// Takes the device's lock, opening it first if need be. A failure to open is not remembered.
    #[inline]
    pub(crate) fn queue(&self) -> Result<MutexGuard<'static, Queue>> {
        let Shared { adapter, queue, .. } = self.0;
        let open = || Queue::new((adapter.open)(&adapter.info)?, &adapter.info).map(Mutex::new);
        let queue = queue.get_or_try_init(open)?;
        // No user code runs under the lock, and buffers must be able to drop during a panic.
        Ok(queue.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes the device's lock, unless it has never been used.
    pub(crate) fn queue_if_open(&self) -> Option<MutexGuard<'static, Queue>> {
        self.0.queue.get().and_then(|_| self.queue().ok())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.info().to_string())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
