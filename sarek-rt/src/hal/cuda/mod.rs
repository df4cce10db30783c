//! The CUDA back end. A queue is a stream in the device's primary context, and the driver's library is
//! loaded at run time.
//!
//! Any thread may call, with any context current, so each operation first makes its own context current.

mod context;
mod driver;
mod event;
mod function;
mod graph;
mod staging;
mod sys;
mod tensor_maps;
mod timer;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use crate::base::{Error, Result};
use crate::hal::{
    Adapter, Bytes, Commands, Dispatch, Execution, Fence, ForeignStream, GRANULE, Memory, Origin,
    Program, QUEUED_WRITE_BYTES, Queue, RecordedCommands, Timer, Transfers, downcast, downcast_mut,
};
use crate::kernel::put;
use context::Context;
use driver::Called;
use event::Event;
use function::Function;
use graph::Graph;
use staging::Staging;
pub(crate) use sys::Handle;
use timer::Events;

/// The keys of `cuLaunchKernel`'s `extra` list.
const LAUNCH_END: *mut c_void = ptr::null_mut();
const LAUNCH_BUFFER: *mut c_void = ptr::without_provenance_mut(1);
const LAUNCH_BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);

pub(super) fn adapters() -> Result<Vec<Adapter>, String> {
    let api = driver::api()?;
    let count = api.device_count().map_err(|error| error.to_string())?;
    super::adapter::usable((0..count).map(|ordinal| {
        let (card, info) = api.probe(ordinal)?;
        Ok(Adapter {
            info,
            origin: Origin::Listed(ordinal as usize),
            execution: Execution::Queued,
            open: Box::new(move |_| {
                let context = Context::primary(card)?;
                context.enter()?;
                function::load_compiler();
                Ok(Arc::new(context))
            }),
        })
    }))
}

/// A [`Memory`] is a device address.
struct Cuda {
    context: Context,
    /// Where work goes: the queue's own stream, or a user's.
    stream: sys::CUstream,
    own_stream: sys::CUstream,

    staging: Staging,
}

/// A stream that another library has made.
pub(crate) struct UserStream {
    pub handle: sys::CUstream,
    pub context: sys::CUcontext,
    /// It keeps the stream alive.
    pub _owner: Arc<dyn Send + Sync>,
}

impl ForeignStream for UserStream {
    fn attach(&self, queue: &mut dyn Queue) -> Result<()> {
        let queue = downcast_mut::<Cuda>(queue);
        if self.context != queue.context.handle {
            let why = "the stream is not in its device's primary context; use `CudaContext::new`";
            return Err(Error::Interop(why.into()));
        }
        queue.switch_to(self.handle)
    }

    fn detach(&self, queue: &mut dyn Queue) -> Result<()> {
        let queue = downcast_mut::<Cuda>(queue);
        queue.switch_to(queue.own_stream)
    }
}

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
    let offset = start % GRANULE;
    Bytes::first(Memory(start - offset), offset + len).part(offset, len)
}

impl Cuda {
    fn new(context: Context) -> Result<Self> {
        // This makes the context current.
        let staging = Staging::new(context)?;
        let mut stream = sys::NULL;
        let flags = sys::CU_STREAM_NON_BLOCKING;
        // SAFETY: the context is current.
        unsafe { sys::cuStreamCreate(&mut stream, flags) }.called("cuStreamCreate")?;
        Ok(Self {
            context,
            stream,
            own_stream: stream,

            staging,
        })
    }

    /// Makes the context current, and gives the stream that work goes to.
    #[inline]
    fn stream(&self) -> Result<sys::CUstream> {
        self.context.enter().map(|()| self.stream)
    }

    /// Sends later work to another stream, once the work so far has finished.
    fn switch_to(&mut self, stream: sys::CUstream) -> Result<()> {
        if stream != self.stream {
            self.wait()?;
            self.stream = stream;
        }
        Ok(())
    }
}

impl Transfers for Cuda {
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        if data.len() <= QUEUED_WRITE_BYTES {
            let staged = self.staging.hold(data, self.stream)?;
            // SAFETY: the staged bytes last until the copy has finished.
            return unsafe { self.upload(to, staged) };
        }
        // SAFETY: the driver copies from any memory, and `data` stays borrowed until it has finished.
        unsafe { self.upload(to, NonNull::from(data).cast())? };
        self.wait()
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        let len = to.len as usize;
        // SAFETY: both ranges are in bounds, and they do not overlap.
        unsafe { sys::cuMemcpyDtoDAsync_v2(address(to), address(from), len, self.stream()?) }
            .called("cuMemcpyDtoDAsync")
    }

    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        // SAFETY: the words are aligned and in bounds.
        unsafe { sys::cuMemsetD32Async(address(to), word, to.len as usize / 4, self.stream()?) }
            .called("cuMemsetD32Async")
    }
}

impl Queue for Cuda {
    fn allocate(&mut self, len: u64) -> Result<Memory> {
        self.context.enter()?;
        let mut address = 0;
        let size = len.next_multiple_of(GRANULE) as usize;
        // SAFETY: the context is current, and the bytes that are set are the allocation's own.
        unsafe {
            sys::cuMemAlloc_v2(&mut address, size).allocated("cuMemAlloc", len)?;
            let zeroed = sys::cuMemsetD8Async(address, 0, size, self.stream);
            let zeroed = zeroed.called("cuMemsetD8Async");
            zeroed.inspect_err(|_| self.free(Memory(address), len))?;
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

    unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        // SAFETY: the driver copies to any memory, and `out` stays borrowed until it has finished.
        unsafe { self.download(NonNull::from(out).cast(), from)? };
        self.wait()
    }

    unsafe fn upload(&mut self, to: Bytes, from: NonNull<u8>) -> Result<()> {
        let from = from.as_ptr().cast();
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address(to), from, to.len as usize, self.stream()?) }
            .called("cuMemcpyHtoDAsync")
    }

    unsafe fn download(&mut self, to: NonNull<u8>, from: Bytes) -> Result<()> {
        let to = to.as_ptr().cast();
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to, address(from), from.len as usize, self.stream()?) }
            .called("cuMemcpyDtoHAsync")
    }

    fn wait(&mut self) -> Result<()> {
        // SAFETY: the stream is the current context's.
        unsafe { sys::cuStreamSynchronize(self.stream()?) }.called("cuStreamSynchronize")
    }

    fn signal(&mut self) -> Result<Arc<dyn Fence>> {
        let mut event = Event::untimed(self.context)?;
        event.record(self.stream)?;
        Ok(Arc::new(event))
    }

    fn follow(&mut self, fence: &dyn Fence) -> Result<()> {
        // SAFETY: the event and the stream are the current context's.
        unsafe { sys::cuStreamWaitEvent(self.stream()?, downcast::<Event>(fence).handle, 0) }
            .called("cuStreamWaitEvent")
    }

    fn record(&mut self, commands: Commands<'_>) -> Result<Option<Box<dyn RecordedCommands>>> {
        // A user's stream may be the default one, which cannot capture, or in use on another thread.
        let usual = std::mem::replace(&mut self.stream, self.own_stream);
        let graph = Graph::capture(self.context, self.own_stream, || commands(self));
        self.stream = usual;
        Ok(Some(Box::new(graph?)))
    }

    unsafe fn dispatch(&mut self, program: &dyn Program, mut dispatch: Dispatch<'_>) -> Result<()> {
        self.context.enter()?;
        let function = downcast::<Function>(program);
        let shared_bytes = dispatch.shared_bytes + function.shape.overflow_bytes;
        function.allow_shared(shared_bytes)?;
        for (offset, view) in function.addresses.iter().zip(dispatch.bindings) {
            put(dispatch.block, *offset, address(*view));
        }
        if !function.shape.tensor_maps.is_empty() {
            // SAFETY: the caller's contract is the same.
            return unsafe {
                tensor_maps::launch(function, &mut dispatch, shared_bytes, self.stream)
            };
        }
        let mut size = dispatch.block.len();
        let mut extra = [
            LAUNCH_BUFFER,
            dispatch.block.as_mut_ptr().cast(),
            LAUNCH_BUFFER_SIZE,
            (&raw mut size).cast(),
            LAUNCH_END,
        ];
        let [x, y, z] = dispatch.blocks;
        let [width, height, depth] = function.shape.block;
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
}
