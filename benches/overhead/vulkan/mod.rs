//! The Vulkan baseline, in ash on a device of its own. Descriptor sets are made beforehand, nothing
//! is bound twice in a row, and one barrier separates two launches.
//!
//! Its objects last until the process ends.

mod context;
mod recorder;

use anyhow::Result;
use ash::vk;
use sarek::layout::report;

use crate::launches::{self, LEN, Launcher};
pub use context::Context;
use recorder::Recorder;

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const BYTES: u64 = 4 * LEN as u64;

pub struct Launches {
    recorder: Recorder,
    /// A command buffer is submitted as soon as it has this many launches.
    batch: u32,
    /// The launches in the command buffer that is being recorded, and the last one's kernel.
    recorded: u32,
    bound: usize,
    layout: vk::PipelineLayout,
    pipelines: Vec<vk::Pipeline>,
    sets: Vec<vk::DescriptorSet>,
    block: Vec<u8>,
    step_offset: usize,
    output: vk::Buffer,
}

impl Launches {
    pub fn new(context: &'static Context, batch: u32) -> Result<Self> {
        let mut recorder = Recorder::new(context)?;
        let mut zeros = |bytes| {
            let (buffer, _) = context.buffer(bytes, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            // SAFETY: the command buffer is being recorded, and the buffer is whole words long.
            unsafe {
                context
                    .device
                    .cmd_fill_buffer(recorder.commands()?, buffer, 0, bytes, 0)
            };
            anyhow::Ok(buffer)
        };
        let [x, y, report] = [
            zeros(BYTES)?,
            zeros(BYTES)?,
            zeros(4 * u64::from(report::LOG))?,
        ];
        recorder.barrier(
            vk::PipelineStageFlags::TRANSFER,
            vk::PipelineStageFlags::COMPUTE_SHADER,
        )?;
        recorder.wait()?;

        let kernels = launches::kernels();
        let (mut block, step_offset) = launches::block();
        block.truncate(kernels[0].layout().size() as usize);
        let (layout, sets) =
            context.layout([[x, y, report], [y, x, report]], block.len() as u32)?;
        let pipelines = kernels
            .iter()
            .map(|kernel| context.pipeline(kernel.spirv(), layout));
        Ok(Self {
            recorder,
            batch,
            recorded: 0,
            bound: 0,
            layout,
            pipelines: pipelines.collect::<Result<_>>()?,
            sets,
            block,
            step_offset,
            output: y,
        })
    }
}

impl Launcher for Launches {
    fn launch(&mut self, kernel: usize, step: u32) -> Result<()> {
        if self.recorded == self.batch {
            self.recorder.submit(vk::Fence::null())?;
            self.recorded = 0;
        }
        let shaders = vk::PipelineStageFlags::COMPUTE_SHADER;
        self.recorder.barrier(shaders, shaders)?;
        self.block[self.step_offset..][..4].copy_from_slice(&step.to_ne_bytes());
        let device = &self.recorder.context.device;
        let commands = self.recorder.commands()?;
        // SAFETY: the set and the block are those of the pipeline's layout.
        unsafe {
            if self.recorded == 0 || self.bound != kernel {
                device.cmd_bind_pipeline(commands, COMPUTE, self.pipelines[kernel]);
                device.cmd_bind_descriptor_sets(
                    commands,
                    COMPUTE,
                    self.layout,
                    0,
                    &[self.sets[kernel]],
                    &[],
                );
            }
            device.cmd_push_constants(
                commands,
                self.layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                &self.block,
            );
            device.cmd_dispatch(commands, 1, 1, 1);
        }
        (self.recorded, self.bound) = (self.recorded + 1, kernel);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.recorded = 0;
        self.recorder.wait()
    }

    fn output(&mut self) -> Result<Vec<u32>> {
        use vk::{MemoryPropertyFlags as Memory, PipelineStageFlags as Stage};

        let context = self.recorder.context;
        let recorder = &mut self.recorder;
        let (staging, memory) =
            context.buffer(BYTES, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        let device = &context.device;
        let whole = [vk::BufferCopy::default().size(BYTES)];
        recorder.barrier(Stage::COMPUTE_SHADER, Stage::TRANSFER)?;
        // SAFETY: both buffers have `LEN` elements, and the host reads after the copy has finished.
        unsafe {
            device.cmd_copy_buffer(recorder.commands()?, self.output, staging, &whole);
            recorder.barrier(Stage::TRANSFER, Stage::HOST | Stage::COMPUTE_SHADER)?;
            recorder.wait()?;
            let start = device.map_memory(memory, 0, BYTES, Default::default())?;
            Ok(std::slice::from_raw_parts(start.cast(), LEN).to_vec())
        }
    }
}
