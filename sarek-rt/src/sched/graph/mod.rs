//! The steps of a recorded graph, and their replay: as the back end's own recording if it makes one, and
//! otherwise one step at a time.
//!
//! Each replay counts as a launch of each step, for specialisation. Once the variants are built, they take
//! their steps' places, and the graph is recorded again. The graph keeps them loaded from then on.

mod chain;
mod fuse;

use crate::base::Result;
use crate::hal::{Bytes, Queue, RecordedCommands};
use crate::kernel::LaunchPlan;
use crate::sched::{Call, Launcher, MemoryAccess, PendingBuilds};
pub(crate) use fuse::fuse_steps;

/// The most times that a graph is recorded again for specialised variants.
const MAX_UPGRADES: u32 = 4;

/// The replays whose steps are profiled. Even the smallest launch is due for a variant by then.
const PROFILED_REPLAYS: u32 = 8192;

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

    fn call(&mut self) -> Option<&mut Call> {
        match self {
            Self::Launch(call) => Some(call),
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
    /// The recordings and then the kernels that upgrades have replaced. Queued replays may still use them.
    retired: (Vec<Box<dyn RecordedCommands>>, Vec<Call>),
    upgrades: u32,
    profiled_replays: u32,
}

/// Each method takes the queue for which the steps were recorded, and needs their buffers live.
impl Sequence {
    pub fn new(mut steps: Vec<Step>) -> Self {
        // A recording must own its kernels, so only `specialize` puts variants in.
        for call in steps.iter_mut().filter_map(Step::call) {
            call.packed.may_specialize = false;
        }
        Self {
            recordings: Vec::new(),
            steps,
            retired: Default::default(),
            upgrades: 0,
            profiled_replays: 0,
        }
    }

    /// Profiles a replay. If some steps have variants, and no more are being built, swaps them in.
    pub fn specialize(&mut self, builds: &PendingBuilds) {
        if self.upgrades == MAX_UPGRADES || self.profiled_replays == PROFILED_REPLAYS {
            return;
        }
        let mut has_variants = false;
        for call in self.steps.iter_mut().filter_map(Step::call) {
            if let Some(specializer) = &call.kernel.specializer {
                has_variants |= specializer.observe(&call.packed);
            }
        }
        if !builds.is_empty() {
            return;
        }
        self.profiled_replays += 1;
        if !has_variants {
            return;
        }
        self.upgrades += 1;
        let (recordings, calls) = &mut self.retired;
        recordings.extend(self.recordings.drain(..).filter_map(|it| it.1));
        for call in self.steps.iter_mut().filter_map(Step::call) {
            let specializer = call.kernel.specializer.as_ref();
            if let Some(variant) = specializer.and_then(|it| it.variant(&call.packed)) {
                calls.push(std::mem::replace(call, variant));
            }
        }
    }

    /// How many steps are specialised variants.
    pub fn specialized(&self) -> usize {
        self.retired.1.len()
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
