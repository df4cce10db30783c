//! Asks a device for its cooperative matrices. The list counts only if the device has the extension and
//! the feature: one driver lists fourteen for a device that has none.

use std::ffi::{CStr, c_void};

use ash::{khr, vk};

use super::features::{FeatureSet, on};
use super::instance::Loader;
use super::physical::Physical;
use crate::base::{CooperativeMatrices, MatrixConfig, MatrixScalar};

/// `VK_KHR_shader_bfloat16`, which is newer than ash's bindings.
pub(super) const BFLOAT16: &CStr = c"VK_KHR_shader_bfloat16";

/// The first number of each enumeration that the extension adds to.
const BFLOAT16_FIRST: i32 = 1_000_141_000;

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Bfloat16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    ty: vk::Bool32,
    dot_product: vk::Bool32,
    cooperative_matrix: vk::Bool32,
}

// SAFETY: it has the layout and the tag that the specification gives it.
unsafe impl vk::TaggedStructure for Bfloat16Features {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(BFLOAT16_FIRST);
}

// SAFETY: the specification lets it extend this structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Bfloat16Features {}

// SAFETY: as above.
unsafe impl vk::ExtendsDeviceCreateInfo for Bfloat16Features {}

impl Default for Bfloat16Features {
    fn default() -> Self {
        Self::new(false)
    }
}

impl Bfloat16Features {
    pub fn new(has_matrices: bool) -> Self {
        Self {
            s_type: <Self as vk::TaggedStructure>::STRUCTURE_TYPE,
            p_next: std::ptr::null_mut(),
            ty: has_matrices.into(),
            dot_product: vk::FALSE,
            cooperative_matrix: has_matrices.into(),
        }
    }

    pub fn has_matrices(&self) -> bool {
        on(self.ty) && on(self.cooperative_matrix)
    }
}

pub(super) fn has_bf16(config: &MatrixConfig) -> bool {
    [config.a, config.b, config.c, config.result].contains(&MatrixScalar::Bf16)
}

impl Physical {
    pub(super) fn cooperative_matrices(&self, features: &FeatureSet) -> CooperativeMatrices {
        const CALL: &CStr = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
        // Before SPIR-V 1.6, a pipeline with matrices must ask for full subgroups.
        if !features.matrices || !features.controls.fullness {
            return CooperativeMatrices::Known(Vec::new());
        }

        let Loader { entry, instance } = self.loader;
        // SAFETY: the instance is live. ash panics in place of a function that is absent.
        if unsafe { entry.get_instance_proc_addr(instance.handle(), CALL.as_ptr()) }.is_none() {
            return CooperativeMatrices::Unknown(format!("the loader has no {CALL:?}"));
        }
        let extension = khr::cooperative_matrix::Instance::new(entry, instance);
        // SAFETY: the device has the extension.
        match unsafe { extension.get_physical_device_cooperative_matrix_properties(self.handle) } {
            Ok(all) => {
                let mut configs = Vec::from_iter(all.iter().filter_map(matrix_config));
                configs.retain(|config| features.bf16_matrices || !has_bf16(config));
                CooperativeMatrices::Known(configs)
            }
            Err(error) => CooperativeMatrices::Unknown(format!("{CALL:?} failed: {error}")),
        }
    }
}

/// The configuration, if it is a subgroup's, wraps on overflow, and has only types that Sarek knows.
fn matrix_config(config: &vk::CooperativeMatrixPropertiesKHR<'_>) -> Option<MatrixConfig> {
    use vk::ComponentTypeKHR as Component;

    let scalar = |ty| {
        Some(match ty {
            Component::FLOAT16 => MatrixScalar::F16,
            Component::FLOAT32 => MatrixScalar::F32,
            Component::FLOAT64 => MatrixScalar::F64,
            Component::SINT8 => MatrixScalar::I8,
            Component::SINT16 => MatrixScalar::I16,
            Component::SINT32 => MatrixScalar::I32,
            Component::SINT64 => MatrixScalar::I64,
            Component::UINT8 => MatrixScalar::U8,
            Component::UINT16 => MatrixScalar::U16,
            Component::UINT32 => MatrixScalar::U32,
            Component::UINT64 => MatrixScalar::U64,
            other if other.as_raw() == BFLOAT16_FIRST => MatrixScalar::Bf16,
            _ => return None,
        })
    };
    let is_plain = config.scope == vk::ScopeKHR::SUBGROUP && !on(config.saturating_accumulation);
    is_plain.then_some(MatrixConfig {
        m: config.m_size,
        n: config.n_size,
        k: config.k_size,
        a: scalar(config.a_type)?,
        b: scalar(config.b_type)?,
        c: scalar(config.c_type)?,
        result: scalar(config.result_type)?,
    })
}
