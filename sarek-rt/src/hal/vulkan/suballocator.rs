//! Carves buffers' memory out of large blocks, since a driver allows only a few thousand allocations.
//!
//! `range_alloc` keeps each block's free ranges. The `gpu-allocator` crate would do the whole job, but it
//! turns on ash's `debug` feature, and the two add about 5 s of CPU time to a user's release build.

use std::ops::Range;
use std::ptr::NonNull;

use ash::vk;
use range_alloc::RangeAllocator;

use super::Called;
use super::placement::Purpose;
use crate::base::{Error, Result};

/// The size of the blocks that small buffers share. A larger buffer gets a block of its own size.
fn block_bytes(purpose: Purpose) -> u64 {
    match purpose {
        Purpose::Kernels => 64 << 20,
        Purpose::Staging => 16 << 20,
    }
}

/// A range of a block.
pub(super) struct Allocation {
    pub memory: vk::DeviceMemory,
    pub range: Range<u64>,
    /// The range's first byte, if it is for staging.
    pub mapped: Option<NonNull<u8>>,
}

/// One `vkAllocateMemory`.
struct Block {
    memory: vk::DeviceMemory,
    /// The memory type, and what the block's buffers are for.
    class: (u32, Purpose),
    mapped: Option<NonNull<u8>>,
    free: RangeAllocator<u64>,
}

// SAFETY: a mapping is valid on every thread.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Send for Block {}

impl Block {
    fn allocate(&mut self, needs: &vk::MemoryRequirements) -> Option<Allocation> {
        let range = self
            .free
            .allocate_range_aligned(needs.size, needs.alignment)
            .ok()?;
        Some(Allocation {
            memory: self.memory,
            // SAFETY: the whole block is mapped, and the range is inside it.
            mapped: (self.mapped).map(|start| unsafe { start.add(range.start as usize) }),
            range,
        })
    }
}

/// The result of a call that allocates `bytes`. Each way of having no more to give is `OutOfMemory`.
pub(super) fn allocated<T>(
    result: ash::prelude::VkResult<T>,
    call: &'static str,
    bytes: u64,
) -> Result<T> {
    match result {
        Err(
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_TOO_MANY_OBJECTS
            | vk::Result::ERROR_MEMORY_MAP_FAILED,
        ) => Err(Error::OutOfMemory { bytes }),
        other => other.called(call),
    }
}

pub(super) struct Suballocator {
    device: ash::Device,
    /// Whether its buffers have device addresses.
    has_addresses: bool,
    blocks: Vec<Block>,
}

impl Suballocator {
    pub fn new(device: &ash::Device, has_addresses: bool) -> Self {
        Self {
            device: device.clone(),
            has_addresses,
            blocks: Vec::new(),
        }
    }

    /// Finds room in the memory type `ty`, for a buffer of `bytes` that has these requirements.
    pub fn allocate(
        &mut self,
        (ty, purpose): (u32, Purpose),
        needs: &vk::MemoryRequirements,
        bytes: u64,
    ) -> Result<Allocation> {
        let mut suitable = self
            .blocks
            .iter_mut()
            .filter(|block| block.class == (ty, purpose));
        if let Some(allocation) = suitable.find_map(|block| block.allocate(needs)) {
            return Ok(allocation);
        }
        let size = needs.size.max(block_bytes(purpose));
        let mut info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(ty);
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        if self.has_addresses {
            info = info.push_next(&mut addressed);
        }
        // SAFETY: the type is one of the device's, and the size is not zero.
        let memory = unsafe { self.device.allocate_memory(&info, None) };
        let mut block = Block {
            memory: allocated(memory, "vkAllocateMemory", bytes)?,
            class: (ty, purpose),
            mapped: None,
            free: RangeAllocator::new(0..size),
        };
        if purpose == Purpose::Staging {
            // SAFETY: staging memory is host-visible, and this block is not mapped yet.
            let start = unsafe {
                self.device
                    .map_memory(block.memory, 0, size, Default::default())
            };
            if start.is_err() {
                // SAFETY: nothing is bound to the block.
                unsafe { self.device.free_memory(block.memory, None) };
            }
            block.mapped = NonNull::new(allocated(start, "vkMapMemory", bytes)?.cast());
        }
        let allocation = block.allocate(needs).expect("a new block has room");
        self.blocks.push(block);
        Ok(allocation)
    }

    /// Frees a range, and its block if that is then empty. The last small block of a class is kept,
    /// so that a buffer that comes and goes costs no call of the driver.
    ///
    /// # Safety
    ///
    /// The buffer that was bound to the range has been destroyed.
    pub unsafe fn free(&mut self, allocation: Allocation) {
        let at = self
            .blocks
            .iter()
            .position(|block| block.memory == allocation.memory);
        let at = at.expect("an allocation's block outlives it");
        self.blocks[at].free.free_range(allocation.range);
        let Block { class, free, .. } = &self.blocks[at];
        let is_small =
            |free: &RangeAllocator<u64>| free.initial_range().end == block_bytes(class.1);
        let is_peer = |block: &&Block| block.class == *class && is_small(&block.free);
        if free.is_empty() && (!is_small(free) || self.blocks.iter().filter(is_peer).count() > 1) {
            // SAFETY: by the caller's contract, no buffer is bound to an empty block.
            unsafe {
                self.device
                    .free_memory(self.blocks.swap_remove(at).memory, None)
            };
        }
    }
}

impl Drop for Suballocator {
    fn drop(&mut self) {
        for block in &self.blocks {
            // SAFETY: the heap has destroyed its buffers.
            unsafe { self.device.free_memory(block.memory, None) };
        }
    }
}
