//! Keeps Sarek's own threads out of the drivers while the process exits, since drivers tear
//! themselves down then, and lets a software driver's threads finish. Never holds an exit back for long.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use crate::device::Shared;
use crate::housekeeper;

/// How long an exit waits for them.
const PATIENCE: Duration = Duration::from_secs(10);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static DELAYS: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Holds the process's exit back while it lasts.
pub(crate) struct Delay(());

impl Drop for Delay {
    fn drop(&mut self) {
        DELAYS.fetch_sub(1, SeqCst);
    }
}

/// Lets a thread call a driver, unless the process is exiting.
pub(crate) fn delay() -> Option<Delay> {
    DELAYS.fetch_add(1, SeqCst);
    Some(Delay(())).filter(|_| !IS_EXITING.load(SeqCst))
}

extern "C" fn on_exit() {
    let start = Instant::now();
    if IS_EXITING.swap(true, SeqCst) {
        return;
    }
    let is_busy = || DELAYS.load(SeqCst) > 0 || housekeeper::devices().any(Shared::runs_on_host);
    while is_busy() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(1));
    }
}

struct EndOfMain;

impl Drop for EndOfMain {
    fn drop(&mut self) {
        on_exit();
    }
}

thread_local! {
    static END_OF_MAIN: EndOfMain = const { EndOfMain };
}

/// Arranges to hear of an exit before every handler that has been registered so far. The main
/// thread's locals are dropped before any handler runs, so that thread hears of it sooner still.
pub(crate) fn watch() {
    atexit(on_exit);
    // Any thread can be named "main". Only Linux has this link, and the handler serves elsewhere.
    let (pid, own) = (std::process::id(), std::fs::read_link("/proc/thread-self"));
    if own.is_ok_and(|own| own.ends_with(pid.to_string())) {
        _ = END_OF_MAIN.try_with(|_| ());
    }
}
