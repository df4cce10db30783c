//! [`Device`]: a handle to one stream of a device, through which buffers are made and work is awaited.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use crate::api::{Buffer, Pinned, SoaBuffer, capture, discovery};
use crate::base::{Backend, BitSet, DeviceInfo, Error, Result};
use crate::element::Element;
use crate::hal::{Origin, Queue};
use crate::sched::{
    DeviceState, FusionStats, Locked, MAIN, MemoryAccess, MemoryUse, SpecializationStats,
    StreamLease,
};

/// A GPU, or the host's cores.
///
/// A device is opened once, when it is first used, and stays open until the process ends. All
/// handles to it are equal, and its operations take effect in program order. Each handle queues
/// work on the device's main stream, unless it comes from a [`Stream`](crate::Stream).
#[derive(Clone)]
pub struct Device {
    pub(crate) state: &'static DeviceState,
    /// The main stream of a listed device needs none.
    lease: Option<Arc<StreamLease>>,
}

impl Device {
    /// What the device is and can do.
    pub fn info(&self) -> &'static DeviceInfo {
        &self.state.adapter.info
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
        let sched = self.scheduler_if_open();
        sched.map(|sched| sched.memory_use()).unwrap_or_default()
    }

    /// Gives the memory of dropped buffers back to the driver, for other libraries and processes.
    /// It waits for earlier launches, and leaves their faults and prints to the next
    /// [`sync`](Self::sync).
    pub fn trim(&self) -> Result<()> {
        self.scheduler_if_open()
            .map_or(Ok(()), |mut sched| sched.trim())
    }

    /// Turns fusion on or off for the whole device: in the launch window, and in graphs that are
    /// recorded from now on. It starts on, unless `SAREK_FUSION` is 0. The CPU and the checked
    /// device never fuse.
    pub fn set_fusion(&self, is_on: bool) -> Result<()> {
        let mut sched = self.scheduler()?;
        sched.fusion.is_on = is_on && !self.state.adapter.execution.is_on_host();
        sched.start_all()
    }

    /// What the launch window has done on all of the device's streams. Asking flushes nothing.
    pub fn fusion_stats(&self) -> FusionStats {
        let sched = self.scheduler_if_open();
        sched.map_or_else(FusionStats::default, |sched| {
            sched.fusion.stats(sched.held())
        })
    }

    /// Turns specialisation on or off for the whole device. While it is on, a kernel that keeps being
    /// launched with the same lengths, integer arguments and grid is compiled again for them, in the
    /// background. No result changes. It starts on, unless `SAREK_SPECIALIZE` is 0.
    ///
    /// The CPU and the checked device never specialise. A graph keeps the variants that it has.
    pub fn set_specialization(&self, is_on: bool) -> Result<()> {
        self.scheduler()?.specialization.is_on = is_on;
        Ok(())
    }

    /// What specialisation has done on all of the device's streams.
    pub fn specialization_stats(&self) -> SpecializationStats {
        self.state.specialization.stats()
    }

    /// Waits for the fused kernels and specialised variants that are being built for this device. A
    /// benchmark can call it after warming up. It does not wait for launches.
    pub fn wait_for_builds(&self) {
        self.state.pending_builds.wait();
    }

    /// Waits for all earlier launches, and prints what they printed. On a
    /// [`Stream`](crate::Stream), it waits for that stream alone.
    ///
    /// It returns the fault of a launch that this thread made, or whose results this thread used.
    /// It also returns another thread's fault that no call has returned, if that thread has ended
    /// or if the launch wrote a buffer that this thread made.
    pub fn sync(&self) -> Result<()> {
        let (mut sched, streams) = self.finish()?;
        while sched.ledger.faults.claim(streams) {
            drop(sched);
            std::thread::sleep(Duration::from_millis(1));
            sched = self.scheduler()?;
        }
        self.settle(sched, streams)
    }

    /// Runs `work`, waits as [`sync`](Self::sync) does, and says how long the device took over
    /// what was queued on this stream meanwhile, by its own clock.
    ///
    /// A kernel is built when it is first launched, so launch it once before timing it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        capture::refuse("a timer")?;
        let stream = self.stream_id();
        let mut timer = (self.scheduler()?).run(stream, &[], Queue::start_timer)?;
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        let mut sched = self.scheduler()?;
        let stopped = sched.run(stream, &[], |queue| timer.stop(queue));
        let end = stopped.and_then(|()| sched.signal(stream));
        drop(sched);
        let elapsed = end.and_then(|end| end.wait().and_then(|()| timer.elapsed()));
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        let (sched, streams) = self.finish()?;
        self.settle(sched, streams)?;
        Ok(elapsed?.expect("the timer's end was awaited"))
    }
}

impl Device {
    /// A handle to a device's main stream.
    pub(crate) fn main(state: &'static DeviceState) -> Self {
        let lease = None;
        Self { state, lease }
    }

    /// A handle to another of the device's streams.
    pub(crate) fn with_lease(&self, lease: Arc<StreamLease>) -> Self {
        let lease = Some(lease);
        Self { lease, ..*self }
    }

    /// The number of this handle's stream.
    #[inline]
    pub(crate) fn stream_id(&self) -> usize {
        self.lease.as_ref().map_or(MAIN, |lease| lease.stream)
    }

    pub(crate) fn origin(&self) -> Origin {
        self.state.adapter.origin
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
    pub(crate) fn scheduler(&self) -> Result<Locked> {
        self.state.scheduler()
    }

    /// Takes the device's lock, unless it has never been used.
    pub(crate) fn scheduler_if_open(&self) -> Option<Locked> {
        self.state.scheduler_if_open()
    }

    /// Runs `allocate`. If memory runs out, empties every device's pool and runs it again, since two
    /// back ends may share one card. The caller must hold no device's lock.
    pub(crate) fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(Error::OutOfMemory { .. }) => {
                for device in discovery::found().chain([self.clone()]) {
                    // A device that has failed says so again when it is next used.
                    _ = device.trim();
                }
                allocate()
            }
            other => other,
        }
    }

    /// Takes the lock for something that waits for this stream. If there are others, the wait for
    /// the work so far is made without it, so that they can be given more.
    pub(crate) fn awaited(&self, accesses: &[MemoryAccess]) -> Result<Locked> {
        let mut sched = self.scheduler()?;
        if !sched.has_streams() {
            return Ok(sched);
        }
        sched.run(self.stream_id(), accesses, |_| Ok(()))?;
        let fence = sched.signal(self.stream_id())?;
        drop(sched);
        fence.wait()?;
        self.scheduler()
    }

    /// Waits for this stream, or for every stream if this is the main one, and gives those streams.
    fn finish(&self) -> Result<(Locked, BitSet)> {
        capture::refuse("a sync")?;
        if self.stream_id() != MAIN {
            let mut sched = self.awaited(&[])?;
            sched.finish(self.stream_id())?;
            return Ok((sched, BitSet::only(self.stream_id())));
        }
        let mut sched = self.scheduler()?;
        if sched.has_streams() {
            let fences = sched.signal_all()?;
            drop(sched);
            fences.iter().try_for_each(|fence| fence.wait())?;
            sched = self.scheduler()?;
        }
        sched.finish_all()?;
        Ok((sched, BitSet::ALL))
    }

    /// Reports what this thread is owed on streams that have finished.
    fn settle(&self, mut sched: Locked, streams: BitSet) -> Result<()> {
        let fault = sched.ledger.faults.settle(streams);
        drop(sched);
        self.deliver(fault)
    }

    /// Ends a wait, with no lock held: emits the times and the prints, and returns the fault.
    pub(crate) fn deliver(&self, fault: Option<Error>) -> Result<()> {
        self.state.timings.emit_all();
        self.state.output.flush();
        fault.map_or(Ok(()), Err)
    }

    /// Syncs, and destroys the scheduler of an adopted device, if this is the last handle to it.
    pub(crate) fn close(&self) -> Result<()> {
        let is_shared = self.lease.as_ref().map(Arc::strong_count) != Some(1);
        if is_shared || self.scheduler()?.has_live_streams() {
            let why = "the device still has a buffer, graph, stream, event or cloned handle; drop those first";
            return Err(Error::Interop(why.into()));
        }
        let untold = || {
            let fault = self.scheduler()?.ledger.faults.take_untold();
            fault.map_or(Ok(()), Err)
        };
        match self.sync().and_then(|()| untold()) {
            Err(error @ (Error::Fault { .. } | Error::Limit { .. } | Error::Recording(_))) => {
                return Err(error);
            }
            // A device that is lost must still be destroyed.
            _ => self.state.close(),
        }
        Ok(())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.state, other.state)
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
