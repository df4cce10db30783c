//! Keeps threads out of the drivers while the process exits.
//!
//! A driver tears itself down in an `atexit` handler, and crashes if another thread is calling it
//! just then. So a thread that calls a driver without a device's lock holds a [`Guard`], which the
//! exit handler in `sched/at_exit.rs` waits for. Once the exit has begun, [`give_way`] holds back each
//! thread that wants a guard or a lock.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

/// How long an exit waits for other threads' launches and builds.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Whether the exit handler is still delivering prints and faults.
static IS_REPORTING: AtomicBool = AtomicBool::new(false);

/// Kernel builds and the poller's rounds. The exit waits [`TIMEOUT`] for these.
pub(crate) static JOBS: Counter = Counter(AtomicUsize::new(0));

/// Waits and queries under Vulkan. The exit waits only briefly for these, since one may be awaiting
/// a long kernel. CUDA refuses late calls by itself.
pub(crate) static CALLS: Counter = Counter(AtomicUsize::new(0));

thread_local! {
    /// Whether [`give_way`] lets this thread through.
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
}

/// Counts the threads that are inside a driver.
pub(crate) struct Counter(AtomicUsize);

/// Delays the process's exit until it is dropped.
pub(crate) struct Guard(&'static Counter);

impl Counter {
    /// A guard, unless the exit has begun. Counting comes before the test, so either this thread
    /// sees the exit or the exit sees this thread.
    fn enter_unless_exiting(&'static self) -> Option<Guard> {
        Some(self.count()).filter(|_| !IS_EXITING.load(SeqCst))
    }

    fn count(&'static self) -> Guard {
        self.0.fetch_add(1, SeqCst);
        Guard(self)
    }

    /// A guard for a user's thread, which first [gives way](give_way) to an exit.
    pub fn enter(&'static self) -> Guard {
        self.enter_unless_exiting().unwrap_or_else(|| {
            give_way();
            self.count()
        })
    }

    /// A guard for a background thread, which must stop working if there is none.
    pub fn enter_in_background(&'static self) -> Option<Guard> {
        IS_EXEMPT.set(true);
        self.enter_unless_exiting()
    }

    pub fn is_busy(&self) -> bool {
        self.0.load(SeqCst) > 0
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}

#[inline]
pub(crate) fn has_begun() -> bool {
    IS_EXITING.load(Relaxed)
}

/// Begins the exit on this thread and runs `report`. Does nothing, and returns `false`, if the exit
/// has begun already.
pub(crate) fn begin(report: impl FnOnce()) -> bool {
    IS_EXEMPT.set(true);
    if IS_EXITING.swap(true, SeqCst) {
        return false;
    }
    IS_REPORTING.store(true, SeqCst);
    report();
    IS_REPORTING.store(false, SeqCst);
    true
}

/// Stops a user's thread while another thread ends the process. If the process outlives
/// [`TIMEOUT`], some exit handler is waiting for this thread, which therefore goes on.
#[inline]
pub(crate) fn give_way() {
    #[cold]
    fn wait() {
        if !IS_EXEMPT.replace(true) {
            wait_while(Duration::MAX, || IS_REPORTING.load(SeqCst));
            thread::sleep(TIMEOUT);
        }
    }
    if has_begun() {
        wait();
    }
}

/// Polls `is_busy` until it is false, or for at most `timeout`.
pub(crate) fn wait_while(timeout: Duration, mut is_busy: impl FnMut() -> bool) {
    let start = Instant::now();
    while is_busy() && start.elapsed() < timeout {
        thread::sleep(Duration::from_millis(1));
    }
}
