//! What the runtime asks of a back end.
//!
//! A back end never validates an argument, decodes a report or takes the device's lock: the layers
//! above have done so. A queue runs its operations in the order in which they were called.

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
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::base::{Backend, DeviceInfo, Error, Result};
use crate::kernel::{Compiled, LaunchPlan};

/// A device that a back end has found, and not opened yet.
pub(crate) struct Adapter {
    pub info: DeviceInfo,
    pub origin: Origin,
    pub open: Open,
}

/// Where an adapter comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// This position in its driver's list.
    Listed(usize),
    /// A user's own device, which no thread of Sarek's may touch.
    Adopted,
}

type Open = Box<dyn Fn(&'static DeviceInfo) -> Result<Box<dyn Queue>> + Send + Sync>;

/// The devices of one back end, or the reason that it has none.
pub(crate) fn adapters(backend: Backend) -> Result<Vec<Adapter>, String> {
    match backend {
        #[cfg(feature = "cuda")]
        Backend::Cuda => cuda::adapters(),
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => vulkan::adapters(),
        #[cfg(feature = "cpu")]
        Backend::Cpu => Ok(vec![cpu::adapter()]),
        Backend::Checked => Ok(checked::adapters()),
        #[allow(unreachable_patterns, reason = "every feature may be on")]
        _ => Err(format!(
            "Sarek was built without its `{}` feature",
            backend.name()
        )),
    }
}

/// The devices that Sarek can use, or why it can use none of those that a driver lists.
fn usable(listed: impl Iterator<Item = Result<Adapter>>) -> Result<Vec<Adapter>, String> {
    let mut reasons = Vec::new();
    let usable =
        listed.filter_map(|each| each.map_err(|error| reasons.push(error.to_string())).ok());
    let usable: Vec<_> = usable.collect();
    match (&usable[..], &reasons[..]) {
        ([], []) => {
            Err("the driver lists none; check that this process is allowed to see the GPU".into())
        }
        ([], _) => Err(reasons.join("; ")),
        _ => Ok(usable),
    }
}

/// An allocation, by its queue's own handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory(pub u64);

/// Something that only its back end understands, and that is released when it is dropped.
pub(crate) type Opaque = Arc<dyn Any + Send + Sync>;

/// A kernel that a [`Loader`] has loaded. Queued work must have finished with it when it is dropped.
#[derive(Clone)]
pub(crate) struct Program(pub Opaque);

/// Commands that a queue has recorded, under the same rule.
pub(crate) struct RecordedCommands(pub Opaque);

/// What a back end made of one of those.
#[inline]
pub(crate) fn own<T: Any>(opaque: &dyn Any) -> &T {
    let own = opaque.downcast_ref();
    own.expect("a handle goes back to the back end that made it")
}

/// The same, to be changed.
fn own_mut<T: Any>(opaque: &mut dyn Any) -> &mut T {
    let own = opaque.downcast_mut();
    own.expect("a handle goes back to the back end that made it")
}

/// Some bytes of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bytes {
    pub memory: Memory,
    pub offset: u64,
    pub len: u64,
}

impl Bytes {
    /// The first `len` bytes of an allocation.
    pub fn first(memory: Memory, len: u64) -> Self {
        let offset = 0;
        Self {
            memory,
            offset,
            len,
        }
    }

    /// Whether they have a byte in common.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.memory == other.memory
            && self.offset.max(other.offset)
                < (self.offset + self.len).min(other.offset + other.len)
    }

    /// The shortest range that holds both, which are in one allocation.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        let offset = self.offset.min(other.offset);
        let len = (self.offset + self.len).max(other.offset + other.len) - offset;
        Self {
            offset,
            len,
            ..self
        }
    }

    /// What is left of these bytes without `other`: up to two ranges.
    pub fn minus(self, other: Self) -> impl Iterator<Item = Self> {
        let (mut before, mut after) = (self.len, 0);
        if self.overlaps(other) {
            before = other.offset.saturating_sub(self.offset);
            after = (self.offset + self.len).saturating_sub(other.offset + other.len);
        }
        let parts = [self.part(0, before), self.part(self.len - after, after)];
        parts.into_iter().filter(|part| part.len > 0)
    }

    /// The `len` of these bytes that start at `start`.
    pub fn part(self, start: u64, len: u64) -> Self {
        assert!(start <= self.len && len <= self.len - start);
        let (memory, offset) = (self.memory, self.offset + start);
        Self {
            memory,
            offset,
            len,
        }
    }
}

/// What an error says of a device that its driver has reset.
const LOST: &str = "the device stays unusable until the program ends. A GPU that drives a display \
                    is reset if one launch runs for a few seconds, so split long work into several";

/// A write of up to this many bytes is queued. A longer one may wait for earlier work.
pub(crate) const QUEUED_WRITE_BYTES: usize = 256 << 10;

/// One launch, or one part of a split one.
pub(crate) struct Dispatch<'a> {
    pub plan: &'a LaunchPlan,
    /// The block of arguments. Its view offsets, and the room for addresses after it, are the
    /// queue's to fill.
    pub block: &'a mut [u8],
    /// What each binding holds, up to and including the report.
    pub bindings: &'a [Bytes],
    /// Blocks along each axis: at least 1, and within the device's limits.
    pub blocks: [u32; 3],
    /// The scalars in each launch-sized shared array, in `SharedLayout`'s order.
    pub shared_lens: &'a [u32],
    /// The bytes in those arrays together.
    pub shared_bytes: u32,
}

/// Builds kernels for one device, on any thread and with no lock held.
pub(crate) trait Loader: Send + Sync {
    /// Prepares a kernel that is within the device's limits, or says why it cannot run.
    fn load(&self, kernel: &Compiled) -> Result<Program>;

    /// The same for a kernel that was fused for this device, without holding up launches on other threads.
    fn load_aside(&self, kernel: &Compiled) -> Result<Program> {
        self.load(kernel)
    }

    /// What a Vulkan device's shaders are compiled for. Any other device has none of its faults.
    fn shader_target(&self) -> sarek_core::target::Target {
        sarek_core::target::Target::VULKAN
    }
}

/// A point in a queue's work, which any thread may watch with no lock held.
pub(crate) trait Fence: Any + Send + Sync {
    /// Whether all the work before it has finished.
    fn is_reached(&self) -> Result<bool>;

    /// Waits until it has.
    fn wait(&self) -> Result<()>;
}

/// A stretch of a queue's work, which any thread may watch with no lock held. Once it has been
/// stopped, it is kept until the device has passed its end or is lost.
pub(crate) trait Timer: Any + Send {
    /// How long the device took over the stretch, if that has finished.
    fn elapsed(&self) -> Result<Option<Duration>>;
}

/// The timer of a queue that has finished each operation when it returns.
struct HostTimer(Instant, Option<Duration>);

impl Timer for HostTimer {
    fn elapsed(&self) -> Result<Option<Duration>> {
        Ok(self.1)
    }
}

/// The ways to change memory without a kernel. They have the contract of a [`Queue`]'s methods.
pub(crate) trait Transfers {
    /// Copies `data` to as many bytes, and has finished with `data` when it returns.
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()>;

    /// Queues a copy between two ranges of one length that do not overlap.
    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()>;

    /// Queues the setting of whole, aligned words.
    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()>;
}

/// What [`Queue::record`] captures: dispatches, copies and fills.
pub(crate) type Commands<'a> = &'a mut dyn FnMut(&mut dyn Queue) -> Result<()>;

/// One stream of an open device. Its siblings share its memory and programs, and run in no order
/// with it but what [`Queue::follow`] gives. A listed device's queues live until the process
/// ends, so nothing is torn down at exit.
///
/// For each unsafe method, every handle must come from this device and not have been released, and
/// every [`Bytes`] must lie inside its allocation. No transfer is empty.
pub(crate) trait Queue: Transfers + Send {
    /// Makes a sibling.
    fn fork(&mut self) -> Result<Box<dyn Queue>>;

    /// Makes later work go to a user's own stream, or with `None` to the queue's.
    fn run_on(&mut self, _stream: Option<Opaque>) -> Result<()> {
        Ok(())
    }

    /// What builds this device's kernels.
    fn loader(&self) -> Arc<dyn Loader>;

    /// Allocates `len` zero bytes, aligned for any scalar. `len` is not zero.
    fn allocate(&mut self, len: u64) -> Result<Memory>;

    /// Releases an allocation of `len` bytes, once this queue's earlier work has finished.
    unsafe fn free(&mut self, memory: Memory, len: u64);

    /// Allocates `len` zero bytes of host memory that the device reaches directly. `len` is not
    /// zero.
    fn pin(&mut self, len: usize) -> Result<NonNull<u8>>;

    /// Releases the `len` bytes that [`Queue::pin`] gave, with which all work has finished.
    unsafe fn unpin(&mut self, start: NonNull<u8>, len: usize);

    /// Waits for all earlier work, and fills `out` from as many bytes.
    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()>;

    /// Queues a copy from pinned memory, which the host leaves alone until it has finished.
    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()>;

    /// Queues a copy to pinned memory, under the same rule.
    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()>;

    /// Queues `program`, which was loaded from the dispatch's kernel. The arguments must have been
    /// validated against that kernel's signature.
    unsafe fn dispatch(&mut self, program: &Program, dispatch: Dispatch<'_>) -> Result<()>;

    /// The fault that a report's record stands for, if the queue keeps its faults itself.
    fn take_fault(&mut self, _record: &[u32]) -> Option<Error> {
        None
    }

    /// Hands the driver any work that the queue has been gathering.
    fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// How many gathered batches the driver has not finished.
    fn backlog(&self) -> usize {
        0
    }

    /// Waits for all earlier work.
    fn wait(&mut self) -> Result<()>;

    /// Starts all earlier work, and gives the point at which it ends.
    fn signal(&mut self) -> Result<Arc<dyn Fence>>;

    /// Holds later work back until a sibling's fence is reached. The host does not wait.
    fn follow(&mut self, fence: &dyn Fence) -> Result<()>;

    /// Captures commands without running them. A queue that must be given them singly, or would
    /// gain nothing, gives `None`.
    fn record(&mut self, commands: Commands<'_>) -> Result<Option<RecordedCommands>>;

    /// Queues what this queue recorded. All that it names must be live.
    unsafe fn replay(&mut self, recording: &RecordedCommands) -> Result<()>;

    /// Starts timing when earlier work has finished. The host's clock is the default.
    fn start_timer(&mut self) -> Result<Box<dyn Timer>> {
        Ok(Box::new(HostTimer(Instant::now(), None)))
    }

    /// Stops a timer of this queue's, once, when earlier work has finished. The host does not wait.
    fn stop_timer(&mut self, timer: &mut dyn Timer) -> Result<()> {
        let HostTimer(start, elapsed) = own_mut(timer);
        *elapsed = Some(start.elapsed());
        Ok(())
    }
}
