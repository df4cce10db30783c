//! The checked back end: interprets each kernel, and turns what hardware would hide into a fault.
//!
//! It runs the IR as the front end wrote it, since a pass may drop the very operation that is wrong. The
//! interpreter itself finds overflows and endless loops. `detector` watches its accesses for races and
//! for reads of unwritten shared memory, and `widths` compares runs at several subgroup widths.

mod clock;
mod detector;
mod order;
mod shadow;
mod widths;
mod wording;

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use sarek_core::collections::{SortedMap, SortedSet};
use sarek_core::ids::IdMap;
use sarek_core::interp::{self, Launch, Stop};
use sarek_core::ir::{Memory, Span, StmtKind, contains};
use sarek_core::layout::report::RECORD_MESSAGE;

use super::host::{self, Host, Runner};
use crate::base::{Backend, Error, Result, lock};
use crate::hal::{Adapter, Dispatch, Execution, Origin, Program, downcast};
use crate::kernel::LaunchPlan;
use crate::kernel::cpu::Log;
use detector::Detector;
use shadow::Slots;
use widths::Comparison;

/// The subgroup width of each device. Only the first compares its results with other widths'.
const WIDTHS: [u32; 6] = [32, 4, 8, 16, 32, 64];

/// At another width, a launch counts as endless after this many times its steps, and this many more.
const STEP_FACTOR: u64 = 64;
const EXTRA_STEPS: u64 = 10_000_000;

pub(super) fn adapters() -> Vec<Adapter> {
    let adapter = |(at, width): (usize, u32)| {
        let compares = at == 0;
        let name = match compares {
            true => "interpreter".into(),
            false => format!("interpreter with subgroups of {width}"),
        };
        let runner = Checked {
            width,
            compares,
            faults: Arc::default(),
        };
        Adapter {
            info: host::info(name, Backend::Checked, width),
            origin: Origin::Listed(at),
            execution: Execution::Interpreted,
            open: Box::new(move |_| Ok(Arc::new(Host(runner.clone())))),
        }
    };
    WIDTHS.into_iter().enumerate().map(adapter).collect()
}

/// A kernel, with all that is known of it before a launch.
struct Prepared {
    program: interp::Program<'static>,
    slots: IdMap<Memory, Slots>,
    collectives: SortedSet<Span>,
    has_fences: bool,
    comparison: Option<Comparison>,
}

/// What a launch that found nothing took.
struct Clean {
    steps: u64,
    largest_float: f64,
}

impl Program for Prepared {}

impl Prepared {
    /// Runs a launch under the detector. Gives `None` if the launch passed its limit of steps.
    fn run(&self, launch: &mut Launch, log: Option<Log<'_>>) -> Result<Option<Clean>> {
        let kernel = self.program.kernel();
        let mut detector = Detector::new(self, log);
        let outcome = self.program.watch(launch, &mut detector);
        if let Some(finding) = &detector.finding {
            return Err(wording::error(kernel, launch.grid, finding));
        }
        let largest_float = detector.largest_float;
        match outcome {
            Ok(steps) => Ok(Some(Clean {
                steps,
                largest_float,
            })),
            Err(Stop::StepLimit(_)) => Ok(None),
            Err(Stop::Fault { fault, .. }) => {
                Err(Error::fault(kernel, &fault.location, fault.text))
            }
            Err(Stop::Overflow(location, op)) => Err(Error::fault(kernel, &location, op.message())),
            Err(Stop::Stuck(location)) => Err(Error::fault(kernel, &location, wording::STUCK)),
            Err(stop) => Err(host::refusal(&stop)),
        }
    }

    /// Runs a launch. With `again`, which copies the inputs afresh, also runs it at other widths.
    fn check(
        &self,
        launch: &mut Launch,
        log: Log<'_>,
        again: Option<impl Fn() -> Result<Launch>>,
    ) -> Result<()> {
        let kernel = self.program.kernel();
        let clean = self.run(launch, Some(log))?;
        let (Some(clean), Some(comparison), Some(again)) = (clean, &self.comparison, again) else {
            return Ok(());
        };
        if widths::is_told_width(kernel, launch) {
            return Ok(());
        }
        for width in widths::EXTREMES {
            let mut other = again()?;
            let own = launch.subgroup_size;
            other.subgroup_size = width;
            let steps = clean.steps.saturating_mul(STEP_FACTOR);
            other.step_limit = steps.saturating_add(EXTRA_STEPS);
            let difference = match self.run(&mut other, None) {
                Ok(Some(rerun)) => {
                    let largest = clean.largest_float.max(rerun.largest_float);
                    comparison.difference(kernel, [launch, &other], largest)
                }
                Ok(None) => Some(format!(
                    "it ends with subgroups of {own}, and not with subgroups of {width}"
                )),
                Err(Error::Fault {
                    file,
                    line,
                    message,
                    ..
                }) => Some(format!(
                    "it ends well with subgroups of {own}, and with subgroups of {width} faults at {file}:{line}: {message}"
                )),
                Err(other) => return Err(other),
            };
            if let Some(difference) = difference {
                return Err(comparison.error(kernel, &difference));
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Checked {
    width: u32,
    compares: bool,
    /// The faults that the device's reports have flagged. A record holds the key as its message.
    faults: Arc<Mutex<SortedMap<u32, Error>>>,
}

impl Runner for Checked {
    fn load(plan: &LaunchPlan) -> Arc<dyn Program> {
        let kernel = &plan.kernel;
        let notes = &plan.notes;
        let program = interp::Program::new(Cow::Owned(kernel.clone()), notes);
        // A kernel with matrices is written for the width that they need.
        let may_vary = plan.matrices.is_empty();
        Arc::new(Prepared {
            slots: Slots::all(program.kernel(), notes),
            collectives: notes.collectives.iter().copied().collect(),
            has_fences: contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Fence(_))),
            comparison: may_vary.then(|| Comparison::new(kernel, notes)).flatten(),
            program,
        })
    }

    unsafe fn run(&mut self, program: &dyn Program, dispatch: &Dispatch, log: Log) -> Result<()> {
        let blocks: u128 = dispatch.blocks.into_iter().map(u128::from).product();
        Error::check_limit(blocks, u32::MAX, || {
            "blocks in a grid on the checked device".into()
        })?;
        // SAFETY: the caller's contract is the same.
        let fresh = || unsafe { host::copy_in(dispatch) };
        let mut launch = fresh()?;
        launch.subgroup_size = self.width;
        let outcome =
            downcast::<Prepared>(program).check(&mut launch, log, self.compares.then_some(fresh));
        // SAFETY: as above.
        unsafe { host::copy_out(dispatch, &launch) };
        let Err(fault @ Error::Fault { .. }) = outcome else {
            return outcome;
        };
        let mut faults = lock(&self.faults);
        let key = (0..).find(|key| !faults.contains_key(key));
        let key = key.expect("a device has few reports");
        if log.fault(key, &[]) {
            faults.insert(key, fault);
        }
        Ok(())
    }

    fn take_fault(&self, record: &[u32]) -> Option<Error> {
        lock(&self.faults).remove(&record[RECORD_MESSAGE as usize])
    }
}
