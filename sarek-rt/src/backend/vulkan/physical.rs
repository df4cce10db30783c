//! Asks a physical device what it has, and opens it with each of those features enabled.
//!
//! Never decides anything by a device's name.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{ext, khr, vk};
use sarek_core::vulkan::{self as shader, FloatControls, Requirement};

use super::Called;
use super::instance::{Loader, lists};
use super::matrices::{BFLOAT16, Bfloat16Features, has_bf16};
use super::queues::Queues;
use super::subgroups::{Controls, Subgroups};
use crate::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Error, Features, FloatModes,
    Limits, Result, SubgroupSize,
};

/// The subgroup size of most GPUs, for a driver that does not say.
const ASSUMED_SUBGROUP: u32 = 32;

/// What the engine needs to know of a device, beyond its [`DeviceInfo`].
#[derive(Clone, Copy)]
pub(super) struct Physical {
    pub loader: &'static Loader,
    pub handle: vk::PhysicalDevice,
    pub queues: Queues,
    pub float_controls: FloatControls,
    pub binding_alignment: u64,
    pub subgroups: Subgroups,
    pub timestamp_bits: u32,
    pub timestamp_nanos: f32,
    is_portability_subset: bool,
}

pub(super) fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

fn text(text: Result<&CStr, FromBytesUntilNulError>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// Describes a device, or says why Sarek cannot use it. A user's own comes with its one queue's family.
pub(super) fn probe(
    loader: &'static Loader,
    handle: vk::PhysicalDevice,
    family: Option<u32>,
) -> Result<(Physical, DeviceInfo)> {
    let instance = &loader.instance;
    // SAFETY: the handle is this instance's, and these queries are in Vulkan 1.0.
    let (core, families, memory, extensions) = unsafe {
        (
            instance.get_physical_device_properties(handle),
            instance.get_physical_device_queue_family_properties(handle),
            instance.get_physical_device_memory_properties(handle),
            instance.enumerate_device_extension_properties(handle),
        )
    };
    let extensions = extensions.called("vkEnumerateDeviceExtensionProperties")?;
    let name = text(core.device_name_as_c_str());
    let version = core.api_version;
    let (major, minor) = (
        vk::api_version_major(version),
        vk::api_version_minor(version),
    );
    if (major, minor) < (1, 2) {
        return Err(Error::NoDevice(format!(
            "{name} has Vulkan {major}.{minor}, and 1.2 is needed"
        )));
    }
    let queues = Queues::choose(&families, family)
        .ok_or_else(|| Error::NoDevice(format!("{name} has no compute queue")))?;

    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut all = vk::PhysicalDeviceProperties2::default()
        .push_next(&mut v11)
        .push_next(&mut v12);
    if lists(&extensions, ext::subgroup_size_control::NAME) {
        all = all.push_next(&mut sizes);
    }
    // SAFETY: the device has Vulkan 1.2, and so knows every structure in the chain.
    unsafe { instance.get_physical_device_properties2(handle, &mut all) };

    let physical = Physical {
        loader,
        handle,
        queues,
        float_controls: float_controls(&v12),
        binding_alignment: core.limits.min_storage_buffer_offset_alignment,
        subgroups: Subgroups::new(&v11, &sizes, subgroup_features(loader, handle, &extensions)),
        timestamp_bits: families[queues.main as usize].timestamp_valid_bits,
        timestamp_nanos: core.limits.timestamp_period,
        is_portability_subset: lists(&extensions, khr::portability_subset::NAME),
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    let heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let probed = v11.subgroup_size != 0;
    let info = DeviceInfo {
        name,
        backend: Backend::Vulkan,
        kind: match core.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
            vk::PhysicalDeviceType::CPU => DeviceKind::Software,
            _ => DeviceKind::OtherGpu,
        },
        api_version: Some((major, minor)),
        driver: Driver {
            id: Some(v12.driver_id.as_raw()),
            name: text(v12.driver_name_as_c_str()),
            version: text(v12.driver_info_as_c_str()),
        },
        memory: Some(heaps.map(|heap| heap.size).sum()),
        limits: limits(&core.limits, v11.max_memory_allocation_size),
        subgroup_size: SubgroupSize {
            threads: if probed {
                v11.subgroup_size
            } else {
                ASSUMED_SUBGROUP
            },
            probed,
        },
        features: physical.features(&extensions),
        f32_modes: float_modes(physical.float_controls.f32),
        f64_modes: float_modes(physical.float_controls.f64),
        cooperative_matrices: physical.cooperative_matrices(&extensions),
    };
    Ok((physical, info))
}

fn subgroup_features(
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

fn limits(limits: &vk::PhysicalDeviceLimits, allocation_bytes: u64) -> Limits {
    let shared_bytes = limits.max_compute_shared_memory_size.into();
    let whole_granules = |bytes: u64| bytes - bytes % super::GRANULE;
    Limits {
        block_threads: limits.max_compute_work_group_invocations,
        block: limits.max_compute_work_group_size,
        dispatch: limits.max_compute_work_group_count,
        shared_bytes,
        buffer_bytes: whole_granules(allocation_bytes),
        binding_bytes: whole_granules(limits.max_storage_buffer_range.into()),
        bindings: (limits.max_per_stage_descriptor_storage_buffers)
            .min(limits.max_descriptor_set_storage_buffers)
            .min(limits.max_per_stage_resources),
    }
}

fn float_controls(v12: &vk::PhysicalDeviceVulkan12Properties<'_>) -> FloatControls {
    let tied = vk::ShaderFloatControlsIndependence::NONE;
    FloatControls {
        f32: shader::FloatModes {
            signed_zero_inf_nan_preserve: on(v12.shader_signed_zero_inf_nan_preserve_float32),
            rounding_mode_rte: on(v12.shader_rounding_mode_rte_float32),
            denorm_preserve: on(v12.shader_denorm_preserve_float32),
        },
        f64: shader::FloatModes {
            signed_zero_inf_nan_preserve: on(v12.shader_signed_zero_inf_nan_preserve_float64),
            rounding_mode_rte: on(v12.shader_rounding_mode_rte_float64),
            denorm_preserve: on(v12.shader_denorm_preserve_float64),
        },
        rounding_independent: v12.rounding_mode_independence != tied,
        denorm_independent: v12.denorm_behavior_independence != tied,
    }
}

fn float_modes(modes: shader::FloatModes) -> FloatModes {
    FloatModes {
        signed_zero_inf_nan: modes.signed_zero_inf_nan_preserve,
        round_to_even: modes.rounding_mode_rte,
        subnormals: modes.denorm_preserve,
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

    fn features(&self, extensions: &[vk::ExtensionProperties]) -> Features {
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

    /// Makes the logical device.
    pub fn open(&self, about: &DeviceInfo) -> Result<ash::Device> {
        let features = &about.features;
        let core = vk::PhysicalDeviceFeatures::default()
            .shader_float64(features.f64)
            .shader_int64(features.int64)
            .shader_int16(features.int16);
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default()
            .storage_buffer16_bit_access(features.storage16);
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .shader_float16(features.f16)
            .shader_int8(features.int8)
            .storage_buffer8_bit_access(features.storage8)
            .shader_buffer_int64_atomics(features.buffer_atomics64)
            .shader_shared_int64_atomics(features.shared_atomics64)
            .vulkan_memory_model(features.memory_model)
            .vulkan_memory_model_device_scope(features.memory_model);
        let mut float = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
            .shader_buffer_float32_atomic_add(true);
        let controls = self.subgroups.controls;
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
            .subgroup_size_control(controls.size)
            .compute_full_subgroups(controls.fullness);
        let mut flow = vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default()
            .shader_subgroup_uniform_control_flow(true);
        let mut matrices =
            vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true);
        let mut bfloat16 = Bfloat16Features::new(true);
        let queues = self.queues.to_create();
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
        if self.is_portability_subset {
            extensions.push(khr::portability_subset::NAME.as_ptr());
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: the device reported each of these features and extensions.
        unsafe { self.loader.instance.create_device(self.handle, &info, None) }
            .called("vkCreateDevice")
    }
}
