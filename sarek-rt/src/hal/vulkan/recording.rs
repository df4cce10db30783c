//! A graph's commands, as a secondary command buffer that any number of batches execute. It owns its
//! descriptors. It has no staging memory, since the host's bytes would be stale at a replay.

use std::sync::Arc;

use ash::vk;

use super::batch::{CAPACITY, Room, Usage, command_buffer, descriptor_pool};
use super::{Called, Context, EAGER_THREADS, Stage, Vulkan};
use crate::base::Result;
use crate::hal::{Queue, RecordedCommands, downcast_mut};

pub(super) struct Recording {
    context: Arc<Context>,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    /// How many commands it has.
    len: u64,
    descriptors: Vec<vk::DescriptorPool>,
    /// What the last of those holds.
    usage: Usage,
}

impl Recording {
    pub fn begin(context: &Arc<Context>, family: u32) -> Result<Self> {
        let device = &context.device;
        let (pool, commands) = command_buffer(device, family, vk::CommandBufferLevel::SECONDARY)?;
        let mut recording = Self {
            context: Arc::clone(context),
            pool,
            commands,
            len: 0,
            descriptors: Vec::new(),
            usage: Usage::default(),
        };
        recording.descriptors.push(descriptor_pool(device)?);
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inherited);
        // SAFETY: the command buffer is new.
        unsafe { device.begin_command_buffer(commands, &info) }.called("vkBeginCommandBuffer")?;
        Ok(recording)
    }

    pub fn reserve(&mut self, usage: Usage, generation: u64) -> Result<Room> {
        assert_eq!(usage.staged, 0, "a recording stages nothing");
        self.len += u64::from(usage.commands);
        self.usage = match self.usage.plus(usage) {
            Some(sum) => sum,
            None => {
                self.descriptors
                    .push(descriptor_pool(&self.context.device)?);
                usage
            }
        };
        Ok(Room {
            commands: self.commands,
            descriptors: *self.descriptors.last().expect("it begins with one"),
            staging: vk::Buffer::null(),
            staging_offset: 0,
            batch: 0,
            generation,
        })
    }

    pub fn end(self) -> Result<Self> {
        // SAFETY: the command buffer is being recorded.
        unsafe { self.context.device.end_command_buffer(self.commands) }
            .called("vkEndCommandBuffer")?;
        Ok(self)
    }
}

impl RecordedCommands for Recording {
    unsafe fn replay(&self, queue: &mut dyn Queue) -> Result<()> {
        let queue = downcast_mut::<Vulkan>(queue);
        let room = queue.ring.reserve(Usage::COMMAND)?;
        // The validation layer does not count the barrier with which the recording begins.
        queue.ring.barrier(room, Stage::Any);
        // SAFETY: the recording is for this ring's family, and the caller vouches for what it names.
        unsafe { (queue.ring.device).cmd_execute_commands(room.commands, &[self.commands]) };
        queue.ring.invalidate();
        // A batch starts once it holds as many commands as would fill it.
        queue.queued(EAGER_THREADS / u64::from(CAPACITY.commands) * self.len)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: queued work has finished with the recording.
        unsafe {
            device.destroy_command_pool(self.pool, None);
            for pool in &self.descriptors {
                device.destroy_descriptor_pool(*pool, None);
            }
        }
    }
}
