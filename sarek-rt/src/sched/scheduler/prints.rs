//! The print log: one large report, which a device lends to each printing launch in turn.
//!
//! The log is emptied between launches, so each has all of its room, and the text keeps program
//! order across threads and streams. A kernel faults and prints through one binding, so its
//! account's fault record is copied into the log before the launch, and back after it.

use std::sync::Arc;

use sarek_core::layout::report::{FAULT, FAULTED, LOG, LOG_USED, LOG_WORDS, WORDS};

use crate::base::{Error, Result};
use crate::hal::{Bytes, Fence, OpenDevice, Queue};
use crate::kernel::LaunchPlan;
use crate::sched::{Call, Caller, DeviceState, Faults, ReadbackBuffer, at_exit, report};

pub(super) struct Printer {
    state: &'static DeviceState,
    device: Arc<dyn OpenDevice>,
    /// It is made for the first launch that prints.
    log: Option<Log>,
    unread: Option<Unread>,
}

struct Log {
    report: Bytes,
    /// Takes a copy of [`LOG_USED`] after each launch, so that an empty log costs no read.
    used: ReadbackBuffer,
}

/// The launch whose prints the log holds, or will.
struct Unread {
    end: Arc<dyn Fence>,
    plan: Arc<LaunchPlan>,
    launcher: Caller,
}

impl Log {
    fn new(device: &dyn OpenDevice, queue: &mut dyn Queue) -> Result<Self> {
        let bytes = 4 * u64::from(WORDS);
        let report = Bytes::first(queue.allocate(bytes)?, bytes);
        let used = ReadbackBuffer::new(device, 4);
        // SAFETY: nothing else has the allocation.
        let used = used.inspect_err(|_| unsafe { queue.free(report.memory, bytes) })?;
        Ok(Self { report, used })
    }
}

impl Printer {
    pub fn new(state: &'static DeviceState, device: Arc<dyn OpenDevice>) -> Self {
        Self {
            state,
            device,
            log: None,
            unread: None,
        }
    }

    /// Who made the launch whose prints are still to be read.
    pub fn launcher(&self) -> Option<Caller> {
        self.unread.as_ref().map(|unread| unread.launcher)
    }

    /// Waits for the last launch that printed, and queues another.
    ///
    /// # Safety
    ///
    /// As for [`Call::dispatch`], and `own` is the launcher's report.
    #[cold]
    pub unsafe fn dispatch(
        &mut self,
        queue: &mut dyn Queue,
        call: &mut Call,
        (launcher, own): (Caller, Bytes),
        faults: &mut Faults,
    ) -> Result<()> {
        self.read(queue, faults)?;
        let log = match &mut self.log {
            Some(log) => log,
            absent => absent.insert(Log::new(&*self.device, queue)?),
        };
        call.packed.bind_report(log.report);
        // SAFETY: both reports and the readback buffer live as long as the queue, and have these words.
        unsafe {
            queue.copy(report::words(log.report, 0..LOG), own)?;
            call.dispatch(queue)?;
            for part in [FAULTED..FAULTED + 1, FAULT..LOG] {
                let from = report::words(log.report, part.clone());
                queue.copy(report::words(own, part), from)?;
            }
            let used = report::words(log.report, LOG_USED..LOG_USED + 1);
            queue.download(log.used.start, used)?;
        }
        self.unread = Some(Unread {
            end: queue.signal()?,
            plan: Arc::clone(call.plan()),
            launcher,
        });
        match at_exit::will_run() {
            true => self.read_if_finished(queue, faults),
            false => self.read(queue, faults),
        }
    }

    /// As [`Printer::read`], unless the launch is still running.
    pub fn read_if_finished(&mut self, queue: &mut dyn Queue, faults: &mut Faults) -> Result<()> {
        match &self.unread {
            Some(unread) if unread.end.is_reached()? => self.read(queue, faults),
            _ => Ok(()),
        }
    }

    /// Waits for the last launch that printed, and moves its text to the host.
    fn read(&mut self, queue: &mut dyn Queue, faults: &mut Faults) -> Result<()> {
        let (Some(unread), Some(log)) = (self.unread.take(), &self.log) else {
            return Ok(());
        };
        unread.end.wait()?;
        // SAFETY: the download has finished, and pinned memory is aligned for any scalar.
        let used = unsafe { log.used.start.cast::<u32>().read() };
        if used == 0 {
            return Ok(());
        }
        let records = report::words(log.report, LOG..LOG + used.min(LOG_WORDS));
        queue.follow(&*unread.end)?;
        // SAFETY: the log lives as long as the queue, and no launch is using it.
        let text = unsafe {
            let text = report::printed(&report::read(queue, records)?, &unread.plan);
            queue.fill(records, 0)?;
            text
        };
        // The next launch may be on another stream.
        queue.wait()?;
        self.state.output.hold(&text);
        let what = || format!("bytes of prints in a launch of `{}`", unread.plan.name());
        if let Err(error) = Error::check_limit(4 * u64::from(used), 4 * LOG_WORDS, what) {
            faults.add_harmless(error, unread.launcher);
        }
        Ok(())
    }
}
