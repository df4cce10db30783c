//! Runs a kernel that rustc never saw on the interpreter, over copies of its buffers.

use sarek_core::ids::Id;
use sarek_core::interp::{self, Record, Stop};
use sarek_core::ir::{Access, Input, ParamId, ParamKind};
use sarek_core::layout::{self, Binding};

use super::pointer;
use crate::backend::{Bytes, Dispatch};
use crate::cpu::Log;
use crate::plan::Plan;
use crate::{Error, Result};

/// Runs the whole grid.
///
/// # Safety
///
/// As for [`Engine::dispatch`](crate::backend::Engine::dispatch).
pub(super) unsafe fn run(dispatch: &Dispatch<'_>, log: Log<'_>) -> Result<()> {
    let plan = dispatch.plan;
    let args = plan.kernel.signature.params.ids();
    let args = args.map(|param| unpack(plan, dispatch.block, param));
    let mut launch = interp::Launch::new(dispatch.blocks, args.collect());
    launch.step_limit = u64::MAX;
    let bound = plan.layout.bindings().iter().zip(dispatch.bindings);
    let buffers = bound.filter_map(|(binding, view)| match *binding {
        Binding::Buffer { param, column } => Some((param, column as usize, contents(view))),
        Binding::Report | Binding::Spill => None,
    });
    for (param, _, contents) in buffers.clone() {
        if let interp::Arg::Buffer { columns, .. } = &mut launch.args[param.index()] {
            // SAFETY: the bytes are live, and nothing else runs on the device.
            columns.push(unsafe { &*contents }.to_vec());
        }
    }

    let outcome = interp::run(&plan.kernel, &mut launch);

    for (param, column, contents) in buffers {
        let access = plan.kernel.signature.params[param].kind.access();
        if let interp::Arg::Buffer { columns, .. } = &launch.args[param.index()]
            && access.is_some_and(Access::writes)
        {
            // SAFETY: as above.
            unsafe { &mut *contents }.copy_from_slice(&columns[column]);
        }
    }
    let (printed, fault) = match outcome {
        Ok(printed) => (printed, None),
        Err(Stop::Fault { fault, printed }) => (printed, Some(fault)),
        Err(stop) => {
            let (call, message) = ("the interpreter", stop.to_string());
            return Err(Error::Driver { call, message });
        }
    };
    for Record { message, args, .. } in printed {
        log.print(message.index() as u32, &args);
    }
    if let Some(Record { message, args, .. }) = fault {
        log.fault(message.index() as u32, &args);
    }
    Ok(())
}

/// An argument as the block has it. A buffer has no contents yet.
fn unpack(plan: &Plan, block: &[u8], param: ParamId) -> interp::Arg {
    let info = &plan.kernel.signature.params[param];
    let len = || plan.len_in(block, param);
    match info.kind {
        ParamKind::Value => {
            let mut bytes = vec![0; layout::size_of(&info.ty) as usize];
            for (at, leaf) in (0..).zip(&plan.leaves[param]) {
                let field = &block[plan.offset(Input::Arg(param, at))..][..leaf.ty.size() as usize];
                bytes[leaf.offset as usize..][..field.len()].copy_from_slice(field);
            }
            interp::Arg::Value(bytes)
        }
        ParamKind::Shared => interp::Arg::Shared(len()),
        _ => interp::Arg::Buffer {
            len: len(),
            columns: Vec::new(),
        },
    }
}

fn contents(view: &Bytes) -> *mut [u8] {
    std::ptr::slice_from_raw_parts_mut(pointer(view.memory, view.offset), view.len as usize)
}
