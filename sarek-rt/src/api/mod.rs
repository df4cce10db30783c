//! The types that programs use: [`Device`], [`Buffer`], [`Stream`], [`Args`], [`Graph`] and every
//! `launch`. This layer validates arguments and keeps allocations alive, so that the unsafe layers
//! below can rely on both.

mod args;
mod argument;
mod buffer;
pub(crate) mod capture;
mod device;
mod discovery;
mod fill;
mod graph;
mod launch;
mod overlap;
mod pack;
mod pending;
mod pinned;
mod quirks;
mod region;
mod soa;
mod stream;

mod validate;

pub use args::Args;
pub use argument::{Argument, Composite, Parts};
pub use buffer::{Buffer, Slice, View, ViewMut};
pub use buffer::{alias_mut, aligned_start, reinterpret, reinterpret_mut, scratch};
pub use device::Device;
pub use graph::Graph;
pub use pending::Pending;
pub use pinned::Pinned;
pub use quirks::Quirks;
pub(crate) use region::{Owner, Region};
pub use soa::SoaBuffer;
pub use stream::{Event, Stream};
