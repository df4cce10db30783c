//! Describes a physical device: its public [`DeviceInfo`], and the [`Physical`] that the back end keeps.
//! Workarounds go by the driver's id, since devices' names are not stable.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::{ext, khr, nv, vk};
use sarek_core::emit::vulkan::{self as shader, FloatControls};

use super::Called;
use super::features::{FeatureSet, on};
use super::instance::{Loader, lists};
use super::metal::Metal;
use super::queues::Queues;
use super::subgroups::Subgroups;
use crate::base::{
    Backend, DeviceInfo, DeviceKind, Driver, Error, FloatModes, Limits, Result, SubgroupSize, cache,
};

/// The subgroup size of most GPUs, for a driver that does not say.
const ASSUMED_SUBGROUP: u32 = 32;

/// lavapipe's time grows with the square of a local array's length, to seconds at this size.
const LOCAL_BYTES: u64 = 32 << 10;

/// NVIDIA's driver fails to build a shader with 15.75 KiB, and gives no reason.
const NVIDIA_LOCAL_BYTES: u64 = 15 << 10;

/// The PCI id of that vendor.
const APPLE: u32 = 0x106b;

/// What the back end needs to know of a device, beyond its [`DeviceInfo`].
#[derive(Clone, Copy)]
pub(super) struct Physical {
    pub loader: &'static Loader,
    pub handle: vk::PhysicalDevice,
    pub queues: Queues,
    pub float_controls: FloatControls,
    /// The widths of float for which `VK_KHR_shader_fma` is enabled.
    pub fused_fma: &'static [u32],
    /// Whether it has the dot product of bytes.
    pub dot_product: bool,
    /// The bytes of push constants, if shaders are to [reach buffers by address](shader::with_addresses).
    pub address_room: Option<u32>,
    /// Whether shaders are faster [with conversions from `f16`](shader::with_half_conversions).
    pub converts_halves: bool,
    pub metal: Option<Metal>,
    pub binding_alignment: u64,
    pub subgroups: Subgroups,
    pub timestamp_bits: u32,
    pub timestamp_nanos: f32,
    pub is_portability_subset: bool,
    /// A hash of the device and its driver, which is part of each key in the pipeline cache.
    pub cache_id: u64,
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
    let major = vk::api_version_major(core.api_version);
    let minor = vk::api_version_minor(core.api_version);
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
    let mut largest = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
    let mut cores = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
    let mut all = vk::PhysicalDeviceProperties2::default()
        .push_next(&mut v11)
        .push_next(&mut v12);
    if lists(&extensions, ext::subgroup_size_control::NAME) {
        all = all.push_next(&mut sizes);
    }
    if lists(&extensions, khr::maintenance4::NAME) {
        all = all.push_next(&mut largest);
    }
    if lists(&extensions, nv::shader_sm_builtins::NAME) {
        all = all.push_next(&mut cores);
    }
    // SAFETY: the device has Vulkan 1.2, and so knows every structure in the chain.
    unsafe { instance.get_physical_device_properties2(handle, &mut all) };
    super::lavapipe::check_width(&name, v12.driver_id, v11.subgroup_size)?;

    // MoltenVK cannot pin a size, and gives 4 as a guess at the least. Apple's GPUs have only one.
    if v12.driver_id == vk::DriverId::MOLTENVK && core.vendor_id == APPLE {
        sizes.min_subgroup_size = sizes.max_subgroup_size;
    }
    let mut features = FeatureSet::supported(loader, handle, &extensions);
    let mut subgroups = Subgroups::new(&v11, &sizes, features.controls);
    if lists(&extensions, khr::cooperative_matrix::NAME) {
        subgroups = subgroups.for_matrices(&sizes);
    }
    features.kernels.subgroups = subgroups.are_usable();
    let is_nvidia = v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY;
    let physical = Physical {
        loader,
        handle,
        queues,
        float_controls: float_controls(&v12),
        fused_fma: features.fused_fma,
        dot_product: features.dot_product,
        address_room: (is_nvidia && features.addresses && features.kernels.int64)
            .then_some(core.limits.max_push_constants_size),
        converts_halves: is_nvidia,
        metal: (v12.driver_id == vk::DriverId::MOLTENVK)
            .then(|| Metal::new(&text(v12.driver_info_as_c_str()))),
        binding_alignment: core.limits.min_storage_buffer_offset_alignment,
        subgroups,
        timestamp_bits: families[queues.main as usize].timestamp_valid_bits,
        timestamp_nanos: core.limits.timestamp_period,
        cache_id: cache::hash((
            core.device_id,
            core.driver_version,
            core.pipeline_cache_uuid,
        )),
        is_portability_subset: lists(&extensions, khr::portability_subset::NAME),
    };

    let heaps = memory.memory_heaps_as_slice().iter();
    let heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let probed = v11.subgroup_size != 0;
    let threads = if probed {
        subgroups.size
    } else {
        ASSUMED_SUBGROUP
    };
    let buffer_bytes = v11.max_memory_allocation_size.min(largest.max_buffer_size);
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
        multiprocessors: Some(cores.shader_sm_count).filter(|&count| count > 0),
        limits: limits(&core.limits, v12.driver_id, buffer_bytes),
        subgroup_size: SubgroupSize { threads, probed },
        features: features.kernels,
        f32_modes: float_modes(physical.float_controls.f32),
        f64_modes: float_modes(physical.float_controls.f64),
        cooperative_matrices: physical.cooperative_matrices(&features),
    };
    Ok((physical, info))
}

fn limits(limits: &vk::PhysicalDeviceLimits, driver: vk::DriverId, buffer_bytes: u64) -> Limits {
    let shared_bytes = limits.max_compute_shared_memory_size.into();
    let whole_granules = |bytes: u64| bytes - bytes % super::GRANULE;
    Limits {
        block_threads: limits.max_compute_work_group_invocations,
        block: limits.max_compute_work_group_size,
        dispatch: limits.max_compute_work_group_count,
        shared_bytes,
        local_bytes: match driver {
            vk::DriverId::NVIDIA_PROPRIETARY => NVIDIA_LOCAL_BYTES,
            _ => LOCAL_BYTES,
        },
        buffer_bytes: whole_granules(buffer_bytes),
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
        f16_denorm_preserve: on(v12.shader_denorm_preserve_float16)
            && v12.denorm_behavior_independence == vk::ShaderFloatControlsIndependence::ALL,
    }
}

fn float_modes(modes: shader::FloatModes) -> FloatModes {
    FloatModes {
        signed_zero_inf_nan: modes.signed_zero_inf_nan_preserve,
        round_to_even: modes.rounding_mode_rte,
        subnormals: modes.denorm_preserve,
    }
}
