//! The launch path.
//!
//! ```text
//! validate -> size the grid -> choose a variant -> | pack -> order, and hold or dispatch |
//!                                                  '------- under the device's lock -----'
//! ```
//!
//! A kernel's first launch also parses its IR and builds it, outside the lock. Later launches neither
//! walk the IR nor allocate.

use std::mem::ManuallyDrop;

use super::args::Arg;
use super::pack::{Unpacked, len};
use super::validate::validate;
use crate::api::{Args, Device, Region, capture};
use crate::base::{Error, Grid, Result};
use crate::hal::{Bytes, Execution};
use crate::kernel::{Compiled, Launch, LaunchPlan};
use crate::sched::{Contents, Locked, Step, trace};

impl Compiled {
    /// Checks `args`, and queues the kernel over `grid`. An empty grid runs nothing.
    ///
    /// A fault is reported by the next [`Device::sync`] or read.
    pub fn launch(&self, device: &Device, grid: Grid, args: &Args) -> Result<()> {
        launch(self, device, Some(grid), args)
    }

    /// Like [`launch`](Self::launch), for a kernel that runs once for each element of its
    /// `#[each]` arguments, which all have one length.
    pub fn launch_each(&self, device: &Device, args: &Args) -> Result<()> {
        launch(self, device, None, args)
    }
}

/// Launches over `grid`, or without one over the `#[each]` arguments.
fn launch(kernel: &Compiled, device: &Device, grid: Option<Grid>, args: &Args) -> Result<()> {
    let plan = kernel.plan();
    let grid = match (grid, validate(plan, device, args)?) {
        (Some(grid), None) => grid,
        (None, Some(len)) => Grid::threads(len),
        (_, each) => {
            let kernel = plan.name().to_owned();
            let has_each = each.is_some();
            return Err(Error::WrongLaunch { kernel, has_each });
        }
    };
    let blocks = grid.blocks_of(&plan.kernel.signature)?;
    if blocks.contains(&0) {
        return Ok(());
    }
    let execution = device.state.adapter.execution;
    let target = device.state.target()?;
    let launch = Unpacked {
        plan,
        target,
        blocks,
        args,
    };
    let mut kernel = variant(kernel, execution, &launch);
    if target.driver.loop_limit.is_some() {
        kernel = kernel.with_loop_check()?;
    } else if !execution.is_on_host() {
        kernel = match plan.has_tiles {
            true => kernel.tiled(&launch),
            false => kernel.coarsened(&launch).unwrap_or(kernel),
        };
    }
    if capture::is_on() {
        return record(kernel, device, blocks, args);
    }
    let listener = trace::listener(device.state, device.stream_id())?;
    let (mut sched, at) = pack(kernel, device, blocks, args)?;
    if sched.specialization.is_eager {
        specialize_now(sched, at)?;
        (sched, _) = pack(kernel, device, blocks, args)?;
    }
    sched.kernels[at].packed.listener.clone_from(&listener);
    // SAFETY: the arguments are validated, and keep their allocations alive.
    let outcome = unsafe { sched.launch(device.stream_id(), at) };
    if listener.is_some() || kernel.plan().prints {
        sched.kernels[at].packed.listener = None;
        drop(sched);
        device.state.timings.emit_oldest();
        device.state.output.flush_if_due();
    }
    outcome
}

/// The variant of `kernel` that this launch runs: the unchecked one where its precondition holds.
#[inline]
fn variant<'a>(kernel: &'a Compiled, execution: Execution, launch: &Unpacked) -> &'a Compiled {
    if let Some(unchecked) = &kernel.unchecked {
        let has_code = !execution.is_on_host() || unchecked.kernel.cpu.get().is_some();
        let read = |input: &_| launch.read(input);
        let is_chosen = execution != Execution::Interpreted
            && unchecked.precondition_holds(kernel.plan(), read);
        unchecked.set_was_chosen(is_chosen);
        if is_chosen && has_code {
            return unchecked.kernel;
        }
        if !execution.is_on_host() {
            return unchecked.fallback(kernel, launch).unwrap_or(kernel);
        }
    }
    match execution {
        Execution::Interpreted => kernel.as_written(),
        _ => kernel,
    }
}

/// Releases the lock, and waits for a variant of the launch that has just been packed.
#[cold]
fn specialize_now(sched: Locked, at: usize) -> Result<()> {
    let call = sched.kernels[at].clone();
    let specializer = (call.kernel.specializer).filter(|_| sched.specialization.is_on);
    drop(sched);
    specializer.map_or(Ok(()), |specializer| specializer.build_now(&call.packed))
}

#[cold]
fn record(kernel: &Compiled, device: &Device, blocks: [u32; 3], args: &Args) -> Result<()> {
    capture::extend(device, |capture| {
        let (sched, at) = pack(kernel, device, blocks, args)?;
        capture.steps.push(Step::Launch(sched.kernels[at].clone()));
        for (_, arg) in args.entries() {
            if let Arg::Buffer(buffer) = arg {
                capture.keep(&buffer.region);
            }
        }
        Ok(())
    })
}

/// Takes the device's lock and packs a launch, and gives the kernel's position. Whatever must be built
/// first is built without the lock.
#[inline]
fn pack(
    kernel: &Compiled,
    device: &Device,
    blocks: [u32; 3],
    args: &Args,
) -> Result<(Locked, usize)> {
    let shared_bytes = shared_bytes(kernel.plan(), device, args)?;
    let absent = if args.has_absent {
        placeholder(device)?
    } else {
        Bytes::NONE
    };
    loop {
        let (mut sched, at) = device.state.scheduler_with(kernel)?;
        let call = &mut sched.kernels[at];
        call.packed.grid = blocks;
        call.packed.blocks = match device.state.adapter.execution.is_on_host() {
            true => blocks,
            false => kernel.plan().coarsened(blocks),
        };
        call.packed.shared_bytes = shared_bytes;
        call.packed.fill(kernel.plan(), args, absent);
        if call.is_built() {
            return Ok((sched, at));
        }
        // Another thread may pack over these arguments during the build, so they are packed again.
        let call = call.clone();
        drop(sched);
        call.build()?;
    }
}

/// An empty view of memory that the device keeps for ever. Vulkan cannot leave a buffer unbound.
fn placeholder(device: &Device) -> Result<Bytes> {
    let allocate = || {
        let region = Region::allocate(device, 0, 0, Contents::Any)?;
        Ok(ManuallyDrop::new(region).bytes())
    };
    device.state.placeholder.get_or_try_init(allocate).copied()
}

/// The bytes in all launch-sized shared arrays.
fn shared_bytes(plan: &LaunchPlan, device: &Device, args: &Args) -> Result<u32> {
    let bytes = plan.shared.sized_bytes(|param| len(args, param));
    let total = bytes.saturating_add(plan.shared.fixed_bytes);
    Error::check_limit(total, device.info().limits.shared_bytes, || {
        let name = plan.name();
        format!("bytes of shared memory for kernel `{name}` on {device}")
    })?;
    Ok(bytes as u32)
}
