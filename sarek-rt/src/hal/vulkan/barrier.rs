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
        use vk::{AccessFlags as Access, PipelineStageFlags as Flags};

        match self {
            Self::Transfer => (
                Flags::TRANSFER,
                Access::TRANSFER_READ,
                Access::TRANSFER_WRITE,
            ),
            Self::Compute => (
                Flags::COMPUTE_SHADER,
                Access::SHADER_READ | Access::UNIFORM_READ,
                Access::SHADER_WRITE,
            ),
            Self::Host => (Flags::HOST, Access::HOST_READ, Access::HOST_WRITE),
            Self::Any => (
                Flags::ALL_COMMANDS,
                Access::MEMORY_READ,
                Access::MEMORY_WRITE,
            ),
        }
    }
}
