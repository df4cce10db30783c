//! Threads that meet at everything that is done once: finding a device, opening it, building a
//! kernel.

use std::sync::Barrier;
use std::thread;

use sarek::Result;
use sarek::prelude::*;

use crate::harness::{advance, after, on_each_device, passes_alone, watchdog};

const THREADS: u32 = 16;

fn work(id: u32, start: &Barrier) -> Result<Device> {
    start.wait();
    let gpu = Device::best()?;
    // Some use a stream of their own, and some load the other back ends meanwhile.
    let stream = id.is_multiple_of(2).then(|| gpu.stream()).transpose()?;
    let queue = stream.as_deref().unwrap_or(&gpu);
    assert!(!id.is_multiple_of(5) || Device::all().contains(&gpu));
    let mut x = queue.upload(&[id; 300])?;
    let mut y = queue.zeros(300)?;
    start.wait();
    for _ in 0..20 {
        advance::launch(queue, 1, &x, &mut y)?;
        std::mem::swap(&mut x, &mut y);
    }
    assert_eq!(x.to_vec()?, [after(20, id); 300]);
    Ok(gpu)
}

#[test]
#[ignore = "another test runs it, in a process that has opened nothing"]
fn start_together() {
    let _watch = watchdog();
    let start = &Barrier::new(THREADS as usize);
    let devices = thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|id| scope.spawn(move || work(id, start))));
        Vec::from_iter(threads.into_iter().map(|one| one.join().unwrap().unwrap()))
    });
    assert!(devices.iter().all(|device| *device == devices[0]));
}

#[test]
fn sixteen_threads_open_a_device_and_first_launch_a_kernel_together() {
    // The process ends while a fused kernel is being built, and later runs find the driver's cache filled.
    on_each_device(|gpu| {
        (0..4).try_for_each(|_| passes_alone("threads::start_together", gpu, &[]))
    });
}
