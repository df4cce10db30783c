//! Sarek on your own [`cudarc`] stream and memory, and your buffers in cuBLAS, NCCL and their kin.
//!
//! It needs the cargo feature `cudarc`. No element is copied.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

pub use cudarc;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};

use super::plain_bytes;
use crate::api::{Buffer, Device, Owner, Region, Slice, capture};
use crate::base::{Backend, Error, Rejected, Result};
use crate::element::Element;
use crate::hal::cuda::{Handle, UserStream, address, foreign};
use crate::hal::{Bytes, Origin};
use crate::sched::{Effect, MemoryAccess};

/// The handle that means a different stream on each thread.
const PER_THREAD: usize = 2;

/// A cudarc stream as one of Sarek's. It dereferences to a [`Device`], as a
/// [`Stream`](crate::Stream) does.
///
/// Each launch has reached the stream when it returns, so it is in order with your own calls.
#[derive(Clone, Debug)]
pub struct Stream {
    device: Device,
    raw: Arc<CudaStream>,
}

impl Deref for Stream {
    type Target = Device;
    fn deref(&self) -> &Device {
        &self.device
    }
}

impl Stream {
    /// Adopts a stream of a device's primary context, which is what `CudaContext::new` gives.
    pub fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        if stream.cu_stream().addr() == PER_THREAD {
            let why = "the per-thread stream differs on each thread; use `new_stream` or `default_stream`";
            return Err(Error::Interop(why.into()));
        }
        let ordinal = stream.context().ordinal();
        let mut devices = Backend::Cuda.devices()?.into_iter();
        let device = devices.find(|device| device.origin() == Origin::Listed(ordinal));
        let device = device
            .ok_or_else(|| Error::Interop(format!("Sarek cannot use CUDA device {ordinal}")))?;
        let users = UserStream {
            handle: Handle(stream.cu_stream().cast()),
            context: Handle(stream.context().cu_ctx().cast()),
            _owner: Arc::clone(stream) as _,
        };
        let lease = device.scheduler()?.open_stream(Some(Arc::new(users)))?;
        Ok(Self {
            device: device.with_lease(lease),
            raw: Arc::clone(stream),
        })
    }

    /// Makes a buffer of a slice that was allocated on this stream. The buffer owns it, and
    /// [`export`](Self::export) gives it back.
    pub fn import<T: Element + Send + Sync>(
        &self,
        mut value: CudaSlice<T>,
    ) -> Result<Buffer<T>, Rejected<CudaSlice<T>>> {
        let bytes = if **value.stream() == *self.raw {
            let start = value.device_ptr_mut(&self.raw).0;
            self.receive::<T>(start, value.len())
        } else {
            let why = "the slice was allocated on another stream";
            Err(Error::Interop(why.into()))
        };
        match bytes {
            Ok(bytes) => Ok(Buffer::foreign(self, bytes, value.len(), Box::new(value))),
            Err(error) => Err(Rejected::new(error, value)),
        }
    }

    /// Makes a buffer of `len` elements at a device address, which it never frees.
    ///
    /// # Safety
    ///
    /// The elements are memory of this device, and part of no other buffer. They stay allocated
    /// until the buffer has been dropped and this stream has run all that was queued by then. Until
    /// then, others use them only under a [loan](Self::lend_mut).
    pub unsafe fn import_raw<T: Element>(
        &self,
        start: CUdeviceptr,
        len: usize,
    ) -> Result<Buffer<T>> {
        let bytes = self.receive::<T>(start, len)?;
        Ok(Buffer::foreign(self, bytes, len, Box::new(())))
    }

    /// Checks another library's elements, and counts the stream's work so far as writing them.
    fn receive<T: Element>(&self, start: CUdeviceptr, len: usize) -> Result<Bytes> {
        let bytes = foreign(start, plain_bytes::<T>(len)?);
        let align = T::SHAPE.align;
        if !start.is_multiple_of(align) {
            let ty = T::ty();
            let why = format!("address {start:#x} is not a multiple of {align}, as `{ty}` needs");
            return Err(Error::Interop(why));
        }
        self.scheduler()?
            .hand_over(self.stream_id(), MemoryAccess::write(bytes))?;
        Ok(bytes)
    }

    /// Gives back the slice of an imported buffer. Work on the slice's stream follows all of Sarek's.
    pub fn export<T: Element + Send + Sync>(
        &self,
        buffer: Buffer<T>,
    ) -> Result<CudaSlice<T>, Rejected<Buffer<T>>> {
        let owner = buffer.into_owner(|owner: &Owner| owner.is::<CudaSlice<T>>())?;
        let mut slice: CudaSlice<T> = *owner.downcast().expect("its type was checked");
        // cudarc makes its other streams wait for the last write that it knows of.
        let stream = Arc::clone(slice.stream());
        drop(slice.device_ptr_mut(&stream));
        Ok(slice)
    }

    /// Lends any of the device's buffers to calls that read it, such as cuBLAS's.
    pub fn lend<'a, T: Element>(&self, slice: &'a Slice<T>) -> Result<Lent<&'a Slice<T>>> {
        self.loan(slice, false)
    }

    /// Lends one to calls that write it.
    pub fn lend_mut<'a, T: Element>(
        &self,
        slice: &'a mut Slice<T>,
    ) -> Result<Lent<&'a mut Slice<T>>> {
        self.loan(slice, true)
    }

    fn loan<T: Element, B>(&self, slice: &Slice<T>, writes: bool) -> Result<Lent<B>> {
        capture::refuse("a loan to cudarc")?;
        self.check_owns("buffer", slice.device())?;
        plain_bytes::<T>(slice.len())?;
        let lent = Lent {
            stream: self.clone(),
            region: slice.region().clone(),
            writes,
            borrow: PhantomData,
        };
        lent.hand_over()?;
        Ok(lent)
    }
}

/// A buffer on loan to cudarc: a [`DevicePtr`], and a [`DevicePtrMut`] if the borrow `B` is mutable.
///
/// Calls that take it follow Sarek's earlier work on the elements, and once it is dropped, Sarek's
/// later work follows them. A call on another stream than the lender waits for that stream.
pub struct Lent<B> {
    stream: Stream,
    region: Region,
    writes: bool,
    borrow: PhantomData<B>,
}

impl<B> Lent<B> {
    fn hand_over(&self) -> Result<()> {
        let access = MemoryAccess {
            bytes: self.region.bytes(),
            writes: self.writes,
        };
        let stream = self.stream.stream_id();
        let mut sched = self.stream.scheduler()?;
        let account = sched.account(stream)?;
        sched.hand_over(stream, access)?;
        (sched.ledger).track(account, Effect::Update, std::iter::once(access));
        Ok(())
    }

    fn pointer<'a>(&self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let other = Some(stream).filter(|stream| **stream != *self.stream.raw);
        if let Some(other) = other {
            other.context().record_err(other.join(&self.stream.raw));
        }
        (address(self.region.bytes()), SyncOnDrop::Sync(other))
    }
}

impl<B> Drop for Lent<B> {
    fn drop(&mut self) {
        // A device that has failed says so again when it is next used.
        _ = self.hand_over();
    }
}

impl<B> std::fmt::Debug for Lent<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.region.debug::<B>("Lent", f)
    }
}

impl<T, B: Deref<Target = Slice<T>>> DeviceSlice<T> for Lent<B> {
    fn len(&self) -> usize {
        self.region.len as usize
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream.raw
    }
}

impl<T, B: Deref<Target = Slice<T>>> DevicePtr<T> for Lent<B> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}

impl<T> DevicePtrMut<T> for Lent<&mut Slice<T>> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.pointer(stream)
    }
}
