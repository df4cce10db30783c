//! A handle to a device, through which buffers are made and work is awaited.
//!
//! Never knows which back end is beneath it.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use once_cell::sync::OnceCell;

use crate::api::{Buffer, Pinned, Quirks, SoaBuffer, capture};
use crate::base::{Backend, BitSet, DeviceInfo, DeviceKind, Error, Result, lock};
use crate::element::Element;
use crate::hal::{Adapter, Origin};
use crate::sched::{MAIN, MemoryUse, Output, Queue, Timings, Token, Touch, exit};

/// A GPU, or the host's cores.
///
/// A device is opened once, when it is first used, and stays open until the process ends. All
/// handles to it are equal, and its operations take effect in program order. Each handle queues
/// work on the device's main stream, unless it comes from a [`Stream`](crate::Stream).
#[derive(Clone)]
pub struct Device {
    pub(crate) shared: &'static Shared,
    /// The main stream of a listed device needs none.
    token: Option<Arc<Token>>,
}

/// What all handles to a device share.
pub(crate) struct Shared {
    pub adapter: Adapter,
    /// It is there while the device is open.
    queue: Mutex<Option<Queue>>,
    /// Whether the housekeeper should look at the queue. It changes only under the lock.
    pub has_unstarted: AtomicBool,
    pub quirks: OnceCell<Quirks>,
    pub timings: Timings,
    pub output: Output,
}

impl Shared {
    pub fn new(adapter: Adapter) -> Self {
        Self {
            adapter,
            queue: Mutex::new(None),
            has_unstarted: AtomicBool::new(false),
            quirks: OnceCell::new(),
            timings: Timings::default(),
            output: Output::default(),
        }
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, Option<Queue>> {
        exit::give_way();
        lock(&self.queue)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, Option<Queue>>> {
        match self.queue.try_lock() {
            Ok(queue) => Some(queue),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Whether it is a software driver that has work. That runs on threads of this process.
    pub fn runs_on_host(&self) -> bool {
        let has_backlog =
            |queue: MutexGuard<'_, _>| Option::as_ref(&queue).is_some_and(Queue::has_backlog);
        self.adapter.info.kind == DeviceKind::Software && self.try_lock().is_none_or(has_backlog)
    }

    /// Whether some thread is in a call to it.
    pub fn is_locked(&self) -> bool {
        self.try_lock().is_none()
    }

    /// As [`Queue::start_idle`]. A device that is locked is not idle.
    pub fn start_idle(&self) -> bool {
        if !self.has_unstarted.load(Relaxed) {
            return false;
        }
        let Some(mut queue) = self.try_lock() else {
            return true;
        };
        let has_unstarted = queue.as_mut().is_some_and(Queue::start_idle);
        self.has_unstarted.store(has_unstarted, Relaxed);
        has_unstarted
    }
}

// All its state is behind locks, under which no user code runs.
impl panic::RefUnwindSafe for Shared {}

/// The lock of an open device.
pub(crate) struct Locked(MutexGuard<'static, Option<Queue>>);

impl Deref for Locked {
    type Target = Queue;

    #[inline]
    fn deref(&self) -> &Queue {
        self.0.as_ref().expect("the device is open")
    }
}

impl DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Queue {
        self.0.as_mut().expect("the device is open")
    }
}

impl Device {
    /// What the device is and can do.
    pub fn info(&self) -> &'static DeviceInfo {
        &self.shared.adapter.info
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
        queue.map(|queue| queue.memory_use()).unwrap_or_default()
    }

    /// Gives the memory of dropped buffers back to the driver, for other libraries and processes.
    /// It waits for earlier launches, and leaves their faults and prints to the next
    /// [`sync`](Self::sync).
    pub fn trim(&self) -> Result<()> {
        self.queue_if_open()
            .map_or(Ok(()), |mut queue| queue.trim())
    }

    /// Waits for all earlier launches, and prints what they printed. On a
    /// [`Stream`](crate::Stream), it waits for that stream alone.
    ///
    /// It returns the fault of a launch that this thread made, or whose results this thread used.
    /// It also returns another thread's fault that no call has returned, if that thread has ended
    /// or if the launch wrote a buffer that this thread made.
    pub fn sync(&self) -> Result<()> {
        let (mut queue, lanes) = self.finish()?;
        while queue.ledger.faults.claim(lanes) {
            drop(queue);
            std::thread::sleep(Duration::from_millis(1));
            queue = self.queue()?;
        }
        self.settle(queue, lanes)
    }

    /// Runs `work`, waits as [`sync`](Self::sync) does, and says how long the device took over
    /// what was queued on this stream meanwhile, by its own clock.
    ///
    /// A kernel is built when it is first launched, so launch it once before timing it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        capture::refuse("a timer")?;
        let lane = self.lane();
        let mut timer = self
            .queue()?
            .run(lane, &[], |engine| engine.start_timer())?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        let mut queue = self.queue()?;
        let stopped = queue.run(lane, &[], |engine| engine.stop_timer(&mut *timer));
        let end = stopped.and_then(|()| queue.mark(lane));
        drop(queue);
        let elapsed = end
            .and_then(|end| end.wait())
            .and_then(|()| timer.elapsed());
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        let (queue, lanes) = self.finish()?;
        self.settle(queue, lanes)?;
        Ok(elapsed?.expect("the timer's end was awaited"))
    }
}

impl Device {
    /// A handle to a device's main stream.
    pub(crate) fn main(shared: &'static Shared) -> Self {
        let token = None;
        Self { shared, token }
    }

    /// A handle to another of the device's streams.
    pub(crate) fn with_token(&self, token: Arc<Token>) -> Self {
        let (shared, token) = (self.shared, Some(token));
        Self { shared, token }
    }

    /// The lane of this handle's stream.
    #[inline]
    pub(crate) fn lane(&self) -> usize {
        self.token.as_ref().map_or(MAIN, |token| token.lane)
    }

    pub(crate) fn origin(&self) -> Origin {
        self.shared.adapter.origin
    }

    /// Fails unless `owner`, which holds `what`, is this device.
    pub(crate) fn check_owns(&self, what: &'static str, owner: &Self) -> Result<()> {
        if owner == self {
            return Ok(());
        }
        let owner = owner.to_string();
        Err(Error::OtherDevice { what, owner })
    }

    /// Takes the device's lock, opening it first if need be. A failure to open is not remembered.
    #[inline]
    pub(crate) fn queue(&self) -> Result<Locked> {
        let mut queue = self.shared.lock();
        if queue.is_none() {
            *queue = Some(Queue::open(self.shared)?);
        }
        Ok(Locked(queue))
    }

    /// Takes the device's lock, unless it has never been used.
    pub(crate) fn queue_if_open(&self) -> Option<Locked> {
        Some(self.shared.lock())
            .filter(|queue| queue.is_some())
            .map(Locked)
    }

    /// Takes the lock for something that waits for this stream. If there are others, the wait for
    /// the work so far is made without it, so that they can be given more.
    pub(crate) fn awaited(&self, touches: &[Touch]) -> Result<Locked> {
        let mut queue = self.queue()?;
        if !queue.has_streams() {
            return Ok(queue);
        }
        queue.run(self.lane(), touches, |_| Ok(()))?;
        let fence = queue.mark(self.lane())?;
        drop(queue);
        fence.wait()?;
        self.queue()
    }

    /// Waits for this stream, or for every stream if this is the main one, and gives those lanes.
    fn finish(&self) -> Result<(Locked, BitSet)> {
        capture::refuse("a sync")?;
        if self.lane() != MAIN {
            let mut queue = self.awaited(&[])?;
            queue.finish(self.lane())?;
            return Ok((queue, BitSet::only(self.lane())));
        }
        let mut queue = self.queue()?;
        if queue.has_streams() {
            let fences = queue.mark_all()?;
            drop(queue);
            fences.iter().try_for_each(|fence| fence.wait())?;
            queue = self.queue()?;
        }
        queue.finish_all()?;
        Ok((queue, BitSet::ALL))
    }

    /// Reports what this thread is owed on lanes that have finished.
    fn settle(&self, mut queue: Locked, lanes: BitSet) -> Result<()> {
        let fault = queue.ledger.faults.settle(lanes);
        drop(queue);
        self.deliver(fault)
    }

    /// Follows a wait, with no lock held: tells the times and the prints, and returns the fault.
    pub(crate) fn deliver(&self, fault: Option<Error>) -> Result<()> {
        self.shared.timings.tell_all();
        self.shared.output.flush();
        fault.map_or(Ok(()), Err)
    }

    /// Syncs, and destroys the queue of an adopted device, if this is the last handle to it.
    pub(crate) fn close(&self) -> Result<()> {
        let is_shared = self
            .token
            .as_ref()
            .is_none_or(|token| Arc::strong_count(token) > 1);
        if is_shared || self.queue()?.has_live_streams() {
            let why = "the device still has a buffer, graph, stream, event or cloned handle; drop those first";
            return Err(Error::Interop(why.into()));
        }
        let untold = || {
            self.queue()?
                .ledger
                .faults
                .take_untold()
                .map_or(Ok(()), Err)
        };
        match self.sync().and_then(|()| untold()) {
            Err(error @ (Error::Fault { .. } | Error::Limit { .. } | Error::Recording(_))) => {
                return Err(error);
            }
            // A device that is lost must still be destroyed.
            _ => *self.shared.lock() = None,
        }
        self.shared.timings.clear();
        Ok(())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.shared, other.shared)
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
