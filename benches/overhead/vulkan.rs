//! The Vulkan baseline, in ash on a device of its own. Descriptor sets are made beforehand, nothing
//! is bound twice in a row, and one barrier separates two launches.
//!
//! Never destroys anything: it all lasts the run.

use anyhow::{Context as _, Result};
use ash::vk;
use sarek::layout::report;

use crate::launches::{self, LEN, Launcher};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const BYTES: u64 = 4 * LEN as u64;

pub struct Context {
    /// It keeps the loader loaded.
    _entry: ash::Entry,
    device: ash::Device,
    family: u32,
    queue: vk::Queue,
    memory: vk::PhysicalDeviceMemoryProperties,
}

impl Context {
    /// Opens the first device of this name.
    pub fn open(name: &str) -> Result<&'static Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: the system's loader is trusted, and Sarek has found that the device runs the
        // kernels, which need at most 64-bit integers.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&info, None)?;
            let physical = instance
                .enumerate_physical_devices()?
                .into_iter()
                .find(|each| {
                    let about = instance.get_physical_device_properties(*each);
                    about
                        .device_name_as_c_str()
                        .is_ok_and(|own| own.to_str() == Ok(name))
                });
            let physical = physical.context("ash does not list the device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let computes = |family: &vk::QueueFamilyProperties| {
                family.queue_flags.contains(vk::QueueFlags::COMPUTE)
            };
            let family = families
                .iter()
                .position(computes)
                .context("no compute queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features);
            let device = instance.create_device(physical, &info, None)?;
            Ok(Box::leak(Box::new(Self {
                queue: device.get_device_queue(family, 0),
                memory: instance.get_physical_device_memory_properties(physical),
                _entry: entry,
                device,
                family,
            })))
        }
    }

    fn buffer(
        &self,
        bytes: u64,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        use vk::BufferUsageFlags as Usage;

        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let (device, info) = (
            &self.device,
            vk::BufferCreateInfo::default().size(bytes).usage(usage),
        );
        // SAFETY: the memory meets the buffer's requirements.
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let (index, _) = (0..)
                .zip(self.memory.memory_types_as_slice())
                .find(|(at, ty)| {
                    needs.memory_type_bits >> at & 1 == 1 && ty.property_flags.contains(flags)
                })
                .context("no memory type suits a buffer")?;
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index);
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, memory))
        }
    }

    /// The layout that both kernels have, and a set for each list of buffers.
    fn layout(
        &self,
        lists: [[vk::Buffer; 3]; 2],
        pushed: u32,
    ) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSet>)> {
        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(STORAGE)
            .descriptor_count(1)
            .stage_flags(stage);
        let bindings = [0, 1, 2].map(|number| binding.binding(number));
        let sizes = [vk::DescriptorPoolSize::default()
            .ty(STORAGE)
            .descriptor_count(6)];
        let pushed = [vk::PushConstantRange::default()
            .stage_flags(stage)
            .size(pushed)];
        // SAFETY: each description is complete, and the pool has room for both sets.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [device.create_descriptor_set_layout(&info, None)?; 2];
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(2)
                .pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            for (set, buffers) in sets.iter().zip(lists) {
                let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
                let ranges = buffers.map(|buffer| whole.buffer(buffer));
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(*set)
                    .descriptor_type(STORAGE);
                device.update_descriptor_sets(&[write.buffer_info(&ranges)], &[]);
            }
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&layouts[..1])
                .push_constant_ranges(&pushed);
            Ok((device.create_pipeline_layout(&info, None)?, sets))
        }
    }

    fn pipeline(&self, spirv: &[u32], layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
        // SAFETY: the module is valid, and the layout covers it.
        unsafe {
            let module = vk::ShaderModuleCreateInfo::default().code(spirv);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&module, None)?)
                .name(c"main");
            let info = [vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(layout)];
            let made = self
                .device
                .create_compute_pipelines(vk::PipelineCache::null(), &info, None);
            Ok(made.map_err(|(_, error)| error)?[0])
        }
    }
}

/// Records launches into command buffers, and submits each as soon as it has `batch` of them.
struct Recorder {
    context: &'static Context,
    pool: vk::CommandPool,
    buffers: Vec<vk::CommandBuffer>,
    /// How many buffers have been submitted since the last wait.
    submitted: usize,
    is_recording: bool,
    fence: vk::Fence,
}

impl Recorder {
    fn new(context: &'static Context) -> Result<Self> {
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
    fn commands(&mut self) -> Result<vk::CommandBuffer> {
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
    fn barrier(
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
        let (commands, flags) = (self.commands()?, vk::DependencyFlags::empty());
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

    fn submit(&mut self, fence: vk::Fence) -> Result<()> {
        let (Context { device, queue, .. }, commands) = (self.context, [self.commands()?]);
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

    fn wait(&mut self) -> Result<()> {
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

pub struct Launches {
    recorder: Recorder,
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
            zeros(4 * u64::from(report::WORDS))?,
        ];
        recorder.barrier(
            vk::PipelineStageFlags::TRANSFER,
            vk::PipelineStageFlags::COMPUTE_SHADER,
        )?;
        recorder.wait()?;

        let (kernels, (mut block, step_offset)) = (launches::kernels(), launches::block());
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
        let (device, commands) = (&self.recorder.context.device, self.recorder.commands()?);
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

        let (context, recorder) = (self.recorder.context, &mut self.recorder);
        let (staging, memory) =
            context.buffer(BYTES, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
        let (device, whole) = (&context.device, [vk::BufferCopy::default().size(BYTES)]);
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
