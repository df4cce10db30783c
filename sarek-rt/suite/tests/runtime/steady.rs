//! Launches after a kernel's first allocate nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sarek_rt::{Args, Backend, Device, Grid, Result};

use crate::kernels::{gather, named, saxpy};
use crate::{on_devices, output_of};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Launches enough to go round every ring of batches.
#[track_caller]
fn assert_steady(mut launch: impl FnMut() -> Result<()>) -> Result<()> {
    launch()?;
    let before = ALLOCATIONS.load(Relaxed);
    (1..1000).try_for_each(|_| launch())?;
    assert_eq!(ALLOCATIONS.load(Relaxed) - before, 0);
    Ok(())
}

fn with_views(gpu: &Device) -> Result<()> {
    let x = gpu.upload(&[1.0f32; 300])?;
    let mut y = gpu.zeros(300)?;
    assert_steady(|| saxpy(gpu, 1.0, &x.view(1..)?, &mut y.view_mut(1..)?))?;
    assert_eq!(y.view(..3)?.to_vec()?, [0.0, 1000.0, 1000.0]);
    Ok(())
}

fn with_large_values(gpu: &Device) -> Result<()> {
    let mut out = gpu.zeros::<i64>(5)?;
    assert_steady(|| {
        let mut args = Args::new();
        args.set_value(0, &[7u32; 40])
            .set_value(1, &(-3i8, true, 4u16, 5i64));
        named("spill").launch(gpu, Grid::blocks(1), args.set_slice_mut(2, &mut out))
    })
}

fn with_shared_memory_and_a_barrier(gpu: &Device) -> Result<()> {
    let mut data = gpu.zeros::<u32>(32)?;
    assert_steady(|| {
        let mut args = Args::new();
        args.set_slice_mut(0, &mut data).set_shared(1, 32);
        named("reverse").launch(gpu, Grid::threads(32), &args)
    })
}

fn with_many_buffers(gpu: &Device) -> Result<()> {
    let count = 40.min(gpu.info().limits.bindings as usize - 3);
    let kernel = gather(count);
    let one = gpu.upload(&[1u32])?;
    let mut sum = gpu.zeros::<u32>(1)?;
    assert_steady(|| {
        let mut args = Args::new();
        (0..count).for_each(|at| _ = args.set_slice(at, &one));
        kernel.launch(gpu, Grid::blocks(1), args.set_slice_mut(count, &mut sum))
    })?;
    assert_eq!(sum.to_vec()?, [1000 * count as u32]);
    Ok(())
}

#[test]
#[ignore = "another test runs it alone, since it counts every thread's allocations"]
fn count() {
    on_devices(|gpu| {
        with_views(gpu)?;
        with_large_values(gpu)?;
        with_shared_memory_and_a_barrier(gpu)?;
        // The CPU has only the interpreter for a kernel that rustc never saw.
        if gpu.backend() != Backend::Cpu {
            with_many_buffers(gpu)?;
        }
        Ok(())
    });
}

#[test]
fn launches_allocate_nothing() {
    // With one thread, the harness does nothing while the test runs.
    let output = output_of("steady::count", &[("RUST_TEST_THREADS", "1")]);
    assert!(output.contains("1 passed"), "{output}");
}
