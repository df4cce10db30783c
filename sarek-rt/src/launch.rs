//! The launch path: validates, checks the device's limits, packs the arguments and dispatches.
//!
//! Never walks the IR, and allocates nothing once a kernel has been launched.

use sarek_core::ids::Id;
use sarek_core::ir::{Axis, Const, Input, ParamId};
use sarek_core::layout::{Leaf, SharedArray, Slot};

use crate::args::Arg;
use crate::backend::{Bytes, Dispatch};
use crate::plan::Plan;
use crate::queue::Queue;
use crate::validate::validate;
use crate::{Args, Backend, Compiled, Device, Element, Error, Grid, Result, grid, soa};

/// What a launch hands to the engine. A queue keeps one, for the sake of its vectors' capacity.
#[derive(Default)]
pub(crate) struct Packed {
    block: Vec<u8>,
    bindings: Vec<Bytes>,
    shared_lens: Vec<u32>,
}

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
        Some(proven) if proven.applies(|input| bits(plan, args, blocks, input)) => proven.kernel,
        _ => kernel,
    };
    let plan = kernel.plan();
    if plan.elements_per_thread > 1 && device.backend() != Backend::Cpu {
        blocks[0] = blocks[0].div_ceil(plan.elements_per_thread);
    }
    let shared_bytes = shared_bytes(plan, device, args)?;

    let mut queue = device.queue()?;
    let program = queue.program(kernel, || check_fit(plan, device))?;
    let report = queue.report_bytes();
    let Queue { engine, packed, .. } = &mut *queue;
    pack(&mut packed.block, plan, args, blocks);
    bind(&mut packed.bindings, plan, args, report);
    let scalars = |array: &SharedArray| len(args, array.param) * array.per_element;
    packed.shared_lens.clear();
    packed
        .shared_lens
        .extend(plan.shared.sized.iter().map(scalars));
    for part in grid::split(blocks, device.info().limits.dispatch) {
        for (offset, base) in plan.block_bases.into_iter().zip(part.base) {
            if let Some(offset) = offset {
                put(&mut packed.block, offset, base);
            }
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

#[inline]
fn len(args: &Args, param: ParamId) -> u32 {
    match args.get(param.index()) {
        Some(Arg::Buffer(buffer)) => buffer.region.len,
        Some(Arg::Shared(len)) => *len as u32,
        _ => unreachable!("validation gives this parameter a length"),
    }
}

/// Writes a field of the block.
#[inline]
pub(crate) fn put<T: Element>(block: &mut [u8], offset: usize, value: T) {
    value.encode(&mut block[offset..][..T::SHAPE.size as usize]);
}

/// Fills the fields that are the same for every engine and every part of the grid.
fn pack(block: &mut Vec<u8>, plan: &Plan, args: &Args, blocks: [u32; 3]) {
    block.clear();
    block.resize(plan.layout.size_with_addresses() as usize, 0);
    for field in plan.layout.fields() {
        if let Slot::Input(input) = field.slot {
            let (bytes, size) = (
                bits(plan, args, blocks, input).to_le_bytes(),
                field.ty.size() as usize,
            );
            block[field.offset as usize..][..size].copy_from_slice(&bytes[..size]);
        }
    }
}

/// An input's value, extended by its own sign. One that an engine provides is zero.
fn bits(plan: &Plan, args: &Args, blocks: [u32; 3], input: Input) -> u64 {
    match input {
        Input::Len(param) => len(args, param).into(),
        Input::GridDim(axis) => blocks[axis as usize].into(),
        Input::Arg(param, leaf) => {
            let Some(Arg::Value(_, place)) = args.get(param.index()) else {
                unreachable!("validation gives this parameter a value");
            };
            let (Leaf { ty, offset }, mut bytes) = (plan.leaves[param][leaf as usize], [0; 8]);
            let size = ty.size() as usize;
            bytes[..size].copy_from_slice(&args.bytes(place)[offset as usize..][..size]);
            Const::new(ty.stored(), u64::from_le_bytes(bytes)).int() as u64
        }
        _ => 0,
    }
}

/// The bytes of each binding. `Layout` numbers the buffers in declaration order, then the report.
fn bind(bindings: &mut Vec<Bytes>, plan: &Plan, args: &Args, report: Bytes) {
    bindings.clear();
    for (index, arg) in args.iter() {
        let Arg::Buffer(buffer) = arg else { continue };
        let whole = buffer.region.bytes();
        if buffer.is_soa {
            let columns = soa::columns(&plan.leaves[ParamId::new(index)], buffer.region.len);
            bindings.extend(columns.map(|at| whole.part(at.start, at.end - at.start)));
        } else {
            bindings.push(whole);
        }
    }
    bindings.push(report);
}
