//! [`Graph`]: a sequence of operations that is recorded once and replayed.
//!
//! `capture` collects the steps, and `sched/graph` fuses and plays them. The graph adds what makes
//! that safe: it owns a handle to every buffer that a step names.

use std::collections::HashSet;
use std::fmt;
use std::sync::Mutex;

use crate::api::{Device, Region, capture};
use crate::base::{Result, lock};
use crate::hal::Queue;
use crate::sched::{
    FusedCompiler, Launcher, MemoryAccess, Sequence, Step, Subject, fuse_steps, trace,
};

/// Launches, copies and fills that [`Device::record`] captured, to be run as one.
///
/// It keeps its buffers alive and borrows none, so they can be written and read between replays.
/// Dropping it waits for its stream.
pub struct Graph {
    commands: Mutex<Sequence>,
    accesses: Vec<MemoryAccess>,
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
        let mut steps = capture.steps;
        let sched = self.scheduler()?;
        let fuses = sched.fusion.is_on;
        let explainer = sched.fusion.explainer;
        drop(sched);
        if fuses {
            steps = fuse_steps(steps, &FusedCompiler::new(self.state, explainer)?);
        }
        let accesses: HashSet<_> = steps.iter().flat_map(Step::accesses).collect();
        let launches = steps.iter().filter_map(Step::plan);
        let reports = launches.clone().any(|plan| plan.reports);
        let subject = Subject::replay(launches, steps.len());
        let mut commands = Sequence::new(steps);
        // SAFETY: the steps are this stream's, and the capture keeps their buffers.
        let record = |queue: &mut dyn Queue, launcher: &mut Launcher<'_>| unsafe {
            commands.recording(queue, launcher).map(drop)
        };
        (self.scheduler()?).run_kernels(self.stream_id(), &[], false, record)?;
        Ok(Graph {
            commands: Mutex::new(commands),
            accesses: accesses.into_iter().collect(),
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
        let stream = self.stream.stream_id();
        let listener = trace::listener(self.stream.state, stream)?;
        let mut sched = self.stream.scheduler()?;
        let state = self.stream.state;
        let mut commands = lock(&self.commands);
        if sched.specialization.is_on {
            commands.specialize(&state.pending_builds);
        }
        sched.run_kernels(stream, &self.accesses, self.reports, |queue, launcher| {
            // SAFETY: this queue recorded the steps, and the graph keeps their buffers.
            let mut play = |queue: &mut dyn Queue| unsafe { commands.play(queue, launcher) };
            match listener.clone() {
                Some(listener) => listener.time(self.subject.clone(), queue, &mut play),
                None => play(queue),
            }
        })?;
        (state.specialization).add_launches(commands.specialized() as u64);
        drop((commands, sched));
        if listener.is_some() {
            state.timings.emit_oldest();
        }
        state.output.flush_if_due();
        Ok(())
    }

    /// How many launches, copies and fills a replay makes, after fusion.
    pub fn commands(&self) -> usize {
        lock(&self.commands).steps.len()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let stream = self.stream.stream_id();
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = (self.stream.awaited(&[]))
            .and_then(|mut sched| sched.run(stream, &[], |queue| queue.wait()));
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
