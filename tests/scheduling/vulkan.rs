//! Sarek inside a user's own ash device.

use std::ffi::c_void;

use anyhow::{Context, Result};
use sarek::prelude::*;
use sarek::vulkan::ash::{self, vk};
use sarek::vulkan::{Adopted, Handles};
use sarek::{Backend, Error};

use crate::kernels::{Kernel, words};
use crate::on_each_device;

const LEN: usize = 1000;
const BYTES: u64 = 4 * LEN as u64;

type Newer = vk::PhysicalDeviceVulkan12Features<'static>;

/// The features without which a device is not adopted.
fn least() -> Newer {
    Newer::default().timeline_semaphore(true)
}

/// What a renderer would have: a device, its queue, and a mapped buffer.
struct Renderer {
    _entry: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    mapped: *mut c_void,
}

impl Renderer {
    /// Makes its own device on the same hardware as `gpu`, and has Sarek adopt that.
    fn new(gpu: &Device, mut newer: Newer) -> Result<(Self, sarek::Result<Adopted>)> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let instance = vk::InstanceCreateInfo::default().application_info(&application);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let create_info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&features)
            .push_next(&mut newer);
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: each description is complete, and the device outlasts its adoption.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&instance, None)?;
            let is_same = |each: &vk::PhysicalDevice| {
                let about = instance.get_physical_device_properties(*each);
                about
                    .device_name_as_c_str()
                    .is_ok_and(|name| name.to_str() == Ok(gpu.name()))
            };
            let physical = instance
                .enumerate_physical_devices()?
                .into_iter()
                .find(is_same);
            let physical = physical.context("ash does not list the device")?;
            let device = instance.create_device(physical, &create_info, None)?;
            let queue = device.get_device_queue(0, 0);
            let adopted = Adopted::new(&Handles {
                entry: &entry,
                instance: &instance,
                physical,
                device: &device,
                create_info: &create_info,
                queue_family: 0,
                queue,
            });

            let buffer = device.create_buffer(
                &vk::BufferCreateInfo::default().size(BYTES).usage(usage),
                None,
            )?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let wanted =
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types = instance
                .get_physical_device_memory_properties(physical)
                .memory_types;
            let suits = |at: &u32| {
                needs.memory_type_bits >> at & 1 == 1
                    && types[*at as usize].property_flags.contains(wanted)
            };
            let memory = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index((0..32).find(suits).context("no memory can be mapped")?);
            let memory = device.allocate_memory(&memory, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let renderer = Self {
                mapped: device.map_memory(memory, 0, BYTES, Default::default())?,
                pool: device.create_command_pool(&Default::default(), None)?,
                _entry: entry,
                instance,
                device,
                queue,
                buffer,
                memory,
            };
            Ok((renderer, adopted))
        }
    }

    /// Submits what `record` records, with no barrier before it, and reads the buffer after that.
    fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<Vec<u32>> {
        let device = &self.device;
        let info = vk::CommandBufferAllocateInfo::default();
        let to_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let host = vk::PipelineStageFlags::HOST;
        // SAFETY: no other thread has the queue, and it is idle when the memory is read.
        unsafe {
            let commands = device
                .allocate_command_buffers(&info.command_pool(self.pool).command_buffer_count(1))?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            device.cmd_pipeline_barrier(
                commands[0],
                all,
                host,
                Default::default(),
                &to_host,
                &[],
                &[],
            );
            device.end_command_buffer(commands[0])?;
            let submission = [vk::SubmitInfo::default().command_buffers(&commands)];
            device.queue_submit(self.queue, &submission, vk::Fence::null())?;
            device.queue_wait_idle(self.queue)?;
            Ok(std::slice::from_raw_parts(self.mapped.cast(), LEN).to_vec())
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        // A failed test has not closed its adoption.
        if std::thread::panicking() {
            return;
        }
        // SAFETY: the queue is idle, and Sarek has nothing left in the device.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn on_vulkan(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(|gpu| {
        if gpu.backend() == Backend::Vulkan {
            test(gpu).unwrap();
        }
        Ok(())
    });
}

/// Runs `test` in an adopted device, and closes that.
fn adopted(test: impl Fn(&Renderer, &Adopted) -> Result<()>) {
    on_vulkan(|gpu| {
        let (renderer, adopted) = Renderer::new(gpu, least())?;
        let adopted = adopted?;
        test(&renderer, &adopted).unwrap();
        Ok(adopted.close()?)
    });
}

#[test]
fn kernels_and_graphs_work_on_a_users_buffer_between_their_submissions() {
    adopted(|renderer, gpu| {
        let (input, mut expected) = (words(1, LEN), vec![7; LEN]);
        // SAFETY: the buffer is the device's, with these uses, and outlasts the import.
        let mut y = unsafe {
            renderer.submit(|commands| {
                renderer
                    .device
                    .cmd_fill_buffer(commands, renderer.buffer, 0, BYTES, 7)
            })?;
            gpu.import::<u32>(renderer.buffer, BYTES, LEN)?
        };
        let x = gpu.upload(&input)?;
        let kernels = [Kernel::Blend, Kernel::Round, Kernel::Mirror];
        let graph = gpu.record(|| {
            kernels
                .iter()
                .try_for_each(|kernel| kernel.launch(gpu, 2, &x, &mut y))
        })?;
        graph.replay()?;
        Kernel::Tally.launch(&*gpu.stream()?, 2, &x, &mut y)?;
        for kernel in kernels.into_iter().chain([Kernel::Tally]) {
            kernel.on_host(2, &input, &mut expected);
        }
        gpu.flush()?;
        assert_eq!(renderer.submit(|_| ())?, expected);
        assert_eq!(pollster::block_on(y.to_vec_async()?)?, expected);
        Ok(())
    });
}

#[test]
fn a_users_commands_read_a_lent_buffer() {
    adopted(|renderer, gpu| {
        let (input, mut expected) = (words(2, LEN + 3), vec![0; LEN + 3]);
        let x = gpu.upload(&input)?;
        let mut y = gpu.zeros(LEN + 3)?;
        Kernel::Add.launch(gpu, 1, &x, &mut y)?;
        Kernel::Add.on_host(1, &input, &mut expected);
        let lent = gpu.lend(&y.view(3..)?)?;
        let copy = [vk::BufferCopy::default()
            .src_offset(lent.offset)
            .size(lent.range)];
        // SAFETY: both buffers are live and have these bytes.
        let found = renderer.submit(|commands| unsafe {
            (renderer.device).cmd_copy_buffer(commands, lent.buffer, renderer.buffer, &copy);
        })?;
        assert_eq!(found, expected[3..]);
        Ok(())
    });
}

#[kernel]
fn halve(#[each] y: &mut f64) {
    *y /= 2.0;
}

#[test]
fn what_the_user_did_not_provide_is_named() {
    on_vulkan(|gpu| {
        let error = Renderer::new(gpu, Newer::default())?
            .1
            .unwrap_err()
            .to_string();
        assert!(error.contains("without `timelineSemaphore`"), "{error}");
        if gpu.info().features.memory_model {
            let halfway = least().vulkan_memory_model(true);
            let error = Renderer::new(gpu, halfway)?.1.unwrap_err().to_string();
            assert!(error.contains("`vulkanMemoryModelDeviceScope`"), "{error}");
        }

        let (renderer, adopted) = Renderer::new(gpu, least())?;
        let adopted = adopted?;
        let mut y = adopted.zeros::<f64>(1)?;
        let error = halve::launch(&adopted, &mut y).unwrap_err();
        assert!(
            matches!(error, Error::Unsupported { missing, .. } if missing == ["shaderFloat64"])
        );
        // SAFETY: it is refused.
        let error = unsafe { adopted.import::<u32>(renderer.buffer, 20, 5) }.unwrap_err();
        assert_eq!(
            error.to_string(),
            "5 elements of `u32` need a buffer of 32 bytes, and it has 20"
        );
        assert!(matches!(
            adopted.lend(&gpu.zeros::<u8>(1)?),
            Err(Error::OtherDevice { .. })
        ));

        let (error, adopted) = adopted.close().unwrap_err().into_parts();
        assert!(error.to_string().contains("still has a buffer"), "{error}");
        drop(y);
        Ok(adopted.close()?)
    });
}
