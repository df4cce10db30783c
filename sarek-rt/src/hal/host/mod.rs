//! The queue of the back ends that run on the host: its memory, its transfers and its order.
//!
//! Never lets two operations overlap: the device's lock is held throughout each one, so nothing
//! else touches the memory of a running kernel.

mod copies;

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use sarek_core::interp::Stop;

use crate::base::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Error, Features, FloatModes,
    Limits, Result, SubgroupSize,
};
use crate::hal::{
    Bytes, Commands, Dispatch, Fence, Loader, Memory, Program, Queue, RecordedCommands, Transfers,
};
use crate::kernel::cpu::Log;
use crate::kernel::{Compiled, LaunchPlan};
pub(super) use copies::{copy_in, copy_out};

/// Describes a device that runs on the host.
pub(crate) fn info(name: String, backend: Backend, subgroup_size: u32) -> DeviceInfo {
    DeviceInfo {
        name,
        backend,
        kind: DeviceKind::Cpu,
        api_version: None,
        driver: Driver {
            id: None,
            name: "Sarek".into(),
            version: env!("CARGO_PKG_VERSION").into(),
        },
        memory: None,
        limits: Limits {
            block_threads: 1024,
            block: [1024; 3],
            dispatch: [u32::MAX; 3],
            shared_bytes: 16 << 20,
            local_bytes: 16 << 20,
            buffer_bytes: isize::MAX as u64,
            binding_bytes: isize::MAX as u64,
            bindings: u32::MAX,
        },
        subgroup_size: SubgroupSize {
            threads: subgroup_size,
            probed: false,
        },
        features: Features {
            f16: false,
            ..Features::ALL
        },
        f32_modes: FloatModes::ALL,
        f64_modes: FloatModes::ALL,
        cooperative_matrices: CooperativeMatrices::Emulated,
    }
}

/// The error for a launch that the interpreter could not finish, and that did not fault.
pub(super) fn refusal(stop: &Stop) -> Error {
    let (call, message) = ("the interpreter", stop.to_string());
    Error::Driver { call, message }
}

/// How one stream of such a device runs kernels. Each method is as a [`Queue`]'s or a [`Loader`]'s.
pub(super) trait Runner: Send + 'static {
    fn fork(&self) -> Self;

    fn load(plan: &LaunchPlan) -> Program;

    /// Runs a dispatch to its end, with `log` as its report.
    unsafe fn run(
        &mut self,
        program: &Program,
        dispatch: &Dispatch<'_>,
        log: Log<'_>,
    ) -> Result<()>;

    fn take_fault(&mut self, _record: &[u32]) -> Option<Error> {
        None
    }
}

/// A [`Memory`] is an exposed address.
pub(super) struct Host<R> {
    runner: R,
}

impl<R> Host<R> {
    pub fn new(runner: R) -> Self {
        Self { runner }
    }
}

struct Loads(fn(&LaunchPlan) -> Program);

impl Loader for Loads {
    fn load(&self, kernel: &Compiled) -> Result<Program> {
        Ok(self.0(kernel.plan()))
    }
}

/// Every fence: nothing is left to do when an operation returns.
struct Done;

impl Fence for Done {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

fn allocation(bytes: u64) -> Result<Layout> {
    let size = usize::try_from(bytes).ok();
    let layout = size.and_then(|size| Layout::from_size_align(size, 16).ok());
    layout.ok_or(Error::OutOfMemory { bytes })
}

fn pointer(memory: Memory, offset: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut((memory.0 + offset) as usize)
}

fn start(bytes: Bytes) -> *mut u8 {
    pointer(bytes.memory, bytes.offset)
}

fn pinned(start: NonNull<u8>, len: u64) -> Bytes {
    Bytes::first(Memory(start.addr().get() as u64), len)
}

impl<R> Transfers for Host<R> {
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        // SAFETY: the allocation has room, and no reference to it ever leaves the runtime.
        unsafe { ptr::copy_nonoverlapping(data.as_ptr(), start(to), data.len()) };
        Ok(())
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        // SAFETY: both ranges are live, and they do not overlap.
        unsafe { ptr::copy_nonoverlapping(start(from), start(to), to.len as usize) };
        Ok(())
    }

    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        let (start, len) = (start(to), to.len as usize);
        // SAFETY: these are aligned words of a live allocation, and nothing else runs.
        unsafe {
            match word {
                // `memset` is fast in an unoptimised build too.
                0 => start.write_bytes(0, len),
                _ => std::slice::from_raw_parts_mut(start.cast(), len / 4).fill(word),
            }
        }
        Ok(())
    }
}

impl<R: Runner> Queue for Host<R> {
    fn fork(&mut self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self::new(self.runner.fork())))
    }

    fn loader(&self) -> Arc<dyn Loader> {
        Arc::new(Loads(R::load))
    }

    fn allocate(&mut self, len: u64) -> Result<Memory> {
        // SAFETY: `len` is not zero.
        let start = unsafe { alloc::alloc_zeroed(allocation(len)?) };
        if start.is_null() {
            return Err(Error::OutOfMemory { bytes: len });
        }
        Ok(Memory(start.expose_provenance() as u64))
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        if let Ok(layout) = allocation(len) {
            // SAFETY: `allocate` made it with this layout, and no kernel is running.
            unsafe { alloc::dealloc(pointer(memory, 0), layout) };
        }
    }

    fn pin(&mut self, len: usize) -> Result<NonNull<u8>> {
        let start = pointer(self.allocate(len as u64)?, 0);
        Ok(NonNull::new(start).expect("an allocation is not null"))
    }

    unsafe fn unpin(&mut self, start: NonNull<u8>, len: usize) {
        // SAFETY: `pin` made it as an allocation of this length.
        unsafe { self.free(pinned(start, 0).memory, len as u64) };
    }

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the bytes lie inside the allocation, which `out` is no part of.
        unsafe { ptr::copy_nonoverlapping(start(from), out.as_mut_ptr().cast(), out.len()) };
        Ok(())
    }

    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()> {
        // SAFETY: pinned memory is an allocation like any other.
        unsafe { self.copy(to, pinned(from, to.len)) }
    }

    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.copy(pinned(to, from.len), from) }
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Done))
    }

    fn follow(&mut self, _: &dyn Fence) -> Result<()> {
        Ok(())
    }

    fn record(&mut self, _: Commands<'_>) -> Result<Option<RecordedCommands>> {
        Ok(None)
    }

    unsafe fn replay(&mut self, _: &RecordedCommands) -> Result<()> {
        unreachable!("the host records no recording")
    }

    unsafe fn dispatch(&mut self, program: &Program, dispatch: Dispatch<'_>) -> Result<()> {
        let report = *dispatch.bindings.last().expect("the report is bound");
        let words = start(report).cast::<AtomicU32>();
        let log = Log {
            // SAFETY: the report is aligned words of a live allocation.
            words: unsafe { std::slice::from_raw_parts(words, report.len as usize / 4) },
            kernel: dispatch.plan.id,
        };
        // SAFETY: the caller's contract is the same.
        unsafe { self.runner.run(program, &dispatch, log) }
    }

    fn take_fault(&mut self, record: &[u32]) -> Option<Error> {
        self.runner.take_fault(record)
    }
}
