//! An open device: its engine, its pool, the kernels that it has loaded, and its report.
//!
//! One lock guards it, which puts every operation on a device in one order. Never holds a buffer,
//! since dropping one takes that lock.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use sarek_core::layout::report::{FAULTED, LOG, LOG_USED, LOG_WORDS, WORDS};

use crate::backend::{Bytes, Engine, Memory, Program};
use crate::pack::Packed;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::report::Report;
use crate::{Compiled, DeviceInfo, Result, element};

const REPORT_BYTES: u64 = WORDS as u64 * 4;

/// A kernel on this device.
pub(crate) struct Loaded {
    pub program: Program,
    pub packed: Packed,
    plan: Arc<Plan>,
}

pub(crate) struct Queue {
    pub engine: Box<dyn Engine>,
    pub pool: Pool,
    /// By kernel id. A kernel that failed to load is absent, and is tried again.
    loaded: BTreeMap<u64, Loaded>,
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
            loaded: BTreeMap::new(),
            report_is_due: false,
        })
    }

    /// What a kernel that is about to run needs. `fits` is asked before it is first loaded.
    #[inline]
    pub fn prepare(
        &mut self,
        kernel: &Compiled,
        fits: impl FnOnce() -> Result<()>,
    ) -> Result<(&mut dyn Engine, &mut Loaded)> {
        let (plan, report) = (kernel.plan(), self.report_bytes());
        self.report_is_due |= plan.reports;
        let loaded = match self.loaded.entry(plan.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                fits()?;
                entry.insert(Loaded {
                    program: self.engine.load(kernel)?,
                    packed: Packed::new(plan, report),
                    plan: Arc::clone(plan),
                })
            }
        };
        Ok((&mut *self.engine, loaded))
    }

    fn report_bytes(&self) -> Bytes {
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
        let kernel = |id| self.loaded.get(&id).map(|loaded| &*loaded.plan.kernel);
        Ok(Report::decode(&words, kernel))
    }
}
