//! The exit handler. It delivers the prints and unreported faults of queued kernels, and then waits for
//! other threads to leave the drivers, through the counters of [`exit`].
//!
//! It must run before the drivers' own handlers, and `atexit` runs handlers in reverse order. A driver may
//! register one whenever it opens a device or first compiles, so [`watch`] registers Sarek's again after
//! each such step. Only the first call of the handler does anything.

use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{io, process};

use crate::base::exit::{self, CALLS, JOBS, TIMEOUT, wait_while};
use crate::base::{Result, lock};
use crate::hal::Origin;
use crate::sched::{Caller, DeviceState, Scheduler, ThreadId, poller, write_unlocked};

/// How long an exit waits for a thread that is in a call to a GPU, and may be awaiting a long kernel.
const CALL_TIMEOUT: Duration = Duration::from_millis(200);

/// Each device that has been opened, with the process that opened it. A forked child has no driver.
static OPENED: Mutex<Vec<(u32, &'static DeviceState)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Waits for the launches that can still fault or print, and finds their faults and their text.
///
/// Those of this thread, and of threads that have ended, come before the exit in program order and
/// are awaited however long they take. Other threads are being cut short, so theirs get `timeout`.
fn finish(sched: &mut Scheduler, device: &DeviceState, timeout: Duration) -> Result<()> {
    let is_earlier = |it: Caller| it.thread == ThreadId::current() || it.thread.has_ended();
    if !sched.may_report(is_earlier) {
        // Another thread may be submitting to an adopted device's queue.
        if device.adapter.origin == Origin::Adopted || !sched.may_report(|_| true) {
            return Ok(());
        }
        let fences = sched.signal_all()?;
        let is_running = || fences.iter().any(|fence| fence.is_reached() == Ok(false));
        wait_while(timeout, is_running);
        if is_running() {
            return Ok(());
        }
    }
    sched.finish_all()
}

/// Prints what a device's kernels have printed, and writes its unreported faults to standard error.
fn report(device: &'static DeviceState) {
    let start = Instant::now();
    let mut locked = None;
    let mut errors = Vec::new();
    wait_while(TIMEOUT, || {
        locked = device.try_lock();
        locked.is_none()
    });
    if let Some(Some(sched)) = locked.as_deref_mut() {
        let failure = finish(sched, device, TIMEOUT.saturating_sub(start.elapsed())).err();
        errors.extend(std::iter::from_fn(|| sched.ledger.faults.take_untold()));
        errors.extend(failure);
    }
    device.output.flush_at_exit();
    for error in errors {
        let line = format!("sarek: unreported at exit: {error}\n");
        write_unlocked(io::stderr(), &line);
    }
}

extern "C" fn on_exit() {
    let is_first = exit::begin(|| {
        let opened = lock(&OPENED).clone();
        for (_, device) in opened.into_iter().filter(|(pid, _)| *pid == process::id()) {
            report(device);
        }
    });
    // Windows ends every other thread before a driver tears itself down.
    if !is_first || cfg!(windows) {
        return;
    }
    wait_while(TIMEOUT, || {
        JOBS.is_busy() || poller::devices().any(DeviceState::runs_on_host)
    });
    wait_while(CALL_TIMEOUT, || {
        CALLS.is_busy() || poller::devices().any(DeviceState::is_locked)
    });
}

/// Registers the handler again, so that it runs before every handler that has been registered so far.
pub(crate) fn watch() {
    atexit(on_exit);
}

/// Arranges for a device that has been opened to report at exit.
pub(crate) fn watch_device(device: &'static DeviceState) {
    lock(&OPENED).push((process::id(), device));
    watch();
}

/// A thread that ends the process drops its locals before any handler runs, so a handler that it
/// registers then is the first. Every other thread's is wasted, so their number is bounded.
pub(crate) fn watch_at_end_of_thread() {
    const MOST: usize = 4096;
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    if THREADS.fetch_add(1, Relaxed) < MOST {
        watch();
    }
}

/// Whether the handler is still to run, so that prints may wait for it. On Windows, `process::exit` runs no handler.
pub(crate) fn will_run() -> bool {
    !cfg!(windows) && !exit::has_begun()
}

/// A driver may register a handler at any time, but a thread that ends the process drops its locals
/// before any handler runs. This gives the main thread one, whether or not it ever calls Sarek.
/// The number puts it before the program's own constructors.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array.01000")]
static WATCH_MAIN: extern "C" fn() = {
    struct EndOfMain;

    impl Drop for EndOfMain {
        fn drop(&mut self) {
            on_exit();
        }
    }

    extern "C" fn watch_main() {
        thread_local!(static END_OF_MAIN: EndOfMain = const { EndOfMain });
        // Any thread may load a shared library.
        let pid = std::process::id();
        let own = std::fs::read_link("/proc/thread-self");
        if own.is_ok_and(|own| own.ends_with(pid.to_string())) {
            END_OF_MAIN.with(|_| ());
        }
    }
    watch_main
};
