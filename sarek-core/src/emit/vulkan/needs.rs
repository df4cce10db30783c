//! Reads which device features and how much shared memory a finished SPIR-V module needs.

use std::fmt;

use spirv::{Capability, Op, StorageClass};

use super::encode::instructions;
use crate::collections::{CollectVec, SortedMap, SortedSet};

/// An optional feature of a Vulkan 1.2 device, which must be both present and enabled.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Requirement {
    Float64,
    Float16,
    Int64,
    Int16,
    Int8,
    Storage16,
    Storage8,
    /// 64-bit atomics on buffers.
    BufferInt64Atomics,
    /// 64-bit atomics on shared memory.
    SharedInt64Atomics,
    /// From `VK_EXT_shader_atomic_float`. A [`Target`](crate::target::Target) can do without it.
    BufferFloat32AtomicAdd,
    /// Subgroups of at most 64 lanes in compute shaders, with votes, ballots and shuffles. The
    /// shader's block is one row, and every subgroup of it but the last must be full.
    Subgroups,
    /// Vulkan's memory model, with device scope. Only a shader with cooperative matrices uses it.
    MemoryModel,
}

impl Requirement {
    /// The feature's name in the Vulkan specification.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float64 => "shaderFloat64",
            Self::Float16 => "shaderFloat16",
            Self::MemoryModel => "vulkanMemoryModel with device scope",
            Self::Int64 => "shaderInt64",
            Self::Int16 => "shaderInt16",
            Self::Int8 => "shaderInt8",
            Self::Storage16 => "storageBuffer16BitAccess",
            Self::Storage8 => "storageBuffer8BitAccess",
            Self::BufferInt64Atomics => "shaderBufferInt64Atomics",
            Self::SharedInt64Atomics => "shaderSharedInt64Atomics",
            Self::BufferFloat32AtomicAdd => "shaderBufferFloat32AtomicAdd",
            Self::Subgroups => "subgroup votes, ballots and shuffles of 4 to 64 lanes",
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The features that one of Sarek's modules needs, in order.
pub fn requirements(module: &[u32]) -> Vec<Requirement> {
    let mut needed = SortedSet::new();
    for instruction in instructions(module) {
        let (Some(Op::Capability), &[_, capability]) = instruction else {
            break;
        };
        needed.insert(match Capability::from_u32(capability) {
            Some(Capability::Float64) => Requirement::Float64,
            Some(Capability::Float16) => Requirement::Float16,
            Some(Capability::Int64) => Requirement::Int64,
            Some(Capability::Int16) => Requirement::Int16,
            Some(Capability::Int8) => Requirement::Int8,
            Some(Capability::StorageBuffer16BitAccess) => Requirement::Storage16,
            Some(Capability::StorageBuffer8BitAccess) => Requirement::Storage8,
            Some(Capability::AtomicFloat32AddEXT) => Requirement::BufferFloat32AtomicAdd,
            Some(Capability::VulkanMemoryModel) => Requirement::MemoryModel,
            Some(Capability::GroupNonUniform) => Requirement::Subgroups,
            Some(Capability::CooperativeMatrixKHR) => Requirement::Subgroups,
            Some(Capability::Int64Atomics) => {
                needed.extend(wide_atomics(module));
                continue;
            }
            _ => continue,
        });
    }
    needed.into_iter().collect_vec()
}

/// The bytes in a module's shared arrays of fixed length, each rounded up to 16. They include the
/// scalars that lowering adds, which the source's [`SharedLayout`](crate::layout::SharedLayout)
/// lacks.
pub fn fixed_shared_bytes(module: &[u32]) -> u64 {
    // Each constant's value, and the size of each type or of what it points to.
    let (mut numbers, mut total) = (SortedMap::new(), 0);
    for instruction in instructions(module) {
        let number = |id: u32| numbers.get(&id).copied().unwrap_or(0u64);
        let times = |id: u32, len: u64| number(id).saturating_mul(len).min(u32::MAX.into());
        let (id, value) = match instruction {
            (Some(Op::TypeInt | Op::TypeFloat), &[_, id, bits, ..]) => (id, u64::from(bits / 8)),
            (Some(Op::TypeVector), &[_, id, ty, len]) => (id, times(ty, len.into())),
            (Some(Op::TypeArray), &[_, id, ty, len]) => (id, times(ty, number(len))),
            (Some(Op::TypePointer), &[_, id, _, ty]) => (id, number(ty)),
            (Some(Op::Constant), &[_, _, id, value]) => (id, value.into()),
            (Some(Op::Variable), &[_, ty, _, class]) if class == StorageClass::Workgroup as u32 => {
                total += number(ty).next_multiple_of(16);
                continue;
            }
            (Some(Op::Function), _) => break,
            _ => continue,
        };
        numbers.insert(id, value);
    }
    total
}

/// One capability covers 64-bit atomics in buffers and in shared memory, but each has its own
/// feature. The type of each atomic's pointer says which it is.
fn wide_atomics(module: &[u32]) -> Vec<Requirement> {
    let mut wide = Vec::new();
    let mut pointers = SortedMap::new();
    let mut needed = Vec::new();
    let updates = Op::AtomicExchange as u32..=Op::AtomicXor as u32;
    for (op, words) in instructions(module) {
        match (op, words) {
            (Some(Op::TypeInt), &[_, id, 64, _]) => wide.push(id),
            (Some(Op::TypePointer), &[_, id, class, ty]) if wide.contains(&ty) => {
                let feature = match StorageClass::from_u32(class) {
                    Some(StorageClass::Workgroup) => Requirement::SharedInt64Atomics,
                    _ => Requirement::BufferInt64Atomics,
                };
                pointers.insert(id, feature);
            }
            (Some(Op::AccessChain), &[_, ty, id, ..]) => {
                if let Some(&feature) = pointers.get(&ty) {
                    pointers.insert(id, feature);
                }
            }
            (Some(Op::AtomicStore), &[_, pointer, ..]) => needed.extend(pointers.get(&pointer)),
            (Some(op), &[_, _, _, pointer, ..])
                if op == Op::AtomicLoad || updates.contains(&(op as u32)) =>
            {
                needed.extend(pointers.get(&pointer));
            }
            _ => {}
        }
    }
    needed
}
