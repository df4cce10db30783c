//! A device's primary context, which is retained for ever. Never queues work.

use std::ptr;
use std::sync::Arc;

use super::driver::{Called, Card};
use super::function::Function;
use super::sys;
use crate::base::Result;
use crate::hal::{Loader, Program};
use crate::kernel::Compiled;

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub card: Card,
    pub handle: sys::CUcontext,
}

// SAFETY: a context belongs to no thread.
unsafe impl Send for Context {}

// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn primary(card: Card) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the driver has started, and gave the card's handle.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, card.handle) }
            .called("cuDevicePrimaryCtxRetain")?;
        Ok(Self { card, handle })
    }

    /// Makes the context current on this thread.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        let mut current = ptr::null_mut();
        // SAFETY: the context is retained for ever.
        unsafe {
            sys::cuCtxGetCurrent(&mut current).called("cuCtxGetCurrent")?;
            if current != self.handle {
                sys::cuCtxSetCurrent(self.handle).called("cuCtxSetCurrent")?;
            }
        }
        Ok(())
    }
}

impl Loader for Context {
    fn load(&self, kernel: &Compiled) -> Result<Program> {
        self.enter()?;
        Ok(Program(Arc::new(Function::load(kernel, *self)?)))
    }

    fn load_aside(&self, kernel: &Compiled) -> Result<Program> {
        self.enter()?;
        Ok(Program(Arc::new(Function::load_aside(kernel, *self)?)))
    }
}
