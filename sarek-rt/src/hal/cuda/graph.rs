//! Records commands as a CUDA graph, by stream capture, and replays that graph.

use std::ptr;

use super::{Called, Context, Cuda, sys};
use crate::base::Result;
use crate::hal::{Queue, RecordedCommands, downcast_mut};

pub(super) struct Graph {
    context: Context,
    handle: sys::CUgraphExec,
}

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
        let mut graph = sys::NULL;
        let mut handle = sys::NULL;
        // SAFETY: this thread began the capture. The instance needs nothing more of the graph.
        unsafe {
            let ended = sys::cuStreamEndCapture(stream, &mut graph).called("cuStreamEndCapture");
            let made = outcome.and(ended).and_then(|()| {
                sys::cuGraphInstantiate_v2(&mut handle, graph, ptr::null_mut(), ptr::null_mut(), 0)
                    .called("cuGraphInstantiate")
            });
            if graph != sys::NULL {
                let _ = sys::cuGraphDestroy(graph);
            }
            made.map(|()| Self { context, handle })
        }
    }
}

impl RecordedCommands for Graph {
    unsafe fn replay(&self, queue: &mut dyn Queue) -> Result<()> {
        let stream = downcast_mut::<Cuda>(queue).stream()?;
        // SAFETY: the graph is the stream's context's, and the caller vouches for what it names.
        unsafe { sys::cuGraphLaunch(self.handle, stream) }.called("cuGraphLaunch")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the context is current, and nothing launches the graph again.
        self.context
            .release(|| unsafe { sys::cuGraphExecDestroy(self.handle) });
    }
}
