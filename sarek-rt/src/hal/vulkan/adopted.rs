//! Describes a user's own device, by what they enabled when they made it.
//!
//! Never destroys a handle of theirs.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, TaggedStructure};

use super::context::Context;
use super::fma::FmaFeatures;
use super::instance::Loader;
use super::logical::Logical;
use super::matrices::{Bfloat16Features, has_bf16};
use super::physical;
use super::subgroups::Controls;
use crate::base::{CooperativeMatrices, Error, Features, Result};
use crate::hal::{Adapter, Execution, Origin};

/// A Vulkan device that the user has made, and one of its queues.
#[derive(Clone, Copy)]
pub struct Handles<'a> {
    /// The loader.
    pub entry: &'a ash::Entry,
    /// An instance for Vulkan 1.2 or later.
    pub instance: &'a ash::Instance,
    /// The physical device.
    pub physical: vk::PhysicalDevice,
    /// The logical device.
    pub device: &'a ash::Device,
    /// What `device` was made from. Kernels may use the features that it enables, and it must
    /// enable `timelineSemaphore`.
    pub create_info: &'a vk::DeviceCreateInfo<'a>,
    /// The family of `queue`, which must have compute.
    pub queue_family: u32,
    /// The queue that all work goes to.
    pub queue: vk::Queue,
}

/// A chain of structures, each of which is what its tag says.
struct Chain(*const c_void);

impl Chain {
    /// The structure of this type, or one with nothing enabled.
    fn get<T: TaggedStructure + Copy + Default>(&self) -> T {
        let mut next = self.0.cast::<vk::BaseInStructure<'_>>();
        // SAFETY: the chain is valid.
        while let Some(base) = unsafe { next.as_ref() } {
            if base.s_type == T::STRUCTURE_TYPE {
                // SAFETY: its tag is this type's.
                return unsafe { *next.cast() };
            }
            next = base.p_next;
        }
        T::default()
    }
}

/// # Safety
///
/// `info` is valid, with all that it points to.
unsafe fn enabled(info: &vk::DeviceCreateInfo<'_>) -> Result<(Features, Controls)> {
    let chain = Chain(info.p_next);
    // Each feature can be enabled through its version's structure, or through its extension's.
    macro_rules! on {
        ($field:ident: $($structure:ident)|*) => {
            ($(chain.get::<vk::$structure<'_>>().$field)|*) != vk::FALSE
        };
    }
    if !on!(timeline_semaphore: PhysicalDeviceVulkan12Features | PhysicalDeviceTimelineSemaphoreFeatures)
    {
        let why = "the Vulkan device was made without `timelineSemaphore`; enable that feature";
        return Err(Error::Interop(why.into()));
    }
    let memory_model = on!(vulkan_memory_model: PhysicalDeviceVulkan12Features | PhysicalDeviceVulkanMemoryModelFeatures);
    // With that feature alone, no shader may have an atomic that the whole device sees.
    if memory_model
        && !on!(vulkan_memory_model_device_scope: PhysicalDeviceVulkan12Features | PhysicalDeviceVulkanMemoryModelFeatures)
    {
        let why = "the Vulkan device was made with `vulkanMemoryModel` alone; enable `vulkanMemoryModelDeviceScope` too";
        return Err(Error::Interop(why.into()));
    }
    // SAFETY: the pointer is null or valid.
    let core = unsafe { info.p_enabled_features.as_ref() }.copied();
    let core = core.unwrap_or(chain.get::<vk::PhysicalDeviceFeatures2<'_>>().features);
    let features = Features {
        f64: core.shader_float64 != vk::FALSE,
        int64: core.shader_int64 != vk::FALSE,
        int16: core.shader_int16 != vk::FALSE,
        f16: on!(shader_float16: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderFloat16Int8Features),
        int8: on!(shader_int8: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderFloat16Int8Features),
        storage16: on!(storage_buffer16_bit_access: PhysicalDeviceVulkan11Features | PhysicalDevice16BitStorageFeatures),
        storage8: on!(storage_buffer8_bit_access: PhysicalDeviceVulkan12Features | PhysicalDevice8BitStorageFeatures),
        buffer_atomics64: on!(shader_buffer_int64_atomics: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderAtomicInt64Features),
        shared_atomics64: on!(shader_shared_int64_atomics: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderAtomicInt64Features),
        float_atomics: on!(shader_buffer_float32_atomic_add: PhysicalDeviceShaderAtomicFloatFeaturesEXT),
        memory_model,
        subgroups: true,
    };
    let controls = Controls {
        size: on!(subgroup_size_control: PhysicalDeviceVulkan13Features | PhysicalDeviceSubgroupSizeControlFeatures),
        fullness: on!(compute_full_subgroups: PhysicalDeviceVulkan13Features | PhysicalDeviceSubgroupSizeControlFeatures),
        reconvergence: on!(shader_subgroup_uniform_control_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR),
    };
    Ok((features, controls))
}

/// # Safety
///
/// The handles are what their documentation says, and last until the device's queues are dropped.
pub(crate) unsafe fn adapter(handles: &Handles<'_>) -> Result<Adapter> {
    // SAFETY: the device was made from this description.
    let (features, controls) = unsafe { enabled(handles.create_info)? };
    let loader = Box::leak(Box::new(Loader {
        entry: handles.entry.clone(),
        instance: handles.instance.clone(),
    }));
    let (mut physical, mut info) =
        physical::probe(loader, handles.physical, Some(handles.queue_family))?;
    physical.subgroups = physical.subgroups.limited_to(controls);
    info.features = Features {
        subgroups: physical.subgroups.are_usable(),
        ..features
    };
    let chain = Chain(handles.create_info.p_next);
    physical.fused_fma = chain.get::<FmaFeatures>().widths();
    if let CooperativeMatrices::Known(configs) = &mut info.cooperative_matrices {
        configs
            .retain(|config| !has_bf16(config) || chain.get::<Bfloat16Features>().has_matrices());
        let feature = chain.get::<vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'_>>();
        if !configs.is_empty() && (feature.cooperative_matrix == vk::FALSE || !controls.fullness) {
            let reason = "it was not made with both `cooperativeMatrix` and `computeFullSubgroups`";
            info.cooperative_matrices = CooperativeMatrices::Unknown(reason.into());
        }
    }
    let device = handles.device.clone();
    let queue = handles.queue;
    Ok(Adapter {
        info,
        origin: Origin::Adopted,
        execution: Execution::Batched,
        open: Box::new(move |info| {
            let logical = Logical::adopt(device.clone(), queue);
            Ok(Arc::new(Context::new(physical, info, logical)?))
        }),
    })
}
