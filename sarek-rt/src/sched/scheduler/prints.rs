//! The print log: one large report, which a device lends to each printing launch in turn.
//!
//! The log is emptied between launches, so each has all of its room, and the text keeps program
//! order across threads and streams. A kernel faults and prints through one binding, so its
//! account's fault record is copied into the log before the launch, and back after it.

use std::sync::Arc;

use sarek_core::layout::report::{FAULT, FAULTED, LOG, LOG_USED, LOG_WORDS, WORDS};

use crate::api::Shared;
use crate::base::{Error, Result};
use crate::hal::{Bytes, Engine, Fence};
use crate::kernel::Plan;
use crate::sched::{Call, Caller, Faults, Landing, Landings, exit, report};

pub(super) struct Printer {
    shared: &'static Shared,
    /// It is made for the first launch that prints.
    log: Option<Log>,
    unread: Option<Unread>,
}

struct Log {
    report: Bytes,
    /// Takes a copy of [`LOG_USED`] after each launch, so that an empty log costs no read.
    used: Landing,
}

/// The launch whose prints the log holds, or will.
struct Unread {
    end: Arc<dyn Fence>,
    plan: Arc<Plan>,
    launcher: Caller,
}

impl Log {
    fn new(engine: &mut dyn Engine) -> Result<Self> {
        let bytes = 4 * u64::from(WORDS);
        let report = Bytes::first(engine.allocate(bytes)?, bytes);
        let used = Landings::default().take(engine, 4);
        // SAFETY: nothing else has the allocation.
        let used = used.inspect_err(|_| unsafe { engine.free(report.memory, bytes) })?;
        Ok(Self { report, used })
    }
}

impl Printer {
    pub fn new(shared: &'static Shared) -> Self {
        Self {
            shared,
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
        engine: &mut dyn Engine,
        call: &mut Call,
        (launcher, own): (Caller, Bytes),
        faults: &mut Faults,
    ) -> Result<()> {
        self.read(engine, faults)?;
        let log = match &mut self.log {
            Some(log) => log,
            absent => absent.insert(Log::new(engine)?),
        };
        call.packed.bind_report(log.report);
        // SAFETY: both reports and the landing live as long as the queue, and have these words.
        unsafe {
            engine.copy(report::words(log.report, 0..LOG), own)?;
            call.dispatch(engine)?;
            for part in [FAULTED..FAULTED + 1, FAULT..LOG] {
                engine.copy(
                    report::words(own, part.clone()),
                    report::words(log.report, part),
                )?;
            }
            engine.download(
                log.used.start,
                report::words(log.report, LOG_USED..LOG_USED + 1),
            )?;
        }
        self.unread = Some(Unread {
            end: engine.mark()?,
            plan: Arc::clone(call.plan()),
            launcher,
        });
        match exit::will_be_heard() {
            true => self.read_if_finished(engine, faults),
            false => self.read(engine, faults),
        }
    }

    /// As [`Printer::read`], unless the launch is still running.
    pub fn read_if_finished(&mut self, engine: &mut dyn Engine, faults: &mut Faults) -> Result<()> {
        match &self.unread {
            Some(unread) if unread.end.is_reached()? => self.read(engine, faults),
            _ => Ok(()),
        }
    }

    /// Waits for the last launch that printed, and moves its text to the host.
    fn read(&mut self, engine: &mut dyn Engine, faults: &mut Faults) -> Result<()> {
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
        engine.follow(&*unread.end)?;
        // SAFETY: the log lives as long as the queue, and no launch is using it.
        let text = unsafe {
            let text = report::printed(&report::read(engine, records)?, &unread.plan);
            engine.fill(records, 0)?;
            text
        };
        // The next launch may be on another stream.
        engine.wait()?;
        self.shared.output.hold(&text);
        let what = || format!("bytes of prints in a launch of `{}`", unread.plan.name());
        if let Err(error) = Error::check_limit(4 * u64::from(used), 4 * LOG_WORDS, what) {
            faults.add_harmless(error, unread.launcher);
        }
        Ok(())
    }
}
