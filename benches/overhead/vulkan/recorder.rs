//! Records and submits the Vulkan baseline's command buffers, and reuses them after each wait.

use anyhow::Result;
use ash::vk;

use super::Context;

pub struct Recorder {
    pub context: &'static Context,
    pool: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    /// How many buffers have been submitted since the last wait.
    submitted: usize,
    is_recording: bool,
    fence: vk::Fence,
}

impl Recorder {
    pub fn new(context: &'static Context) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(context.family);
        // SAFETY: the family is that of the device's queue.
        unsafe {
            Ok(Self {
                context,
                pool: context.device.create_command_pool(&info, None)?,
                buffers: Vec::new(),
                submitted: 0,
                is_recording: false,
                fence: context.device.create_fence(&Default::default(), None)?,
            })
        }
    }

    /// The buffer that is being recorded.
    pub fn commands(&mut self) -> Result<vk::CommandBuffer> {
        let device = &self.context.device;
        if self.submitted == self.buffers.len() {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            // SAFETY: the pool is live.
            self.buffers
                .extend(unsafe { device.allocate_command_buffers(&info)? });
        }
        let commands = self.buffers[self.submitted];
        if !std::mem::replace(&mut self.is_recording, true) {
            let once = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: the buffer is new, or was reset by the last wait.
            unsafe { device.begin_command_buffer(commands, &once)? };
        }
        Ok(commands)
    }

    /// Orders later commands at `stage` after earlier ones at `before`.
    pub fn barrier(
        &mut self,
        before: vk::PipelineStageFlags,
        stage: vk::PipelineStageFlags,
    ) -> Result<()> {
        use vk::AccessFlags as Access;

        let (written, used) = match stage {
            vk::PipelineStageFlags::COMPUTE_SHADER if before == stage => (
                Access::SHADER_WRITE,
                Access::SHADER_READ | Access::SHADER_WRITE,
            ),
            _ => (
                Access::MEMORY_WRITE,
                Access::MEMORY_READ | Access::MEMORY_WRITE,
            ),
        };
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(written)
            .dst_access_mask(used)];
        let commands = self.commands()?;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is being recorded.
        unsafe {
            self.context.device.cmd_pipeline_barrier(
                commands,
                before,
                stage,
                flags,
                &barrier,
                &[],
                &[],
            )
        };
        Ok(())
    }

    pub fn submit(&mut self, fence: vk::Fence) -> Result<()> {
        let Context { device, queue, .. } = self.context;
        let commands = [self.commands()?];
        // SAFETY: the commands use only live objects, and the fence is null or reset.
        unsafe {
            device.end_command_buffer(commands[0])?;
            device.queue_submit(
                *queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                fence,
            )?;
        }
        (self.submitted, self.is_recording) = (self.submitted + 1, false);
        Ok(())
    }

    pub fn wait(&mut self) -> Result<()> {
        self.submit(self.fence)?;
        self.submitted = 0;
        let device = &self.context.device;
        // SAFETY: the fence follows every submission, so nothing is in use once it is signalled.
        unsafe {
            // Polling, as Sarek does, spares the time that a thread takes to wake.
            while !device.get_fence_status(self.fence)? {
                std::hint::spin_loop();
            }
            device.reset_fences(&[self.fence])?;
            Ok(device.reset_command_pool(self.pool, Default::default())?)
        }
    }
}
