//! The launch path: validates, checks the device's limits, packs the arguments and dispatches.
//!
//! Never walks the IR, and allocates nothing once a kernel has been launched.

use sarek_core::ir::Axis;

use crate::backend::Dispatch;
use crate::pack::{len, put};
use crate::plan::Plan;
use crate::validate::validate;
use crate::{Args, Backend, Compiled, Device, Error, Grid, Result, grid};

/// Launches over `grid`, or without one over the `#[each]` arguments.
pub(crate) fn launch(
    kernel: &Compiled,
    device: &Device,
    grid: Option<Grid>,
    args: &Args,
) -> Result<()> {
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
    let kernel = match &kernel.proven {
        Some(proven) if proven.applies(plan, args, &blocks) => proven.kernel,
        _ => kernel,
    };
    let plan = kernel.plan();
    if plan.elements_per_thread > 1 && device.backend() != Backend::Cpu {
        blocks[0] = blocks[0].div_ceil(plan.elements_per_thread);
    }
    let shared_bytes = shared_bytes(plan, device, args)?;

    let mut queue = device.queue()?;
    let (engine, loaded) = queue.prepare(kernel, || check_fit(plan, device))?;
    let (program, packed) = (loaded.program, &mut loaded.packed);
    packed.fill(plan, args, &blocks);
    for part in grid::split(blocks, device.info().limits.dispatch) {
        for &(axis, offset) in &plan.block_bases {
            put(&mut packed.block, offset, part.base[axis]);
        }
        let dispatch = Dispatch {
            kernel,
            args,
            block: &mut packed.block,
            bindings: &packed.bindings,
            blocks: part.blocks,
            shared_lens: &packed.shared_lens,
            shared_bytes,
        };
        // SAFETY: the program is this kernel's, and the arguments are validated and keep their
        // allocations alive.
        unsafe { engine.dispatch(program, dispatch)? };
    }
    Ok(())
}

/// Checks the limits that do not depend on the arguments.
#[cold]
fn check_fit(plan: &Plan, device: &Device) -> Result<()> {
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
    let bindings = plan.layout.bindings().len() as u64;
    check(bindings, limits.bindings.into(), "buffer bindings")
}

/// The bytes in all launch-sized shared arrays.
fn shared_bytes(plan: &Plan, device: &Device, args: &Args) -> Result<u32> {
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
