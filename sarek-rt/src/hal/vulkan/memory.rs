//! Buffers and their memory. `placement` chooses the memory types, `suballocator` finds room in them, and
//! `ring` decides when a dropped buffer can be destroyed.

use std::collections::{BTreeMap, HashMap};
use std::ptr::NonNull;

use ash::vk;

use super::Called;
use super::physical::Physical;
use super::placement::{Purpose, memory_types};
use super::suballocator::{Allocation, Suballocator, allocated};
use crate::base::{DeviceKind, Error, Result};
use crate::hal::Bytes;

pub(super) struct Heap {
    device: ash::Device,
    /// The queue families that reach every buffer.
    families: Vec<u32>,
    kind: DeviceKind,
    has_addresses: bool,
    properties: vk::PhysicalDeviceMemoryProperties,
    allocator: Suballocator,
    allocations: HashMap<vk::Buffer, Allocation>,
    /// The buffers that users have pinned, by the address at which each is mapped.
    pinned: BTreeMap<usize, Bytes>,
}

/// Allocates `bytes` in each memory type in turn, until one has room.
fn first_that_fits<T>(
    types: &[u32],
    bytes: u64,
    allocate: impl FnMut(u32) -> Result<T>,
) -> Result<T> {
    let mut outcomes = types.iter().copied().map(allocate);
    let fitting = outcomes.find(|outcome| !matches!(outcome, Err(Error::OutOfMemory { .. })));
    fitting.unwrap_or(Err(Error::OutOfMemory { bytes }))
}

impl Heap {
    pub fn new(physical: &Physical, kind: DeviceKind, device: &ash::Device) -> Self {
        let instance = &physical.loader.instance;
        let has_addresses = physical.address_room.is_some();
        Self {
            kind,
            has_addresses,
            // SAFETY: the handle is this instance's.
            properties: unsafe { instance.get_physical_device_memory_properties(physical.handle) },
            device: device.clone(),
            families: physical.queues.families(),
            allocator: Suballocator::new(device, has_addresses),
            allocations: HashMap::new(),
            pinned: BTreeMap::new(),
        }
    }

    /// A buffer for kernels, in device-local memory if there is room.
    pub fn local(&mut self, bytes: u64) -> Result<vk::Buffer> {
        self.create(bytes, Purpose::Kernels)
    }

    /// A buffer in coherent host memory, which [`Heap::mapped`] reaches.
    pub fn staging(&mut self, bytes: u64) -> Result<vk::Buffer> {
        self.create(bytes, Purpose::Staging)
    }

    /// The first byte of a staging buffer.
    pub fn mapped(&self, staging: vk::Buffer) -> NonNull<u8> {
        let start = self.allocations[&staging].mapped;
        start.expect("host memory stays mapped")
    }

    /// The first byte of a new staging buffer, which [`Heap::pinned`] recognises.
    pub fn pin(&mut self, bytes: u64) -> Result<NonNull<u8>> {
        let buffer = self.staging(bytes)?;
        let start = self.mapped(buffer);
        let memory = super::memory(buffer);
        self.pinned
            .insert(start.addr().get(), Bytes::first(memory, bytes));
        Ok(start)
    }

    /// The part of a pinned buffer that these bytes of the host are, if they are one.
    pub fn pinned(&self, address: usize, len: u64) -> Option<Bytes> {
        let (start, whole) = self.pinned.range(..=address).next_back()?;
        let offset = (address - start) as u64;
        (offset + len <= whole.len).then(|| whole.part(offset, len))
    }

    /// Destroys the buffer that [`Heap::pin`] mapped at `start`.
    ///
    /// # Safety
    ///
    /// No unfinished command uses it.
    pub unsafe fn unpin(&mut self, start: NonNull<u8>) {
        if let Some(whole) = self.pinned.remove(&start.addr().get()) {
            // SAFETY: the caller's contract.
            unsafe { self.destroy(super::buffer(whole.memory)) };
        }
    }

    fn create(&mut self, bytes: u64, purpose: Purpose) -> Result<vk::Buffer> {
        use vk::BufferUsageFlags as Usage;

        // The first three serve a renderer that borrows the buffer.
        let mut usage = Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        if self.has_addresses {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let mut info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        if self.families.len() > 1 {
            info = (info.sharing_mode(vk::SharingMode::CONCURRENT))
                .queue_family_indices(&self.families);
        }
        // SAFETY: the size is not zero, and is within the device's limit.
        let buffer = unsafe { self.device.create_buffer(&info, None) };
        let buffer = allocated(buffer, "vkCreateBuffer", bytes)?;
        if let Err(error) = self.back(buffer, bytes, purpose) {
            // SAFETY: no command has seen the buffer.
            unsafe { self.destroy(buffer) };
            return Err(error);
        }
        Ok(buffer)
    }

    fn back(&mut self, buffer: vk::Buffer, bytes: u64, purpose: Purpose) -> Result<()> {
        // SAFETY: the buffer is this device's.
        let requirements = unsafe { self.device.get_buffer_memory_requirements(buffer) };
        let allowed = requirements.memory_type_bits;
        let types = memory_types(&self.properties, self.kind, purpose, allowed);
        let allocate = |ty| self.allocator.allocate((ty, purpose), &requirements, bytes);
        let allocation = first_that_fits(&types, bytes, allocate)?;
        // SAFETY: the memory meets the buffer's requirements, and is not freed before it is.
        let bound = unsafe {
            (self.device).bind_buffer_memory(buffer, allocation.memory, allocation.range.start)
        };
        self.allocations.insert(buffer, allocation);
        bound.called("vkBindBufferMemory")
    }

    /// Destroys a buffer and frees its memory.
    ///
    /// # Safety
    ///
    /// The buffer is this heap's, and no unfinished command uses it.
    pub unsafe fn destroy(&mut self, buffer: vk::Buffer) {
        // SAFETY: the caller's contract.
        unsafe { self.device.destroy_buffer(buffer, None) };
        if let Some(allocation) = self.allocations.remove(&buffer) {
            // SAFETY: the buffer has just been destroyed.
            unsafe { self.allocator.free(allocation) };
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for buffer in Vec::from_iter(self.allocations.keys().copied()) {
            // SAFETY: each ring keeps the heap until it has waited for its commands.
            unsafe { self.destroy(buffer) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_heap_passes_an_allocation_on_to_the_next() {
        let full = Error::OutOfMemory { bytes: 9 };
        let allocate = |ty| if ty < 4 { Err(full.clone()) } else { Ok(ty) };
        assert_eq!(first_that_fits(&[0, 5, 4], 9, allocate), Ok(5));
        assert_eq!(first_that_fits(&[0, 2], 9, allocate), Err(full.clone()));
    }
}
