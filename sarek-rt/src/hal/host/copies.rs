//! Converts a dispatch into the interpreter's [`Launch`]. The interpreter owns its memory, so buffers are
//! copied in before the run, and the written ones are copied out after it.

use sarek_core::ids::Id;
use sarek_core::interp::{Arg, Launch};
use sarek_core::ir::{Input, ParamId, ParamKind};
use sarek_core::layout::{self, Binding};

use super::start;
use crate::base::Result;
use crate::element;
use crate::hal::Dispatch;
use crate::kernel::LaunchPlan;

/// The whole grid, with no limit on its steps.
///
/// # Safety
///
/// As for [`Queue::dispatch`](crate::hal::Queue::dispatch).
pub(crate) unsafe fn copy_in(dispatch: &Dispatch<'_>) -> Result<Launch> {
    let plan = dispatch.plan;
    let args = plan.kernel.signature.params.ids();
    let args = args.map(|param| unpack(plan, dispatch.block, param));
    let mut launch = Launch::new(dispatch.blocks, args.collect());
    launch.step_limit = u64::MAX;
    for (param, _, contents) in buffers(dispatch) {
        if let Arg::Buffer { columns, .. } = &mut launch.args[param.index()] {
            let mut copy = element::reserve(contents.len())?;
            // SAFETY: the bytes are live, and nothing else runs on the device.
            copy.extend_from_slice(unsafe { &*contents });
            columns.push(copy);
        }
    }
    Ok(launch)
}

/// Copies back the buffers that the kernel writes.
///
/// # Safety
///
/// As for [`copy_in`], which made the launch from this dispatch.
pub(crate) unsafe fn copy_out(dispatch: &Dispatch<'_>, launch: &Launch) {
    let all = buffers(dispatch).zip(&dispatch.plan.writes);
    let written = all.filter(|(_, writes)| **writes).map(|(buffer, _)| buffer);
    // Two arrays' spans may interleave, so each copy gives only the bytes that it changed. All are
    // found before any is stored.
    let mut changes = Vec::new();
    for (param, column, contents) in written {
        if let Arg::Buffer { columns, .. } = &launch.args[param.index()] {
            // SAFETY: the bytes are live, and nothing else runs on the device.
            let pairs = unsafe { &*contents }.iter().zip(&columns[column]);
            changes.push((contents, Vec::from_iter(pairs.map(|(old, new)| old ^ new))));
        }
    }
    for (contents, flips) in changes {
        // SAFETY: as above.
        for (byte, flip) in unsafe { &mut *contents }.iter_mut().zip(flips) {
            *byte ^= flip;
        }
    }
}

/// The parameter, the column and the bytes of each buffer binding.
fn buffers(dispatch: &Dispatch<'_>) -> impl Iterator<Item = (ParamId, usize, *mut [u8])> {
    let bound = std::iter::zip(dispatch.plan.layout.bindings(), dispatch.bindings);
    bound.filter_map(|(binding, &view)| match *binding {
        Binding::Buffer { param, column } => {
            let contents = std::ptr::slice_from_raw_parts_mut(start(view), view.len as usize);
            Some((param, column as usize, contents))
        }
        Binding::Report | Binding::Spill => None,
    })
}

/// An argument as the block has it. A buffer has no contents yet.
fn unpack(plan: &LaunchPlan, block: &[u8], param: ParamId) -> Arg {
    let info = &plan.kernel.signature.params[param];
    let len = || plan.len_in(block, param);
    match info.kind {
        ParamKind::Value => {
            let mut bytes = vec![0; layout::size_of(&info.ty) as usize];
            for (at, leaf) in (0..).zip(&plan.leaves[param]) {
                let field = &block[plan.offset(Input::Arg(param, at))..][..leaf.ty.size() as usize];
                bytes[leaf.offset as usize..][..field.len()].copy_from_slice(field);
            }
            Arg::Value(bytes)
        }
        ParamKind::Shared => Arg::Shared(len()),
        _ => Arg::Buffer {
            len: len(),
            columns: Vec::new(),
        },
    }
}
