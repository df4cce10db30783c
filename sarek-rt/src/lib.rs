//! Sarek's runtime: devices, buffers and launches.
//!
//! Layers: base > element > kernel > hal > sched > api > interop
//!
//! Each folder uses only those before it in that list. A launch is validated once, in `api`, is
//! ordered and perhaps fused in `sched`, and reaches a driver through the unsafe traits of `hal`.
//! Every offset of an argument or a field comes from `sarek_core::layout`.
#![cfg_attr(
    not(all(feature = "cudarc", feature = "vulkan", feature = "cpu")),
    allow(
        dead_code,
        unused_imports,
        reason = "each back end uses its own part of the shared code"
    )
)]

mod api;
mod base;
mod element;
mod hal;
mod interop;
mod kernel;
mod sched;
#[cfg(test)]
mod tests;

pub use api::{
    Args, Argument, Buffer, Device, Event, Graph, Pending, Pinned, Quirks, Slice, SoaBuffer,
    Stream, View, ViewMut,
};
pub use base::{
    ArgProblem, ArgProblemKind, Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver,
    Error, Extent, Features, FloatModes, Grid, Limits, MatrixConfig, MatrixScalar, Rejected,
    Result, SubgroupSize,
};
pub use element::Element;
#[cfg(feature = "cudarc")]
pub use interop::cuda;
#[cfg(feature = "vulkan")]
pub use interop::vulkan;
#[doc(hidden)]
pub use kernel::cpu;
pub use kernel::{Compiled, Embedded};
pub use sched::{FusionStats, MemoryUse, SpecializationStats};

/// What a generated implementation of [`Element`] uses, and what `sarek::algorithms` does.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::{Composite, Parts, alias_mut};
    pub use crate::api::{aligned_start, reinterpret, reinterpret_mut, scratch};
    pub use crate::base::cache::CacheEntry;
    pub use crate::element::fields::{
        Decoder, Encoder, enum_shape, enum_type, is_plain, struct_shape, struct_type,
    };
    pub use sarek_core::ir::Type;
    pub use sarek_core::layout::Shape;
}
