//! Binds a launch's pipeline and buffers.
//!
//! Never repeats what its command buffer already has bound.

use ash::{khr, vk};
use sarek_core::layout::{Binding, MAX_BLOCK_BYTES};

use super::batch::Room;
use super::memory::Heap;
use super::physical::Physical;
use super::pipeline::Shader;
use super::{Called, GRANULE, buffer};
use crate::backend::{Bytes, Dispatch};
use crate::launch::put;
use crate::{DeviceInfo, Error, Result};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

pub(super) struct Binder {
    alignment: u64,
    push: khr::push_descriptor::Device,
    /// Holds a block of arguments that is too large for push constants.
    pub spill: vk::Buffer,
    /// What the next launch binds.
    ranges: Vec<vk::DescriptorBufferInfo>,
    /// The last launch's batch and pipeline. No buffer is destroyed while its batch is recorded, so
    /// within one a handle always means the same buffer.
    bound: Option<(u64, vk::Pipeline)>,
    /// Whether the next launch's ranges differ from the bound ones.
    is_stale: bool,
}

impl Binder {
    pub fn new(physical: &Physical, device: &ash::Device, heap: &mut Heap) -> Result<Self> {
        Ok(Self {
            alignment: physical.binding_alignment.max(GRANULE),
            push: khr::push_descriptor::Device::new(&physical.loader.instance, device),
            spill: heap.local(MAX_BLOCK_BYTES.into())?,
            ranges: Vec::new(),
            bound: None,
            is_stale: true,
        })
    }

    /// The aligned range that is bound for a view, and the view's offset in it.
    fn range(&self, view: Bytes) -> (vk::DescriptorBufferInfo, u32) {
        // An empty view may lie at its buffer's very end, and no binding may be empty.
        let (start, len) = if view.len == 0 {
            (0, 1)
        } else {
            (view.offset, view.len)
        };
        let skipped = start % self.alignment;
        let range = vk::DescriptorBufferInfo::default()
            .buffer(buffer(view.memory))
            .offset(start - skipped)
            .range((skipped + len).next_multiple_of(GRANULE));
        (range, skipped as u32)
    }

    fn set(&mut self, number: usize, range: vk::DescriptorBufferInfo) {
        let key = |range: vk::DescriptorBufferInfo| (range.buffer, range.offset, range.range);
        self.is_stale |= key(self.ranges[number]) != key(range);
        self.ranges[number] = range;
    }

    /// Works out the range of each binding, and counts them. Writes the view offsets into the block.
    pub fn describe(&mut self, dispatch: &mut Dispatch<'_>, info: &DeviceInfo) -> Result<u32> {
        let plan = dispatch.kernel.plan();
        let bindings = plan.layout.bindings();
        self.ranges.resize(bindings.len(), Default::default());
        for (number, binding) in bindings.iter().enumerate() {
            let (range, skipped) = self.range(match binding {
                Binding::Spill => Bytes::first(super::memory(self.spill), MAX_BLOCK_BYTES.into()),
                _ => dispatch.bindings[number],
            });
            if let Binding::Buffer { param, .. } = *binding {
                Error::check_limit(range.range, info.limits.binding_bytes, || {
                    let (param, kernel) = (&plan.kernel.signature.params[param].name, plan.name());
                    format!("bytes in argument `{param}` of kernel `{kernel}` on {info}")
                })?;
                put(dispatch.block, plan.view_offsets[number], skipped);
            }
            self.set(number, range);
        }
        Ok(bindings.len() as u32)
    }

    /// Binds one of a shader's pipelines, and the ranges that were last described.
    ///
    /// # Safety
    ///
    /// The ranges are for this shader and lie inside live buffers, and the room is reserved for them.
    pub unsafe fn bind(
        &mut self,
        device: &ash::Device,
        room: Room,
        shader: &Shader,
        pipeline: vk::Pipeline,
    ) -> Result<()> {
        if self.bound != Some((room.batch, pipeline)) {
            // SAFETY: the command buffer is being recorded.
            unsafe { device.cmd_bind_pipeline(room.commands, COMPUTE, pipeline) };
            (self.bound, self.is_stale) = (Some((room.batch, pipeline)), true);
        }
        if !self.is_stale {
            return Ok(());
        }
        // One write runs on through consecutive bindings of one type.
        let write = vk::WriteDescriptorSet::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .buffer_info(&self.ranges);
        let (commands, layout) = (room.commands, shader.layout);
        // SAFETY: the caller vouches for the ranges, and the layout was made for this way of
        // binding them.
        unsafe {
            if shader.pushes_descriptors {
                (self.push).cmd_push_descriptor_set(commands, COMPUTE, layout, 0, &[write]);
            } else {
                let set = allocate_set(device, room, shader)?;
                device.update_descriptor_sets(&[write.dst_set(set)], &[]);
                device.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            }
        }
        self.is_stale = false;
        Ok(())
    }
}

/// Makes a descriptor set that lasts as long as the room's batch.
fn allocate_set(device: &ash::Device, room: Room, shader: &Shader) -> Result<vk::DescriptorSet> {
    let info = vk::DescriptorSetAllocateInfo::default()
        .descriptor_pool(room.descriptors)
        .set_layouts(std::slice::from_ref(&shader.set_layout));
    let mut set = vk::DescriptorSet::null();
    // ash's wrapper would allocate a vector on every launch.
    let allocate = device.fp_v1_0().allocate_descriptor_sets;
    // SAFETY: the pool and the layout are live, and one set is asked for.
    let allocated = unsafe { allocate(device.handle(), &info, &mut set) };
    allocated.result().called("vkAllocateDescriptorSets")?;
    Ok(set)
}
