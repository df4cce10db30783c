//! A batch: one command buffer, with the descriptor pool and the staging memory that its commands use.
//! The ring resets and reuses all three together.

use std::sync::Arc;

use ash::vk;

use super::{Called, Context};
use crate::base::Result;

/// What one batch has room for. The descriptors cover the largest kernel several times.
pub(super) const CAPACITY: Usage = Usage {
    commands: 128,
    descriptors: 4096,
    staged: 4 << 20,
};

/// What some commands take up in a batch.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub commands: u32,
    pub descriptors: u32,
    /// Bytes of the staging buffer.
    pub staged: u64,
}

impl Usage {
    /// One command, which needs nothing else.
    pub const COMMAND: Self = Self::new(1, 0, 0);

    pub const fn new(commands: u32, descriptors: u32, staged: u64) -> Self {
        Self {
            commands,
            descriptors,
            staged,
        }
    }

    /// Both together, if one batch has room for them.
    pub fn plus(self, more: Self) -> Option<Self> {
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

/// The room that [`Ring::reserve`](super::ring::Ring::reserve) made.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub commands: vk::CommandBuffer,
    pub descriptors: vk::DescriptorPool,
    pub staging: vk::Buffer,
    pub staging_offset: u64,
    /// How many batches were submitted before this one.
    pub batch: u64,
    /// It changes whenever what the command buffer has bound is lost.
    pub generation: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Idle,
    Recording,
    Submitted,
    /// The driver refused it, so its fence is never signalled.
    Refused,
}

/// The device must have finished with it when it is dropped.
pub(super) struct Batch {
    context: Arc<Context>,
    pub state: State,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub descriptors: vk::DescriptorPool,
    pub fence: vk::Fence,
    pub staging: vk::Buffer,
    pub usage: Usage,
    /// Buffers to destroy when the batch has finished, with their sizes.
    pub garbage: Vec<(vk::Buffer, u64)>,
}

/// A pool with room for the sets of one batch.
pub(super) fn descriptor_pool(device: &ash::Device) -> Result<vk::DescriptorPool> {
    let storage = vk::DescriptorPoolSize::default().ty(vk::DescriptorType::STORAGE_BUFFER);
    let uniform = vk::DescriptorPoolSize::default().ty(vk::DescriptorType::UNIFORM_BUFFER);
    let sizes = [
        storage.descriptor_count(CAPACITY.descriptors),
        uniform.descriptor_count(CAPACITY.commands),
    ];
    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(CAPACITY.commands)
        .pool_sizes(&sizes);
    // SAFETY: the description is complete.
    unsafe { device.create_descriptor_pool(&info, None) }.called("vkCreateDescriptorPool")
}

/// A new pool, and a command buffer from it: a primary one for a single use, or else a secondary one.
pub(super) fn command_buffer(
    device: &ash::Device,
    family: u32,
    level: vk::CommandBufferLevel,
) -> Result<(vk::CommandPool, vk::CommandBuffer)> {
    let mut pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
    if level == vk::CommandBufferLevel::PRIMARY {
        pool.flags = vk::CommandPoolCreateFlags::TRANSIENT;
    }
    // SAFETY: the family is that of one of the device's queues, and each description is complete.
    unsafe {
        let pool = (device.create_command_pool(&pool, None)).called("vkCreateCommandPool")?;
        let commands = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .level(level)
            .command_buffer_count(1);
        let commands = device.allocate_command_buffers(&commands);
        let commands = commands.inspect_err(|_| device.destroy_command_pool(pool, None));
        Ok((pool, commands.called("vkAllocateCommandBuffers")?[0]))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: the device has finished with these, and destroying a null handle does nothing.
        unsafe {
            device.destroy_fence(self.fence, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            device.destroy_command_pool(self.pool, None);
            self.context.heap().destroy(self.staging);
        }
    }
}

impl Batch {
    pub fn new(context: &Arc<Context>, family: u32) -> Result<Self> {
        let device = &context.device;
        let level = vk::CommandBufferLevel::PRIMARY;
        let (pool, commands) = command_buffer(device, family, level)?;
        let mut batch = Self {
            context: Arc::clone(context),
            state: State::Idle,
            pool,
            commands,
            descriptors: Default::default(),
            fence: Default::default(),
            staging: Default::default(),
            usage: Usage::default(),
            garbage: Vec::new(),
        };
        batch.descriptors = descriptor_pool(device)?;
        // SAFETY: the description is complete.
        let fence = unsafe { device.create_fence(&Default::default(), None) };
        batch.fence = fence.called("vkCreateFence")?;
        let staging = context.heap().staging(CAPACITY.staged);
        batch.staging = staging?;
        Ok(batch)
    }

    pub fn begin(&mut self, device: &ash::Device) -> Result<()> {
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
        self.state = State::Recording;
        self.usage = Usage::default();
        Ok(())
    }
}
