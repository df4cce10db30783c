//! Waits for streams, reads their accounts' fault reports, and tells the [`Ledger`] what each held. A fault's
//! record is read only once its account's launches have finished.

use sarek_core::layout::report::{FAULT, FAULTED};

use super::Scheduler;
use super::prints::Printer;
use crate::base::{BitSet, Error, Result};
use crate::hal::{Bytes, Queue};
use crate::sched::{Call, Caller, Faults, Ledger, report};

/// Dispatches kernels on one account.
pub(crate) struct Launcher<'a> {
    pub report: Bytes,
    caller: Caller,
    printer: &'a mut Printer,
    faults: &'a mut Faults,
}

impl<'a> Launcher<'a> {
    #[inline]
    pub(super) fn new(ledger: &'a mut Ledger, account: usize, printer: &'a mut Printer) -> Self {
        Self {
            report: ledger.report(account),
            caller: ledger.caller(account),
            printer,
            faults: &mut ledger.faults,
        }
    }

    /// # Safety
    ///
    /// As for [`Call::dispatch`], but for the report, which this binds.
    #[inline]
    pub unsafe fn dispatch(&mut self, queue: &mut dyn Queue, call: &mut Call) -> Result<()> {
        // SAFETY: the caller vouches for the arguments, and the report lives as long as the queue.
        unsafe {
            if call.plan().prints {
                let account = (self.caller, self.report);
                return self.printer.dispatch(queue, call, account, self.faults);
            }
            call.packed.bind_report(self.report);
            call.dispatch(queue)
        }
    }
}

impl Scheduler {
    /// This thread's account on a stream.
    #[inline]
    pub fn account(&mut self, stream: usize) -> Result<usize> {
        let caller = Caller::current(stream);
        match self.ledger.find(caller) {
            Some(account) => Ok(account),
            None => self.open_account(caller),
        }
    }

    #[cold]
    fn open_account(&mut self, caller: Caller) -> Result<usize> {
        if let Some(account) = self.ledger.open(caller) {
            return Ok(account);
        }
        self.finish_all()?;
        let account = self.ledger.open(caller);
        Ok(account.expect("every account of a finished device is idle"))
    }

    /// Waits for a stream, and finds every fault of its own and all that concern this thread there.
    pub fn finish(&mut self, stream: usize) -> Result<()> {
        self.end_run(stream);
        let unchecked = self.ledger.unchecked(|caller| caller.stream == stream);
        // Reading a report waits too.
        if unchecked.is_empty() {
            self.streams[stream].queue.wait()?;
        }
        unchecked.iter().try_for_each(|at| self.check(at))?;
        self.after_wait(stream)
    }

    /// Waits for every stream, and finds every fault.
    pub fn finish_all(&mut self) -> Result<()> {
        if !self.has_streams() {
            return self.finish(super::MAIN);
        }
        self.start_all()?;
        (0..self.streams.len()).try_for_each(|stream| self.finish(stream))?;
        self.tidy_streams()
    }

    /// Ends a read, which has waited for its stream, and gives the fault that concerns this thread.
    pub fn after_read(&mut self, stream: usize) -> Result<Option<Error>> {
        self.after_wait(stream)?;
        Ok(self.ledger.faults.settle(BitSet::only(stream)))
    }

    /// Finds the faults that concern this thread on a stream that has finished.
    fn after_wait(&mut self, stream: usize) -> Result<()> {
        for suspect in self.ledger.suspects(Caller::current(stream)).iter() {
            if self.ledger.caller(suspect).stream == stream || self.is_flagged(suspect, stream)? {
                self.check(suspect)?;
            } else {
                self.ledger.acquit(suspect, stream);
            }
        }
        self.read_prints(stream)?;
        self.post_failure(stream);
        self.ledger.finish(stream);
        if let Some(history) = &mut self.history {
            history.forget(stream);
        }
        let stream = &mut self.streams[stream];
        stream.is_busy = false;
        stream.has_unstarted = false;
        stream.fences.clear();
        Ok(())
    }

    /// Reads an account's flag through another stream than its own, which is then not awaited.
    fn is_flagged(&mut self, account: usize, stream: usize) -> Result<bool> {
        let flag = report::words(self.ledger.report(account), FAULTED..FAULTED + 1);
        // SAFETY: the report lives as long as the queue.
        Ok(unsafe { report::read(&mut *self.streams[stream].queue, flag)? } != [0])
    }

    /// Waits for an unchecked account's stream, and empties its report.
    pub fn check(&mut self, account: usize) -> Result<()> {
        let stream = self.ledger.caller(account).stream;
        let bytes = self.ledger.report(account);
        self.end_run(stream);
        let queue = &mut *self.streams[stream].queue;
        // SAFETY: the report lives as long as the queue.
        let words = unsafe { report::read(queue, bytes)? };
        if words[FAULTED as usize] == 0 {
            self.ledger.resolve(account, None);
            return Ok(());
        }
        let record = &words[FAULT as usize..];
        let decode = || report::fault(record, |id| self.kernels.source(id));
        let error = self.device.take_fault(record).unwrap_or_else(decode);
        // An awaited read that finds the flag cleared must find the verdict given.
        self.ledger.resolve(account, Some(error));
        // SAFETY: as above.
        unsafe { queue.fill(bytes, 0)? };
        // Another stream may look at the flag next.
        queue.wait()
    }

    /// Whether the print log may hold text.
    pub fn has_unread_prints(&self) -> bool {
        self.printer.launcher().is_some()
    }

    /// Whether a caller that `is_wanted` accepts has a launch that may yet fault or print.
    pub fn may_report(&self, is_wanted: impl Fn(Caller) -> bool) -> bool {
        self.printer.launcher().is_some_and(&is_wanted)
            || !self.ledger.unchecked(is_wanted).is_empty()
    }

    /// Empties the print log through a stream, unless a kernel is still writing it.
    pub fn read_prints(&mut self, stream: usize) -> Result<()> {
        let queue = &mut *self.streams[stream].queue;
        (self.printer).read_if_finished(queue, &mut self.ledger.faults)
    }

    /// Owes a stream's callers the failure of any work that was held back there.
    pub fn post_failure(&mut self, stream: usize) {
        if let Some(error) = self.streams[stream].unreported.take() {
            self.ledger.fail(stream, error);
        }
    }
}
