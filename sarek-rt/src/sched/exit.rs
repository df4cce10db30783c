//! What happens when the process exits.
//!
//! Queued kernels' prints and unreported faults are delivered first. Drivers tear themselves down
//! next, so other threads are kept out of them, and a software driver's threads may finish.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use crate::api::Shared;
use crate::base::{Result, lock};
use crate::hal::Origin;
use crate::sched::{Caller, Queue, ThreadId, poller, write_unlocked};

/// How long an exit waits for what other threads are still doing.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long it waits for a thread that is in a call to a GPU, which may be awaiting a long kernel.
const CALL: Duration = Duration::from_millis(200);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static IS_REPORTING: AtomicBool = AtomicBool::new(false);
static DELAYS: AtomicUsize = AtomicUsize::new(0);
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Each device that has been opened, with the process that opened it. A forked child has no driver.
static OPENED: Mutex<Vec<(u32, &'static Shared)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Holds the process's exit back while it lasts.
pub(crate) struct Delay(&'static AtomicUsize);

impl Delay {
    fn new(count: &'static AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

/// Lets one of Sarek's threads call a driver, unless the process is exiting.
pub(crate) fn delay() -> Option<Delay> {
    HAS_WAY.set(true);
    Some(Delay::new(&DELAYS)).filter(|_| !IS_EXITING.load(SeqCst))
}

/// Lets any thread call Vulkan without a device's lock. CUDA refuses late calls by itself.
#[cfg(feature = "vulkan")]
pub(crate) fn call() -> Delay {
    let delay = Delay::new(&CALLS);
    if IS_EXITING.load(SeqCst) {
        drop(delay);
        give_way();
        return Delay::new(&CALLS);
    }
    delay
}

/// Stops a user's thread while another ends the process. If that has not happened in good time,
/// the exit is waiting for this thread, which goes on.
#[inline]
pub(crate) fn give_way() {
    #[cold]
    fn wait() {
        if !HAS_WAY.replace(true) {
            wait_while(Duration::MAX, || IS_REPORTING.load(SeqCst));
            thread::sleep(PATIENCE);
        }
    }
    if IS_EXITING.load(Relaxed) {
        wait();
    }
}

fn wait_while(most: Duration, mut is_busy: impl FnMut() -> bool) {
    let start = Instant::now();
    while is_busy() && start.elapsed() < most {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Waits for the launches that can still fault or print, and finds their faults and their text.
///
/// Those of this thread, and of threads that have ended, come before the exit in program order and
/// are awaited however long they take. Other threads are being cut short, so theirs get `patience`.
fn finish(queue: &mut Queue, device: &Shared, patience: Duration) -> Result<()> {
    let is_earlier = |it: Caller| it.thread == ThreadId::current() || it.thread.has_ended();
    if !queue.may_report(is_earlier) {
        // Another thread may be submitting to an adopted device's queue.
        if device.adapter.origin == Origin::Adopted || !queue.may_report(|_| true) {
            return Ok(());
        }
        let fences = queue.mark_all()?;
        let is_running = || fences.iter().any(|fence| fence.is_reached() == Ok(false));
        wait_while(patience, is_running);
        if is_running() {
            return Ok(());
        }
    }
    queue.finish_all()
}

/// Prints what a device's kernels have printed, and writes its unreported faults to standard error.
fn report(device: &'static Shared) {
    let (start, mut locked, mut errors) = (Instant::now(), None, Vec::new());
    wait_while(PATIENCE, || {
        locked = device.try_lock();
        locked.is_none()
    });
    if let Some(Some(queue)) = locked.as_deref_mut() {
        let failure = finish(queue, device, PATIENCE.saturating_sub(start.elapsed())).err();
        errors.extend(std::iter::from_fn(|| queue.ledger.faults.take_untold()));
        errors.extend(failure);
    }
    device.output.flush_at_exit();
    for error in errors {
        write_unlocked(
            io::stderr(),
            &format!("sarek: unreported at exit: {error}\n"),
        );
    }
}

extern "C" fn on_exit() {
    HAS_WAY.set(true);
    if IS_EXITING.swap(true, SeqCst) {
        return;
    }
    IS_REPORTING.store(true, SeqCst);
    let opened = lock(&OPENED).clone();
    for (_, device) in opened.into_iter().filter(|it| it.0 == process::id()) {
        report(device);
    }
    IS_REPORTING.store(false, SeqCst);
    // Windows ends every other thread before a driver tears itself down.
    if cfg!(windows) {
        return;
    }
    wait_while(PATIENCE, || {
        DELAYS.load(SeqCst) > 0 || poller::devices().any(Shared::runs_on_host)
    });
    wait_while(CALL, || {
        CALLS.load(SeqCst) > 0 || poller::devices().any(Shared::is_locked)
    });
}

thread_local! {
    /// Whether this thread may enter a driver during the exit.
    static HAS_WAY: Cell<bool> = const { Cell::new(false) };
}

/// Arranges to hear of an exit before every handler that has been registered so far.
pub(crate) fn watch() {
    atexit(on_exit);
}

/// Arranges for a device that has been opened to report at exit.
pub(crate) fn watch_device(device: &'static Shared) {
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

/// Whether prints may wait for the exit. On Windows, `process::exit` runs no handler.
pub(crate) fn will_be_heard() -> bool {
    !cfg!(windows) && !IS_EXITING.load(Relaxed)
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
        let (pid, own) = (std::process::id(), std::fs::read_link("/proc/thread-self"));
        if own.is_ok_and(|own| own.ends_with(pid.to_string())) {
            END_OF_MAIN.with(|_| ());
        }
    }
    watch_main
};
