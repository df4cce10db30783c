//! The launch path: validates, checks the device's limits, packs the arguments and dispatches.
//!
//! Never walks the IR, and allocates nothing for a kernel of ordinary size.

use sarek_core::ids::Id;
use sarek_core::ir::{Axis, Input, ParamId, Scalar};
use sarek_core::layout::{Leaf, SharedArray, Slot};
use smallvec::{SmallVec, smallvec};

use crate::args::Arg;
use crate::backend::{Bytes, Dispatch};
use crate::plan::Plan;
use crate::validate::validate;
use crate::{Args, Compiled, Device, Element, Error, Grid, Result, grid, soa};

type Block = SmallVec<[u8; 256]>;
type Bindings = SmallVec<[Bytes; 16]>;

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
    let blocks = grid.blocks_of(&plan.kernel.signature)?;
    if blocks.contains(&0) {
        return Ok(());
    }
    let (shared_lens, shared_bytes) = shared_memory(plan, device, args)?;
    let mut block = pack(plan, args, blocks);
    let mut bindings = bind(plan, args);

    let mut queue = device.queue()?;
    let program = queue.program(kernel, || check_fit(plan, device))?;
    bindings.push(queue.report_bytes());
    for part in grid::split(blocks, device.info().limits.dispatch) {
        for (offset, base) in plan.block_bases.into_iter().zip(part.base) {
            if let Some(offset) = offset {
                put(&mut block, offset, base);
            }
        }
        let dispatch = Dispatch {
            kernel,
            args,
            block: &mut block,
            bindings: &bindings,
            blocks: part.blocks,
            shared_lens: &shared_lens,
            shared_bytes,
        };
        // SAFETY: the program is this kernel's, and the arguments are validated and keep their
        // allocations alive.
        unsafe { queue.engine.dispatch(program, dispatch)? };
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

/// The scalars in each launch-sized shared array, and the bytes in them all.
fn shared_memory(plan: &Plan, device: &Device, args: &Args) -> Result<(SmallVec<[u32; 8]>, u32)> {
    let bytes = plan.shared.sized_bytes(|param| len(args, param));
    let total = bytes.saturating_add(plan.shared.fixed_bytes);
    Error::check_limit(total, device.info().limits.shared_bytes, || {
        format!(
            "bytes of shared memory for kernel `{}` on {device}",
            plan.name()
        )
    })?;
    let scalars = |array: &SharedArray| len(args, array.param) * array.per_element;
    Ok((
        plan.shared.sized.iter().map(scalars).collect(),
        bytes as u32,
    ))
}

fn len(args: &Args, param: ParamId) -> u32 {
    match args.get(param.index()) {
        Some(Arg::Buffer(buffer)) => buffer.region.len,
        Some(Arg::Shared(len)) => *len as u32,
        _ => unreachable!("validation gives this parameter a length"),
    }
}

/// Writes a field of the block.
pub(crate) fn put<T: Element>(block: &mut [u8], offset: usize, value: T) {
    value.encode(&mut block[offset..][..T::SHAPE.size as usize]);
}

/// Fills the fields that are the same for every engine and every part of the grid.
fn pack(plan: &Plan, args: &Args, blocks: [u32; 3]) -> Block {
    let mut block: Block = smallvec![0; plan.layout.size_with_addresses() as usize];
    for field in plan.layout.fields() {
        let offset = field.offset as usize;
        match field.slot {
            Slot::Input(Input::Len(param)) => put(&mut block, offset, len(args, param)),
            Slot::Input(Input::GridDim(axis)) => put(&mut block, offset, blocks[axis as usize]),
            Slot::Input(Input::Arg(param, leaf)) => {
                let Some(Arg::Value(_, value)) = args.get(param.index()) else {
                    unreachable!("validation gives this parameter a value");
                };
                put_leaf(&mut block, offset, value, plan.leaves[param][leaf as usize]);
            }
            _ => {}
        }
    }
    block
}

fn put_leaf(block: &mut [u8], offset: usize, value: &[u8], leaf: Leaf) {
    let bytes = &value[leaf.offset as usize..][..leaf.ty.size() as usize];
    match leaf.ty {
        Scalar::Bool | Scalar::U8 => put(block, offset, u32::from(u8::decode(bytes))),
        Scalar::U16 => put(block, offset, u32::from(u16::decode(bytes))),
        Scalar::I8 => put(block, offset, i32::from(i8::decode(bytes))),
        Scalar::I16 => put(block, offset, i32::from(i16::decode(bytes))),
        _ => block[offset..][..bytes.len()].copy_from_slice(bytes),
    }
}

/// The bytes of each buffer binding, which `Layout` numbers in declaration order.
fn bind(plan: &Plan, args: &Args) -> Bindings {
    let mut bindings = Bindings::new();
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
    bindings
}
