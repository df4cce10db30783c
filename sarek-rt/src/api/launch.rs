//! The launch path: validates, checks the device's limits, packs the arguments and hands them on.
//!
//! Never walks the IR, and allocates nothing once a kernel has been launched.

use std::sync::Arc;

use sarek_core::ir::{Axis, Scalar};

use super::args::Arg;
use super::pack::{input_bits, len};
use super::validate::validate;
use crate::api::{Args, Device, capture};
use crate::base::{Backend, Error, Grid, Result};
use crate::kernel::{Compiled, LaunchPlan, matrices};
use crate::sched::{Call, Listener, Scheduler, at_exit, trace};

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
            let (kernel, has_each) = (plan.name().to_owned(), each.is_some());
            return Err(Error::WrongLaunch { kernel, has_each });
        }
    };
    let mut blocks = grid.blocks_of(&plan.kernel.signature)?;
    if blocks.contains(&0) {
        return Ok(());
    }
    let kernel = variant(kernel, device, args, &blocks);
    let kernel = match device.quirks()?.loop_limit {
        Some(_) => kernel.with_loop_check()?,
        None => kernel,
    };
    if !device.backend().is_host() {
        blocks = kernel.plan().coarsened(blocks);
    }
    if capture::is_on() {
        return record(kernel, device, blocks, args);
    }
    let listener = trace::listener(device.state, device.stream_id())?;
    if listener.is_some() || kernel.plan().prints {
        return launch_and_tell(kernel, device, blocks, args, listener);
    }
    let sched = &mut *device.scheduler()?;
    let at = pack(sched, kernel, device, blocks, args)?;
    // SAFETY: the arguments are validated and keep their allocations alive.
    unsafe { sched.launch(device.stream_id(), at) }
}

/// The variant of `kernel` that this launch runs: the unchecked one where its precondition holds.
#[inline]
fn variant<'a>(
    kernel: &'a Compiled,
    device: &Device,
    args: &Args,
    blocks: &[u32; 3],
) -> &'a Compiled {
    let interprets = device.backend() == Backend::Checked;
    if let Some(unchecked) = &kernel.unchecked {
        let has_code = !device.backend().is_host() || unchecked.kernel.cpu.get().is_some();
        let is_chosen = !interprets
            && unchecked.precondition_holds(kernel.plan(), |input| input_bits(input, args, blocks));
        unchecked.set_was_chosen(is_chosen);
        if is_chosen && has_code {
            return unchecked.kernel;
        }
    }
    if interprets {
        kernel.as_written()
    } else {
        kernel
    }
}

/// Launches a kernel that prints or is timed, and tells what earlier launches have left to tell.
#[cold]
fn launch_and_tell(
    kernel: &Compiled,
    device: &Device,
    blocks: [u32; 3],
    args: &Args,
    listener: Option<Arc<Listener>>,
) -> Result<()> {
    let mut sched = device.scheduler()?;
    let at = pack(&mut sched, kernel, device, blocks, args)?;
    sched.kernels[at].packed.listener.clone_from(&listener);
    // SAFETY: the arguments are validated and keep their allocations alive.
    let outcome = unsafe { sched.launch(device.stream_id(), at) };
    sched.kernels[at].packed.listener = None;
    drop(sched);
    device.state.timings.tell_oldest();
    device.state.output.flush_if_due();
    outcome
}

#[cold]
fn record(kernel: &Compiled, device: &Device, blocks: [u32; 3], args: &Args) -> Result<()> {
    capture::extend(device, |capture| {
        let sched = &mut *device.scheduler()?;
        let at = pack(sched, kernel, device, blocks, args)?;
        capture.launch(sched.kernels[at].clone());
        for (_, arg) in args.iter() {
            if let Arg::Buffer(buffer) = arg {
                capture.keep(&buffer.region);
            }
        }
        Ok(())
    })
}

/// Loads a kernel if need be, packs a launch for it, and gives its position.
#[inline]
fn pack(
    sched: &mut Scheduler,
    kernel: &Compiled,
    device: &Device,
    blocks: [u32; 3],
    args: &Args,
) -> Result<usize> {
    let plan = kernel.plan();
    let shared_bytes = shared_bytes(plan, device, args)?;
    let at = sched.kernels.position(kernel, || {
        check_fit(plan, device)?;
        let program = sched.loader.load(kernel)?;
        // A driver's compiler may have registered what it tears down at exit.
        at_exit::watch();
        Ok(Call::new(kernel, program, device.info()))
    })?;
    let packed = &mut sched.kernels[at].packed;
    (packed.blocks, packed.shared_bytes) = (blocks, shared_bytes);
    packed.fill(plan, args);
    Ok(at)
}

/// Checks the limits that do not depend on the arguments.
#[cold]
fn check_fit(plan: &LaunchPlan, device: &Device) -> Result<()> {
    let (limits, signature) = (&device.info().limits, &plan.kernel.signature);
    let check = |needed: u64, limit: u64, what: &str| {
        Error::check_limit(needed, limit, || {
            format!("{what} for kernel `{}` on {device}", plan.name())
        })
    };
    check(
        signature.block_size(),
        limits.block_threads.into(),
        "threads in a block",
    )?;
    for axis in Axis::ALL {
        let what = format!("threads along {} in a block", axis.name());
        let at = axis as usize;
        check(signature.block[at].into(), limits.block[at].into(), &what)?;
    }
    let (local_bytes, what) = match device.backend() {
        Backend::Vulkan => (
            plan.kernel.local_bytes(Scalar::widened),
            "bytes of local arrays, at 4 or more to a number,",
        ),
        _ => (plan.kernel.local_bytes(|ty| ty), "bytes of local arrays"),
    };
    check(local_bytes, limits.local_bytes, what)?;
    matrices::check(plan, device.info())?;
    let bindings = plan.layout.bindings().len() as u64;
    check(bindings, limits.bindings.into(), "buffer bindings")
}

/// The bytes in all launch-sized shared arrays.
fn shared_bytes(plan: &LaunchPlan, device: &Device, args: &Args) -> Result<u32> {
    let bytes = plan.shared.sized_bytes(|param| len(args, param));
    let total = bytes.saturating_add(plan.shared.fixed_bytes);
    Error::check_limit(total, device.info().limits.shared_bytes, || {
        format!(
            "bytes of shared memory for kernel `{}` on {device}",
            plan.name()
        )
    })?;
    Ok(bytes as u32)
}
