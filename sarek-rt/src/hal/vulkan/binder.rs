//! Binds a launch's pipeline and buffers, and skips what the command buffer already has bound.
//!
//! A view may start at any element, but a binding must start at the device's alignment. So a view at byte
//! 100, under an alignment of 64, is bound from byte 64, and the kernel gets 36 as its view offset.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use sarek_core::layout::{Binding, MAX_BLOCK_BYTES};

use super::batch::{CAPACITY, Room};
use super::{Called, Context, GRANULE, Shader, buffer};
use crate::base::{DeviceInfo, Error, Result};
use crate::hal::{Bytes, Dispatch};
use crate::kernel::put;

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// How many of a batch's latest descriptor sets are considered for reuse.
const RECENT_SETS: usize = 16;

pub(super) struct Binder {
    context: Arc<Context>,
    alignment: u64,
    /// Holds a block of arguments that is too large for push constants.
    pub spill: vk::Buffer,
    /// What the next launch binds.
    wanted: Vec<vk::DescriptorBufferInfo>,
    /// The [generation](Room::generation) that the fields below describe. No buffer is destroyed while its batch is
    /// recorded, so within a generation a handle always means the same buffer.
    generation: u64,
    /// Its sets from the oldest on, each with its place in `ranges`. Layouts for the same ranges
    /// are defined alike, so a set serves any kernel.
    sets: Vec<(vk::DescriptorSet, Range<usize>)>,
    ranges: Vec<vk::DescriptorBufferInfo>,
    bound: (vk::Pipeline, vk::DescriptorSet),
}

impl Drop for Binder {
    fn drop(&mut self) {
        // SAFETY: its queue's ring is dropped first, and waits for its commands.
        unsafe { self.context.heap().destroy(self.spill) };
    }
}

impl Binder {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let spill = context.heap().local(MAX_BLOCK_BYTES.into())?;
        Ok(Self {
            alignment: context.physical.binding_alignment.max(GRANULE),
            spill,
            wanted: Vec::new(),
            generation: 0,
            sets: Vec::with_capacity(CAPACITY.commands as usize),
            ranges: Vec::with_capacity(CAPACITY.descriptors as usize),
            bound: Default::default(),
            context,
        })
    }

    /// The aligned range that is bound for a view, and the view's offset in it.
    fn range(&self, view: Bytes) -> (vk::DescriptorBufferInfo, u32) {
        // An empty view may lie at its buffer's very end, and no binding may be empty.
        let start = if view.len == 0 { 0 } else { view.offset };
        let len = view.len.max(1);
        // Vulkan's alignments are powers of two.
        let skipped = start & (self.alignment - 1);
        let range = vk::DescriptorBufferInfo::default()
            .buffer(buffer(view.memory))
            .offset(start - skipped)
            .range((skipped + len).next_multiple_of(GRANULE));
        (range, skipped as u32)
    }

    /// Works out the range of each binding, and counts the descriptors that `shader` needs. Writes the
    /// view offsets into the block, and the ranges' addresses if the shader takes those.
    pub fn describe(
        &mut self,
        shader: &Shader,
        dispatch: &mut Dispatch<'_>,
        info: &DeviceInfo,
    ) -> Result<u32> {
        let plan = dispatch.plan;
        let bindings = plan.layout.bindings();
        self.wanted.clear();
        for (number, binding) in bindings.iter().enumerate() {
            let (range, skipped) = self.range(match binding {
                Binding::Spill => Bytes::first(super::memory(self.spill), MAX_BLOCK_BYTES.into()),
                _ => dispatch.bindings[number],
            });
            if let Binding::Buffer { param, .. } = *binding {
                Error::check_limit(range.range, info.limits.binding_bytes, || {
                    let param = &plan.kernel.signature.params[param].name;
                    let kernel = plan.name();
                    format!("bytes in argument `{param}` of kernel `{kernel}` on {info}")
                })?;
                put(dispatch.block, plan.view_offsets[number], skipped);
            }
            if shader.has_addresses {
                let of = vk::BufferDeviceAddressInfo::default().buffer(range.buffer);
                // SAFETY: the buffer is live, and on such a device every buffer has an address.
                let start = unsafe { shader.device().get_buffer_device_address(&of) };
                let at = plan.layout.address_offset(number as u32);
                put(dispatch.block, at as usize, start + range.offset);
            } else {
                self.wanted.push(range);
            }
        }
        Ok(self.wanted.len() as u32)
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
        if self.generation != room.generation {
            self.generation = room.generation;
            self.bound = Default::default();
            self.sets.clear();
            self.ranges.clear();
        }
        let set = match self.recent_set() {
            _ if shader.has_addresses => vk::DescriptorSet::null(),
            Some(set) => set,
            // SAFETY: the caller's contract is the same.
            None => unsafe { self.new_set(device, room, shader)? },
        };
        let commands = room.commands;
        let layout = shader.layout;
        // SAFETY: the command buffer is being recorded, and the set suits the pipeline's layout.
        unsafe {
            if self.bound.0 != pipeline {
                device.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            }
            if self.bound != (pipeline, set) && !shader.has_addresses {
                device.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            }
        }
        self.bound = (pipeline, set);
        Ok(())
    }

    fn recent_set(&self) -> Option<vk::DescriptorSet> {
        let key = |range: &vk::DescriptorBufferInfo| (range.buffer, range.offset, range.range);
        let mut recent = self.sets.iter().rev().take(RECENT_SETS);
        recent.find_map(|(set, place)| {
            let held = self.ranges[place.clone()].iter().map(key);
            held.eq(self.wanted.iter().map(key)).then_some(*set)
        })
    }

    /// Makes a set of the wanted ranges, which lasts as long as the room's batch.
    ///
    /// # Safety
    ///
    /// As for [`Binder::bind`].
    unsafe fn new_set(
        &mut self,
        device: &ash::Device,
        room: Room,
        shader: &Shader,
    ) -> Result<vk::DescriptorSet> {
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(room.descriptors)
            .set_layouts(std::slice::from_ref(&shader.set_layout));
        let mut set = vk::DescriptorSet::null();
        // ash's wrapper would allocate a vector on every launch.
        let allocate = device.fp_v1_0().allocate_descriptor_sets;
        // SAFETY: the pool has room, and one set is asked for.
        let allocated = unsafe { allocate(device.handle(), &info, &mut set) };
        allocated.result().called("vkAllocateDescriptorSets")?;
        // One write runs on through consecutive bindings of one type.
        let wanted = &self.wanted;
        let spills = wanted.last().is_some_and(|last| last.buffer == self.spill);
        let (storage, uniform) = wanted.split_at(wanted.len() - usize::from(spills));
        let write = vk::WriteDescriptorSet::default().dst_set(set);
        let writes = [
            (write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER)).buffer_info(storage),
            (write.descriptor_type(vk::DescriptorType::UNIFORM_BUFFER))
                .dst_binding(storage.len() as u32)
                .buffer_info(uniform),
        ];
        // SAFETY: the set is new, and the caller vouches for the ranges.
        unsafe { device.update_descriptor_sets(&writes[..=usize::from(spills)], &[]) };
        let start = self.ranges.len();
        self.ranges.extend_from_slice(&self.wanted);
        self.sets.push((set, start..self.ranges.len()));
        Ok(set)
    }
}
