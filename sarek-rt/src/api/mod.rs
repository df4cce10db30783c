//! The types that programs use: [`Device`], [`Buffer`], [`Stream`], [`Args`], [`Graph`] and every
//! `launch`. This layer validates arguments and keeps allocations alive, so that the unsafe layers
//! below can rely on both.

mod args;
mod buffer;
pub(crate) mod capture;
mod device;
pub(crate) mod discovery;
mod fill;
pub(crate) mod launch;
mod pack;
mod pending;
mod pinned;
mod quirks;
mod region;
mod soa;
mod stream;
#[cfg(all(test, feature = "cpu"))]
mod tests;
mod validate;

pub use args::Args;
pub(crate) use args::ElementType;
pub use buffer::{Buffer, Slice, View, ViewMut};
pub use buffer::{aligned_start, is_aligned, reinterpret, reinterpret_mut, scratch};
pub use device::Device;
pub(crate) use device::Shared;
pub(crate) use pack::{Packed, Source, put};
pub use pending::Pending;
pub use pinned::Pinned;
pub use quirks::Quirks;
pub(crate) use region::{Owner, Region};
pub use soa::SoaBuffer;
pub use stream::{Event, Stream};
pub use validate::{ArgProblem, ArgProblemKind};
