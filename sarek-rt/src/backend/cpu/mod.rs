//! The CPU back end: a pool of threads runs a launch's blocks, and the launch waits for them.
//!
//! Never lets two operations overlap: the device's lock is held throughout each one, so nothing
//! else touches the memory of a running kernel.

mod interpret;
mod workers;

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sarek_core::layout::report;

use super::{
    Adapter, Bytes, Commands, Dispatch, Engine, Fence, Loader, Memory, Origin, Program, Reel,
    Timer, Transfers,
};
use crate::cpu::{Block, Entry, Launch, Log, Scratch};
use crate::{
    Backend, Compiled, CooperativeMatrices, DeviceInfo, DeviceKind, Driver, Error, Features,
    FloatModes, Limits, Result, SubgroupSize,
};
use workers::Workers;

/// How many runs of blocks each worker takes on average, so that uneven blocks even out.
const RUNS_PER_WORKER: u64 = 16;

pub(super) fn adapter() -> Adapter {
    let info = DeviceInfo {
        name: format!("{} host", std::env::consts::ARCH),
        backend: Backend::Cpu,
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
            buffer_bytes: isize::MAX as u64,
            binding_bytes: isize::MAX as u64,
            bindings: u32::MAX,
        },
        subgroup_size: SubgroupSize {
            threads: sarek_core::compile::CPU_SUBGROUP_SIZE,
            probed: false,
        },
        features: Features {
            f16: false,
            ..Features::ALL
        },
        f32_modes: FloatModes::ALL,
        f64_modes: FloatModes::ALL,
        cooperative_matrices: CooperativeMatrices::Emulated,
    };
    let open = Box::new(|_| Ok(Box::new(Cpu::new()?) as _));
    let origin = Origin::Listed(0);
    Adapter { info, origin, open }
}

/// A [`Memory`] is an exposed address, and a [`Timer`] is nanoseconds since `opened`.
struct Cpu {
    workers: Arc<Mutex<Workers>>,
    /// Where the last launch's buffers were. It is kept for its capacity.
    buffers: Vec<(usize, usize)>,
    opened: Instant,
}

/// The CPU's loader and its every fence: nothing is left to do when an operation returns.
struct Done;

impl Loader for Done {
    fn load(&self, _: &Compiled) -> Result<Program> {
        Ok(Program(Arc::new(())))
    }
}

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

impl Cpu {
    fn new() -> Result<Self> {
        let workers = Workers::start().map_err(|error| Error::Driver {
            call: "starting the CPU device's threads",
            message: error.to_string(),
        })?;
        Ok(Self {
            workers: Arc::new(Mutex::new(workers)),
            buffers: Vec::new(),
            opened: Instant::now(),
        })
    }

    /// Runs every block.
    ///
    /// # Safety
    ///
    /// `launch` holds arguments that were validated for the kernel that `entry` runs.
    unsafe fn run(pool: &mut Workers, entry: Entry, launch: &Launch<'_>) -> Result<()> {
        let total = launch.grid.into_iter().map(u128::from).product::<u128>();
        Error::check_limit(total, u64::MAX / 2, || "blocks in a grid on the CPU".into())?;
        let (total, [width, height, _]) = (total as u64, launch.grid.map(u64::from));
        let workers = match (entry.is_parallel)(&Block::new(launch, &mut Scratch::default())) {
            true => total.min(pool.count() as u64),
            // The kernel's plain accesses could race.
            false => 1,
        };
        let (run, next) = (total.div_ceil(workers * RUNS_PER_WORKER), AtomicU64::new(0));
        pool.run(workers as usize, &|scratch| {
            let mut block = Block::new(launch, scratch);
            let starts = std::iter::repeat_with(|| next.fetch_add(run, Relaxed));
            for mut at in starts.take_while(|start| *start < total) {
                let end = total.min(at + run);
                while at < end {
                    if block.faulted() {
                        return;
                    }
                    let (x, row) = (at % width, at / width);
                    let count = (end - at).min(width - x).min(entry.blocks.into());
                    block.id = [x, row % height, row / height].map(|id| id as u32);
                    block.count = count as u32;
                    // SAFETY: the caller vouches for the arguments, the blocks are inside the
                    // grid, and there are other workers only if the entry allows them.
                    unsafe { (entry.run)(&mut block) };
                    at += count;
                }
            }
        });
        Ok(())
    }
}

impl Transfers for Cpu {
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

impl Engine for Cpu {
    fn fork(&mut self) -> Result<Box<dyn Engine>> {
        Ok(Box::new(Self {
            workers: Arc::clone(&self.workers),
            buffers: Vec::new(),
            opened: self.opened,
        }))
    }

    fn loader(&self) -> Arc<dyn Loader> {
        Arc::new(Done)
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

    fn mark(&mut self) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Done))
    }

    fn follow(&mut self, _: &dyn Fence) -> Result<()> {
        Ok(())
    }

    fn record(&mut self, _: Commands<'_>) -> Result<Option<Reel>> {
        Ok(None)
    }

    unsafe fn replay(&mut self, _: &Reel) -> Result<()> {
        unreachable!("the CPU records no reel")
    }

    unsafe fn dispatch(&mut self, _: &Program, dispatch: Dispatch<'_>) -> Result<()> {
        let (report, buffers) = dispatch.bindings.split_last().expect("the report is bound");
        let words = pointer(report.memory, report.offset).cast::<AtomicU32>();
        let log = Log {
            // SAFETY: the report is an aligned allocation of this many words.
            words: unsafe { std::slice::from_raw_parts(words, report::WORDS as usize) },
            kernel: dispatch.plan.id,
        };
        let Some(entry) = dispatch.plan.cpu else {
            // SAFETY: the caller's contract is the same.
            return unsafe { interpret::run(&dispatch, log) };
        };
        let place = |bytes: &Bytes| ((bytes.memory.0 + bytes.offset) as usize, bytes.len as usize);
        self.buffers.clear();
        self.buffers.extend(buffers.iter().map(place));
        let launch = Launch {
            fields: dispatch.block,
            buffers: &self.buffers,
            grid: dispatch.blocks,
            log,
            faulted: AtomicBool::new(false),
        };
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller has validated the arguments for this kernel.
        unsafe { Self::run(&mut workers, entry, &launch) }
    }

    fn start_timer(&mut self) -> Result<Timer> {
        Ok(Timer([self.opened.elapsed().as_nanos() as u64, 0]))
    }

    unsafe fn stop_timer(&mut self, Timer([start, _]): Timer) -> Result<Duration> {
        Ok(self
            .opened
            .elapsed()
            .saturating_sub(Duration::from_nanos(start)))
    }
}
