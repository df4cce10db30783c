//! Sequences that are recorded once and replayed. Never runs a step while it records.

mod chain;
mod fuse;

use std::collections::HashSet;
use std::fmt;
use std::sync::Mutex;

use crate::api::{Device, Region, capture};
use crate::base::{Result, lock};
use crate::hal::{Bytes, Engine, Reel};
use crate::kernel::Plan;
use crate::sched::{Call, Launcher, Subject, Target, Touch, trace};

pub(crate) enum Step {
    Launch(Call),
    Copy { to: Bytes, from: Bytes },
    Fill { to: Bytes, word: u32 },
}

impl Step {
    fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Launch(call) => Some(call.plan()),
            Self::Copy { .. } | Self::Fill { .. } => None,
        }
    }

    fn touches(&self) -> Vec<Touch> {
        match *self {
            Self::Launch(ref call) => call.touches().collect(),
            Self::Copy { to, from } => vec![Touch::write(to), Touch::read(from)],
            Self::Fill { to, .. } => vec![Touch::write(to)],
        }
    }
}

/// A graph's steps, and what its engine has recorded of them.
struct Commands {
    /// A reel has one report bound, so each account that replays the graph has its own.
    reels: Vec<(Bytes, Option<Reel>)>,
    /// They keep the reels' kernels loaded, and run in their place where there is no reel.
    steps: Vec<Step>,
}

/// Each method takes the engine for which the steps were recorded, and needs their buffers live.
impl Commands {
    unsafe fn run(&mut self, engine: &mut dyn Engine, launcher: &mut Launcher<'_>) -> Result<()> {
        // SAFETY: each step was validated when it was recorded.
        self.steps.iter_mut().try_for_each(|step| unsafe {
            match step {
                Step::Launch(call) => launcher.dispatch(engine, call),
                Step::Copy { to, from } => engine.copy(*to, *from),
                Step::Fill { to, word } => engine.fill(*to, *word),
            }
        })
    }

    /// The position of the launcher's reel, which is recorded the first time.
    unsafe fn reel(
        &mut self,
        engine: &mut dyn Engine,
        launcher: &mut Launcher<'_>,
    ) -> Result<usize> {
        let report = launcher.report;
        if let Some(at) = self.reels.iter().position(|reel| reel.0 == report) {
            return Ok(at);
        }
        // The host empties the print log between launches, which no reel can do.
        let prints = self
            .steps
            .iter()
            .filter_map(Step::plan)
            .any(|plan| plan.prints);
        let reel = match prints {
            true => None,
            // SAFETY: the caller's contract is the same.
            false => engine.record(&mut |engine| unsafe { self.run(engine, launcher) })?,
        };
        self.reels.push((report, reel));
        Ok(self.reels.len() - 1)
    }

    unsafe fn play(&mut self, engine: &mut dyn Engine, launcher: &mut Launcher<'_>) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe {
            let at = self.reel(engine, launcher)?;
            match &self.reels[at].1 {
                Some(reel) => engine.replay(reel),
                None => self.run(engine, launcher),
            }
        }
    }
}

/// Launches, copies and fills that [`Device::record`] took down, to be run as one.
///
/// It keeps its buffers alive and borrows none, so they can be written and read between replays.
/// Dropping it waits for its stream.
pub struct Graph {
    commands: Mutex<Commands>,
    touches: Vec<Touch>,
    /// Whether a step can fault.
    reports: bool,
    subject: Subject,
    _regions: Vec<Region>,
    stream: Device,
}

impl Device {
    /// Records the launches, copies, fills and writes that `work` makes on this thread, and runs
    /// none of them. Grids and values are those of the recording.
    ///
    /// On a GPU, `#[each]` kernels that follow each other become one pass over memory, and small
    /// independent launches become one. Those kernels are built before this returns.
    ///
    /// Inside `work`, a read, sync, timer, event or replay is an [`Error::Recording`](crate::Error).
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        let capture = capture::record(self, work)?;
        let (mut steps, queue) = (capture.steps, self.queue()?);
        let (fuses, explainer) = (queue.fusion.is_on, queue.fusion.explainer);
        drop(queue);
        if fuses {
            steps = fuse::steps(steps, &Target::new(self, explainer)?);
        }
        let touches: HashSet<_> = steps.iter().flat_map(Step::touches).collect();
        let launches = steps.iter().filter_map(Step::plan);
        let reports = launches.clone().any(|plan| plan.reports);
        let subject = Subject::replay(launches, steps.len());
        let reels = Vec::new();
        let mut commands = Commands { reels, steps };
        // SAFETY: the steps are this lane's, and the capture keeps their buffers.
        (self.queue()?).run_kernels(self.lane(), &[], false, |engine, launcher| unsafe {
            commands.reel(engine, launcher).map(drop)
        })?;
        Ok(Graph {
            commands: Mutex::new(commands),
            touches: touches.into_iter().collect(),
            reports,
            subject,
            _regions: capture.regions,
            stream: self.clone(),
        })
    }
}

impl Graph {
    /// Queues the whole sequence on the stream that recorded it. A fault is reported by this
    /// thread's next sync or read.
    pub fn replay(&self) -> Result<()> {
        capture::refuse("a replay")?;
        let (listener, lane) = (trace::listener(&self.stream)?, self.stream.lane());
        let mut queue = self.stream.queue()?;
        queue.run_kernels(lane, &self.touches, self.reports, |engine, launcher| {
            // SAFETY: this engine recorded the steps, and the graph keeps their buffers.
            let mut play =
                |engine: &mut dyn Engine| unsafe { lock(&self.commands).play(engine, launcher) };
            match listener.clone() {
                Some(listener) => listener.time(self.subject.clone(), engine, &mut play),
                None => play(engine),
            }
        })?;
        drop(queue);
        if listener.is_some() {
            self.stream.shared.timings.tell_oldest();
        }
        self.stream.shared.output.flush_if_due();
        Ok(())
    }

    /// How many launches, copies and fills a replay makes, after fusion.
    pub fn commands(&self) -> usize {
        lock(&self.commands).steps.len()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let lane = self.stream.lane();
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = (self.stream.awaited(&[]))
            .and_then(|mut queue| queue.run(lane, &[], |engine| engine.wait()));
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("commands", &self.commands())
            .field("device", &self.stream)
            .finish()
    }
}
