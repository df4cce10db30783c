//! GPU kernels written inline in stable Rust.
//!
//! [`kernel`] compiles a function while `cargo build` runs, and embeds it for CUDA, Vulkan and the
//! CPU. A kernel computes what the same Rust computes in release mode, or it does not compile.
//!
//! ```
//! use sarek::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_id().x;
//!     if i < y.len() {
//!         y[i] = a * x[i] + y[i];
//!     }
//! }
//!
//! let gpu = Device::best()?;
//! let x = gpu.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = gpu.zeros::<f32>(x.len())?;
//! saxpy::launch(&gpu, Grid::threads(x.len()), 2.0, &x, &mut y)?;
//! assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), sarek::Error>(())
//! ```

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "Sarek needs a 64-bit little-endian host, on which `usize` is what it is in a kernel"
);

// The expansions of this crate's own kernels name it as any other crate's do.
#[cfg(feature = "algorithms")]
extern crate self as sarek;

#[macro_use]
mod thread;

#[cfg(feature = "algorithms")]
pub mod algorithms;
mod array;
mod atomic;
mod collective;
mod confirm;
mod dot;
mod erf;
mod expansion;
mod float8;
mod matrix;
mod native;
mod number;
mod parameter;
mod tile;
mod tuner;

pub use array::{Array, ArrayMut};
pub use atomic::{Atomic, AtomicValue};
pub use collective::{block, subgroup};
pub use dot::{PackedBytes, dp4a};
pub use erf::erf;
pub use float8::{f8e4m3, f8e5m2};
pub use matrix::{MatrixA, MatrixB, MatrixC, MatrixInput, commit_copies, copy_async, wait_copies};
pub use native::{native_cos, native_exp2, native_log2, native_rsqrt, native_sin};
pub use number::{Float, Integer, Number};
pub use parameter::{OnHost, Parameter};
pub use sarek_macros::{device, kernel};
#[cfg(feature = "cudarc")]
pub use sarek_rt::cuda;
#[cfg(feature = "vulkan")]
pub use sarek_rt::vulkan;
pub use sarek_rt::{
    ArgProblem, ArgProblemKind, Args, Argument, Backend, Buffer, Compiled, CooperativeMatrices,
    Device, DeviceInfo, DeviceKind, Driver, Element, Error, Event, Extent, Features, FloatModes,
    FusionStats, Graph, Grid, Limits, MatrixConfig, MatrixScalar, MemoryUse, Pending, Pinned,
    Quirks, Rejected, Result, Slice, SoaBuffer, SpecializationStats, Stream, SubgroupSize, View,
    ViewMut,
};
pub use thread::{
    Dim3, barrier, block_dim, block_fence, block_id, device_fence, global_id, grid_dim, shared,
    thread_id,
};
pub use tile::{Tile, TileFactor, TileInput, TileView, TransposedTile};
pub use tuner::Tuner;

/// The names of a kernel's parameters and their types, as [`Compiled::signature`] gives them.
pub mod ir {
    pub use sarek_core::ir::{
        Access, Axis, Input, Param, ParamId, ParamKind, Scalar, Signature, SubgroupInput, Type,
    };
}

/// Where arguments and the parts of an element go, for an engine that runs a kernel's code itself.
pub mod layout {
    pub use sarek_core::layout::{
        Binding, Field, Layout, MAX_PUSH_BYTES, Shape, field_offsets, report, size_of,
    };
}

/// What a file with kernels and their launches needs.
pub mod prelude {
    pub use crate::{
        Array, ArrayMut, Atomic, Buffer, Device, Dim3, Float, Grid, Integer, MatrixA, MatrixB,
        MatrixC, MatrixInput, Number, SoaBuffer, Tile, TileFactor, TileInput, TileView,
        TransposedTile, barrier, block, block_dim, block_fence, block_id, commit_copies,
        copy_async, device, device_fence, dp4a, erf, f8e4m3, f8e5m2, global_id, grid_dim, kernel,
        native_cos, native_exp2, native_log2, native_rsqrt, native_sin, shared, subgroup,
        thread_id, wait_copies,
    };
}

/// What the attributes' expansions use.
#[doc(hidden)]
pub mod __private {
    pub use sarek_macros::{resume, stand_in};
    pub use sarek_rt::__private::*;
    pub use sarek_rt::{Embedded, cpu};
    pub use {half, std};

    /// The parts of the expansions' checks.
    pub mod confirm {
        pub use crate::confirm::*;
    }

    pub use crate::expansion::{Instance, words};
    pub use crate::parameter::{Choose, Differs, Passed};
    pub use crate::{
        __sarek_expanded as expanded, __sarek_no_answer as no_answer,
        __sarek_unless_answered as unless_answered, prelude,
    };
}

/// Compiles the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/tutorial.md")]
#[doc = include_str!("../docs/from-cuda.md")]
#[doc = include_str!("../docs/language.md")]
#[doc = include_str!("../docs/calls.md")]
#[doc = include_str!("../docs/arrays.md")]
#[cfg_attr(feature = "algorithms", doc = include_str!("../docs/algorithms.md"))]
#[doc = include_str!("../docs/math.md")]
#[doc = include_str!("../docs/tiles.md")]
#[doc = include_str!("../docs/tile-tutorial.md")]
#[doc = include_str!("../docs/matrices.md")]
#[doc = include_str!("../docs/optimizer.md")]
#[doc = include_str!("../docs/checked.md")]
struct Manual;
