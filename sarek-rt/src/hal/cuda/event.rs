//! CUDA events, which serve as fences and as the two ends of a timer.

use std::ffi::c_uint;

use super::{Called, Context, sys};
use crate::base::Result;
use crate::hal::Fence;

pub(super) struct Event {
    pub context: Context,
    pub handle: sys::CUevent,
}

impl Event {
    /// One that counts as reached until it is recorded.
    pub fn new(context: Context, flags: c_uint) -> Result<Self> {
        context.enter()?;
        let mut handle = sys::NULL;
        // SAFETY: the context is current.
        unsafe { sys::cuEventCreate(&mut handle, flags) }.called("cuEventCreate")?;
        Ok(Self { context, handle })
    }

    /// One that keeps no time, which is quicker.
    pub fn untimed(context: Context) -> Result<Self> {
        Self::new(context, sys::CU_EVENT_DISABLE_TIMING)
    }

    /// Becomes the point after all that one of the context's streams has been given.
    pub fn record(&mut self, stream: sys::CUstream) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the event and the stream are the current context's.
        unsafe { sys::cuEventRecord(self.handle, stream) }.called("cuEventRecord")
    }
}

impl Fence for Event {
    fn is_reached(&self) -> Result<bool> {
        self.context.enter()?;
        // SAFETY: the event is live.
        match unsafe { sys::cuEventQuery(self.handle) } {
            sys::CUresult(sys::CUDA_ERROR_NOT_READY) => Ok(false),
            other => other.called("cuEventQuery").map(|()| true),
        }
    }

    fn wait(&self) -> Result<()> {
        self.context.enter()?;
        // SAFETY: the event is live.
        unsafe { sys::cuEventSynchronize(self.handle) }.called("cuEventSynchronize")
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the driver keeps an event until the streams that name it have passed it.
        self.context
            .release(|| unsafe { sys::cuEventDestroy_v2(self.handle) });
    }
}
