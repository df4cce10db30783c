//! An open device: its streams, its pool and the kernels that it has loaded.
//!
//! One lock guards it, which puts every operation on a device in one order. Never holds a buffer,
//! since dropping one takes that lock.

mod history;
mod kernels;
mod memory;
mod order;
mod prints;
mod reports;
mod stream;

use std::sync::Arc;

use crate::api::Shared;
use crate::base::{Backend, BitSet, Result};
use crate::hal::{Engine, Fence, Loader, Origin};
use crate::sched::{
    ALL_REPORTS_BYTES, Effect, Fusion, Landings, Ledger, Outlet, Pool, Touch, Window, exit, poller,
};
use history::History;
pub(crate) use kernels::{Kernels, Key};
use prints::Printer;
pub(crate) use reports::Launcher;
use stream::Lane;
pub(crate) use stream::{MAIN, Token};

pub(crate) struct Queue {
    shared: &'static Shared,
    /// The main stream, and then each that has been made.
    lanes: Vec<Lane>,
    /// It is kept only while there are several streams.
    history: Option<History>,
    pool: Pool,
    landings: Landings,
    printer: Printer,
    pub ledger: Ledger,
    pub loader: Arc<dyn Loader>,
    pub kernels: Kernels,
    pub fusion: Fusion,
    /// Whether the housekeeper starts work that has been left waiting.
    is_tended: bool,
}

impl Queue {
    pub fn open(shared: &'static Shared) -> Result<Self> {
        let (info, origin) = (&shared.adapter.info, shared.adapter.origin);
        let (fusion, mut engine) = (Fusion::new(shared)?, (shared.adapter.open)(info)?);
        let ledger = Ledger::new(engine.allocate(ALL_REPORTS_BYTES)?);
        // Any lane may use a report, so all are cleared before there is a second lane.
        engine.wait()?;
        let is_tended = !info.backend.is_host() && origin != Origin::Adopted;
        if is_tended {
            poller::adopt(shared)?;
        }
        exit::watch_device(shared);
        Ok(Self {
            shared,
            loader: engine.loader(),
            lanes: vec![Lane::new(engine)],
            history: None,
            pool: Pool::new(info),
            landings: Landings::default(),
            printer: Printer::new(shared),
            ledger,
            kernels: Kernels::default(),
            fusion,
            is_tended,
        })
    }

    /// An engine for what has no place in any stream's order, such as pinning memory.
    pub fn any_engine(&mut self) -> &mut dyn Engine {
        &mut *self.lanes[MAIN].engine
    }

    /// Gives `work` a lane's engine, after that lane's held launches and after whatever other lanes
    /// do to the touched bytes. It overwrites those that it writes, and runs no user's kernel.
    pub fn run<R>(
        &mut self,
        lane: usize,
        touches: &[Touch],
        work: impl FnOnce(&mut dyn Engine) -> Result<R>,
    ) -> Result<R> {
        let is_long = order::is_long(touches);
        let account = (!touches.is_empty()).then(|| self.account(lane));
        let account = account.transpose()?;
        self.end_run(lane);
        self.order(lane, touches, is_long)?;
        let outcome = work(&mut *self.lanes[lane].engine)?;
        if let Some(account) = account {
            (self.ledger).track(account, Effect::Overwrite, touches.iter().copied());
        }
        self.queued(lane, is_long)?;
        Ok(outcome)
    }

    /// As [`Queue::run`], for work that dispatches kernels.
    pub fn run_kernels(
        &mut self,
        lane: usize,
        touches: &[Touch],
        can_fault: bool,
        work: impl FnOnce(&mut dyn Engine, &mut Launcher<'_>) -> Result<()>,
    ) -> Result<()> {
        let (account, is_long) = (self.account(lane)?, order::is_long(touches));
        self.end_run(lane);
        self.order(lane, touches, is_long)?;
        self.ledger.bind(account, can_fault);
        (self.ledger).track(account, Effect::Update, touches.iter().copied());
        let mut launcher = Launcher::new(&mut self.ledger, account, &mut self.printer);
        work(&mut *self.lanes[lane].engine, &mut launcher)?;
        self.queued(lane, is_long)
    }

    /// Counts work that Sarek does not queue itself as done to these bytes on a lane, and starts all
    /// that must come before it.
    pub fn hand_over(&mut self, lane: usize, touch: Touch) -> Result<()> {
        self.end_run(lane);
        self.order(lane, &[touch], false)?;
        self.lanes[lane].engine.start()
    }

    /// Launches a loaded kernel with the arguments that were last packed for it.
    ///
    /// # Safety
    ///
    /// Those are valid, and their buffers are live.
    #[inline]
    pub unsafe fn launch(&mut self, lane: usize, kernel: usize) -> Result<()> {
        let account = self.account(lane)?;
        let call = &self.kernels[kernel];
        let (prints, is_long) = (call.plan().prints, call.is_large());
        if std::mem::replace(&mut self.lanes[lane].account, account) != account || prints {
            self.end_run(lane);
        }
        self.order_launch(lane, kernel, is_long)?;
        let call = &mut self.kernels[kernel];
        self.ledger.bind(account, call.plan().reports);
        self.ledger.track(account, Effect::Update, call.touches());
        let may_hold = self.fusion.is_on && self.is_tended && !self.lanes[lane].is_adopted;
        if may_hold && !prints {
            call.packed.bind_report(self.ledger.report(account));
            let (window, outlet) = self.window(lane);
            // SAFETY: the caller vouches for the arguments. A held launch's memory is neither
            // reused nor freed before it is dispatched, since both go through `run`.
            unsafe { window.launch(outlet, kernel)? };
        } else {
            let mut launcher = Launcher::new(&mut self.ledger, account, &mut self.printer);
            // SAFETY: the caller vouches for the arguments.
            unsafe { launcher.dispatch(&mut *self.lanes[lane].engine, call)? };
        }
        self.queued(lane, is_long)
    }

    #[inline]
    fn window(&mut self, lane: usize) -> (&mut Window, Outlet<'_>) {
        let Lane {
            window,
            engine,
            unreported,
            ..
        } = &mut self.lanes[lane];
        let outlet = Outlet {
            engine: &mut **engine,
            kernels: &mut self.kernels,
            fusion: &mut self.fusion,
            unreported,
        };
        (window, outlet)
    }

    /// Dispatches a lane's held launches, since something other than a launch comes next.
    fn end_run(&mut self, lane: usize) {
        let (window, mut outlet) = self.window(lane);
        window.end_run(&mut outlet);
    }

    /// Dispatches a lane's held launches.
    fn release(&mut self, lane: usize) {
        let (window, mut outlet) = self.window(lane);
        window.release(&mut outlet);
    }

    /// Follows each operation.
    #[inline]
    fn queued(&mut self, at: usize, is_long: bool) -> Result<()> {
        if is_long && self.history.is_some() {
            return self.mark(at).map(drop);
        }
        let lane = &mut self.lanes[at];
        let gathers = self.shared.adapter.info.backend == Backend::Vulkan;
        if self.is_tended && (gathers || lane.window.held() > 0) {
            lane.has_unstarted = true;
            poller::remind(self.shared);
        }
        Ok(())
    }

    /// Starts the work of each lane that has been given none since the last call, and says whether
    /// any lane still has work waiting. A failure goes to the lane's next sync or read.
    pub fn start_idle(&mut self) -> bool {
        for at in 0..self.lanes.len() {
            let lane = &mut self.lanes[at];
            let is_idle = std::mem::replace(&mut lane.tended_epoch, lane.epoch) == lane.epoch;
            // With a longer backlog, a dispatch could have to wait for room.
            if is_idle
                && (lane.window.held() == 0 || lane.engine.backlog() < 2)
                && std::mem::take(&mut lane.has_unstarted)
                && let Err(error) = self.start(at)
            {
                self.lanes[at].unreported.get_or_insert(error);
            }
        }
        self.lanes.iter().any(|lane| lane.has_unstarted)
    }

    fn start(&mut self, lane: usize) -> Result<()> {
        self.release(lane);
        self.lanes[lane].engine.start()
    }

    /// Hands the driver all work so far.
    pub fn start_all(&mut self) -> Result<()> {
        (0..self.lanes.len()).try_for_each(|lane| self.start(lane))
    }

    /// Starts all work so far, and gives the points at which it ends.
    pub fn mark_all(&mut self) -> Result<Vec<Arc<dyn Fence>>> {
        let busy = BitSet::of(&self.lanes, |lane| lane.is_busy);
        busy.iter().map(|lane| self.mark(lane)).collect()
    }

    /// Whether the driver has a batch that it has not finished.
    pub fn has_backlog(&self) -> bool {
        self.lanes.iter().any(|lane| lane.engine.backlog() > 0)
    }

    /// The launches that all windows hold.
    pub fn held(&self) -> usize {
        self.lanes.iter().map(|lane| lane.window.held()).sum()
    }
}
