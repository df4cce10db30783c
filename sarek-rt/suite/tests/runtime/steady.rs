//! Launches after a kernel's first allocate nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sarek_rt::{Args, Backend, Device, Grid, Result};

use crate::kernels::{gather, named, saxpy};
use crate::on_devices;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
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
fn assert_steady(gpu: &Device, mut launch: impl FnMut() -> Result<()>) -> Result<()> {
    launch()?;
    let before = ALLOCATIONS.get();
    (1..1000).try_for_each(|_| launch())?;
    // rayon allocates for the jobs that it is given.
    if gpu.backend() != Backend::Cpu {
        assert_eq!(ALLOCATIONS.get() - before, 0);
    }
    Ok(())
}

#[test]
fn with_views() {
    on_devices(|gpu| {
        let (x, mut y) = (gpu.upload(&[1.0f32; 8])?, gpu.zeros(8)?);
        assert_steady(gpu, || {
            saxpy(gpu, 1.0, &x.view(1..)?, &mut y.view_mut(1..)?)
        })?;
        assert_eq!(y.view(..3)?.to_vec()?, [0.0, 1000.0, 1000.0]);
        Ok(())
    });
}

#[test]
fn with_large_values() {
    on_devices(|gpu| {
        let mut out = gpu.zeros::<i64>(5)?;
        assert_steady(gpu, || {
            let mut args = Args::new();
            args.set_value(0, &[7u32; 40])
                .set_value(1, &(-3i8, true, 4u16, 5i64));
            named("spill").launch(gpu, Grid::blocks(1), args.set_slice_mut(2, &mut out))
        })
    });
}

#[test]
fn with_shared_memory() {
    on_devices(|gpu| {
        let mut data = gpu.zeros::<u32>(32)?;
        assert_steady(gpu, || {
            let mut args = Args::new();
            args.set_slice_mut(0, &mut data).set_shared(1, 32);
            named("reverse").launch(gpu, Grid::threads(32), &args)
        })
    });
}

#[test]
fn with_many_buffers() {
    on_devices(|gpu| {
        // The CPU interprets this kernel.
        if gpu.backend() == Backend::Cpu {
            return Ok(());
        }
        let count = 40.min(gpu.info().limits.bindings as usize - 3);
        let (kernel, one, mut sum) = (gather(count), gpu.upload(&[1u32])?, gpu.zeros::<u32>(1)?);
        assert_steady(gpu, || {
            let mut args = Args::new();
            (0..count).for_each(|at| _ = args.set_slice(at, &one));
            kernel.launch(gpu, Grid::blocks(1), args.set_slice_mut(count, &mut sum))
        })?;
        assert_eq!(sum.to_vec()?, [1000 * count as u32]);
        Ok(())
    });
}
