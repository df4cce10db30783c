//! The hardware abstraction layer: what the runtime asks of a back end, and a folder for each back end.
//!
//! ```text
//! adapters() -> Adapter --open--> OpenDevice --load---> Program
//!                                     '------queue--> Queue --signal--> Fence
//! ```
//!
//! A back end must supply these methods:
//!
//! | Trait | Methods |
//! |---|---|
//! | [`OpenDevice`] | `target`, `load`, `queue` |
//! | [`Queue`], with [`Transfers`] | `allocate`, `free`, `read`, `write`, `copy`, `fill`, `dispatch`, `signal` |
//! | [`Fence`] | `is_reached`, `wait` |
//!
//! Every other method has a default that is correct on any device, and is overridden only for speed,
//! or by a back end that [batches](Execution::Batched) its work. `host` is the shortest example.
//!
//! A back end validates nothing and decodes no fault: the layers above do both. They call a queue
//! only under its device's lock.

mod adapter;
mod bytes;
mod checked;
#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod host;
#[cfg(feature = "vulkan")]
pub(crate) mod vulkan;

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sarek_core::target::{Addressing, Target};

use crate::base::{Error, Result};
use crate::kernel::{Compiled, LaunchPlan};
pub(crate) use adapter::{Adapter, Execution, Origin, adapters};
pub(crate) use bytes::{Bytes, Memory};

/// What an error says of a device that its driver has reset.
const LOST: &str = "the device stays unusable until the program ends. A GPU that drives a display \
                    is reset if one launch runs for a few seconds, so split long work into several";

/// A write of up to this many bytes is queued. A longer write may wait for earlier work.
const QUEUED_WRITE_BYTES: usize = 256 << 10;

/// GPU allocations and bindings start and end at multiples of this many bytes, so that a kernel may
/// reach a narrow scalar through a wider word that holds it.
pub(crate) const GRANULE: u64 = 16;

/// A kernel may take a view's offset for zero if the view starts at a multiple of this many bytes.
#[inline]
pub(crate) fn view_alignment(target: &Target) -> u64 {
    match target.memory.addressing {
        // The largest alignment that Vulkan may ask of a binding.
        Addressing::Bindings => 256,
        _ => GRANULE,
    }
}

/// What all of a device's streams share. Any thread may call it, with or without the device's lock.
///
/// A listed device stays open until the process ends, so nothing is torn down at exit.
pub(crate) trait OpenDevice: Send + Sync {
    /// Makes a queue. The first queue is made before any other call, so it may probe the driver.
    fn queue(&self) -> Result<Box<dyn Queue>>;

    /// What this device's kernels are lowered for.
    fn target(&self) -> Target;

    /// Builds a kernel that is within the device's limits, or says why it cannot run.
    fn load(&self, kernel: &Compiled) -> Result<Arc<dyn Program>>;

    /// Allocates `len` zero bytes of host memory for [`Queue::upload`] and [`Queue::download`]. `len`
    /// is not zero.
    fn pin(&self, len: usize) -> Result<NonNull<u8>> {
        host::allocate(len as u64)
    }

    /// Frees the `len` bytes that [`pin`](Self::pin) gave. All work has finished with them.
    unsafe fn unpin(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: `pin` allocated this many bytes.
        unsafe { host::free(start.as_ptr(), len as u64) }
    }

    /// The error that a fault record stands for, if the back end words its own faults.
    fn take_fault(&self, _record: &[u32]) -> Option<Error> {
        None
    }
}

/// A kernel that has been built for a device. Queued work must have finished with it when it is dropped.
pub(crate) trait Program: Any + Send + Sync {
    /// What a thread takes of the device, if the driver tells.
    fn footprint(&self) -> Option<Footprint> {
        None
    }

    /// Whether the program can be dispatched with these [`Dispatch::shared_lens`]. A back end may fix
    /// the lengths of shared arrays at compile time.
    fn is_built_for(&self, _shared_lens: &[u32]) -> bool {
        true
    }

    /// Builds the program for these lengths. The device's lock is not held.
    fn build_for(&self, _plan: &LaunchPlan, _shared_lens: &[u32]) -> Result<()> {
        Ok(())
    }
}

/// What each thread of a program takes.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub registers: u32,
    /// Its spills, and its arrays that are not in registers.
    pub local_bytes: u32,
}

/// One launch, or one part of a launch whose grid was split.
pub(crate) struct Dispatch<'a> {
    pub plan: &'a LaunchPlan,
    /// The argument block. The queue fills in its view offsets, or the addresses that follow it.
    pub block: &'a mut [u8],
    /// What each binding holds. The last one is the fault report.
    pub bindings: &'a [Bytes],
    /// Blocks along each axis: at least 1, and within the device's limits.
    pub blocks: [u32; 3],
    /// The scalars in each launch-sized shared array, in `SharedLayout`'s order.
    pub shared_lens: &'a [u32],
    /// The bytes in those arrays together.
    pub shared_bytes: u32,
}

/// The ways to change memory without a kernel, under [`Queue`]'s safety contract. They are a trait
/// of their own because a graph that is being recorded takes them too.
pub(crate) trait Transfers {
    /// Copies `data` to as many bytes, and has finished with `data` when it returns.
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()>;

    /// Queues a copy between two ranges of one length that do not overlap.
    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()>;

    /// Queues a fill of whole, aligned words.
    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()>;
}

/// What [`Queue::record`] captures: a closure that makes dispatches, copies and fills.
pub(crate) type Commands<'a> = &'a mut dyn FnMut(&mut dyn Queue) -> Result<()>;

/// One stream of an open device. It runs its operations in the order in which they were called. Two
/// queues share their device's memory and programs, and only [`follow`](Self::follow) orders them.
///
/// For each unsafe method, every handle must come from this device and be live, and every [`Bytes`]
/// must lie inside its allocation. No transfer is empty.
pub(crate) trait Queue: Transfers + Any + Send {
    /// Allocates `len` zero bytes, aligned for any scalar. `len` is not zero.
    fn allocate(&mut self, len: u64) -> Result<Memory>;

    /// Frees an allocation of `len` bytes, once this queue's earlier work has finished.
    unsafe fn free(&mut self, memory: Memory, len: u64);

    /// Waits for all earlier work, and fills `out` from as many bytes.
    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()>;

    /// Queues `program`, which was built for the dispatch's kernel and shared lengths. The arguments
    /// must have been validated against that kernel's signature.
    unsafe fn dispatch(&mut self, program: &dyn Program, dispatch: Dispatch<'_>) -> Result<()>;

    /// Starts all earlier work, and gives a fence that is reached when that work has finished.
    fn signal(&mut self) -> Result<Arc<dyn Fence>>;

    /// Waits for all earlier work.
    fn wait(&mut self) -> Result<()> {
        self.signal()?.wait()
    }

    /// Holds later work back until another queue's fence is reached. By default the host waits.
    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        fence.wait()
    }

    /// Queues a copy from [pinned](OpenDevice::pin) memory, which the host leaves alone until the
    /// copy has finished.
    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and pinned memory is initialised.
        unsafe { self.write(to, slice::from_raw_parts(from.as_ptr(), to.len as usize)) }
    }

    /// Queues a copy to pinned memory, under the same rule. By default the host waits.
    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()> {
        let mut out = NonNull::slice_from_raw_parts(to.cast(), from.len as usize);
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.read(from, out.as_mut()) }
    }

    /// Hands the driver the batch that the queue has been gathering, if it gathers any.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// How many flushed batches the driver has not finished.
    fn backlog(&self) -> usize {
        0
    }

    /// Captures commands without running them. With `None`, each replay queues the commands singly.
    fn record(&mut self, _commands: Commands<'_>) -> Result<Option<Box<dyn RecordedCommands>>> {
        Ok(None)
    }

    /// Starts a timer when earlier work has finished. By default the host waits, and uses its own clock.
    fn start_timer(&mut self) -> Result<Box<dyn Timer>> {
        self.wait()?;
        let start = Instant::now();
        let elapsed = None;
        Ok(Box::new(HostTimer { start, elapsed }))
    }
}

/// A point in a queue's work. Any thread may watch it, with no lock held.
pub(crate) trait Fence: Any + Send + Sync {
    /// Whether all the work before the fence has finished.
    fn is_reached(&self) -> Result<bool>;

    /// Waits until the fence is reached.
    fn wait(&self) -> Result<()>;
}

/// Commands that a queue has recorded. Queued work must have finished with them when they are dropped.
pub(crate) trait RecordedCommands: Send {
    /// Queues the commands on the queue that recorded them. All that they name must be live.
    unsafe fn replay(&self, queue: &mut dyn Queue) -> Result<()>;
}

/// Times some of a queue's work. A stopped timer must be kept until the device has passed its end,
/// or is lost.
pub(crate) trait Timer: Send {
    /// Stops the timer when the work that its queue has been given so far has finished. Call it once.
    fn stop(&mut self, queue: &mut dyn Queue) -> Result<()>;

    /// How long the device took, once the timer has stopped. It needs no lock.
    fn elapsed(&self) -> Result<Option<Duration>>;
}

/// Another library's stream, to which one of the device's queues can send its work.
pub(crate) trait ForeignStream: Send + Sync {
    /// Sends the queue's later work to this stream, which the caller keeps alive meanwhile.
    fn attach(&self, queue: &mut dyn Queue) -> Result<()>;

    /// Sends the queue's later work to the queue's own stream again.
    fn detach(&self, queue: &mut dyn Queue) -> Result<()>;
}

struct HostTimer {
    start: Instant,
    elapsed: Option<Duration>,
}

impl Timer for HostTimer {
    fn stop(&mut self, queue: &mut dyn Queue) -> Result<()> {
        queue.wait()?;
        self.elapsed = Some(self.start.elapsed());
        Ok(())
    }

    fn elapsed(&self) -> Result<Option<Duration>> {
        Ok(self.elapsed)
    }
}

const WRONG_BACKEND: &str = "a handle goes back to the back end that made it";

/// The back end's own type behind a program or a fence.
#[inline]
pub(crate) fn downcast<T: Any>(handle: &dyn Any) -> &T {
    handle.downcast_ref().expect(WRONG_BACKEND)
}

/// The back end's own type behind a queue.
fn downcast_mut<T: Any>(handle: &mut dyn Any) -> &mut T {
    handle.downcast_mut().expect(WRONG_BACKEND)
}
