//! Captures what a stream is given as a CUDA graph. Never launches it.

use std::ptr;

use super::context::Context;
use super::driver::Called;
use super::sys;
use crate::base::Result;

pub(super) struct Graph {
    context: Context,
    pub handle: sys::CUgraphExec,
}

// SAFETY: a graph belongs to no thread, and is launched only under the device's lock.
unsafe impl Send for Graph {}

// SAFETY: as above.
unsafe impl Sync for Graph {}

impl Graph {
    /// The graph of what `commands` gives to `stream`, which nothing else uses meanwhile.
    pub fn capture(
        context: Context,
        stream: sys::CUstream,
        commands: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        context.enter()?;
        // In the default mode, an allocation on any other thread would fail.
        let mode = sys::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream is the current context's.
        unsafe { sys::cuStreamBeginCapture_v2(stream, mode) }.called("cuStreamBeginCapture")?;
        let outcome = commands();
        let (mut graph, mut handle) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: this thread began the capture. The instance needs nothing more of the graph.
        unsafe {
            let ended = sys::cuStreamEndCapture(stream, &mut graph).called("cuStreamEndCapture");
            let made = outcome.and(ended).and_then(|()| {
                sys::cuGraphInstantiate_v2(&mut handle, graph, ptr::null_mut(), ptr::null_mut(), 0)
                    .called("cuGraphInstantiate")
            });
            if !graph.is_null() {
                let _ = sys::cuGraphDestroy(graph);
            }
            made.map(|()| Self { context, handle })
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the context is current, and nothing launches the graph again.
            let _ = unsafe { sys::cuGraphExecDestroy(self.handle) };
        }
    }
}
