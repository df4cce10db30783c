//! Kernel fusion at run time: decides which launches run as one. `sarek_core::fuse` joins their IR.
//!
//! | Module | Does |
//! |---|---|
//! | `window` | finds runs of independent launches, and holds launches that begin a fused kernel |
//! | `repeats` | counts how often each run has been seen |
//! | `builder` | builds a hot run's kernel on the background compiler |
//! | `cache` | keeps the built kernels |
//! | `fused` | compiles a fused kernel and packs its arguments, for windows and for graphs |
//!
//! Devices that run on the host do not fuse.

mod builder;
mod cache;
mod fused;
mod repeats;
mod window;

use std::ops::Range;

use crate::base::{Result, env};
use crate::kernel::Explainer;
use crate::sched::DeviceState;
use cache::Cache;
pub(crate) use fused::{FusedCompiler, FusedKernel, Params};
use repeats::Repeats;
pub(crate) use window::{Window, WindowContext};

/// What a device's launch window has done, from
/// [`Device::fusion_stats`](crate::Device::fusion_stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FusionStats {
    /// The launches that ran as members of a fused kernel.
    pub launches: u64,
    /// How many times a fused kernel ran in their place.
    pub dispatches: u64,
    /// The launches that are held now.
    pub held: usize,
    /// The fused kernels in the cache.
    pub kernels: usize,
    /// The sequences whose kernels are being built.
    pub building: usize,
}

/// What all the windows of a device share.
pub(crate) struct Fusion {
    state: &'static DeviceState,
    pub is_on: bool,
    pub explainer: Explainer,
    repeats: Repeats,
    cache: Cache,
    /// Its `held` and `kernels` are not kept.
    stats: FusionStats,
}

impl Fusion {
    pub fn new(state: &'static DeviceState) -> Result<Self> {
        let is_wanted = env::read("SAREK_FUSION")?.unwrap_or(true);
        Ok(Self {
            state,
            is_on: is_wanted && !state.adapter.execution.is_on_host(),
            explainer: Explainer::from_env()?,
            repeats: Repeats::new(),
            cache: Cache::default(),
            stats: FusionStats::default(),
        })
    }

    /// The statistics, given how many launches the windows hold.
    pub fn stats(&self, held: usize) -> FusionStats {
        let kernels = self.cache.len();
        FusionStats {
            held,
            kernels,
            ..self.stats
        }
    }
}

/// Cuts `0..len` into ranges, each as long as `fits` allows. That is asked about a range of two or
/// more only if it has accepted the same one without its last member.
pub(crate) fn split(len: usize, mut fits: impl FnMut(Range<usize>) -> bool) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for at in 0..len {
        match groups.last_mut() {
            Some(last) if fits(last.start..at + 1) => last.end += 1,
            _ => groups.push(at..at + 1),
        }
    }
    groups
}
