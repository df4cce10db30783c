//! What the CPU and the checked device share: memory on the heap, and a queue that has finished each
//! operation when the call returns. Each of the two supplies a [`Runner`], which runs kernels.
//!
//! The device's lock is held throughout an operation, so nothing else touches a running kernel's memory.

mod copies;

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use sarek_core::interp::Stop;
use sarek_core::target::Target;

use crate::base::{
    Backend, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Error, Features, FloatModes,
    Limits, Result, SubgroupSize,
};
use crate::hal::{Bytes, Dispatch, Fence, Memory, OpenDevice, Program, Queue, Transfers};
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
        multiprocessors: None,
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
    Error::driver("the interpreter", stop)
}

/// How a host back end runs kernels. Each queue has a clone. The methods are those of [`OpenDevice`]
/// and [`Queue`].
pub(super) trait Runner: Clone + Send + Sync + 'static {
    fn load(plan: &LaunchPlan) -> Arc<dyn Program>;

    /// Runs a dispatch to its end, with `log` as its report.
    unsafe fn run(&mut self, program: &dyn Program, work: &Dispatch, log: Log) -> Result<()>;

    fn take_fault(&self, _record: &[u32]) -> Option<Error> {
        None
    }
}

/// A host device, or one of its queues. A [`Memory`] is an exposed address.
pub(super) struct Host<R>(pub R);

impl<R: Runner> OpenDevice for Host<R> {
    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self(self.0.clone())))
    }

    fn target(&self) -> Target {
        Target::HOST
    }

    fn load(&self, kernel: &Compiled) -> Result<Arc<dyn Program>> {
        Ok(R::load(kernel.plan()))
    }

    fn take_fault(&self, record: &[u32]) -> Option<Error> {
        self.0.take_fault(record)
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

/// Allocates `bytes` zero bytes, which are at least one.
pub(super) fn allocate(bytes: u64) -> Result<NonNull<u8>> {
    // SAFETY: the size is not zero.
    let start = unsafe { alloc::alloc_zeroed(allocation(bytes)?) };
    NonNull::new(start).ok_or(Error::OutOfMemory { bytes })
}

/// # Safety
///
/// [`allocate`] gave these bytes, and nothing uses them again.
pub(super) unsafe fn free(start: *mut u8, bytes: u64) {
    if let Ok(layout) = allocation(bytes) {
        // SAFETY: they were allocated with this layout.
        unsafe { alloc::dealloc(start, layout) };
    }
}

fn start(bytes: Bytes) -> *mut u8 {
    ptr::with_exposed_provenance_mut((bytes.memory.0 + bytes.offset) as usize)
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
        let start = start(to);
        let len = to.len as usize;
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
    fn allocate(&mut self, len: u64) -> Result<Memory> {
        Ok(Memory(allocate(len)?.as_ptr().expose_provenance() as u64))
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        // SAFETY: the caller gives up the allocation, and no kernel is running.
        unsafe { free(start(Bytes::first(memory, len)), len) };
    }

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the bytes lie inside the allocation, which `out` is no part of.
        unsafe { ptr::copy_nonoverlapping(start(from), out.as_mut_ptr().cast(), out.len()) };
        Ok(())
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Done))
    }

    unsafe fn dispatch(&mut self, program: &dyn Program, dispatch: Dispatch<'_>) -> Result<()> {
        let report = *dispatch.bindings.last().expect("the report is bound");
        let words = start(report).cast::<AtomicU32>();
        let log = Log {
            // SAFETY: the report is aligned words of a live allocation.
            words: unsafe { std::slice::from_raw_parts(words, report.len as usize / 4) },
            kernel: dispatch.plan.id,
        };
        // SAFETY: the caller's contract is the same.
        unsafe { self.0.run(program, &dispatch, log) }
    }
}
