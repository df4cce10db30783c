//! [`Scheduler`]: an open device's streams, memory pool, loaded kernels and fault ledger.
//!
//! Every operation takes the same steps, under the device's lock:
//!
//! 1. Dispatch the launches that the stream's window holds, unless the operation is a launch that may join them.
//! 2. Make the stream follow the other streams' conflicting work (`order`).
//! 3. Tell the [`Ledger`] what the operation reads and writes.
//! 4. Give the operation to the stream's queue, or to its window.
//! 5. Have the poller start it, if it is still waiting on the host.

mod history;
mod kernels;
mod memory;
mod order;
mod prints;
mod reports;
mod stream;

use std::sync::Arc;

use crate::base::{BitSet, Result};
use crate::hal::{Execution, Fence, OpenDevice, Queue};
use crate::sched::{
    ALL_REPORTS_BYTES, DeviceState, Effect, Fusion, Ledger, MemoryAccess, Pool, ReadbackPool,
    SpecializationMode, Window, WindowContext, at_exit, poller,
};
use history::History;
pub(crate) use kernels::{Kernels, Key};
use prints::Printer;
pub(crate) use reports::Launcher;
use stream::StreamState;
pub(crate) use stream::{MAIN, StreamLease};

pub(crate) struct Scheduler {
    state: &'static DeviceState,
    /// The main stream, and then each that has been made.
    streams: Vec<StreamState>,
    /// The history is kept only while there are several streams.
    history: Option<History>,
    pool: Pool,
    pub readback_pool: ReadbackPool,
    printer: Printer,
    pub ledger: Ledger,
    pub device: Arc<dyn OpenDevice>,
    pub kernels: Kernels,
    pub fusion: Fusion,
    pub specialization: SpecializationMode,
    /// Whether the poller starts work that has been left waiting.
    is_polled: bool,
}

impl Scheduler {
    pub fn open(state: &'static DeviceState) -> Result<Self> {
        let adapter = &state.adapter;
        let fusion = Fusion::new(state)?;
        let specialization = SpecializationMode::from_env()?;
        let device = (adapter.open)(&adapter.info)?;
        let mut queue = device.queue()?;
        let ledger = Ledger::new(queue.allocate(ALL_REPORTS_BYTES)?);
        // Any stream may use a report, so all are cleared before there is a second stream.
        queue.wait()?;
        let is_polled = state.allows_background_work();
        if is_polled {
            poller::add_device(state)?;
        }
        at_exit::watch_device(state);
        Ok(Self {
            state,

            streams: vec![StreamState::new(queue)],
            history: None,
            pool: Pool::new(&adapter.info),
            readback_pool: ReadbackPool::new(Arc::clone(&device)),
            printer: Printer::new(state, Arc::clone(&device)),
            device,
            ledger,
            kernels: Kernels::default(),
            fusion,
            specialization,
            is_polled,
        })
    }

    /// Gives `work` a stream's queue, after that stream's held launches and after whatever other streams
    /// do to the accessed bytes. `work` overwrites all the bytes that it writes, and runs no user's kernel.
    pub fn run<R>(
        &mut self,
        stream: usize,
        accesses: &[MemoryAccess],
        work: impl FnOnce(&mut dyn Queue) -> Result<R>,
    ) -> Result<R> {
        let is_long = order::is_long(accesses);
        let account = (!accesses.is_empty()).then(|| self.account(stream));
        let account = account.transpose()?;
        self.end_run(stream);
        self.order(stream, accesses, is_long)?;
        let outcome = work(&mut *self.streams[stream].queue)?;
        if let Some(account) = account {
            (self.ledger).track(account, Effect::Overwrite, accesses.iter().copied());
        }
        self.queued(stream, is_long)?;
        Ok(outcome)
    }

    /// As [`Scheduler::run`], for work that dispatches kernels.
    pub fn run_kernels(
        &mut self,
        stream: usize,
        accesses: &[MemoryAccess],
        can_fault: bool,
        work: impl FnOnce(&mut dyn Queue, &mut Launcher<'_>) -> Result<()>,
    ) -> Result<()> {
        let account = self.account(stream)?;
        let is_long = order::is_long(accesses);
        self.end_run(stream);
        self.order(stream, accesses, is_long)?;
        self.ledger.bind(account, can_fault);
        (self.ledger).track(account, Effect::Update, accesses.iter().copied());
        let mut launcher = Launcher::new(&mut self.ledger, account, &mut self.printer);
        work(&mut *self.streams[stream].queue, &mut launcher)?;
        self.queued(stream, is_long)
    }

    /// Counts work that Sarek does not queue itself as done to these bytes on a stream, and starts all
    /// that must come before it.
    pub fn hand_over(&mut self, stream: usize, access: MemoryAccess) -> Result<()> {
        self.end_run(stream);
        self.order(stream, &[access], false)?;
        self.streams[stream].queue.flush()
    }

    /// Launches a loaded kernel with the arguments that were last packed for it.
    ///
    /// # Safety
    ///
    /// Those are valid, and their buffers are live.
    #[inline]
    pub unsafe fn launch(&mut self, stream: usize, kernel: usize) -> Result<()> {
        let account = self.account(stream)?;
        let call = &self.kernels[kernel];
        let prints = call.plan().prints;
        let is_long = call.is_large();
        let last_account = std::mem::replace(&mut self.streams[stream].account, account);
        if last_account != account || prints {
            self.end_run(stream);
        }
        self.order_launch(stream, kernel, is_long)?;
        let call = &mut self.kernels[kernel];
        self.ledger.bind(account, call.plan().reports);
        self.ledger.track(account, Effect::Update, call.accesses());
        // A user's stream may be capturing, and would then keep a variant that Sarek may unload.
        let is_own_stream = self.streams[stream].foreign.is_none();
        call.packed.may_specialize = self.specialization.is_on && is_own_stream;
        let may_hold = self.fusion.is_on && self.is_polled && is_own_stream;
        if may_hold && !prints {
            call.packed.bind_report(self.ledger.report(account));
            let (window, context) = self.window(stream);
            // SAFETY: the caller vouches for the arguments. A held launch's memory is neither
            // reused nor freed before it is dispatched, since both go through `run`.
            unsafe { window.launch(context, kernel)? };
        } else {
            let mut launcher = Launcher::new(&mut self.ledger, account, &mut self.printer);
            // SAFETY: the caller vouches for the arguments.
            unsafe { launcher.dispatch(&mut *self.streams[stream].queue, call)? };
        }
        self.queued(stream, is_long)
    }

    #[inline]
    fn window(&mut self, stream: usize) -> (&mut Window, WindowContext<'_>) {
        let stream = &mut self.streams[stream];
        let context = WindowContext {
            queue: &mut *stream.queue,
            kernels: &mut self.kernels,
            fusion: &mut self.fusion,
            unreported: &mut stream.unreported,
        };
        (&mut stream.window, context)
    }

    /// Dispatches a stream's held launches, since something other than a launch comes next.
    fn end_run(&mut self, stream: usize) {
        let (window, mut context) = self.window(stream);
        window.end_run(&mut context);
    }

    /// Dispatches a stream's held launches.
    fn release(&mut self, stream: usize) {
        let (window, mut context) = self.window(stream);
        window.release(&mut context);
    }

    /// Ends each operation: sees to it that the work starts without a further call.
    #[inline]
    fn queued(&mut self, at: usize, is_long: bool) -> Result<()> {
        if is_long && self.history.is_some() {
            return self.signal(at).map(drop);
        }
        let stream = &mut self.streams[at];
        let is_batched = self.state.adapter.execution == Execution::Batched;
        if self.is_polled && (is_batched || stream.window.held() > 0) {
            stream.has_unstarted = true;
            poller::remind(self.state);
        }
        Ok(())
    }

    /// Starts the work of each stream that has been given none since the last call, and says whether
    /// any stream still has work waiting. A failure goes to the stream's next sync or read.
    pub fn start_idle(&mut self) -> bool {
        for at in 0..self.streams.len() {
            let stream = &mut self.streams[at];
            let is_idle = std::mem::replace(&mut stream.polled_epoch, stream.epoch) == stream.epoch;
            // With a longer backlog, a dispatch could have to wait for room.
            if is_idle
                && (stream.window.held() == 0 || stream.queue.backlog() < 2)
                && std::mem::take(&mut stream.has_unstarted)
                && let Err(error) = self.start(at)
            {
                self.streams[at].unreported.get_or_insert(error);
            }
        }
        self.streams.iter().any(|stream| stream.has_unstarted)
    }

    fn start(&mut self, stream: usize) -> Result<()> {
        self.release(stream);
        self.streams[stream].queue.flush()
    }

    /// Hands the driver all work so far.
    pub fn start_all(&mut self) -> Result<()> {
        (0..self.streams.len()).try_for_each(|stream| self.start(stream))
    }

    /// Starts all work so far, and gives the points at which it ends.
    pub fn signal_all(&mut self) -> Result<Vec<Arc<dyn Fence>>> {
        let busy = BitSet::of(&self.streams, |stream| stream.is_busy);
        busy.iter().map(|stream| self.signal(stream)).collect()
    }

    /// Whether the driver has a batch that it has not finished.
    pub fn has_backlog(&self) -> bool {
        self.streams.iter().any(|stream| stream.queue.backlog() > 0)
    }

    /// The launches that all windows hold.
    pub fn held(&self) -> usize {
        self.streams.iter().map(|stream| stream.window.held()).sum()
    }
}
