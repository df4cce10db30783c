//! Decides when work reaches a back end, and in what form.
//!
//! Each device has a [`DeviceState`], whose mutex guards the [`Scheduler`]. The scheduler orders
//! streams, pools memory, fuses launches and tracks faults. This layer handles untyped byte ranges
//! and packed arguments; `api` has validated both.

mod call;
pub(crate) mod exit;
mod fusion;
mod graph;
mod ledger;
mod output;
pub(crate) mod poller;
mod pool;
mod readback;
pub(crate) mod report;
mod scheduler;
mod threads;
pub(crate) mod trace;

pub(crate) use call::{Call, SMALL_BLOCKS, Touch};
pub use fusion::FusionStats;
pub(crate) use fusion::{Fusion, Joint, Outlet, Params, Target, Window, split};
pub use graph::Graph;
pub(crate) use graph::Step;
pub(crate) use ledger::{
    ALL_REPORTS_BYTES, Caller, Effect, Fault, Faults, Ledger, MAX_ACCOUNTS, Verdict,
};
pub(crate) use output::{Output, write_unlocked};
pub use pool::MemoryUse;
pub(crate) use pool::{Contents, Pool, PoolBlock, with_room};
pub(crate) use readback::{Landing, Landings};
pub(crate) use scheduler::{Kernels, Key, Launcher, MAIN, Queue, Token};
pub(crate) use threads::ThreadId;
pub(crate) use trace::{Listener, Subject, Timings};
