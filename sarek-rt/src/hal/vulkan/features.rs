//! Reads a chain of Vulkan's feature structures. The chain is either a physical device's answer to what
//! it supports, or a user's list of what they enabled.

use std::ffi::c_void;

use ash::vk::{self, TaggedStructure};
use ash::{ext, khr};
use sarek_core::emit::vulkan::Requirement;

use super::fma::{self, FmaFeatures};
use super::instance::{Loader, lists};
use super::matrices::{BFLOAT16, Bfloat16Features};
use super::subgroups::Controls;
use crate::base::Features;

pub(super) fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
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

/// Every feature that the back end looks at.
pub(super) struct FeatureSet {
    /// Its `subgroups` is left true, since properties decide that.
    pub kernels: Features,
    pub controls: Controls,
    /// The widths of float that have `VK_KHR_shader_fma`'s instruction.
    pub fused_fma: &'static [u32],
    /// `shaderIntegerDotProduct`.
    pub dot_product: bool,
    /// `bufferDeviceAddress`.
    pub addresses: bool,
    pub matrices: bool,
    pub bf16_matrices: bool,
    pub timeline_semaphore: bool,
    /// `vulkanMemoryModel`, with or without device scope.
    pub any_memory_model: bool,
}

impl FeatureSet {
    /// What a Vulkan 1.2 device with these extensions supports.
    pub fn supported(
        loader: &Loader,
        handle: vk::PhysicalDevice,
        extensions: &[vk::ExtensionProperties],
    ) -> Self {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut float = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
        let mut flow = vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR::default();
        let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default();
        let mut dot = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default();
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 7] = [
            (khr::shader_integer_dot_product::NAME, &mut dot),
            (ext::shader_atomic_float::NAME, &mut float),
            (ext::subgroup_size_control::NAME, &mut sizes),
            (khr::shader_subgroup_uniform_control_flow::NAME, &mut flow),
            (khr::cooperative_matrix::NAME, &mut matrices),
            (BFLOAT16, &mut Bfloat16Features::default()),
            (fma::NAME, &mut FmaFeatures::default()),
        ];
        let mut all = vk::PhysicalDeviceFeatures2::default();
        all = all.push_next(&mut v11).push_next(&mut v12);
        for (name, structure) in optional {
            if lists(extensions, name) {
                all = all.push_next(structure);
            }
        }
        // SAFETY: the handle is this instance's, and the device knows every structure in the chain.
        unsafe { (loader.instance).get_physical_device_features2(handle, &mut all) };
        Self::read(all.features, &Chain(all.p_next))
    }

    /// What a logical device was made with.
    ///
    /// # Safety
    ///
    /// `info` is valid, with all that it points to.
    pub unsafe fn enabled(info: &vk::DeviceCreateInfo<'_>) -> Self {
        let chain = Chain(info.p_next);
        let chained = chain.get::<vk::PhysicalDeviceFeatures2<'_>>().features;
        // SAFETY: the pointer is null or valid.
        let core = unsafe { info.p_enabled_features.as_ref() };
        Self::read(*core.unwrap_or(&chained), &chain)
    }

    fn read(core: vk::PhysicalDeviceFeatures, chain: &Chain) -> Self {
        // A feature may be in its version's structure, or in its extension's.
        macro_rules! on {
            ($field:ident: $($structure:ident)|*) => {
                on($(chain.get::<vk::$structure<'_>>().$field)|*)
            };
        }
        let any_memory_model = on!(vulkan_memory_model: PhysicalDeviceVulkan12Features | PhysicalDeviceVulkanMemoryModelFeatures);
        let device_scope = on!(vulkan_memory_model_device_scope: PhysicalDeviceVulkan12Features | PhysicalDeviceVulkanMemoryModelFeatures);
        Self {
            kernels: Features {
                f64: on(core.shader_float64),
                int64: on(core.shader_int64),
                int16: on(core.shader_int16),
                f16: on!(shader_float16: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderFloat16Int8Features),
                int8: on!(shader_int8: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderFloat16Int8Features),
                storage16: on!(storage_buffer16_bit_access: PhysicalDeviceVulkan11Features | PhysicalDevice16BitStorageFeatures),
                storage8: on!(storage_buffer8_bit_access: PhysicalDeviceVulkan12Features | PhysicalDevice8BitStorageFeatures),
                buffer_atomics64: on!(shader_buffer_int64_atomics: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderAtomicInt64Features),
                shared_atomics64: on!(shader_shared_int64_atomics: PhysicalDeviceVulkan12Features | PhysicalDeviceShaderAtomicInt64Features),
                float_atomics: on!(shader_buffer_float32_atomic_add: PhysicalDeviceShaderAtomicFloatFeaturesEXT),
                memory_model: any_memory_model && device_scope,
                subgroups: true,
            },
            controls: Controls {
                size: on!(subgroup_size_control: PhysicalDeviceVulkan13Features | PhysicalDeviceSubgroupSizeControlFeatures),
                fullness: on!(compute_full_subgroups: PhysicalDeviceVulkan13Features | PhysicalDeviceSubgroupSizeControlFeatures),
                reconvergence: on!(shader_subgroup_uniform_control_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR),
            },
            fused_fma: chain.get::<FmaFeatures>().widths(),
            dot_product: on!(shader_integer_dot_product: PhysicalDeviceVulkan13Features | PhysicalDeviceShaderIntegerDotProductFeatures),
            addresses: on!(buffer_device_address: PhysicalDeviceVulkan12Features),
            matrices: on!(cooperative_matrix: PhysicalDeviceCooperativeMatrixFeaturesKHR),
            bf16_matrices: chain.get::<Bfloat16Features>().has_matrices(),
            timeline_semaphore: on!(timeline_semaphore: PhysicalDeviceVulkan12Features | PhysicalDeviceTimelineSemaphoreFeatures),
            any_memory_model,
        }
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
