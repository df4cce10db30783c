//! An open device: its engine, the kernels that it has loaded, and its report.
//!
//! One lock guards it, which puts every operation on a device in one order. Never holds a buffer,
//! since dropping one takes that lock.

use std::collections::HashMap;
use std::sync::Arc;

use sarek_core::layout::report::{FAULTED, LOG, LOG_USED, LOG_WORDS, WORDS};

use crate::backend::{Bytes, Engine, Memory, Program};
use crate::element::{self, Element};
use crate::plan::Plan;
use crate::report::Report;
use crate::{Compiled, Result};

const REPORT_BYTES: u64 = WORDS as u64 * 4;

pub(crate) struct Queue {
    pub engine: Box<dyn Engine>,
    /// By kernel id. A kernel that failed to load is absent, and is tried again.
    loaded: HashMap<u64, (Program, Arc<Plan>)>,
    report: Memory,
    /// Whether a kernel that can fault or print has run since the report was last read.
    report_is_due: bool,
}

impl Queue {
    pub fn new(mut engine: Box<dyn Engine>) -> Result<Self> {
        Ok(Self {
            report: engine.allocate(REPORT_BYTES)?,
            engine,
            loaded: HashMap::new(),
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
        Bytes {
            memory: self.report,
            offset: 0,
            len: REPORT_BYTES,
        }
    }

    /// Waits for all earlier work, and copies out `len` values.
    ///
    /// # Safety
    ///
    /// The values lie inside a live allocation of this device.
    pub unsafe fn read<T: Element>(
        &mut self,
        memory: Memory,
        offset: u64,
        len: usize,
    ) -> Result<Vec<T>> {
        assert!(T::PLAIN, "only plain values are copied as they are");
        let mut values = element::reserve::<T>(len)?;
        let room = &mut values.spare_capacity_mut()[..len];
        // SAFETY: these are the vector's own bytes, which may be uninitialised as either type.
        let room =
            unsafe { std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), size_of_val(room)) };
        if room.is_empty() {
            self.engine.wait()?;
        } else {
            // SAFETY: the caller vouches for the source.
            unsafe { self.engine.read(memory, offset, room)? };
        }
        // SAFETY: every byte is written, and every bit pattern of a plain type is valid.
        unsafe { values.set_len(len) };
        Ok(values)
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
        // SAFETY: the report lives as long as the queue, and has more than `LOG` words.
        let mut words = unsafe { self.read::<u32>(self.report, 0, LOG as usize)? };
        let (faulted, logged) = (words[FAULTED as usize], words[LOG_USED as usize]);
        if logged > 0 {
            let len = LOG + logged.min(LOG_WORDS);
            // SAFETY: as above, and `len` is at most `WORDS`.
            words = unsafe { self.read(self.report, 0, len as usize)? };
        }
        if faulted != 0 || logged > 0 {
            // SAFETY: these are the words that were just read.
            unsafe { self.engine.write(self.report, &vec![0; words.len() * 4])? };
        }
        self.report_is_due = false;
        let kernel = |id| self.loaded.get(&id).map(|(_, plan)| &*plan.kernel);
        Ok(Report::decode(&words, kernel))
    }
}
