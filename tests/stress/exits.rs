//! A process ends with work queued and with handles that are dropped late or never.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{env, mem, process, thread};

use sarek::Result;
use sarek::prelude::*;

use crate::child::child;
use crate::harness::{advance, assert_usable, is_host, on_each_device, watchdog};

type Handles = Vec<Box<dyn Any + Send>>;

static NEVER_DROPPED: Mutex<Handles> = Mutex::new(Vec::new());

static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

thread_local! {
    static DROPPED_LATE: RefCell<Handles> = const { RefCell::new(Vec::new()) };
}

/// Queues work on every device, and gives a handle of every kind.
fn busy_handles() -> Result<Handles> {
    let mut handles = Handles::new();
    for gpu in Device::all() {
        let stream = gpu.stream()?;
        let steps = if is_host(&gpu) { 100 } else { 100_000 };
        let x = gpu.zeros(999)?;
        let mut y = gpu.zeros(999)?;
        let mut z = stream.zeros(999)?;
        let graph = stream.record(|| advance::launch(&stream, steps, &x, &mut z))?;
        graph.replay()?;
        let read = stream.read_async(&z, gpu.pinned(999)?)?;
        (0..20).try_for_each(|_| advance::launch(&gpu, steps, &x, &mut y))?;
        let event = stream.event()?;
        let pinned = gpu.pinned::<u8>(9)?;
        handles.push(Box::new((x, y, z, event, pinned, graph, read, stream, gpu)));
    }
    Ok(handles)
}

/// Starts threads that launch on every device for as long as the process lasts.
fn launch_for_ever() {
    for gpu in Device::all() {
        let (started, has_started) = mpsc::channel();
        thread::spawn(move || {
            while assert_usable(&gpu).is_ok() {
                LAUNCHES.fetch_add(1, SeqCst);
                _ = started.send(());
            }
        });
        has_started.recv().unwrap();
    }
}

/// Stands for a part of a driver that was loaded late, and so is torn down first.
extern "C" fn expect_no_launches() {
    let before = LAUNCHES.load(SeqCst);
    thread::sleep(Duration::from_millis(200));
    // Each thread may have had one to count.
    assert!(LAUNCHES.load(SeqCst) - before <= Device::all().len());
}

/// Makes handles that are dropped at each stage of an exit, and gives those for the stack.
fn prepare() -> Result<Handles> {
    mem::forget(watchdog());
    // Locals are dropped in the reverse order of their first use, so this one outlasts Sarek's.
    DROPPED_LATE.set(Handles::new());
    *NEVER_DROPPED.lock().unwrap() = busy_handles()?;
    DROPPED_LATE.set(busy_handles()?);
    busy_handles()
}

/// The harness gives no test the main thread, whose locals are dropped as the process exits. This
/// takes that thread before `main` does.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static END_ON_THE_MAIN_THREAD: extern "C" fn() = {
    extern "C" fn end() {
        if env::var("ENDING").is_ok_and(|ending| ending == "main thread") {
            drop(prepare().unwrap());
            launch_for_ever();
            atexit(expect_no_launches);
            process::exit(43);
        }
    }
    end
};

#[test]
#[ignore = "another test runs it, and it ends its process"]
fn end() -> Result<()> {
    let _on_the_stack = prepare()?;
    match &*env::var("ENDING").unwrap() {
        "return" => Ok(()),
        "return while threads launch" => {
            launch_for_ever();
            atexit(expect_no_launches);
            Ok(())
        }
        "exit" => process::exit(42),
        "exit while threads launch" => {
            launch_for_ever();
            process::exit(42)
        }
        other => panic!("{other}"),
    }
}

#[test]
fn every_way_of_ending_gives_its_own_status() {
    for (ending, status) in [
        ("return", 0),
        ("panic", 101),
        ("exit", 42),
        ("exit while threads launch", 42),
        // The harness's main thread, which ends the process, never calls Sarek.
        #[cfg(target_os = "linux")]
        ("return while threads launch", 0),
        #[cfg(target_os = "linux")]
        ("main thread", 43),
    ] {
        let mut variables = vec![("ENDING", ending)];
        if ending == "exit while threads launch" {
            // Only the main thread hears of an exit before the layer destroys its statics.
            variables.push(("SAREK_VULKAN_VALIDATION", "0"));
        }
        let output = child("exits::end", &variables);
        let panics = String::from_utf8_lossy(&output.stderr);
        let panics = panics.matches("panicked").count();
        let expected = (Some(status), usize::from(ending == "panic"));
        assert_eq!(
            (output.status.code(), panics),
            expected,
            "{ending}: {output:?}"
        );
    }
}

#[test]
fn a_panic_with_work_queued_leaves_the_device_usable() {
    on_each_device(|gpu| {
        let fail = || {
            let x = gpu.zeros(999)?;
            let mut y = gpu.zeros(999)?;
            advance::launch(gpu, 1000, &x, &mut y)?;
            std::panic::resume_unwind(Box::new(()))
        };
        let recording = || gpu.record(fail).map(drop);
        let timing = || gpu.time(fail).map(drop);
        for work in [&fail as &dyn Fn() -> Result<()>, &recording, &timing] {
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err());
            assert_usable(gpu)?;
        }
        Ok(())
    });
}
