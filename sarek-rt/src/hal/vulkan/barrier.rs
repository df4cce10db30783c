//! The stages at which commands run, and what a barrier between two of them names.

use ash::vk;

/// Where a command runs.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Transfer,
    Compute,
    Host,
    /// Commands that the ring did not record, such as those of others who share its queue.
    Any,
}

impl Stage {
    /// The pipeline stage, its reads and its writes.
    pub fn masks(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as A, PipelineStageFlags as S};

        let shader_reads = A::SHADER_READ | A::UNIFORM_READ;
        match self {
            Self::Transfer => (S::TRANSFER, A::TRANSFER_READ, A::TRANSFER_WRITE),
            Self::Compute => (S::COMPUTE_SHADER, shader_reads, A::SHADER_WRITE),
            Self::Host => (S::HOST, A::HOST_READ, A::HOST_WRITE),
            Self::Any => (S::ALL_COMMANDS, A::MEMORY_READ, A::MEMORY_WRITE),
        }
    }
}
