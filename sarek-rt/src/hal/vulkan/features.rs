//! Asks a physical device for its features, and says which requirements of a shader they meet.

use ash::{ext, khr, vk};
use sarek_core::emit::vulkan::Requirement;

use super::instance::{Loader, lists};
use super::physical::Physical;
use super::subgroups::Controls;
use crate::base::Features;

pub(super) fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

pub(super) fn subgroup_features(
    loader: &Loader,
    handle: vk::PhysicalDevice,
    extensions: &[vk::ExtensionProperties],
) -> Controls {
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
    let mut flow = vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default();
    let mut all = vk::PhysicalDeviceFeatures2::default();
    if lists(extensions, ext::subgroup_size_control::NAME) {
        all = all.push_next(&mut sizes);
    }
    if lists(extensions, khr::shader_subgroup_uniform_control_flow::NAME) {
        all = all.push_next(&mut flow);
    }
    // SAFETY: the handle is this instance's, and the device knows every structure in the chain.
    unsafe { (loader.instance).get_physical_device_features2(handle, &mut all) };
    Controls {
        size: on(sizes.subgroup_size_control),
        fullness: on(sizes.compute_full_subgroups),
        reconvergence: on(flow.shader_subgroup_uniform_control_flow),
    }
}

/// Whether a device that was opened with `features` meets a shader's requirement.
pub(super) fn meets(features: &Features, requirement: Requirement) -> bool {
    match requirement {
        Requirement::Float64 => features.f64,
        Requirement::Float16 => features.f16,
        Requirement::MemoryModel => features.memory_model,
        Requirement::Int64 => features.int64,
        Requirement::Int16 => features.int16,
        Requirement::Int8 => features.int8,
        Requirement::Storage16 => features.storage16,
        Requirement::Storage8 => features.storage8,
        Requirement::BufferInt64Atomics => features.buffer_atomics64,
        Requirement::SharedInt64Atomics => features.shared_atomics64,
        Requirement::BufferFloat32AtomicAdd => features.float_atomics,
        Requirement::Subgroups => features.subgroups,
    }
}

impl Physical {
    /// Fills `features`, whose chain may name only extensions that the device lists.
    pub(super) fn query(
        &self,
        mut features: vk::PhysicalDeviceFeatures2<'_>,
    ) -> vk::PhysicalDeviceFeatures {
        let instance = &self.loader.instance;
        // SAFETY: the handle is this instance's, and the device knows every structure in the chain.
        unsafe { instance.get_physical_device_features2(self.handle, &mut features) };
        features.features
    }

    pub(super) fn features(&self, extensions: &[vk::ExtensionProperties]) -> Features {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut float = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut all = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut v11)
            .push_next(&mut v12);
        if lists(extensions, ext::shader_atomic_float::NAME) {
            all = all.push_next(&mut float);
        }
        let core = self.query(all);
        Features {
            f64: on(core.shader_float64),
            f16: on(v12.shader_float16),
            int64: on(core.shader_int64),
            int16: on(core.shader_int16),
            int8: on(v12.shader_int8),
            storage16: on(v11.storage_buffer16_bit_access),
            storage8: on(v12.storage_buffer8_bit_access),
            buffer_atomics64: on(v12.shader_buffer_int64_atomics),
            shared_atomics64: on(v12.shader_shared_int64_atomics),
            float_atomics: on(float.shader_buffer_float32_atomic_add),
            subgroups: self.subgroups.are_usable(),
            memory_model: on(v12.vulkan_memory_model) && on(v12.vulkan_memory_model_device_scope),
        }
    }
}
