//! A launch as a device takes it: a loaded kernel and packed arguments. Never keeps a buffer alive.

use std::sync::Arc;

use crate::api::{Packed, put};
use crate::base::{DeviceInfo, Result, split_grid};
use crate::hal::{Bytes, Dispatch, Engine, Program};
use crate::kernel::{Compiled, Plan};
use crate::sched::Subject;

/// A launch of at most this many blocks may be fused with its neighbours. A larger one takes longer
/// to run than to launch.
pub(crate) const SMALL_BLOCKS: u32 = 1024;

/// Some bytes that an operation reads or writes. An atomic is a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Touch {
    pub bytes: Bytes,
    pub writes: bool,
}

impl Touch {
    pub fn read(bytes: Bytes) -> Self {
        let writes = false;
        Self { bytes, writes }
    }

    pub fn write(bytes: Bytes) -> Self {
        let writes = true;
        Self { bytes, writes }
    }

    /// Whether the order of the two matters.
    #[inline]
    pub fn conflicts(self, other: Self) -> bool {
        self.bytes.overlaps(other.bytes) && (self.writes || other.writes)
    }
}

/// A kernel on one device.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub plan: Arc<Plan>,
    program: Program,
    info: &'static DeviceInfo,
}

impl Loaded {
    /// Queues the kernel, and times it if anyone listens.
    ///
    /// # Safety
    ///
    /// The engine is this device's, and `packed` holds valid arguments whose buffers are live.
    #[inline]
    pub unsafe fn dispatch(&self, engine: &mut dyn Engine, packed: &mut Packed) -> Result<()> {
        let Some(listener) = packed.listener.take() else {
            // SAFETY: the caller's contract is the same.
            return unsafe { self.dispatch_parts(engine, packed) };
        };
        let subject = Subject::Launch(Arc::clone(&self.plan), packed.blocks);
        // SAFETY: as above.
        listener.time(subject, engine, &mut |engine| unsafe {
            self.dispatch_parts(engine, packed)
        })
    }

    /// Queues the kernel in as many parts as the device needs, under the same contract.
    #[inline(always)]
    unsafe fn dispatch_parts(&self, engine: &mut dyn Engine, packed: &mut Packed) -> Result<()> {
        for part in split_grid(packed.blocks, self.info.limits.dispatch) {
            for &(axis, offset) in &self.plan.block_bases {
                put(&mut packed.block, offset, part.base[axis]);
            }
            let dispatch = Dispatch {
                plan: &self.plan,
                block: &mut packed.block,
                bindings: &packed.bindings,
                blocks: part.blocks,
                shared_lens: &packed.shared_lens,
                shared_bytes: packed.shared_bytes,
            };
            // SAFETY: the program is the plan's, and the caller vouches for the rest.
            unsafe { engine.dispatch(&self.program, dispatch)? };
        }
        Ok(())
    }
}

/// A kernel with one set of arguments.
#[derive(Clone)]
pub(crate) struct Call {
    pub kernel: Loaded,
    pub packed: Packed,
}

impl Call {
    /// A kernel and the program that was loaded from it. Its arguments are still to be packed.
    pub fn new(kernel: &Compiled, program: Program, info: &'static DeviceInfo) -> Self {
        let plan = Arc::clone(kernel.plan());
        Self {
            packed: Packed::new(&plan),
            kernel: Loaded {
                plan,
                program,
                info,
            },
        }
    }

    #[inline]
    pub fn plan(&self) -> &Arc<Plan> {
        &self.kernel.plan
    }

    /// What it does to each of its buffers, in binding order.
    #[inline]
    pub fn touches(&self) -> impl Iterator<Item = Touch> + Clone {
        let buffers = self.packed.bindings.iter().zip(&self.plan().writes);
        buffers.map(|(&bytes, &writes)| match bytes.len {
            // Vulkan binds the allocation even for an empty view, so that must outlast the launch.
            0 => Touch::read(Bytes::first(bytes.memory, 1)),
            _ => Touch { bytes, writes },
        })
    }

    /// Whether it has more blocks than a small launch.
    #[inline]
    pub fn is_large(&self) -> bool {
        let blocks = self.packed.blocks.into_iter();
        blocks.fold(1, u32::saturating_mul) > SMALL_BLOCKS
    }

    /// Whether its grid is small and lies along x, and its buffers are far from the device's limit.
    /// Only such a launch goes side by side with others.
    #[inline]
    pub fn is_small_row(&self) -> bool {
        let most = self.kernel.info.limits.binding_bytes / 2;
        matches!(self.packed.blocks, [..=SMALL_BLOCKS, 1, 1])
            && self.packed.bindings.iter().all(|view| view.len <= most)
    }

    /// # Safety
    ///
    /// As for [`Loaded::dispatch`].
    #[inline]
    pub unsafe fn dispatch(&mut self, engine: &mut dyn Engine) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.kernel.dispatch(engine, &mut self.packed) }
    }
}
