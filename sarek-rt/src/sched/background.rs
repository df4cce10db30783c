//! The background compiler: one thread that builds fused kernels and specialised variants for every
//! device, in the order in which they were asked for.
//!
//! A failed build is no error, since the launches go on running the code that they had. Each client
//! bounds its own jobs, so the queue needs no limit.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{mem, panic, thread};

use once_cell::sync::OnceCell;

use crate::base::{Result, lock};
use crate::hal::Fence;
use crate::sched::{DeviceState, at_exit};

type Job = Box<dyn FnOnce() + Send>;

/// A handle to the thread.
pub(crate) struct BackgroundCompiler(Sender<Job>);

impl BackgroundCompiler {
    /// Starts the thread if need be. There is none if the system refuses to start it.
    pub fn get() -> Option<&'static Self> {
        static COMPILER: OnceCell<BackgroundCompiler> = OnceCell::new();
        let start = || {
            let (sender, jobs) = mpsc::channel::<Job>();
            let work = move || jobs.into_iter().for_each(|job| job());
            let builder = thread::Builder::new().name("sarek-compile".into());
            let started = builder.stack_size(16 << 20).spawn(work);
            started.map(|_| Self(sender))
        };
        COMPILER.get_or_try_init(start).ok()
    }

    /// Queues `job`, which is among the device's [`PendingBuilds`] until it has been dropped.
    pub fn submit(&self, device: &'static DeviceState, job: impl FnOnce() + Send + 'static) {
        let pending = &device.pending_builds;
        // By now the driver has set up its compiler, with whatever that tears down at exit.
        if !pending.watches_exit.swap(true, Relaxed) {
            at_exit::watch();
        }
        *lock(&pending.count) += 1;
        let job = move || {
            survive(job);
            *lock(&pending.count) -= 1;
            pending.fell.notify_all();
        };
        let sent = self.0.send(Box::new(job));
        sent.expect("the thread outlives every job");
    }
}

/// Runs a step of a job. A panic is a bug in the compiler, and has been printed.
pub(crate) fn survive<T>(step: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(panic::AssertUnwindSafe(step)).ok()
}

/// Unloads a kernel that no launch can reach any more, once the fences that follow its last use are
/// reached. If they cannot be awaited, the kernel stays loaded.
pub(crate) fn unload<T>(kernel: T, fences: Result<Vec<Arc<dyn Fence>>>) {
    match fences.and_then(|fences| fences.iter().try_for_each(|fence| fence.wait())) {
        Ok(()) => drop(kernel),
        Err(_) => mem::forget(kernel),
    }
}

/// Counts the jobs of one device that are queued or running.
#[derive(Default)]
pub(crate) struct PendingBuilds {
    count: Mutex<usize>,
    fell: Condvar,
    /// Whether the exit handler has been registered since the driver's compiler was set up.
    watches_exit: AtomicBool,
}

impl PendingBuilds {
    pub fn is_empty(&self) -> bool {
        *lock(&self.count) == 0
    }

    /// Waits until there is none. The caller must not hold the device's lock, which jobs take.
    pub fn wait(&self) {
        let waited = self.fell.wait_while(lock(&self.count), |count| *count > 0);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }
}
