//! Makes an adapter of a user's own device. Its features are those that its `VkDeviceCreateInfo` enables,
//! and not all that the hardware has.

use std::sync::Arc;

use ash::vk;

use super::features::FeatureSet;
use super::instance::Loader;
use super::matrices::has_bf16;
use super::{Context, Logical, physical};

use crate::base::{CooperativeMatrices, Error, Result};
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

/// # Safety
///
/// The handles are what their documentation says, and last until the device's queues are dropped.
pub(crate) unsafe fn adapter(handles: &Handles<'_>) -> Result<Adapter> {
    // SAFETY: the device was made from this description.
    let enabled = unsafe { FeatureSet::enabled(handles.create_info) };
    if !enabled.timeline_semaphore {
        let why = "the Vulkan device was made without `timelineSemaphore`; enable that feature";
        return Err(Error::Interop(why.into()));
    }
    // With that feature alone, no shader may have an atomic that the whole device sees.
    if enabled.any_memory_model && !enabled.kernels.memory_model {
        let why = "the Vulkan device was made with `vulkanMemoryModel` alone; enable `vulkanMemoryModelDeviceScope` too";
        return Err(Error::Interop(why.into()));
    }
    let loader = Box::leak(Box::new(Loader {
        entry: handles.entry.clone(),
        instance: handles.instance.clone(),
    }));
    let (mut physical, mut info) =
        physical::probe(loader, handles.physical, Some(handles.queue_family))?;
    physical.subgroups = physical.subgroups.limited_to(enabled.controls);
    physical.fused_fma = enabled.fused_fma;
    physical.dot_product = enabled.dot_product;
    // The user's own buffers need not have addresses.
    physical.address_room = None;
    info.features = enabled.kernels;
    info.features.subgroups = physical.subgroups.are_usable();
    if let CooperativeMatrices::Known(configs) = &mut info.cooperative_matrices {
        configs.retain(|config| enabled.bf16_matrices || !has_bf16(config));
        if !configs.is_empty() && (!enabled.matrices || !enabled.controls.fullness) {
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
