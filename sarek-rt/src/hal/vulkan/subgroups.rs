//! Makes a driver lay out subgroups as kernels assume: of the size in the device's description,
//! and full. That is the size that the driver reports, unless matrices need a smaller one.

use ash::vk;
use sarek_core::emit::vulkan::{self as shader, Requirement};
use sarek_core::ir::{MAX_SUBGROUP_SIZE, Signature};

use crate::base::{DeviceInfo, Error, Result};

/// The subgroup size of the library's matrix kernels.
const MATRIX_SIZE: u32 = 32;

/// What a pipeline may ask of the device. Each is a feature to enable.
#[derive(Clone, Copy, Default)]
pub(super) struct Controls {
    pub size: bool,
    pub fullness: bool,
    pub reconvergence: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Subgroups {
    pub controls: Controls,
    pub size: u32,
    has_operations: bool,
    /// Whether the driver may choose another size, as Intel's does.
    size_varies: bool,
    /// The most threads in a block whose subgroups' size can be pinned.
    pinnable_threads: u64,
}

/// What one pipeline asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub(super) struct SubgroupRequest {
    pub size: Option<u32>,
    pub are_full: bool,
}

impl Subgroups {
    /// `sizes` is all zeros for a device that lacks its extension.
    pub fn new(
        v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
        sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties<'_>,
        controls: Controls,
    ) -> Self {
        use vk::SubgroupFeatureFlags as Has;

        let size = v11.subgroup_size;
        let compute = vk::ShaderStageFlags::COMPUTE;
        let needed = Has::BASIC | Has::VOTE | Has::BALLOT | Has::SHUFFLE;
        let can_pin = controls.size
            && sizes.required_subgroup_size_stages.contains(compute)
            && (sizes.min_subgroup_size..=sizes.max_subgroup_size).contains(&size);
        let pinnable = u32::from(can_pin) * sizes.max_compute_workgroup_subgroups;
        Self {
            controls,
            size,
            has_operations: v11.subgroup_supported_operations.contains(needed)
                && v11.subgroup_supported_stages.contains(compute),
            size_varies: sizes.min_subgroup_size != sizes.max_subgroup_size,
            pinnable_threads: u64::from(pinnable) * u64::from(size),
        }
    }

    /// The same device, given that it has cooperative matrices. The library's matrix kernels are
    /// written for subgroups of 32. RDNA3 reports 64, and can be pinned to either.
    pub fn for_matrices(self, sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties<'_>) -> Self {
        let can_narrow = self.pinnable_threads > 0 && sizes.min_subgroup_size <= MATRIX_SIZE;
        if self.size <= MATRIX_SIZE || !can_narrow {
            return self;
        }
        let subgroups = u64::from(sizes.max_compute_workgroup_subgroups);
        Self {
            size: MATRIX_SIZE,
            pinnable_threads: subgroups * u64::from(MATRIX_SIZE),
            ..self
        }
    }

    /// The same device, when it is opened with only these of its controls.
    pub fn limited_to(mut self, enabled: Controls) -> Self {
        self.controls = enabled;
        self.pinnable_threads *= u64::from(enabled.size);
        self
    }

    /// Whether kernels may use subgroups.
    pub fn are_usable(&self) -> bool {
        self.has_operations
            && (4..=MAX_SUBGROUP_SIZE).contains(&self.size)
            && (!self.size_varies || self.pinnable_threads > 0)
    }

    /// What a module's pipelines must ask for, or why it cannot run. The module may ask too.
    pub fn fit(
        &self,
        kernel: &Signature,
        spirv: &mut Vec<u32>,
        info: &DeviceInfo,
    ) -> Result<SubgroupRequest> {
        if !shader::requirements(spirv).contains(&Requirement::Subgroups) {
            return Ok(SubgroupRequest::default());
        }
        // Whatever its declared shape, the block of such a module is one row.
        let threads = kernel.block_size();
        let row = info.limits.block[0].into();
        Error::check_limit(threads, self.most_threads(row), || {
            let name = &kernel.name;
            format!("threads in a block with subgroups for kernel `{name}` on {info}")
        })?;
        *spirv = shader::for_subgroups(spirv, self.size, self.controls.reconvergence);
        Ok(self.request(threads))
    }

    fn most_threads(&self, row: u64) -> u64 {
        if self.size_varies {
            row.min(self.pinnable_threads)
        } else {
            row
        }
    }

    fn request(&self, threads: u64) -> SubgroupRequest {
        SubgroupRequest {
            size: (threads <= self.pinnable_threads).then_some(self.size),
            are_full: self.controls.fullness && threads.is_multiple_of(self.size.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(min: u32, max: u32) -> vk::PhysicalDeviceSubgroupSizeControlProperties<'static> {
        vk::PhysicalDeviceSubgroupSizeControlProperties::default()
            .min_subgroup_size(min)
            .max_subgroup_size(max)
            .max_compute_workgroup_subgroups(16)
            .required_subgroup_size_stages(vk::ShaderStageFlags::COMPUTE)
    }

    /// A device that reports subgroups of `size`, of which a block has at most 16.
    fn device(size: u32, [min, max]: [u32; 2], has_controls: bool) -> Subgroups {
        let v11 = vk::PhysicalDeviceVulkan11Properties::default()
            .subgroup_size(size)
            .subgroup_supported_operations(vk::SubgroupFeatureFlags::from_raw(0xff))
            .subgroup_supported_stages(vk::ShaderStageFlags::COMPUTE);
        let controls = Controls {
            size: has_controls,
            fullness: has_controls,
            ..Controls::default()
        };
        Subgroups::new(&v11, &sizes(min, max), controls)
    }

    #[test]
    fn a_device_with_matrices_is_pinned_to_32_if_it_can_be() {
        let with_matrices = |size, [min, max]: [u32; 2], has_controls| {
            device(size, [min, max], has_controls).for_matrices(&sizes(min, max))
        };
        let rdna3 = with_matrices(64, [32, 64], true);
        assert_eq!((rdna3.size, rdna3.request(256).size), (32, Some(32)));
        assert_eq!(rdna3.most_threads(1024), 512);
        assert_eq!(with_matrices(64, [32, 64], false).size, 64);
        assert_eq!(with_matrices(64, [64, 64], true).size, 64);
        assert_eq!(with_matrices(16, [8, 32], true).size, 16);
    }

    #[test]
    fn a_size_that_varies_is_pinned_or_refused() {
        let pinned = device(32, [8, 32], true);
        assert!(pinned.are_usable());
        assert_eq!(pinned.most_threads(1024), 512);
        for (threads, are_full) in [(512, true), (48, false)] {
            let size = Some(32);
            assert_eq!(pinned.request(threads), SubgroupRequest { size, are_full });
        }
        assert!(!device(32, [8, 32], false).are_usable());
    }

    #[test]
    fn a_fixed_size_needs_no_control_but_must_be_in_range() {
        let plain = device(64, [0, 0], false);
        assert!(plain.are_usable());
        assert_eq!(plain.most_threads(1024), 1024);
        assert_eq!(plain.request(64), SubgroupRequest::default());
        assert_eq!(device(8, [8, 8], true).request(256).size, None);
        for size in [1, 128] {
            assert!(!device(size, [size; 2], true).are_usable());
        }
    }
}
