//! Chooses the memory types in which a buffer is tried: the best type of each suitable heap.
//!
//! An AMD APU may have as little as 256 MiB of device-local memory, and reaches the host's as
//! quickly. So on any device but a discrete GPU, buffers go on to the host's heaps. On a discrete
//! GPU that would make kernels many times slower unannounced, so running out is an error.

use ash::vk;
use vk::MemoryPropertyFlags as Flags;

use crate::base::DeviceKind;

/// What a buffer is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Kernels,
    /// The host maps it, for transfers.
    Staging,
}

/// The positions of the types to try, in order. `allowed` is the buffer's `memoryTypeBits`.
pub(super) fn memory_types(
    memory: &vk::PhysicalDeviceMemoryProperties,
    kind: DeviceKind,
    purpose: Purpose,
    allowed: u32,
) -> Vec<u32> {
    let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let preferences: &[Flags] = match (purpose, kind) {
        (Purpose::Kernels, DeviceKind::DiscreteGpu) => &[Flags::DEVICE_LOCAL],
        (Purpose::Kernels, _) => &[Flags::DEVICE_LOCAL, Flags::empty()],
        (Purpose::Staging, _) => &[coherent | Flags::HOST_CACHED, coherent],
    };
    // These need features that Sarek does not enable.
    let special = Flags::PROTECTED | Flags::DEVICE_COHERENT_AMD;
    let mut chosen = Vec::new();
    let mut heaps = Vec::new();
    for &wanted in preferences {
        for (at, ty) in (0..).zip(memory.memory_types_as_slice()) {
            let suits =
                ty.property_flags.contains(wanted) && !ty.property_flags.intersects(special);
            if suits && allowed >> at & 1 == 1 && !heaps.contains(&ty.heap_index) {
                chosen.push(at);
                heaps.push(ty.heap_index);
            }
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Heap 0 is the host's, and heaps 1 and 2 are device-local, of which the host sees the second.
    fn choose(kind: DeviceKind, purpose: Purpose, allowed: u32) -> Vec<u32> {
        let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let types = [
            (Flags::DEVICE_LOCAL, 1),
            (coherent, 0),
            (Flags::DEVICE_LOCAL | coherent, 2),
            (coherent | Flags::HOST_CACHED, 0),
            (Flags::DEVICE_LOCAL | Flags::DEVICE_COHERENT_AMD, 1),
        ];
        let blank = vk::MemoryType::default();
        let types = types.map(|(flags, heap)| blank.property_flags(flags).heap_index(heap));
        let memory = vk::PhysicalDeviceMemoryProperties::default().memory_types(&types);
        memory_types(&memory, kind, purpose, allowed)
    }

    #[test]
    fn only_a_discrete_gpu_keeps_to_its_own_heaps() {
        use DeviceKind::{DiscreteGpu, IntegratedGpu};
        assert_eq!(choose(IntegratedGpu, Purpose::Kernels, !0), [0, 2, 1]);
        assert_eq!(choose(DiscreteGpu, Purpose::Kernels, !0), [0, 2]);
        assert_eq!(choose(IntegratedGpu, Purpose::Kernels, !0b11), [2, 3]);
        assert_eq!(choose(DiscreteGpu, Purpose::Staging, !0), [3, 2]);
    }
}
