//! Sarek's runtime: devices, buffers and launches.
//!
//! Everything is validated once, here, above thin unsafe back ends. Never knows Rust syntax, and
//! never computes an offset that `sarek_core::layout` owns.
#![cfg_attr(
    not(all(feature = "cudarc", feature = "vulkan", feature = "cpu")),
    allow(
        dead_code,
        reason = "each back end uses its own part of the shared code"
    )
)]

mod args;
mod backend;
mod bits;
mod buffer;
mod call;
mod compiled;
#[doc(hidden)]
pub mod cpu;
mod device;
mod discovery;
mod dump;
mod element;
mod error;
mod exit;
mod fill;
mod fusion;
mod graph;
mod grid;
mod housekeeper;
mod info;
mod interop;
mod landing;
mod launch;
mod ledger;
mod lock;
mod matrices;
mod output;
mod pack;
mod pending;
mod pinned;
mod plan;
mod pool;
mod proven;
mod queue;
mod quirks;
mod region;
mod report;
mod soa;
mod stream;
mod switch;
mod threads;
mod trace;
mod validate;

pub use args::Args;
pub use buffer::{Buffer, Slice, View, ViewMut};
pub use compiled::{Compiled, Embedded};
pub use device::Device;
pub use element::Element;
pub use error::{Error, Rejected, Result};
pub use fusion::FusionStats;
pub use graph::Graph;
pub use grid::{Extent, Grid};
pub use info::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Features, FloatModes, Limits,
    MatrixConfig, MatrixScalar, SubgroupSize,
};
#[cfg(feature = "cudarc")]
pub use interop::cuda;
#[cfg(feature = "vulkan")]
pub use interop::vulkan;
pub use pending::Pending;
pub use pinned::Pinned;
pub use pool::MemoryUse;
pub use quirks::Quirks;
pub use soa::SoaBuffer;
pub use stream::{Event, Stream};
pub use validate::{ArgProblem, ArgProblemKind};

/// What a generated implementation of [`Element`] uses, and what `sarek::algorithms` does.
#[doc(hidden)]
pub mod __private {
    pub use crate::buffer::{aligned_start, is_aligned, reinterpret, reinterpret_mut, scratch};
    pub use crate::element::fields::{
        Decoder, Encoder, enum_shape, enum_type, is_plain, struct_shape, struct_type,
    };
    pub use sarek_core::ir::Type;
    pub use sarek_core::layout::Shape;
}
