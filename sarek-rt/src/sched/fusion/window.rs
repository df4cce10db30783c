//! One stream's launch window, which fuses repeated sequences as a tracing JIT compiles hot traces.
//!
//! A *run* is consecutive small launches of which no two conflict. The window counts runs, and has the
//! builder fuse those that repeat. It holds a launch back only while the held launches are a prefix of a
//! kernel that is already built, so a program with nothing to fuse is not delayed.
//!
//! ```text
//! the cache has (a, b, c):   a  held    b  held    c  one fused dispatch
//!                            a  held    d  a is dispatched alone, and then d
//! ```
//!
//! The members of a run are independent, so running them side by side gives the results of program order.

use super::{Fusion, builder};

use crate::base::{BitSet, Error, Result};
use crate::hal::Queue;
use crate::sched::{Call, Kernels, Key, MemoryAccess, PackedArgs, SMALL_BLOCKS};

/// The most launches in a run.
const MAX_RUN: usize = 32;

/// What a window needs of its device and its stream.
pub(crate) struct WindowContext<'a> {
    pub queue: &'a mut dyn Queue,
    pub kernels: &'a mut Kernels,
    pub fusion: &'a mut Fusion,
    /// What the stream's next sync or read returns. A held launch that fails is reported there.
    pub unreported: &'a mut Option<Error>,
}

#[derive(Default)]
pub(crate) struct Window {
    run: Vec<Key>,
    /// What the run's launches read and write.
    accesses: Vec<MemoryAccess>,
    /// The last launches of the run, which have not been dispatched.
    held: Vec<Key>,
    /// Their arguments. Those after them are kept for their capacity.
    arguments: Vec<PackedArgs>,
    /// The cache's kernels that begin with the held launches.
    candidates: BitSet,
}

impl Window {
    pub fn new() -> Self {
        Self {
            run: Vec::with_capacity(MAX_RUN),
            ..Self::default()
        }
    }

    #[inline]
    pub fn held(&self) -> usize {
        self.held.len()
    }

    /// Holds or dispatches the launch that was last packed for a kernel.
    ///
    /// # Safety
    ///
    /// Its arguments are valid, and its buffers stay live until the window has released it.
    #[inline]
    pub unsafe fn launch(&mut self, mut context: WindowContext<'_>, kernel: usize) -> Result<()> {
        if let Some(key) = self.join_run(&mut context, kernel) {
            let cache = &context.fusion.cache;
            if !self.held.is_empty() {
                self.candidates = cache.narrow(self.candidates, self.held(), key);
                if self.candidates.is_empty() {
                    self.release(&mut context);
                }
            }
            let cache = &context.fusion.cache;
            if self.held.is_empty() {
                self.candidates = cache.narrow(cache.usable, 0, key);
            }
            if !self.candidates.is_empty() {
                self.hold(key, &context.kernels[kernel].packed);
                if !cache.any_longer(self.candidates, self.held()) {
                    self.release(&mut context);
                }
                return Ok(());
            }
        }
        // SAFETY: the caller vouches for the arguments, and nothing is held before them.
        unsafe { context.kernels[kernel].dispatch(context.queue) }
    }

    /// Adds a launch to the run, or to a new one. A launch that can be in none ends the run.
    #[inline]
    fn join_run(&mut self, context: &mut WindowContext<'_>, kernel: usize) -> Option<Key> {
        let is_small = context.kernels[kernel].is_small_row();
        let key = is_small.then(|| context.kernels.key(kernel)).flatten();
        let call = &context.kernels[kernel];
        let explainer = context.fusion.explainer;
        let Some(key) = key else {
            explainer.say([&**call.plan()], || alone(call));
            self.end_run(context);
            return None;
        };
        let conflicts = |new: MemoryAccess| self.accesses.iter().any(|old| old.conflicts(new));
        if call.accesses().any(conflicts) {
            let why =
                "starts a new run: it shares elements with an earlier launch, and one writes them";
            explainer.say([&**call.plan()], || why);
            self.end_run(context);
        } else if self.run.len() == MAX_RUN {
            self.end_run(context);
        }
        self.run.push(key);
        self.accesses.extend(context.kernels[kernel].accesses());
        Some(key)
    }

    #[inline]
    fn hold(&mut self, key: Key, packed: &PackedArgs) {
        match self.arguments.get_mut(self.held.len()) {
            Some(spare) => spare.assign(packed),
            None => self.arguments.push(packed.clone()),
        }
        self.held.push(key);
    }

    /// Dispatches the held launches, and counts the run.
    #[inline]
    pub fn end_run(&mut self, context: &mut WindowContext<'_>) {
        if self.run.len() > 1 {
            let fusion = &mut *context.fusion;
            fusion.cache.clock += 1;
            if fusion.repeats.is_due(&self.run) {
                builder::request(fusion, context.kernels, &self.run);
            }
        }
        self.run.clear();
        self.accesses.clear();
        self.release(context);
    }

    /// Dispatches the held launches, fused where they can be. The run goes on. If one fails, the
    /// others still run.
    #[inline]
    pub fn release(&mut self, context: &mut WindowContext<'_>) {
        let mut at = 0;
        while at < self.held.len() {
            if let Some(len) = self.dispatch_fused(context, at) {
                at += len;
                continue;
            }
            let kernel = &context.kernels[self.held[at].kernel()].kernel;
            // SAFETY: `launch` was promised that the arguments are valid and live.
            if let Err(error) = unsafe { kernel.dispatch(context.queue, &mut self.arguments[at]) } {
                context.unreported.get_or_insert(error);
            }
            at += 1;
        }
        self.held.clear();
    }

    /// Runs as many of the held launches from `at` on as one kernel can, and counts them.
    #[inline]
    fn dispatch_fused(&mut self, context: &mut WindowContext<'_>, at: usize) -> Option<usize> {
        let fusion = &mut *context.fusion;
        let (slot, len) = fusion.cache.longest(&self.held[at..])?;
        let fused = fusion.cache.use_slot(slot);
        let members = &mut self.arguments[at..at + len];
        fused.pack(|member| &members[member]);
        let listeners = members.iter_mut().filter_map(|it| it.listener.take());
        fused.call.packed.listener = listeners.reduce(|first, _| first);
        // SAFETY: the members are valid, live and independent, and are those of the kernel.
        if let Err(error) = unsafe { fused.call.dispatch(context.queue) } {
            let why = || format!("its members run singly, since {error}");
            fusion.explainer.say([&**fused.call.plan()], why);
            fusion.cache.usable = fusion.cache.usable.without(slot);
            return None;
        }
        fusion.stats.launches += len as u64;
        fusion.stats.dispatches += 1;
        Some(len)
    }
}

/// Why a launch is in no run.
fn alone(call: &Call) -> String {
    let why = if call.is_small_row() {
        "it has had too many sets of `#[shared]` lengths".into()
    } else if call.plan().has_tiles {
        "it has tiles".into()
    } else if call.is_large() {
        format!("it has more than {SMALL_BLOCKS} blocks")
    } else if matches!(call.packed.blocks, [_, 1, 1]) {
        "one of its buffers is near the device's limit".into()
    } else {
        "its grid has more than one dimension".into()
    };
    format!("runs at once, since {why}")
}
