//! Words the detector's findings as errors, with the source's names for elements, threads and lines.

use sarek_core::interp::AccessKind;
use sarek_core::ir::{Kernel, ParamKind, SharedLen, Space};
use sarek_core::layout;

use super::detector::{Finding, MAX_BYTES, Place};
use super::order::{Epoch, IN_FLIGHT};
use crate::base::Error;

pub(super) const STUCK: &str = "this loop never ends, since no running thread changes what it reads; \
                                no device promises that a later block starts before this one ends";

/// The error for a finding in a launch that has this many blocks along each axis.
pub(super) fn error(kernel: &Kernel, grid: [u32; 3], finding: &Finding) -> Error {
    let did = |epoch: &Epoch| access(kernel, grid, epoch);
    let fault = |at: &Epoch, message| Error::fault(kernel, &kernel.spans[at.span], message);
    let limit = |what: &str, needed: u64, limit| {
        let name = &kernel.signature.name;
        let what = format!("{what} of kernel `{name}` on the checked device");
        Error::limit(what, needed.into(), limit)
    };
    match finding {
        Finding::Race(place, old, new) => {
            let mut first = format!("data race on {}: {}", element(kernel, *place), did(old));
            if old.time == IN_FLIGHT {
                first += " and has not awaited that";
            }
            fault(new, format!("{first}, and {}", did(new)))
        }
        Finding::Unwritten(place, old, new) => {
            let element = element(kernel, *place);
            let first = match old.as_ref().map(did) {
                None => format!("nothing has written {element}, and"),
                Some(old) => {
                    format!("{element} may not be written yet: {old}, and with no barrier between,")
                }
            };
            fault(new, format!("{first} {}", did(new)))
        }
        Finding::TooManyBytes(bytes) => limit("bytes to record the accesses", *bytes, MAX_BYTES),
        Finding::TooManyBarriers => {
            let count = u64::from(IN_FLIGHT);
            limit("barriers and fences in a block", count, count - 1)
        }
    }
}

fn element(kernel: &Kernel, (memory, offset): Place) -> String {
    let memory = &kernel.memories[memory];
    let params = &kernel.signature.params;
    match memory.space {
        Space::Buffer { param, column } => {
            let param = &params[param];
            let size = match param.kind {
                ParamKind::Soa(_) => layout::leaves(&param.ty)[column as usize].ty.size().into(),
                _ => layout::size_of(&param.ty),
            };
            format!("`{}[{}]`", param.name, offset / size)
        }
        Space::Shared(ty, SharedLen::PerElement(param, each)) => {
            let size = u64::from(ty.size()) * u64::from(each);
            format!("shared `{}[{}]`", params[param].name, offset / size)
        }
        Space::Shared(_, SharedLen::Fixed(1)) => format!("shared `{}`", memory.name),
        Space::Shared(ty, _) => {
            let index = offset / u64::from(ty.size());
            format!("shared `{}[{index}]`", memory.name)
        }
        _ => format!("`{}`", memory.name),
    }
}

/// The id that has this position among these extents, without its last axes if they are flat.
fn id(position: u32, [width, height, depth]: [u32; 3]) -> String {
    let x = position % width;
    let y = position / width % height;
    let z = position / width / height;
    match (height, depth) {
        (1, 1) => x.to_string(),
        (_, 1) => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}

fn access(kernel: &Kernel, grid: [u32; 3], epoch: &Epoch) -> String {
    let thread = id(epoch.thread.into(), kernel.signature.block);
    let block = id(epoch.block - 1, grid);
    let within = if epoch.is_of_tile() {
        String::new()
    } else if epoch.is_of_matrix() {
        format!("the subgroup of thread {thread} of ")
    } else {
        format!("thread {thread} of ")
    };
    let does = match epoch.kind {
        AccessKind::Read => "reads it",
        AccessKind::Write => "writes it",
        AccessKind::AtomicRead => "reads it atomically",
        AccessKind::AtomicWrite => "writes it atomically",
        AccessKind::AtomicUpdate => "updates it atomically",
        AccessKind::MatrixRead => "loads it in a matrix",
        AccessKind::MatrixWrite => "stores it from a matrix",
        AccessKind::TileRead => "loads it in a tile",
        AccessKind::TileWrite => "stores it from a tile",
        AccessKind::FactorRead => "multiplies it in a tile",
        AccessKind::Copy => "starts a copy to it",
    };
    let line = &kernel.spans[epoch.span];
    format!("{within}block {block} {does} at {line}")
}
