//! `VK_KHR_shader_fma`, whose instruction is always fused. It is newer than ash's bindings.

use std::ffi::{CStr, c_void};

use ash::vk;

use super::features::on;

pub(super) const NAME: &CStr = c"VK_KHR_shader_fma";

/// `VkPhysicalDeviceShaderFmaFeaturesKHR`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct FmaFeatures {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    float16: vk::Bool32,
    float32: vk::Bool32,
    float64: vk::Bool32,
}

// SAFETY: it has the layout and the tag that the specification gives it.
unsafe impl vk::TaggedStructure for FmaFeatures {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_579_000);
}

// SAFETY: the specification lets it extend this structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for FmaFeatures {}

// SAFETY: as above.
unsafe impl vk::ExtendsDeviceCreateInfo for FmaFeatures {}

impl Default for FmaFeatures {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl FmaFeatures {
    /// The features for floats of these widths.
    pub fn new(widths: &[u32]) -> Self {
        Self {
            s_type: <Self as vk::TaggedStructure>::STRUCTURE_TYPE,
            p_next: std::ptr::null_mut(),
            float16: vk::FALSE,
            float32: widths.contains(&32).into(),
            float64: widths.contains(&64).into(),
        }
    }

    /// The widths that have the instruction, of the two that shaders compute in.
    pub fn widths(&self) -> &'static [u32] {
        match (on(self.float32), on(self.float64)) {
            (true, true) => &[32, 64],
            (true, false) => &[32],
            (false, true) => &[64],
            (false, false) => &[],
        }
    }
}
