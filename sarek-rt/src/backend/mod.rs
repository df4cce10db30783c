//! What the runtime asks of a back end.
//!
//! A back end never validates an argument, decodes a report or takes a lock: the layers above have
//! done so. It runs its operations in the order in which they were called.

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "vulkan")]
mod vulkan;

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::time::Duration;

use crate::{Args, Backend, Compiled, DeviceInfo, Result};

/// A device that a back end has found, and not opened yet.
pub(crate) struct Adapter {
    pub info: DeviceInfo,
    pub open: Open,
}

type Open = Box<dyn Fn(&'static DeviceInfo) -> Result<Box<dyn Engine>> + Send + Sync>;

/// The devices of one back end, or the reason that it has none.
pub(crate) fn adapters(backend: Backend) -> Result<Vec<Adapter>, String> {
    match backend {
        #[cfg(feature = "cuda")]
        Backend::Cuda => cuda::adapters(),
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => vulkan::adapters(),
        #[cfg(feature = "cpu")]
        Backend::Cpu => Ok(vec![cpu::adapter()]),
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
        ([], []) => Err("the driver lists none".into()),
        ([], _) => Err(reasons.join("; ")),
        _ => Ok(usable),
    }
}

/// An allocation, by its engine's own handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory(pub u64);

/// A kernel that an engine has loaded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Program(pub usize);

/// A running timer, by its engine's own handles.
#[derive(Debug)]
pub(crate) struct Timer(pub [u64; 2]);

/// Some bytes of an allocation.
#[derive(Clone, Copy, Debug)]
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

/// A write of up to this many bytes is queued. A longer one may wait for earlier work.
pub(crate) const QUEUED_WRITE_BYTES: usize = 256 << 10;

/// One launch, or one part of a split one.
pub(crate) struct Dispatch<'a> {
    pub kernel: &'a Compiled,
    pub args: &'a Args,
    /// The block of arguments. Its view offsets, and the room for addresses after it, are the
    /// engine's to fill.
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

/// An open device. It lives until the process ends, so nothing is torn down at exit.
///
/// For each unsafe method, every handle must come from this engine and not have been released, and
/// every [`Bytes`] must lie inside its allocation. No transfer is empty.
pub(crate) trait Engine: Send {
    /// Allocates `len` zero bytes, aligned for any scalar. `len` is not zero.
    fn allocate(&mut self, len: u64) -> Result<Memory>;

    /// Releases an allocation of `len` bytes, once earlier work has finished with it.
    unsafe fn free(&mut self, memory: Memory, len: u64);

    /// Allocates `len` zero bytes of host memory that the device reaches directly. `len` is not
    /// zero.
    fn pin(&mut self, len: usize) -> Result<NonNull<u8>>;

    /// Releases the `len` bytes that [`Engine::pin`] gave.
    unsafe fn unpin(&mut self, start: NonNull<u8>, len: usize);

    /// Copies `data` to as many bytes, and has finished with `data` when it returns.
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()>;

    /// Waits for all earlier work, and fills `out` from as many bytes.
    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()>;

    /// Queues a copy between two ranges of one length that do not overlap.
    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()>;

    /// Queues the setting of whole, aligned words.
    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()>;

    /// Waits for all earlier work.
    fn wait(&mut self) -> Result<()>;

    /// Prepares a kernel that is within the device's limits, or says why it cannot run.
    fn load(&mut self, kernel: &Compiled) -> Result<Program>;

    /// Queues `program`, which was loaded from the dispatch's kernel. The arguments must have been
    /// validated against that kernel's signature.
    unsafe fn dispatch(&mut self, program: Program, dispatch: Dispatch<'_>) -> Result<()>;

    /// Starts timing when earlier work has finished.
    fn start_timer(&mut self) -> Result<Timer>;

    /// Waits for all earlier work, and says how long the device took since the timer started.
    unsafe fn stop_timer(&mut self, timer: Timer) -> Result<Duration>;
}
