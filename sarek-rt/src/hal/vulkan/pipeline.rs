//! Builds a kernel's shader and pipelines for one device.
//!
//! [`fit`] takes the embedded SPIR-V, or lowers the IR again if the driver has faults that affect the
//! kernel. It refuses a shader that needs a feature that is not enabled, and patches in the device's
//! float controls. The lengths of shared arrays are patched in too, so a kernel with `#[shared]`
//! parameters has a pipeline for each set of lengths.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;
use sarek_core::emit::vulkan::{self as shader, FloatControls, Requirement};
use sarek_core::layout::Binding;
use sarek_core::target::Target;

use super::features::meets;
use super::metal::{self, Metal};
use super::subgroups::SubgroupRequest;
use super::{Called, Context};
use crate::base::cache::CacheEntry;
use crate::base::{DeviceInfo, Error, Result, lock};
use crate::hal::{OpenDevice, Program};
use crate::kernel::{Compiled, LaunchPlan};

pub(super) struct Shader {
    context: Arc<Context>,
    /// The module, kept only while pipelines may still be built from it.
    spirv: Vec<u32>,
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    /// Whether it finds its buffers' addresses after its other arguments, and has no descriptor.
    pub has_addresses: bool,
    /// The bytes of its push constants.
    pub pushed_bytes: u32,
    request: SubgroupRequest,
    /// The bytes in its shared arrays of fixed length.
    shared_bytes: u64,
    /// The one pipeline of a kernel with no launch-sized shared array.
    fixed: vk::Pipeline,
    /// Those of any other, by the lengths of such arrays.
    sized: Mutex<HashMap<Box<[u32]>, vk::Pipeline>>,
}

impl Drop for Shader {
    fn drop(&mut self) {
        let device = &self.context.device;
        let sized = self.sized.get_mut();
        // SAFETY: queued work has finished with these, and destroying a null handle does nothing.
        unsafe {
            for pipeline in sized.unwrap_or_else(PoisonError::into_inner).values() {
                device.destroy_pipeline(*pipeline, None);
            }
            device.destroy_pipeline(self.fixed, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// What decides the form of a device's shaders.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub target: Target,
    pub float_controls: FloatControls,
    pub fused_fma: &'static [u32],
    pub converts_halves: bool,
    pub metal: Option<Metal>,
}

#[cfg(test)]
impl Default for Dialect {
    fn default() -> Self {
        Self {
            target: Target::VULKAN,
            float_controls: FloatControls::default(),
            fused_fma: &[],
            converts_halves: false,
            metal: None,
        }
    }
}

/// The kernel's SPIR-V as this device can run it, or the names of the features that it lacks.
pub(super) fn fit(kernel: &Compiled, info: &DeviceInfo, mut dialect: Dialect) -> Result<Vec<u32>> {
    let plan = kernel.plan();
    let failed = |error| Error::build(plan.name(), error);
    let spirv = match kernel.lower_if_unsuited(&dialect.target) {
        Some(lowered) => lowered.spirv().map_err(failed)?,
        None => kernel.spirv().to_vec(),
    };
    let mut missing = shader::requirements(&spirv);
    missing.retain(|requirement| !meets(&info.features, *requirement));
    let mut missing: Vec<_> = missing.iter().map(Requirement::to_string).collect();
    if dialect.metal.is_some_and(|metal| !metal.has_fences) && shader::has_fence(&spirv) {
        missing.push(metal::FENCES.into());
    }
    if !missing.is_empty() {
        return Err(Error::Unsupported {
            kernel: plan.name().to_owned(),
            device: info.to_string(),
            missing,
        });
    }
    // NVIDIA's approximations are faster when they may flush.
    dialect.float_controls.f16_denorm_preserve &= !plan.kernel.fast_math;
    let spirv = shader::adapt(&spirv, &dialect.float_controls);
    let mut spirv = shader::with_fused_fma(&spirv, dialect.fused_fma);
    if dialect.converts_halves && info.features.f16 && info.features.int16 {
        spirv = shader::with_half_conversions(&spirv);
    }
    Ok(match dialect.metal {
        Some(_) => shader::without_no_contraction(&spirv),
        None => spirv,
    })
}

impl Program for Shader {
    fn is_built_for(&self, lens: &[u32]) -> bool {
        self.pipeline(lens).is_some()
    }

    fn build_for(&self, plan: &LaunchPlan, lens: &[u32]) -> Result<()> {
        // Launches look pipelines up under the device's lock, so the map is not locked while one builds.
        let pipeline = self.build(plan, lens)?;
        if *lock(&self.sized).entry(lens.into()).or_insert(pipeline) != pipeline {
            // SAFETY: another thread's pipeline came first, so nothing has used this one.
            unsafe { self.device().destroy_pipeline(pipeline, None) };
        }
        Ok(())
    }
}

impl Shader {
    pub fn new(context: &Arc<Context>, kernel: &Compiled) -> Result<Self> {
        let device = &context.device;
        let physical = &context.physical;
        let info = context.info;
        let dialect = Dialect {
            target: context.target(),
            float_controls: physical.float_controls,
            fused_fma: physical.fused_fma,
            converts_halves: physical.converts_halves,
            metal: physical.metal,
        };
        let mut spirv = fit(kernel, info, dialect)?;
        let args = kernel.layout();
        let fits = |room| !args.spills() && args.size_with_addresses() <= room;
        let has_addresses = physical.address_room.is_some_and(fits);
        let mut shader = Self {
            context: Arc::clone(context),
            has_addresses,
            pushed_bytes: match (has_addresses, args.spills()) {
                (true, _) => args.size_with_addresses(),
                (false, false) => args.size(),
                (false, true) => 0,
            },
            request: (physical.subgroups).fit(kernel.signature(), &mut spirv, info)?,
            shared_bytes: shader::fixed_shared_bytes(&spirv),
            spirv: match has_addresses {
                true => shader::with_addresses(&spirv, args),
                false => spirv,
            },
            set_layout: Default::default(),
            layout: Default::default(),
            fixed: Default::default(),
            sized: Default::default(),
        };
        let stage = vk::ShaderStageFlags::COMPUTE;
        let binding = |(number, binding): (u32, &Binding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(match binding {
                    Binding::Spill => vk::DescriptorType::UNIFORM_BUFFER,
                    _ => vk::DescriptorType::STORAGE_BUFFER,
                })
                .descriptor_count(1)
                .stage_flags(stage)
        };
        let bound = if has_addresses { &[] } else { args.bindings() };
        let bindings: Vec<_> = (0..).zip(bound).map(binding).collect();
        let pushed = vk::PushConstantRange::default()
            .stage_flags(stage)
            .size(shader.pushed_bytes);
        let pushed = (pushed.size > 0).then_some(pushed);
        // SAFETY: the bindings and push constants are within the device's limits.
        unsafe {
            let set_layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.create_descriptor_set_layout(&set_layout, None);
            shader.set_layout = set_layout.called("vkCreateDescriptorSetLayout")?;
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(std::slice::from_ref(&shader.set_layout))
                .push_constant_ranges(pushed.as_slice());
            let layout = device.create_pipeline_layout(&layout, None);
            shader.layout = layout.called("vkCreatePipelineLayout")?;
        }
        if kernel.plan().shared.sized.is_empty() {
            shader.fixed = shader.build(kernel.plan(), &[])?;
            shader.spirv = Vec::new();
        }
        Ok(shader)
    }

    pub fn device(&self) -> &ash::Device {
        &self.context.device
    }

    /// The pipeline for these lengths of the launch-sized shared arrays, if it has been built.
    pub fn pipeline(&self, lens: &[u32]) -> Option<vk::Pipeline> {
        if lens.is_empty() {
            return Some(self.fixed);
        }
        lock(&self.sized).get(lens).copied()
    }

    /// The launch has checked the kernel's own arrays, but not what the shader adds to them.
    fn check_shared(&self, plan: &LaunchPlan, lens: &[u32]) -> Result<()> {
        let sized = plan.shared.sized.iter().zip(lens);
        let sized = sized.map(|(array, &len)| u64::from(array.ty.size()) * u64::from(len.max(1)));
        let bytes = self.shared_bytes + sized.sum::<u64>();
        let info = &self.context.info;
        Error::check_limit(bytes, info.limits.shared_bytes, || {
            let name = plan.name();
            format!("bytes of shared memory, with Sarek's own, for kernel `{name}` on {info}")
        })
    }

    fn build(&self, plan: &LaunchPlan, lens: &[u32]) -> Result<vk::Pipeline> {
        self.check_shared(plan, lens)?;
        let device = &self.context.device;
        let unbuilt = |error| Error::build(plan.name(), error);
        let spirv = shader::with_shared_lens(&self.spirv, lens);
        let module = vk::ShaderModuleCreateInfo::default().code(&spirv);
        // SAFETY: the module is valid for the device's features.
        let module = unsafe { device.create_shader_module(&module, None) }.map_err(unbuilt)?;
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut pinned = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = self.request.size {
            pinned.required_subgroup_size = size;
            stage = stage.push_next(&mut pinned);
        }
        if self.request.are_full {
            stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout)];
        // NVIDIA's and Mesa's drivers have a disk cache of their own, so Sarek's is off by default.
        let folder = std::env::var_os("SAREK_VULKAN_CACHE").filter(|folder| !folder.is_empty());
        let key = (self.context.physical.cache_id, &spirv, self.request);
        let entry = folder.map(|folder| CacheEntry::new(folder.as_ref(), "pipeline", key));
        let cached = entry.as_ref().and_then(CacheEntry::read);
        let cached = cached.unwrap_or_default();
        // SAFETY: this driver wrote the cached data. The layout covers the module, whose shared memory
        // is within the limit. A pipeline needs neither its module nor its cache once it is made.
        let made = unsafe {
            let initial = vk::PipelineCacheCreateInfo::default().initial_data(&cached);
            let create = |_| device.create_pipeline_cache(&initial, None).ok();
            let cache = entry.as_ref().and_then(create);
            let made = device.create_compute_pipelines(cache.unwrap_or_default(), &info, None);
            if let Some((entry, cache)) = entry.zip(cache) {
                let data = device.get_pipeline_cache_data(cache).unwrap_or_default();
                if data.len() > cached.len() {
                    entry.write(&data);
                }
                device.destroy_pipeline_cache(cache, None);
            }
            device.destroy_shader_module(module, None);
            made
        };
        Ok(made.map_err(|(_, error)| unbuilt(error))?[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::mock;

    const TOTAL: &str = r#"kernel "total" block 1 1 1
        param "x" value f64  param "sum" slice atomic f32  memory "sum" buffer p1 0  spans "total.rs" 1
        body { %0 f64 = arg p0 0  %1 f32 = cast %0  %2 f32 = atomic float_add m0 u32[0u32] %1 }"#;

    /// Fits a kernel to a device that has every feature, and that `edit` then changes.
    fn fitted(ir: &str, edit: impl FnOnce(&mut DeviceInfo, &mut Dialect)) -> Result<Vec<u32>> {
        let kernel = Compiled::for_vulkan(sarek_core::verify::parse(ir).unwrap())?;
        let mut info = mock::info();
        let mut dialect = Dialect::default();
        edit(&mut info, &mut dialect);
        fit(&kernel, &info, dialect)
    }

    #[test]
    fn float_atomics_are_used_only_where_they_exist() -> Result<()> {
        for has_them in [true, false] {
            let spirv = fitted(TOTAL, |info, dialect| {
                info.features.float_atomics = has_them;
                dialect.target = Target::VULKAN.with_float_atomics(has_them);
            })?;
            let needed = shader::requirements(&spirv);
            assert_eq!(
                needed.contains(&Requirement::BufferFloat32AtomicAdd),
                has_them
            );
        }
        Ok(())
    }

    #[test]
    fn a_fence_is_refused_where_metal_would_make_it_a_barrier() {
        let ir = r#"kernel "publish" block 1 1 1 spans "publish.rs" 1 body { fence device }"#;
        let under_metal = |has_fences| fitted(ir, |_, it| it.metal = Some(Metal { has_fences }));
        assert!(shader::has_fence(&under_metal(true).unwrap()));
        let error = under_metal(false).unwrap_err().to_string();
        assert!(
            error.contains("`publish` needs fences (macOS 15"),
            "{error}"
        );
    }

    #[test]
    fn a_missing_feature_is_named() {
        let error = fitted(TOTAL, |info, _| info.features.f64 = false).unwrap_err();
        let expected = "kernel `total` needs shaderFloat64, which a test (CPU) lacks";
        assert_eq!(error.to_string(), expected);
    }
}
