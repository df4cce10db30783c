//! A logical device: either Sarek's own, with every feature enabled that kernels may use, or a user's,
//! which Sarek does not destroy.

use std::ops::Deref;

use ash::{ext, khr, vk};

use super::Called;
use super::fma::{self, FmaFeatures};
use super::matrices::{BFLOAT16, Bfloat16Features, has_bf16};
use super::physical::Physical;
use crate::base::{CooperativeMatrices, DeviceInfo, Result};

pub(super) struct Logical {
    device: ash::Device,
    /// The one queue of a user's own device.
    pub adopted: Option<vk::Queue>,
}

impl Logical {
    pub fn adopt(device: ash::Device, queue: vk::Queue) -> Self {
        let adopted = Some(queue);
        Self { device, adopted }
    }

    pub fn open(physical: &Physical, about: &DeviceInfo) -> Result<Self> {
        let features = &about.features;
        let core = vk::PhysicalDeviceFeatures::default()
            .shader_float64(features.f64)
            .shader_int64(features.int64)
            .shader_int16(features.int16);
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default()
            .storage_buffer16_bit_access(features.storage16);
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .buffer_device_address(physical.address_room.is_some())
            .shader_float16(features.f16)
            .shader_int8(features.int8)
            .storage_buffer8_bit_access(features.storage8)
            .shader_buffer_int64_atomics(features.buffer_atomics64)
            .shader_shared_int64_atomics(features.shared_atomics64)
            .vulkan_memory_model(features.memory_model)
            .vulkan_memory_model_device_scope(features.memory_model);
        let mut float = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
            .shader_buffer_float32_atomic_add(true);
        let controls = physical.subgroups.controls;
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
            .subgroup_size_control(controls.size)
            .compute_full_subgroups(controls.fullness);
        let mut flow = vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default()
            .shader_subgroup_uniform_control_flow(true);
        let mut matrices =
            vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true);
        let mut bfloat16 = Bfloat16Features::new(true);
        let mut fma = FmaFeatures::new(physical.fused_fma);
        let mut dot = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default()
            .shader_integer_dot_product(true);
        let queues = physical.queues.to_create();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&core)
            .push_next(&mut v11)
            .push_next(&mut v12);
        let mut extensions = Vec::new();
        if features.float_atomics {
            extensions.push(ext::shader_atomic_float::NAME.as_ptr());
            info = info.push_next(&mut float);
        }
        if !physical.fused_fma.is_empty() {
            extensions.push(fma::NAME.as_ptr());
            info = info.push_next(&mut fma);
        }
        if physical.dot_product {
            extensions.push(khr::shader_integer_dot_product::NAME.as_ptr());
            info = info.push_next(&mut dot);
        }
        if controls.size || controls.fullness {
            extensions.push(ext::subgroup_size_control::NAME.as_ptr());
            info = info.push_next(&mut sizes);
        }
        if controls.reconvergence {
            extensions.push(khr::shader_subgroup_uniform_control_flow::NAME.as_ptr());
            info = info.push_next(&mut flow);
        }
        if let CooperativeMatrices::Known(configs) = &about.cooperative_matrices
            && !configs.is_empty()
        {
            extensions.push(khr::cooperative_matrix::NAME.as_ptr());
            info = info.push_next(&mut matrices);
            if configs.iter().any(has_bf16) {
                extensions.push(BFLOAT16.as_ptr());
                info = info.push_next(&mut bfloat16);
            }
        }
        if physical.is_portability_subset {
            extensions.push(khr::portability_subset::NAME.as_ptr());
        }
        let info = info.enabled_extension_names(&extensions);
        let instance = &physical.loader.instance;
        // SAFETY: the device reported each of these features and extensions.
        let device = unsafe { instance.create_device(physical.handle, &info, None) };
        let device = device.called("vkCreateDevice")?;
        let adopted = None;
        Ok(Self { device, adopted })
    }
}

impl Deref for Logical {
    type Target = ash::Device;

    #[inline]
    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

/// Sarek's own device is dropped only if it fails to open.
impl Drop for Logical {
    fn drop(&mut self) {
        if self.adopted.is_none() {
            // SAFETY: all that was made in it keeps its context, which drops this last.
            unsafe { self.device.destroy_device(None) };
        }
    }
}
