//! Records commands into a ring of command buffers, and submits each when it is full.
//!
//! The ring bounds everything that queued work holds: descriptors, staging memory, and buffers that
//! the user has dropped. Never knows what a command does.

use std::time::{Duration, Instant};

use ash::vk;

use super::Called;
use super::memory::Heap;
use crate::{Error, Result};

/// One batch is recorded while the others run.
const BATCHES: usize = 3;

/// What one batch has room for. The descriptors cover the largest kernel several times.
pub(super) const CAPACITY: Load = Load {
    commands: 128,
    descriptors: 4096,
    staged: 4 << 20,
};

/// The bytes of dropped buffers that may wait for queued work before an allocation waits for them.
const GARBAGE_BYTES: u64 = 256 << 20;

/// What some commands take up in a batch.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub commands: u32,
    pub descriptors: u32,
    /// Bytes of the staging buffer.
    pub staged: u64,
}

impl Load {
    /// One command, which needs nothing else.
    pub const COMMAND: Self = Self {
        commands: 1,
        descriptors: 0,
        staged: 0,
    };

    fn plus(self, more: Self) -> Option<Self> {
        let sum = Self {
            commands: self.commands + more.commands,
            descriptors: self.descriptors + more.descriptors,
            staged: self.staged + more.staged,
        };
        let fits = sum.commands <= CAPACITY.commands
            && sum.descriptors <= CAPACITY.descriptors
            && sum.staged <= CAPACITY.staged;
        fits.then_some(sum)
    }
}

/// Where a command runs.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Transfer,
    Compute,
    Host,
}

impl Stage {
    /// The pipeline stage, its reads and its writes.
    fn masks(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Flags};

        match self {
            Self::Transfer => (
                Flags::TRANSFER,
                Access::TRANSFER_READ,
                Access::TRANSFER_WRITE,
            ),
            Self::Compute => (
                Flags::COMPUTE_SHADER,
                Access::SHADER_READ | Access::UNIFORM_READ,
                Access::SHADER_WRITE,
            ),
            Self::Host => (Flags::HOST, Access::HOST_READ, Access::HOST_WRITE),
        }
    }
}

/// The room that [`Ring::reserve`] made.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub commands: vk::CommandBuffer,
    pub descriptors: vk::DescriptorPool,
    pub staging: vk::Buffer,
    pub staging_offset: u64,
    /// How many batches were submitted before this one.
    pub batch: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Recording,
    Submitted,
}

struct Batch {
    state: State,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    descriptors: vk::DescriptorPool,
    fence: vk::Fence,
    staging: vk::Buffer,
    load: Load,
    /// Buffers to destroy when the batch has finished, with their sizes.
    garbage: Vec<(vk::Buffer, u64)>,
}

impl Batch {
    fn new(device: &ash::Device, queue_family: u32, heap: &mut Heap) -> Result<Self> {
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(queue_family);
        let sizes = [
            (vk::DescriptorType::STORAGE_BUFFER, CAPACITY.descriptors),
            (vk::DescriptorType::UNIFORM_BUFFER, CAPACITY.commands),
        ];
        let sizes = sizes.map(|(ty, count)| {
            vk::DescriptorPoolSize::default()
                .ty(ty)
                .descriptor_count(count)
        });
        let descriptors = vk::DescriptorPoolCreateInfo::default()
            .max_sets(CAPACITY.commands)
            .pool_sizes(&sizes);
        // SAFETY: the family is that of the device's queue, and each description is complete.
        unsafe {
            let pool = (device.create_command_pool(&pool, None)).called("vkCreateCommandPool")?;
            let commands = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&commands);
            let descriptors = device.create_descriptor_pool(&descriptors, None);
            Ok(Self {
                state: State::Idle,
                pool,
                commands: commands.called("vkAllocateCommandBuffers")?[0],
                descriptors: descriptors.called("vkCreateDescriptorPool")?,
                fence: (device.create_fence(&Default::default(), None)).called("vkCreateFence")?,
                staging: heap.staging(CAPACITY.staged)?,
                load: Load::default(),
                garbage: Vec::new(),
            })
        }
    }

    fn begin(&mut self, device: &ash::Device) -> Result<()> {
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the batch is idle, so the device uses none of these objects.
        unsafe {
            device.reset_fences(&[self.fence]).called("vkResetFences")?;
            let reset = device.reset_descriptor_pool(self.descriptors, Default::default());
            reset.called("vkResetDescriptorPool")?;
            let reset = device.reset_command_pool(self.pool, Default::default());
            reset.called("vkResetCommandPool")?;
            (device.begin_command_buffer(self.commands, &once)).called("vkBeginCommandBuffer")?;
        }
        (self.state, self.load) = (State::Recording, Load::default());
        Ok(())
    }
}

pub(super) struct Ring {
    pub device: ash::Device,
    queue: vk::Queue,
    pub heap: Heap,
    batches: Vec<Batch>,
    /// The batch that is being recorded, or else the oldest one.
    current: usize,
    submitted: u64,
    /// The stage of the last command.
    stage: Stage,
    garbage_bytes: u64,
    /// How long to poll for work that the caller awaits.
    spin: Duration,
    /// The failure that lost queued work. Nothing runs after it, since buffers would be stale.
    failure: Option<Error>,
}

impl Ring {
    pub fn new(
        device: &ash::Device,
        queue_family: u32,
        mut heap: Heap,
        spin: Duration,
    ) -> Result<Self> {
        let batches = (0..BATCHES).map(|_| Batch::new(device, queue_family, &mut heap));
        Ok(Self {
            device: device.clone(),
            // SAFETY: the device was made with one queue of this family.
            queue: unsafe { device.get_device_queue(queue_family, 0) },
            batches: batches.collect::<Result<_>>()?,
            heap,
            current: 0,
            submitted: 0,
            stage: Stage::Transfer,
            garbage_bytes: 0,
            spin,
            failure: None,
        })
    }

    /// Makes room in a batch that is being recorded. It lasts until the next call to the ring.
    pub fn reserve(&mut self, load: Load) -> Result<Room> {
        self.check()?;
        if self.batches[self.current].load.plus(load).is_none() {
            self.submit()?;
        }
        self.retire(self.current)?;
        let batch = &mut self.batches[self.current];
        if batch.state == State::Idle {
            batch.begin(&self.device)?;
        }
        let staging_offset = batch.load.staged;
        batch.load = batch.load.plus(load).expect("an empty batch fits any load");
        Ok(Room {
            commands: batch.commands,
            descriptors: batch.descriptors,
            staging: batch.staging,
            staging_offset,
            batch: self.submitted,
        })
    }

    /// Orders the next command, which runs at `stage`, after all earlier ones.
    ///
    /// Each barrier names only the command before it. They form a chain, through which the writes
    /// of still earlier commands become visible too.
    pub fn barrier(&mut self, room: Room, stage: Stage) {
        let ((before, _, written), (after, reads, writes)) = (self.stage.masks(), stage.masks());
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(reads | writes)];
        let (device, flags) = (&self.device, vk::DependencyFlags::empty());
        // SAFETY: the room's command buffer is being recorded.
        unsafe {
            device.cmd_pipeline_barrier(room.commands, before, after, flags, &barrier, &[], &[]);
        }
        if !matches!(stage, Stage::Host) {
            self.stage = stage;
        }
    }

    /// Submits the batch that is being recorded, if there is one.
    pub fn submit(&mut self) -> Result<()> {
        self.check()?;
        let batch = &mut self.batches[self.current];
        if batch.state != State::Recording {
            return Ok(());
        }
        let commands = [batch.commands];
        let submission = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the commands use only live objects, the fence is reset, and `&mut self` gives
        // this thread the queue.
        let submitted = unsafe {
            let ended = self.device.end_command_buffer(batch.commands);
            ended.and_then(|()| {
                self.device
                    .queue_submit(self.queue, &submission, batch.fence)
            })
        };
        batch.state = State::Submitted;
        self.current = (self.current + 1) % BATCHES;
        self.submitted += 1;
        self.failure = submitted.called("vkQueueSubmit").err();
        self.check()
    }

    /// Runs everything that has been recorded, and waits for it.
    pub fn wait(&mut self) -> Result<()> {
        self.submit()?;
        self.retire_oldest(BATCHES)
    }

    /// Waits for a room's batch, which has been submitted.
    pub fn wait_for(&mut self, room: Room) -> Result<()> {
        let newer = (self.submitted - room.batch - 1) as usize;
        self.retire_oldest(BATCHES.saturating_sub(newer))
    }

    fn retire_oldest(&mut self, count: usize) -> Result<()> {
        let start = Instant::now();
        for at in (self.current..self.current + count).map(|at| at % BATCHES) {
            let Batch { state, fence, .. } = self.batches[at];
            // SAFETY: the fence is live. An error is left for the wait that follows to report.
            let is_running = || unsafe { self.device.get_fence_status(fence) } == Ok(false);
            while state == State::Submitted && start.elapsed() < self.spin && is_running() {
                std::hint::spin_loop();
            }
            self.retire(at)?;
        }
        Ok(())
    }

    /// Makes a buffer in device-local memory. It may wait to reclaim dropped buffers first.
    pub fn allocate(&mut self, bytes: u64) -> Result<vk::Buffer> {
        if self.garbage_bytes > GARBAGE_BYTES {
            self.wait()?;
        }
        match self.heap.local(bytes) {
            Err(Error::OutOfMemory { .. }) if self.garbage_bytes > 0 => {
                self.wait()?;
                self.heap.local(bytes)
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
            unsafe { self.heap.destroy(buffer) };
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
            unsafe { self.heap.destroy(buffer) };
            self.garbage_bytes -= bytes;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}
