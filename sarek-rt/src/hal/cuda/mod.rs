//! The CUDA back end, through a driver that is found at run time: streams in each device's
//! primary context.
//!
//! Never assumes which context is current, since any thread may call.

mod context;
mod driver;
mod event;
mod function;
mod graph;
mod staging;
mod sys;
mod timer;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use crate::base::{Error, Result};
use crate::hal::{
    Adapter, Bytes, Commands, Dispatch, Fence, Loader, Memory, Opaque, Origin, Program,
    QUEUED_WRITE_BYTES, Queue, RecordedCommands, Timer, Transfers, own, own_mut,
};
use crate::kernel::put;
use context::Context;
use driver::Called;
use event::Event;
use function::Function;
use graph::Graph;
use staging::Staging;
use timer::Events;

/// The keys of `cuLaunchKernel`'s `extra` list.
const LAUNCH_END: *mut c_void = ptr::null_mut();
const LAUNCH_BUFFER: *mut c_void = ptr::without_provenance_mut(1);
const LAUNCH_BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);

/// Allocations are whole multiples of this, so that a kernel may reach a narrow scalar through a
/// wider word that holds it.
const GRANULE: usize = 16;

pub(super) fn adapters() -> Result<Vec<Adapter>, String> {
    let api = driver::api()?;
    let count = api.device_count().map_err(|error| error.to_string())?;
    super::usable((0..count).map(|ordinal| {
        let (card, info) = api.probe(ordinal)?;
        let open = Box::new(move |_| {
            let queue = Cuda::new(Context::primary(card)?)?;
            function::load_compiler();
            Ok(Box::new(queue) as _)
        });
        let origin = Origin::Listed(ordinal as usize);
        Ok(Adapter { info, origin, open })
    }))
}

/// A [`Memory`] is a device address.
struct Cuda {
    context: Context,
    /// Where work goes: the queue's own stream, or a user's, which `adopted` then keeps alive.
    stream: sys::CUstream,
    own_stream: sys::CUstream,
    adopted: Option<Opaque>,
    staging: Staging,
}

// SAFETY: the driver's handles belong to no thread, and each operation makes the context current.
unsafe impl Send for Cuda {}

/// A stream that another library has made, as [`Queue::run_on`] takes it.
pub(crate) struct UserStream {
    pub handle: sys::CUstream,
    pub context: sys::CUcontext,
    /// It keeps the stream alive.
    pub _owner: Opaque,
}

// SAFETY: the driver's handles belong to no thread.
unsafe impl Send for UserStream {}

// SAFETY: as above.
unsafe impl Sync for UserStream {}

pub(crate) fn address(bytes: Bytes) -> sys::CUdeviceptr {
    bytes.memory.0 + bytes.offset
}

/// A queue is dropped only if its stream fails to open.
impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: the stream is the queue's own, and the driver keeps it until its work has finished.
        _ = unsafe { sys::cuStreamDestroy_v2(self.own_stream) };
    }
}

/// Another library's bytes, as part of an allocation that is aligned as Sarek's own are.
pub(crate) fn foreign(start: sys::CUdeviceptr, len: u64) -> Bytes {
    let offset = start % GRANULE as u64;
    Bytes::first(Memory(start - offset), offset + len).part(offset, len)
}

impl Cuda {
    fn new(context: Context) -> Result<Self> {
        // This makes the context current.
        let (staging, mut stream) = (Staging::new(context)?, ptr::null_mut());
        let flags = sys::CU_STREAM_NON_BLOCKING;
        // SAFETY: the context is current.
        unsafe { sys::cuStreamCreate(&mut stream, flags) }.called("cuStreamCreate")?;
        Ok(Self {
            context,
            stream,
            own_stream: stream,
            adopted: None,
            staging,
        })
    }

    #[inline]
    fn enter(&self) -> Result<()> {
        self.context.enter()
    }

    /// Queues a copy from the host, whose bytes must last until it has finished.
    unsafe fn copy_in(&mut self, to: Bytes, from: *const u8) -> Result<()> {
        // SAFETY: the context is current, and the caller vouches for both ranges.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address(to), from.cast(), to.len as usize, self.stream) }
            .called("cuMemcpyHtoDAsync")
    }
}

impl Transfers for Cuda {
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        self.enter()?;
        let is_staged = data.len() <= QUEUED_WRITE_BYTES;
        let from = match is_staged {
            true => self.staging.hold(data, self.stream)?,
            false => data.as_ptr(),
        };
        // SAFETY: the allocation has room, and the source lasts until the copy has finished.
        unsafe { self.copy_in(to, from)? };
        if is_staged { Ok(()) } else { self.wait() }
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        self.enter()?;
        let len = to.len as usize;
        // SAFETY: both ranges are in bounds, and they do not overlap.
        unsafe { sys::cuMemcpyDtoDAsync_v2(address(to), address(from), len, self.stream) }
            .called("cuMemcpyDtoDAsync")
    }

    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        self.enter()?;
        // SAFETY: the words are aligned and in bounds.
        unsafe { sys::cuMemsetD32Async(address(to), word, to.len as usize / 4, self.stream) }
            .called("cuMemsetD32Async")
    }
}

impl Queue for Cuda {
    fn fork(&mut self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self::new(self.context)?))
    }

    fn run_on(&mut self, stream: Option<Opaque>) -> Result<()> {
        let users = stream.as_deref().map(|stream| own::<UserStream>(stream));
        if users.is_some_and(|users| users.context != self.context.handle) {
            let why = "the stream is not in its device's primary context; use `CudaContext::new`";
            return Err(Error::Interop(why.into()));
        }
        let handle = users.map_or(self.own_stream, |users| users.handle);
        if handle != self.stream {
            self.wait()?;
        }
        (self.stream, self.adopted) = (handle, stream);
        Ok(())
    }

    fn loader(&self) -> Arc<dyn Loader> {
        Arc::new(self.context)
    }

    fn allocate(&mut self, len: u64) -> Result<Memory> {
        self.enter()?;
        let (mut address, size) = (0, (len as usize).next_multiple_of(GRANULE));
        // SAFETY: the context is current, and the bytes that are set are the allocation's own.
        unsafe {
            sys::cuMemAlloc_v2(&mut address, size).allocated("cuMemAlloc", len)?;
            let zeroed = sys::cuMemsetD8Async(address, 0, size, self.stream);
            zeroed
                .called("cuMemsetD8Async")
                .inspect_err(|_| self.free(Memory(address), len))?;
        }
        Ok(Memory(address))
    }

    unsafe fn free(&mut self, memory: Memory, _: u64) {
        // Waiting fails only once the context is lost or the driver is shutting down, and then
        // there is nothing to free. The next operation reports a lost context.
        if self.wait().is_ok() {
            // SAFETY: the context is current, and no work is left that could use the memory.
            let _ = unsafe { sys::cuMemFree_v2(memory.0) };
        }
    }

    fn pin(&mut self, len: usize) -> Result<NonNull<u8>> {
        self.enter()?;
        staging::pin(len)
    }

    unsafe fn unpin(&mut self, start: NonNull<u8>, _: usize) {
        // As in `free`, a failure leaves nothing to release.
        if self.enter().is_ok() {
            // SAFETY: the context is current, and every copy has finished with the host's memory.
            let _ = unsafe { sys::cuMemFreeHost(start.as_ptr().cast()) };
        }
    }

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the driver copies to any memory, and `out` stays borrowed until it has finished.
        unsafe { self.download(NonNull::from(out).cast(), from)? };
        self.wait()
    }

    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()> {
        self.enter()?;
        // SAFETY: the caller's contract is the same.
        unsafe { self.copy_in(to, from.as_ptr()) }
    }

    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()> {
        self.enter()?;
        let (to, len) = (to.as_ptr().cast(), from.len as usize);
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to, address(from), len, self.stream) }
            .called("cuMemcpyDtoHAsync")
    }

    fn wait(&mut self) -> Result<()> {
        self.enter()?;
        // SAFETY: the stream is the current context's.
        unsafe { sys::cuStreamSynchronize(self.stream) }.called("cuStreamSynchronize")
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        let mut event = Event::untimed(self.context)?;
        event.record(self.stream)?;
        Ok(Arc::new(event))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        self.enter()?;
        // SAFETY: the event and the stream are the current context's.
        unsafe { sys::cuStreamWaitEvent(self.stream, own::<Event>(fence).handle, 0) }
            .called("cuStreamWaitEvent")
    }

    fn record(&mut self, commands: Commands<'_>) -> Result<Option<RecordedCommands>> {
        // A user's stream may be the default one, which cannot capture, or in use on another thread.
        let usual = std::mem::replace(&mut self.stream, self.own_stream);
        let graph = Graph::capture(self.context, self.own_stream, || commands(self));
        self.stream = usual;
        Ok(Some(RecordedCommands(Arc::new(graph?))))
    }

    unsafe fn replay(&mut self, recording: &RecordedCommands) -> Result<()> {
        self.enter()?;
        // SAFETY: the graph is this context's, and the caller vouches for what it names.
        unsafe { sys::cuGraphLaunch(own::<Graph>(&*recording.0).handle, self.stream) }
            .called("cuGraphLaunch")
    }

    unsafe fn dispatch(&mut self, program: &Program, dispatch: Dispatch<'_>) -> Result<()> {
        self.enter()?;
        let (function, plan, block) = (own::<Function>(&*program.0), dispatch.plan, dispatch.block);
        let shared_bytes = dispatch.shared_bytes + plan.shared.overflow_bytes as u32;
        function.allow_shared(shared_bytes)?;
        for (offset, view) in function.addresses.iter().zip(dispatch.bindings) {
            put(block, *offset, address(*view));
        }
        let mut size = block.len();
        let mut extra = [
            LAUNCH_BUFFER,
            block.as_mut_ptr().cast(),
            LAUNCH_BUFFER_SIZE,
            (&raw mut size).cast(),
            LAUNCH_END,
        ];
        let ([x, y, z], [width, height, depth]) = (dispatch.blocks, plan.kernel.signature.block);
        // SAFETY: the block is laid out as the entry's parameters are, and is copied before the
        // call returns. The caller has validated the arguments and checked the limits.
        let launched = unsafe {
            sys::cuLaunchKernel(
                function.handle,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared_bytes,
                self.stream,
                ptr::null_mut(),
                extra.as_mut_ptr(),
            )
        };
        launched.called("cuLaunchKernel")
    }

    fn start_timer(&mut self) -> Result<Box<dyn Timer>> {
        Ok(Box::new(Events::start(self.context, self.stream)?))
    }

    fn stop_timer(&mut self, timer: &mut dyn Timer) -> Result<()> {
        own_mut::<Events>(timer).stop(self.stream)
    }
}
