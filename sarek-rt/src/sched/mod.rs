//! Decides when work reaches a back end, and in what form.
//!
//! Each device has a [`DeviceState`], whose mutex guards the [`Scheduler`]. The scheduler orders
//! streams, pools memory, fuses and specialises launches and tracks faults. This layer handles untyped byte ranges
//! and packed arguments; `api` has validated both.

pub(crate) mod at_exit;
mod background;
mod call;
mod device;
mod fusion;
mod graph;
mod ledger;
mod output;
pub(crate) mod poller;
mod pool;
mod readback;
pub(crate) mod report;
mod scheduler;
mod specialize;
mod threads;
pub(crate) mod trace;

pub(crate) use background::{BackgroundCompiler, PendingBuilds};
pub(crate) use call::{Call, LoadedKernel, MemoryAccess, PackedArgs, SMALL_BLOCKS};
pub(crate) use device::{DeviceState, Locked};
pub use fusion::FusionStats;
pub(crate) use fusion::{FusedCompiler, FusedKernel, Fusion, Params, Window, WindowContext, split};
pub(crate) use graph::{Sequence, Step, fuse_steps};
pub(crate) use ledger::{
    ALL_REPORTS_BYTES, Caller, Effect, Fault, Faults, Ledger, MAX_ACCOUNTS, Verdict,
};
pub(crate) use output::{Output, write_unlocked};
pub use pool::MemoryUse;
pub(crate) use pool::{Contents, Pool, PoolBlock};
pub(crate) use readback::{ReadbackBuffer, ReadbackPool};
pub(crate) use scheduler::{Kernels, Key, Launcher, MAIN, Scheduler, StreamLease};
pub use specialize::SpecializationStats;
pub(crate) use specialize::{Recipe, SpecializationCounters, SpecializationMode, Specializer};
pub(crate) use threads::ThreadId;
pub(crate) use trace::{Listener, Subject, Timings};
