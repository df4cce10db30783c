//! An open CUDA device: its primary context, which is retained until the process ends.

use std::ptr::NonNull;
use std::sync::Arc;

use sarek_core::target::Target;

use super::driver::{Called, Card};
use super::{Cuda, Function, staging, sys};
use crate::base::Result;
use crate::hal::{OpenDevice, Program, Queue};
use crate::kernel::Compiled;

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub card: Card,
    pub handle: sys::CUcontext,
}

impl Context {
    pub fn primary(card: Card) -> Result<Self> {
        let mut handle = sys::NULL;
        // SAFETY: the driver has started, and gave the card's handle.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, card.handle) }
            .called("cuDevicePrimaryCtxRetain")?;
        Ok(Self { card, handle })
    }

    /// Makes the context current on this thread.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        let mut current = sys::NULL;
        // SAFETY: the context is retained for ever.
        unsafe {
            sys::cuCtxGetCurrent(&mut current).called("cuCtxGetCurrent")?;
            if current != self.handle {
                sys::cuCtxSetCurrent(self.handle).called("cuCtxSetCurrent")?;
            }
        }
        Ok(())
    }

    /// Frees one of the context's objects. That fails only once the context is lost or the driver is
    /// shutting down, and then there is nothing to free.
    pub fn release(&self, free: impl FnOnce() -> sys::CUresult) {
        _ = self.enter().map(|()| free());
    }
}

impl OpenDevice for Context {
    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Cuda::new(*self)?))
    }

    fn target(&self) -> Target {
        Target::cuda(self.card.arch)
    }

    fn load(&self, kernel: &Compiled) -> Result<Arc<dyn Program>> {
        self.enter()?;
        Ok(Arc::new(Function::load(kernel, *self)?))
    }

    fn pin(&self, len: usize) -> Result<NonNull<u8>> {
        self.enter()?;
        staging::pin(len)
    }

    unsafe fn unpin(&self, start: NonNull<u8>, _: usize) {
        // SAFETY: every copy has finished with the memory.
        self.release(|| unsafe { sys::cuMemFreeHost(start.as_ptr().cast()) });
    }
}
