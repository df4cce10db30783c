//! A ring of three batches: the host records one while the device runs the others.
//!
//! Reusing a batch waits for its last submission. So the ring bounds all that queued work holds:
//! descriptors, staging memory, and buffers that the user has dropped. A dropped buffer joins the newest
//! batch's garbage, and is destroyed when that batch has finished.

use std::sync::Arc;
use std::time::Instant;

use ash::vk;

use super::batch::{Batch, Room, State, Usage};
use super::timeline::{Point, Timeline};
use super::{Called, Context, Recording, Stage};
use crate::base::{Error, Result};

/// One batch is recorded while the others run.
const BATCHES: usize = 3;

/// The bytes of dropped buffers that may wait for queued work before an allocation waits for them.
const GARBAGE_BYTES: u64 = 256 << 20;

pub(super) struct Ring {
    pub device: ash::Device,
    pub context: Arc<Context>,
    pub family: u32,
    queue: vk::Queue,
    batches: Vec<Batch>,
    /// The batch that is being recorded, or else the oldest one.
    current: usize,
    submitted: u64,
    /// The stage of the last command.
    stage: Stage,
    garbage_bytes: u64,
    generation: u64,
    /// While a graph is being recorded, this takes the commands in place of the batches.
    recording: Option<Recording>,
    timeline: Arc<Timeline>,
    /// What the batch that is being recorded waits for.
    awaited: Vec<Point>,
    /// The point that it signals, if one has been asked for.
    signal: Option<Point>,
    /// The failure that lost queued work. Nothing runs after it, since buffers would be stale.
    failure: Option<Error>,
}

impl Ring {
    pub fn new(context: Arc<Context>, (family, queue): (u32, vk::Queue)) -> Result<Self> {
        let batches = (0..BATCHES).map(|_| Batch::new(&context, family));
        Ok(Self {
            device: context.device.clone(),
            family,
            queue,
            batches: batches.collect::<Result<_>>()?,
            current: 0,
            submitted: 0,
            stage: Stage::Any,
            garbage_bytes: 0,
            generation: 0,
            recording: None,
            timeline: Arc::new(Timeline::new(&context)?),
            awaited: Vec::new(),
            signal: None,
            failure: None,
            context,
        })
    }

    /// Forgets the last stage and what is bound, since the next command follows unknown commands.
    pub fn invalidate(&mut self) {
        self.stage = Stage::Any;
        self.generation += 1;
    }

    /// Sends later commands to a recording, or with `None` to the batches. Gives the last recording.
    pub fn divert(&mut self, recording: Option<Recording>) -> Option<Recording> {
        self.invalidate();
        std::mem::replace(&mut self.recording, recording)
    }

    /// Submits the batch that is being recorded, if it has no room for this much more.
    #[inline]
    pub fn make_room(&mut self, usage: Usage) -> Result<()> {
        match self.batches[self.current].usage.plus(usage) {
            Some(_) => Ok(()),
            None => self.submit(),
        }
    }

    /// Takes room in a batch that is being recorded. It lasts until the next call to the ring.
    pub fn reserve(&mut self, usage: Usage) -> Result<Room> {
        self.check()?;
        if let Some(recording) = &mut self.recording {
            return recording.reserve(usage, self.generation);
        }
        self.make_room(usage)?;
        self.retire(self.current)?;
        let batch = &mut self.batches[self.current];
        if batch.state == State::Idle {
            batch.begin(&self.device)?;
        }
        let staging_offset = batch.usage.staged;
        batch.usage = batch.usage.plus(usage).expect("room was made");
        Ok(Room {
            commands: batch.commands,
            descriptors: batch.descriptors,
            staging: batch.staging,
            staging_offset,
            batch: self.submitted,
            generation: self.generation,
        })
    }

    /// Orders the next command, which runs at `stage`, after all earlier ones.
    ///
    /// Each barrier names only the command before it. They form a chain, through which the writes
    /// of still earlier commands become visible too.
    pub fn barrier(&mut self, room: Room, stage: Stage) {
        let (before, _, written) = self.stage.masks();
        let (after, reads, writes) = stage.masks();
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(reads | writes)];
        let device = &self.device;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the room's command buffer is being recorded.
        unsafe {
            device.cmd_pipeline_barrier(room.commands, before, after, flags, &barrier, &[], &[]);
        }
        if !matches!(stage, Stage::Host) {
            self.stage = stage;
        }
    }

    /// The point at which all commands so far, and the rest of their batch, have finished.
    pub fn end_of_batch(&mut self) -> Result<Point> {
        self.reserve(Usage::default())?;
        let point = self.timeline.point(self.submitted + 1);
        Ok(self.signal.insert(point).clone())
    }

    /// Submits all commands so far, and gives the point at which they have finished.
    pub fn signal(&mut self) -> Result<Point> {
        let point = self.end_of_batch()?;
        self.submit()?;
        Ok(point)
    }

    /// Holds later commands back until another ring has reached `point`.
    pub fn follow(&mut self, point: Point) -> Result<()> {
        if self.batches[self.current].usage.commands > 0 {
            self.submit()?;
        }
        self.reserve(Usage::default())?;
        self.awaited.push(point);
        Ok(())
    }

    /// Submits the batch that is being recorded, if there is one.
    pub fn submit(&mut self) -> Result<()> {
        self.check()?;
        if self.batches[self.current].state != State::Recording || self.recording.is_some() {
            return Ok(());
        }
        if self.context.device.adopted.is_some() {
            // The user's next submission then needs no barrier of its own.
            let room = self.reserve(Usage::default())?;
            self.barrier(room, Stage::Any);
        }
        let (waits, wait_values): (Vec<_>, Vec<_>) =
            self.awaited.drain(..).map(|point| point.raw()).unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let (signals, signal_values) = self.signal.take().map(|point| point.raw()).unzip();
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(signal_values.as_slice());
        self.invalidate();
        let batch = &mut self.batches[self.current];
        let commands = [batch.commands];
        let submission = [vk::SubmitInfo::default()
            .command_buffers(&commands)
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(signals.as_slice())
            .push_next(&mut values)];
        // SAFETY: the commands use only live objects, the fence is reset, each awaited point is
        // submitted already, and the device's lock gives this thread the queue.
        let submitted = unsafe {
            let ended = self.device.end_command_buffer(batch.commands);
            ended.and_then(|()| (self.device).queue_submit(self.queue, &submission, batch.fence))
        };
        batch.state = submitted.map_or(State::Refused, |()| State::Submitted);
        self.current = (self.current + 1) % BATCHES;
        self.submitted += 1;
        self.failure = submitted.called("vkQueueSubmit").err();
        self.check()
    }

    /// Runs everything that has been recorded, and waits for it.
    pub fn wait(&mut self) -> Result<()> {
        self.submit()?;
        self.retire_oldest(BATCHES)?;
        self.timeline.pass(self.submitted)
    }

    /// Waits for a room's batch, which has been submitted.
    pub fn wait_for(&mut self, room: Room) -> Result<()> {
        let newer = (self.submitted - room.batch - 1) as usize;
        self.retire_oldest(BATCHES.saturating_sub(newer))
    }

    /// How many batches are running.
    pub fn backlog(&self) -> usize {
        (0..BATCHES).filter(|at| self.is_running(*at)).count()
    }

    fn is_running(&self, at: usize) -> bool {
        let Batch { state, fence, .. } = self.batches[at];
        // SAFETY: the fence is live. An error is left for the next wait to report.
        state == State::Submitted && unsafe { self.device.get_fence_status(fence) } == Ok(false)
    }

    fn retire_oldest(&mut self, count: usize) -> Result<()> {
        let start = Instant::now();
        for at in (self.current..self.current + count).map(|at| at % BATCHES) {
            self.context.spin(start, || self.is_running(at));
            self.retire(at)?;
        }
        Ok(())
    }

    /// Makes a buffer in device-local memory. It may wait to reclaim dropped buffers first.
    pub fn allocate(&mut self, bytes: u64) -> Result<vk::Buffer> {
        if self.garbage_bytes > GARBAGE_BYTES {
            self.wait()?;
        }
        let first_try = self.context.heap().local(bytes);
        match first_try {
            Err(Error::OutOfMemory { .. }) if self.garbage_bytes > 0 => {
                self.wait()?;
                self.context.heap().local(bytes)
            }
            other => other,
        }
    }

    /// Destroys a buffer once every command so far has finished.
    ///
    /// # Safety
    ///
    /// The buffer is from [`Ring::allocate`], and no later command uses it.
    pub unsafe fn discard(&mut self, buffer: vk::Buffer, bytes: u64) {
        let newest = match self.batches[self.current].state {
            State::Recording => self.current,
            _ => (self.current + BATCHES - 1) % BATCHES,
        };
        if self.batches[newest].state == State::Idle {
            // SAFETY: batches are retired oldest first, so every command has finished.
            unsafe { self.context.heap().destroy(buffer) };
        } else {
            self.batches[newest].garbage.push((buffer, bytes));
            self.garbage_bytes += bytes;
        }
    }

    /// Waits for a batch if it was submitted, and destroys its garbage. No older one is running.
    fn retire(&mut self, at: usize) -> Result<()> {
        let batch = &mut self.batches[at];
        if batch.state != State::Submitted {
            return Ok(());
        }
        // SAFETY: the fence was submitted with the batch.
        unsafe { self.device.wait_for_fences(&[batch.fence], true, u64::MAX) }
            .called("vkWaitForFences")?;
        batch.state = State::Idle;
        for (buffer, bytes) in batch.garbage.drain(..) {
            // SAFETY: this batch and all before it have finished, and no later one uses the buffer.
            unsafe { self.context.heap().destroy(buffer) };
            self.garbage_bytes -= bytes;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = self.submit();
        _ = self.retire_oldest(BATCHES);
    }
}
