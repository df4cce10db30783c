//! The poller: one background thread that starts work which a program has left in a window or a batch, and
//! wakes the tasks whose transfers have finished.
//!
//! It looks once a tick, skips a device that is locked, and parks while there is nothing to watch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier, Mutex};
use std::task::Waker;
use std::thread::{self, Thread};
use std::time::Duration;

use once_cell::sync::OnceCell;

use crate::base::{Error, Result, exit, lock};
use crate::hal::Fence;
use crate::sched::{DeviceState, at_exit};

/// A stream that gets no work for a whole tick is idle.
const TICK: Duration = Duration::from_micros(200);

static THREAD: OnceCell<Thread> = OnceCell::new();
static DEVICES: Mutex<Vec<&'static DeviceState>> = Mutex::new(Vec::new());
static WAITERS: Mutex<Vec<Waiter>> = Mutex::new(Vec::new());

struct Waiter {
    ticket: u64,
    fence: Arc<dyn Fence>,
    waker: Waker,
}

fn thread() -> Result<&'static Thread> {
    THREAD.get_or_try_init(|| {
        let started = Arc::new(Barrier::new(2));
        let signal = Arc::clone(&started);
        let run = move || {
            signal.wait();
            work();
        };
        let spawned = thread::Builder::new().name("sarek-poll".into()).spawn(run);
        let spawned =
            spawned.map_err(|error| Error::driver("starting Sarek's background thread", error))?;
        started.wait();
        at_exit::watch();
        Ok(spawned.thread().clone())
    })
}

/// Polls a device from now on.
pub(crate) fn add_device(device: &'static DeviceState) -> Result<()> {
    thread()?;
    lock(&DEVICES).push(device);
    Ok(())
}

/// Notes that a polled device, whose lock the caller holds, has work waiting.
#[inline]
pub(crate) fn remind(device: &DeviceState) {
    if !device.has_unstarted.load(Relaxed) {
        device.has_unstarted.store(true, Relaxed);
        THREAD.get().inspect(|thread| thread.unpark());
    }
}

/// Wakes a task once a fence is reached or has failed, in place of any earlier one with this ticket.
pub(crate) fn wake_after(ticket: u64, fence: &Arc<dyn Fence>, waker: &Waker) -> Result<()> {
    let thread = thread()?;
    let fence = Arc::clone(fence);
    let waker = waker.clone();
    cancel(ticket);
    lock(&WAITERS).push(Waiter {
        ticket,
        fence,
        waker,
    });
    thread.unpark();
    Ok(())
}

/// Forgets the task with this ticket, and its fence.
pub(crate) fn cancel(ticket: u64) {
    let mut waiters = lock(&WAITERS);
    let at = waiters.iter().position(|waiter| waiter.ticket == ticket);
    let waiter = at.map(|at| waiters.swap_remove(at));
    // Dropping a waker runs the user's code.
    drop(waiters);
    drop(waiter);
}

/// The polled devices. The list is not kept locked.
pub(crate) fn devices() -> impl Iterator<Item = &'static DeviceState> {
    (0..).map_while(|at| lock(&DEVICES).get(at).copied())
}

fn work() {
    loop {
        thread::sleep(TICK);
        let Some(running) = exit::JOBS.enter_in_background() else {
            return;
        };
        let mut is_needed = false;
        for device in devices() {
            is_needed |= device.start_idle();
        }
        let mut waiters = lock(&WAITERS);
        let done = waiters.extract_if(.., |waiter| waiter.fence.is_reached() != Ok(false));
        let wakers: Vec<_> = done.map(|waiter| waiter.waker).collect();
        is_needed |= !waiters.is_empty();
        drop((waiters, running));
        for waker in wakers {
            // The panic has been printed, and other tasks still need this thread.
            _ = std::panic::catch_unwind(|| waker.wake());
        }
        if !is_needed {
            thread::park();
        }
    }
}
