//! [`Call`]: a launch as the scheduler handles it, which is a loaded kernel and its packed arguments.
//!
//! A call names its buffers by byte range and does not own them. The scheduler's ordering, or the graph
//! that holds the call, keeps that memory from being reused too soon.

use std::sync::Arc;

use crate::base::{DeviceInfo, Result, exit, split_grid};
use crate::hal::{Bytes, Dispatch, Footprint, OpenDevice, Program, Queue};
use crate::kernel::{Compiled, InputSource, LaunchPlan, put};
use crate::sched::{Listener, Specializer, Subject};

/// A launch of at most this many blocks may be fused with its neighbours. A larger one takes longer
/// to run than to launch.
pub(crate) const SMALL_BLOCKS: u32 = 1024;

/// Some bytes that an operation reads or writes. An atomic is a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryAccess {
    pub bytes: Bytes,
    pub writes: bool,
}

impl MemoryAccess {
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

/// One launch's grid and arguments.
#[derive(Clone)]
pub(crate) struct PackedArgs {
    /// A field that nothing writes on this device stays zero.
    pub block: Vec<u8>,
    /// `Layout` numbers the buffers in declaration order, and then the report.
    pub bindings: Vec<Bytes>,
    pub shared_lens: Vec<u32>,
    /// The bytes in all launch-sized shared arrays.
    pub shared_bytes: u32,
    /// The blocks along each axis that the launch asked for.
    pub grid: [u32; 3],
    /// The blocks that the kernel runs, which are fewer if a thread takes several `#[each]` elements.
    pub blocks: [u32; 3],
    /// Whether a specialised variant may run in the kernel's place.
    pub may_specialize: bool,
    /// Who wants its time. The dispatch takes it.
    pub listener: Option<Arc<Listener>>,
}

impl PackedArgs {
    pub fn new(plan: &LaunchPlan) -> Self {
        Self {
            block: vec![0; plan.layout.size_with_addresses() as usize],
            bindings: vec![Bytes::NONE; plan.view_offsets.len() + 1],
            shared_lens: vec![0; plan.shared.sized.len()],
            shared_bytes: 0,
            grid: [0; 3],
            blocks: [0; 3],
            may_specialize: false,
            listener: None,
        }
    }

    /// Becomes a copy of `other`, in the memory that it has.
    #[inline]
    pub fn assign(&mut self, other: &Self) {
        self.block.clone_from(&other.block);
        self.bindings.clone_from(&other.bindings);
        self.shared_lens.clone_from(&other.shared_lens);
        self.listener.clone_from(&other.listener);
        self.shared_bytes = other.shared_bytes;
        self.grid = other.grid;
        self.blocks = other.blocks;
        self.may_specialize = other.may_specialize;
    }

    #[inline]
    pub fn bind_report(&mut self, report: Bytes) {
        *self.bindings.last_mut().expect("the report is bound") = report;
    }
}

/// A kernel on one device.
#[derive(Clone)]
pub(crate) struct LoadedKernel {
    pub plan: Arc<LaunchPlan>,
    program: Arc<dyn Program>,
    info: &'static DeviceInfo,
    pub specializer: Option<Arc<Specializer>>,
}

impl LoadedKernel {
    pub fn footprint(&self) -> Option<Footprint> {
        self.program.footprint()
    }

    /// Queues the kernel, and times it if anyone listens.
    ///
    /// # Safety
    ///
    /// The queue is this device's, and `packed` holds valid arguments whose buffers are live.
    #[inline]
    pub unsafe fn dispatch(&self, queue: &mut dyn Queue, packed: &mut PackedArgs) -> Result<()> {
        let Some(listener) = packed.listener.take() else {
            // SAFETY: the caller's contract is the same.
            return unsafe { self.dispatch_best(queue, packed) };
        };
        let subject = Subject::Launch(Arc::clone(&self.plan), packed.blocks);
        // SAFETY: as above.
        listener.time(subject, queue, &mut |queue| unsafe {
            self.dispatch_best(queue, packed)
        })
    }

    /// Queues the kernel or one of its specialised variants, under the same contract.
    #[inline(always)]
    unsafe fn dispatch_best(&self, queue: &mut dyn Queue, packed: &mut PackedArgs) -> Result<()> {
        // SAFETY: a graph's steps may not specialise, and the caller vouches for the rest.
        unsafe {
            match &self.specializer {
                Some(specializer) if packed.may_specialize && specializer.could_help(packed) => {
                    specializer.dispatch(self, queue, packed)
                }
                _ => self.dispatch_parts(queue, packed),
            }
        }
    }

    /// Queues this very kernel, in as many parts as the device needs, under the same contract.
    #[inline]
    pub unsafe fn dispatch_parts(
        &self,
        queue: &mut dyn Queue,
        packed: &mut PackedArgs,
    ) -> Result<()> {
        let mut blocks = packed.blocks;
        if self.plan.coarsening > 1 {
            blocks[0] = blocks[0].div_ceil(self.plan.coarsening);
        }
        for part in split_grid(blocks, self.info.limits.dispatch) {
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
            unsafe { queue.dispatch(&*self.program, dispatch)? };
        }
        Ok(())
    }
}

/// A kernel with one set of arguments.
#[derive(Clone)]
pub(crate) struct Call {
    pub kernel: LoadedKernel,
    pub packed: PackedArgs,
}

impl Call {
    /// Builds a kernel for a device, without the device's lock. The arguments are still to be packed.
    pub fn load(
        kernel: &Compiled,
        device: &dyn OpenDevice,
        info: &'static DeviceInfo,
    ) -> Result<Self> {
        let _job = exit::JOBS.enter();
        let kernel = LoadedKernel {
            plan: Arc::clone(kernel.plan()),
            program: device.load(kernel)?,
            info,
            specializer: None,
        };
        let packed = PackedArgs::new(&kernel.plan);
        Ok(Self { kernel, packed })
    }

    /// Packs a specialised variant's arguments from those of its generic kernel. The two blocks differ
    /// only in Sarek's own fields, and the variant's shared arrays have fixed lengths.
    #[inline]
    pub fn take_arguments(&mut self, generic: &PackedArgs) {
        let plan = &self.kernel.plan;
        let packed = &mut self.packed;
        let declared = plan.layout.declared_size() as usize;
        packed.block[..declared].copy_from_slice(&generic.block[..declared]);
        // The grid's fields are the last.
        for (source, field) in plan.sources.iter().rev() {
            let InputSource::GridDim(axis) = *source else {
                break;
            };
            put(&mut packed.block, field.offset as usize, generic.grid[axis]);
        }
        packed.bindings.copy_from_slice(&generic.bindings);
        packed.grid = generic.grid;
        packed.blocks = plan.coarsened(generic.grid);
    }

    /// Whether the kernel has been built for the packed `#[shared]` lengths.
    #[inline]
    pub fn is_built(&self) -> bool {
        let lens = &self.packed.shared_lens;
        lens.is_empty() || self.kernel.program.is_built_for(lens)
    }

    /// Builds the kernel for the packed `#[shared]` lengths, without the device's lock.
    #[cold]
    pub fn build(&self) -> Result<()> {
        let _job = exit::JOBS.enter();
        (self.kernel.program).build_for(self.plan(), &self.packed.shared_lens)
    }

    #[inline]
    pub fn plan(&self) -> &Arc<LaunchPlan> {
        &self.kernel.plan
    }

    /// What it does to each of its buffers, in binding order.
    #[inline]
    pub fn accesses(&self) -> impl Iterator<Item = MemoryAccess> + Clone {
        let buffers = self.packed.bindings.iter().zip(&self.plan().writes);
        buffers.map(|(&bytes, &writes)| match bytes.len {
            // Vulkan binds the allocation even for an empty view, so that must outlast the launch.
            0 => MemoryAccess::read(Bytes::first(bytes.memory, 1)),
            _ => MemoryAccess { bytes, writes },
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
            // A kernel that is coarsened or has tiles has much to do, whatever its grid.
            && self.plan().origin.is_none()
            && !self.plan().has_tiles
            && self.packed.bindings.iter().all(|view| view.len <= most)
    }

    /// # Safety
    ///
    /// As for [`LoadedKernel::dispatch`].
    #[inline]
    pub unsafe fn dispatch(&mut self, queue: &mut dyn Queue) -> Result<()> {
        // SAFETY: the caller's contract is the same.
        unsafe { self.kernel.dispatch(queue, &mut self.packed) }
    }
}
