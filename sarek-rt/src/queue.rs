//! An open device: its engine, its pool, the kernels that it has loaded, and its report.
//!
//! One lock guards it, which puts every operation on a device in one order. Never holds a buffer,
//! since dropping one takes that lock.

use std::collections::BTreeMap;
use std::sync::Arc;

use sarek_core::layout::report::{FAULTED, LOG, LOG_USED, LOG_WORDS, WORDS};

use crate::backend::{Bytes, Engine, Memory, Program};
use crate::launch::Packed;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::report::Report;
use crate::{Compiled, DeviceInfo, Result, element};

const REPORT_BYTES: u64 = WORDS as u64 * 4;

pub(crate) struct Queue {
    pub engine: Box<dyn Engine>,
    pub pool: Pool,
    pub packed: Packed,
    /// By kernel id. A kernel that failed to load is absent, and is tried again.
    loaded: BTreeMap<u64, (Program, Arc<Plan>)>,
    report: Memory,
    /// Whether a kernel that can fault or print has run since the report was last read.
    report_is_due: bool,
}

impl Queue {
    pub fn new(mut engine: Box<dyn Engine>, info: &DeviceInfo) -> Result<Self> {
        Ok(Self {
            report: engine.allocate(REPORT_BYTES)?,
            engine,
            pool: Pool::new(info),
            packed: Packed::default(),
            loaded: BTreeMap::new(),
            report_is_due: false,
        })
    }

    /// The program for a kernel that is about to run. `fits` is asked before it is first loaded.
    pub fn program(
        &mut self,
        kernel: &Compiled,
        fits: impl FnOnce() -> Result<()>,
    ) -> Result<Program> {
        let plan = kernel.plan();
        self.report_is_due |= plan.reports;
        if let Some((program, _)) = self.loaded.get(&plan.id) {
            return Ok(*program);
        }
        fits()?;
        let program = self.engine.load(kernel)?;
        self.loaded.insert(plan.id, (program, Arc::clone(plan)));
        Ok(program)
    }

    /// The report's words, to bind them.
    pub fn report_bytes(&self) -> Bytes {
        Bytes::first(self.report, REPORT_BYTES)
    }

    /// Waits for all earlier work, and copies out the report's first `len` words.
    fn report_words(&mut self, len: u32) -> Result<Vec<u32>> {
        let from = self.report_bytes().part(0, u64::from(len) * 4);
        // SAFETY: the report lives as long as the queue, and a read fills what it is given.
        unsafe { element::read_plain(len as usize, |out| self.engine.read(from, out)) }
    }

    /// Waits for all earlier work.
    pub fn finish(&mut self) -> Result<Report> {
        if !self.report_is_due {
            self.engine.wait()?;
        }
        self.take_report()
    }

    /// What kernels have reported since the last call. If they can have reported anything, this
    /// waits for them.
    pub fn take_report(&mut self) -> Result<Report> {
        if !self.report_is_due {
            return Ok(Report::default());
        }
        let mut words = self.report_words(LOG)?;
        let (faulted, logged) = (words[FAULTED as usize], words[LOG_USED as usize]);
        if logged > 0 {
            words = self.report_words(LOG + logged.min(LOG_WORDS))?;
        }
        if faulted != 0 || logged > 0 {
            let used = self.report_bytes().part(0, words.len() as u64 * 4);
            // SAFETY: these are whole words of the report.
            unsafe { self.engine.fill(used, 0)? };
        }
        self.report_is_due = false;
        let kernel = |id| self.loaded.get(&id).map(|(_, plan)| &*plan.kernel);
        Ok(Report::decode(&words, kernel))
    }
}
