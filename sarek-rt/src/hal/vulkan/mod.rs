//! The Vulkan back end. The loader is found at run time.
//!
//! | Step | Modules |
//! |---|---|
//! | list and describe devices | `instance`, `physical`, `features`, `subgroups`, `matrices`, `queues` |
//! | open a device | `logical`, `adopted`, `context`, `probe` |
//! | build a kernel | `pipeline` |
//! | allocate | `memory`, `placement` |
//! | record and submit | `ring`, `batch`, `binder`, `barrier`, `recording`, `timeline`, `timer` |
//! | copy | `transfer`, `transfer_queue`, `copier` |
//! | work around one driver | `lavapipe`, `metal` |
//!
//! A queue records commands into a batch, with a barrier between each two. It submits the batch when that
//! is full, holds enough threads to be worth starting, or is flushed or awaited.

mod adopted;
mod barrier;
mod batch;
mod binder;
mod context;
mod copier;
mod errors;
mod features;
mod fma;
mod instance;
mod lavapipe;
mod logical;
mod matrices;
mod memory;
mod metal;
mod physical;
mod pipeline;
mod placement;
mod probe;
mod queues;
mod recording;
mod ring;
mod suballocator;
mod subgroups;
#[cfg(test)]
mod tests;
mod timeline;
mod timer;
mod transfer;
mod transfer_queue;
mod validation;

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, Handle};

use crate::base::{DeviceInfo, Result};
use crate::hal::{
    Adapter, Bytes, Commands, Dispatch, Execution, Fence, GRANULE, Memory, Origin, Program, Queue,
    RecordedCommands, Timer, Transfers, downcast,
};
use crate::kernel::Compiled;
use barrier::Stage;
use batch::Usage;
use binder::Binder;
use context::Context;
use errors::Called;
use logical::Logical;
use pipeline::Shader;
use recording::Recording;
use ring::Ring;
use timeline::Point;
use timer::Timestamps;

pub use adopted::Handles;
pub(crate) use adopted::adapter;

/// Launches of this many threads together are worth starting at once.
const EAGER_THREADS: u64 = 1 << 22;

/// Whether a device's driver gives each submission only a short time, however many commands it has.
/// Linux's amdgpu resets the GPU when one takes 2 seconds. Nothing says how long a kernel will run,
/// so there each dispatch is submitted alone.
fn times_submissions(info: &DeviceInfo) -> bool {
    match info.driver.id.map(vk::DriverId::from_raw) {
        Some(vk::DriverId::MESA_RADV | vk::DriverId::AMD_OPEN_SOURCE) => true,
        Some(vk::DriverId::AMD_PROPRIETARY) => !cfg!(windows),
        _ => false,
    }
}

pub(super) fn adapters() -> Result<Vec<Adapter>, String> {
    let loader = instance::loader()?;
    // SAFETY: the instance is live.
    let handles = unsafe { loader.instance.enumerate_physical_devices() };
    let handles = handles.called("vkEnumeratePhysicalDevices");
    let handles = handles.map_err(|error| error.to_string())?;
    let mut adapters =
        super::adapter::usable(handles.into_iter().enumerate().map(|(at, handle)| {
            let (physical, info) = physical::probe(loader, handle, None)?;
            Ok(listed(physical, info, at))
        }))?;
    adapters.sort_by_key(|adapter| adapter.info.kind);
    Ok(adapters)
}

/// The adapter of the device at this position in the loader's list.
fn listed(physical: physical::Physical, info: DeviceInfo, at: usize) -> Adapter {
    Adapter {
        info,
        origin: Origin::Listed(at),
        execution: Execution::Batched,
        open: Box::new(move |info| {
            let logical = Logical::open(&physical, info)?;
            Ok(Arc::new(Context::new(physical, info, logical)?))
        }),
    }
}

/// A [`Memory`] is a `VkBuffer`.
struct Vulkan {
    info: &'static DeviceInfo,
    ring: Ring,
    /// The rings that make long awaited uploads and downloads, once there has been one.
    transfer_rings: [Option<Ring>; 2],
    binder: Binder,
    /// The kernel that makes long copies, once one has been made.
    copier: Option<Arc<Shader>>,
    /// The threads launched since work was last started on their account, or awaited.
    threads: u64,
    /// The timers that are running. They hold launches back, so as not to count the gap between
    /// two submissions.
    timers: u32,
    /// See [`times_submissions`].
    submits_singly: bool,
}

pub(crate) fn buffer(memory: Memory) -> vk::Buffer {
    vk::Buffer::from_raw(memory.0)
}

pub(crate) fn memory(buffer: vk::Buffer) -> Memory {
    Memory(buffer.as_raw())
}

impl Vulkan {
    fn open(context: Arc<Context>) -> Result<Box<dyn Queue>> {
        let mut queue = Self {
            info: context.info,
            binder: Binder::new(Arc::clone(&context))?,
            ring: Ring::new(Arc::clone(&context), context.next_queue())?,
            transfer_rings: [None, None],
            copier: None,
            threads: 0,
            timers: 0,
            submits_singly: times_submissions(context.info),
        };
        if context.target.get().is_none() {
            let target = queue.probe()?;
            let target = (context.physical.metal).map_or(target, |metal| metal.target(target));
            context.target.get_or_init(|| target);
        }
        Ok(Box::new(queue))
    }

    /// The part of a pinned buffer that starts here.
    fn pinned(&self, start: NonNull<u8>, len: u64) -> Bytes {
        let bytes = self.ring.pinned(start.addr().get(), len);
        bytes.expect("this device pinned the memory")
    }

    /// Queues a row of blocks of one of the back end's own kernels, which read no length and never
    /// report. The last binding stands in for the report.
    ///
    /// # Safety
    ///
    /// The shader is the kernel's, and the kernel stays inside the bindings.
    unsafe fn dispatch_own(
        &mut self,
        shader: &Shader,
        kernel: &Compiled,
        bindings: &[Bytes],
        blocks: u32,
    ) -> Result<()> {
        let dispatch = Dispatch {
            plan: kernel.plan(),
            block: &mut vec![0; kernel.layout().size_with_addresses() as usize],
            bindings,
            blocks: [blocks, 1, 1],
            shared_lens: &[],
            shared_bytes: 0,
        };
        // SAFETY: the caller's contract.
        unsafe { self.dispatch(shader, dispatch) }
    }

    /// Counts the threads of a command, and starts the queued work once there is enough of it.
    fn queued(&mut self, threads: u64) -> Result<()> {
        self.threads = self.threads.saturating_add(threads);
        if self.threads >= EAGER_THREADS && (self.timers == 0 || self.submits_singly) {
            self.threads = 0;
            self.ring.submit()?;
        }
        Ok(())
    }
}

impl Transfers for Vulkan {
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.ring.write(to, data) }
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.copy_in_parts(to, from) }
    }

    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.ring.fill(to, word)? };
        self.queued(to.len / 4)
    }
}

impl Queue for Vulkan {
    fn allocate(&mut self, len: u64) -> Result<Memory> {
        let len = len.next_multiple_of(GRANULE);
        let memory = memory(self.ring.allocate(len)?);
        // SAFETY: the buffer is whole words long, and nothing else has its handle.
        unsafe {
            let zeroed = self.ring.fill(Bytes::first(memory, len), 0);
            zeroed.inspect_err(|_| self.free(memory, len))?;
        }
        Ok(memory)
    }

    unsafe fn free(&mut self, memory: Memory, len: u64) {
        // SAFETY: the caller gives up the handle.
        unsafe { self.ring.discard(buffer(memory), len) };
    }

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.ring.read(from, out)? };
        self.wait()
    }

    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.copy_pinned(to, self.pinned(from, to.len), false) }
    }

    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.copy_pinned(self.pinned(to, from.len), from, true) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.timers > 0 && self.ring.context.device.adopted.is_none() {
            return Ok(());
        }
        self.threads = 0;
        self.ring.submit()
    }

    fn backlog(&self) -> usize {
        self.ring.backlog()
    }

    fn wait(&mut self) -> Result<()> {
        self.threads = 0;
        self.ring.wait()?;
        validation::check()
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        self.threads = 0;
        Ok(Arc::new(self.ring.signal()?))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        self.ring.follow(downcast::<Point>(fence).clone())
    }

    fn record(&mut self, commands: Commands<'_>) -> Result<Option<Box<dyn RecordedCommands>>> {
        if self.submits_singly {
            return Ok(None);
        }
        let recording = Recording::begin(&self.ring.context, self.ring.family)?;
        self.ring.divert(Some(recording));
        let outcome = commands(self);
        let recording = self.ring.divert(None).expect("it was just diverted");
        outcome?;
        Ok(Some(Box::new(recording.end()?)))
    }

    unsafe fn dispatch(&mut self, program: &dyn Program, mut dispatch: Dispatch<'_>) -> Result<()> {
        let plan = dispatch.plan;
        let shader = downcast::<Shader>(program);
        let descriptors = self.binder.describe(shader, &mut dispatch, self.info)?;
        let pipeline = shader.pipeline(dispatch.shared_lens);
        let pipeline = pipeline.expect("the program was built for these lengths");

        let device = shader.device();
        if plan.layout.spills() {
            let block = &dispatch.block[..plan.layout.size() as usize];
            let commands = self.ring.transfer(0)?.commands;
            // SAFETY: the block is whole words long, and the spill buffer holds the largest one.
            unsafe { device.cmd_update_buffer(commands, self.binder.spill, 0, block) };
        }
        let room = self.ring.reserve(Usage::new(1, descriptors, 0))?;
        // SAFETY: the ranges are this kernel's, and lie inside live buffers.
        unsafe { self.binder.bind(device, room, shader, pipeline)? };
        self.ring.barrier(room, Stage::Compute);
        let stage = vk::ShaderStageFlags::COMPUTE;
        let pushed = &dispatch.block[..shader.pushed_bytes as usize];
        let [x, y, z] = dispatch.blocks;
        // SAFETY: the block is that of the pipeline's layout, and the caller has checked the grid.
        unsafe {
            if !pushed.is_empty() {
                device.cmd_push_constants(room.commands, shader.layout, stage, 0, pushed);
            }
            device.cmd_dispatch(room.commands, x, y, z);
        }

        let blocks = dispatch.blocks.into_iter().map(u64::from);
        let threads = blocks.fold(plan.kernel.signature.block_size(), u64::saturating_mul);
        self.queued(match self.submits_singly {
            true => EAGER_THREADS,
            false => threads,
        })
    }

    fn start_timer(&mut self) -> Result<Box<dyn Timer>> {
        let timer = Timestamps::start(&mut self.ring)?;
        self.timers += 1;
        Ok(Box::new(timer))
    }
}
