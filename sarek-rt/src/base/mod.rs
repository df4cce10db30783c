//! What every other layer uses: errors, device descriptions, grids, environment switches, the disk cache,
//! and the counters that keep threads out of a driver while the process exits.

mod bits;
pub(crate) mod cache;
pub(crate) mod env;
mod error;
pub(crate) mod exit;
mod grid;
mod info;
mod lock;
mod problem;

pub(crate) use bits::BitSet;
pub(crate) use error::list;
pub use error::{Error, Rejected, Result};
pub(crate) use grid::split_grid;
pub use grid::{Extent, Grid};
pub use info::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Features, FloatModes, Limits,
    MatrixConfig, MatrixScalar, SubgroupSize,
};
pub(crate) use lock::lock;
pub use problem::{ArgProblem, ArgProblemKind};
