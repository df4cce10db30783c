//! Specialisation at launch: compiles a kernel again for the lengths, integer arguments, grid and
//! alignments that it keeps being launched with. `sarek_core::opt::specialize` rewrites the IR.
//!
//! | Module | Does |
//! |---|---|
//! | `key` | reads those values from a packed launch |
//! | `profile` | finds the values that repeat, and decides when a variant is worth building |
//! | `variants` | keeps a kernel's variants, and chooses among them |
//! | `build` | builds a variant on the background compiler |
//! | `trial` | times a new variant against the generic kernel |
//!
//! A variant takes the place of its generic kernel at the last moment, in the dispatch. It has that
//! kernel's id and messages, so ordering, fusion, tracing and fault reports know only the generic kernel.
//! A fused kernel is specialised like any other.

mod build;
mod key;
mod profile;
mod trial;
mod variants;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::base::{Result, env};
pub(crate) use build::Recipe;
pub(crate) use variants::Specializer;

/// What specialisation has done on a device, from
/// [`Device::specialization_stats`](crate::Device::specialization_stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializationStats {
    /// The launches that ran a specialised variant. A fused kernel counts as one launch.
    pub launches: u64,
    /// The variants that have been built and put to use.
    pub built: u64,
    /// The variants that are waiting to be built, or are being built.
    pub building: usize,
}

/// The counters behind [`SpecializationStats`].
#[derive(Default)]
pub(crate) struct SpecializationCounters {
    launches: AtomicU64,
    built: AtomicU64,
    building: AtomicUsize,
}

impl SpecializationCounters {
    /// The caller holds the device's lock, so no other thread adds meanwhile.
    #[inline]
    pub fn add_launches(&self, count: u64) {
        let total = self.launches.load(Relaxed) + count;
        self.launches.store(total, Relaxed);
    }

    pub fn stats(&self) -> SpecializationStats {
        SpecializationStats {
            launches: self.launches.load(Relaxed),
            built: self.built.load(Relaxed),
            building: self.building.load(Relaxed),
        }
    }
}

/// Whether and when a device specialises.
#[derive(Clone, Copy)]
pub(crate) struct SpecializationMode {
    pub is_on: bool,
    /// Whether each launch waits for a variant of its own, so that a test suite runs only variants.
    pub is_eager: bool,
}

impl SpecializationMode {
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            is_on: env::read("SAREK_SPECIALIZE")?.unwrap_or(true),
            is_eager: env::read("SAREK_SPECIALIZE_EAGERLY")?.unwrap_or(false),
        })
    }
}
