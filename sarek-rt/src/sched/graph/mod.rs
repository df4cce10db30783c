//! The steps of a recorded graph, and their replay: as the back end's own recording if it makes one, and
//! otherwise one step at a time.

mod chain;
mod fuse;

use crate::base::Result;
use crate::hal::{Bytes, Queue, RecordedCommands};
use crate::kernel::LaunchPlan;
use crate::sched::{Call, Launcher, MemoryAccess};
pub(crate) use fuse::fuse_steps;

pub(crate) enum Step {
    Launch(Call),
    Copy { to: Bytes, from: Bytes },
    Fill { to: Bytes, word: u32 },
}

impl Step {
    pub fn plan(&self) -> Option<&LaunchPlan> {
        match self {
            Self::Launch(call) => Some(call.plan()),
            Self::Copy { .. } | Self::Fill { .. } => None,
        }
    }

    pub fn accesses(&self) -> Vec<MemoryAccess> {
        match *self {
            Self::Launch(ref call) => call.accesses().collect(),
            Self::Copy { to, from } => vec![MemoryAccess::write(to), MemoryAccess::read(from)],
            Self::Fill { to, .. } => vec![MemoryAccess::write(to)],
        }
    }
}

/// A graph's steps, and what its queue has recorded of them.
pub(crate) struct Sequence {
    /// A recording has one report bound, so each account that replays the graph has its own.
    recordings: Vec<(Bytes, Option<Box<dyn RecordedCommands>>)>,
    /// They keep the recordings' kernels loaded, and run in their place where there is no recording.
    pub steps: Vec<Step>,
}

/// Each method takes the queue for which the steps were recorded, and needs their buffers live.
impl Sequence {
    pub fn new(steps: Vec<Step>) -> Self {
        let recordings = Vec::new();
        Self { recordings, steps }
    }

    unsafe fn run(&mut self, queue: &mut dyn Queue, launcher: &mut Launcher<'_>) -> Result<()> {
        // SAFETY: each step was validated when it was recorded.
        self.steps.iter_mut().try_for_each(|step| unsafe {
            match step {
                Step::Launch(call) => launcher.dispatch(queue, call),
                Step::Copy { to, from } => queue.copy(*to, *from),
                Step::Fill { to, word } => queue.fill(*to, *word),
            }
        })
    }

    /// The position of the launcher's recording, which is recorded the first time.
    pub unsafe fn recording(
        &mut self,
        queue: &mut dyn Queue,
        launcher: &mut Launcher<'_>,
    ) -> Result<usize> {
        let report = launcher.report;
        if let Some(at) = self.recordings.iter().position(|it| it.0 == report) {
            return Ok(at);
        }
        // The host empties the print log between launches, which no recording can do.
        let mut launches = self.steps.iter().filter_map(Step::plan);
        let recording = match launches.any(|plan| plan.prints) {
            true => None,
            // SAFETY: the caller's contract is the same.
            false => queue.record(&mut |queue| unsafe { self.run(queue, launcher) })?,
        };
        self.recordings.push((report, recording));
        Ok(self.recordings.len() - 1)
    }

    pub unsafe fn play(
        &mut self,
        queue: &mut dyn Queue,
        launcher: &mut Launcher<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe {
            let at = self.recording(queue, launcher)?;
            match &self.recordings[at].1 {
                Some(recording) => recording.replay(queue),
                None => self.run(queue, launcher),
            }
        }
    }
}
