//! Sets up the direct Vulkan baseline: a device of its own, buffers, descriptor sets and pipelines.

use anyhow::{Context as _, Result};
use ash::vk;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;

pub struct Context {
    /// It keeps the loader loaded.
    _entry: ash::Entry,
    pub device: ash::Device,
    pub family: u32,
    pub queue: vk::Queue,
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

    pub fn buffer(
        &self,
        bytes: u64,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        use vk::BufferUsageFlags as Usage;

        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let device = &self.device;
        let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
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
    pub fn layout(
        &self,
        lists: [[vk::Buffer; 3]; 2],
        pushed: u32,
    ) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSet>)> {
        let device = &self.device;
        let stage = vk::ShaderStageFlags::COMPUTE;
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

    pub fn pipeline(&self, spirv: &[u32], layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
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
