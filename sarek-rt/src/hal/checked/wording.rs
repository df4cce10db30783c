//! Turns what the detector found into an error. Never decides whether something is one.

use sarek_core::interp::AccessKind;
use sarek_core::ir::{Kernel, Location, ParamKind, SharedLen, Space};
use sarek_core::layout;

use super::detector::{Finding, MAX_BYTES, Scalar};
use super::order::{IN_FLIGHT, Stamp};
use crate::base::Error;

pub(super) const STUCK: &str = "this loop never ends, since no running thread changes what it reads; \
                                no device promises that a later block starts before this one ends";

pub(super) fn fault(kernel: &Kernel, location: &Location, message: impl Into<String>) -> Error {
    Error::Fault {
        kernel: kernel.signature.name.clone(),
        file: location.file.to_string(),
        line: location.line,
        message: message.into(),
    }
}

/// The error for a finding in a launch that has this many blocks along each axis.
pub(super) fn error(kernel: &Kernel, grid: [u32; 3], finding: &Finding) -> Error {
    let did = |stamp: &Stamp| access(kernel, grid, stamp);
    let limit = |what: &str, needed: u64, limit| Error::Limit {
        what: format!(
            "{what} of kernel `{}` on the checked device",
            kernel.signature.name
        ),
        needed: needed.into(),
        limit,
    };
    let (last, message) = match finding {
        Finding::Race(scalar, old, new) => {
            let (element, old_did) = (element(kernel, *scalar), did(old));
            let state = if old.time == IN_FLIGHT {
                " and has not awaited that"
            } else {
                ""
            };
            (
                new,
                format!("data race on {element}: {old_did}{state}, and {}", did(new)),
            )
        }
        Finding::Unwritten(scalar, None, new) => {
            let element = element(kernel, *scalar);
            (
                new,
                format!("nothing has written {element}, and {}", did(new)),
            )
        }
        Finding::Unwritten(scalar, Some(old), new) => {
            let (element, old, new_did) = (element(kernel, *scalar), did(old), did(new));
            (
                new,
                format!(
                    "{element} may not be written yet: {old}, and with no barrier between, {new_did}"
                ),
            )
        }
        Finding::TooManyBytes(bytes) => {
            return limit("bytes to record the accesses", *bytes, MAX_BYTES);
        }
        Finding::TooManyBarriers => {
            return limit(
                "barriers and fences in a block",
                IN_FLIGHT.into(),
                u64::from(IN_FLIGHT) - 1,
            );
        }
    };
    fault(kernel, &kernel.spans[last.span], message)
}

fn element(kernel: &Kernel, (memory, offset): Scalar) -> String {
    let (memory, params) = (&kernel.memories[memory], &kernel.signature.params);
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
        Space::Shared(ty, _) => format!(
            "shared `{}[{}]`",
            memory.name,
            offset / u64::from(ty.size())
        ),
        _ => format!("`{}`", memory.name),
    }
}

/// The id that has this position among these extents, without its last axes if they are flat.
fn id(position: u32, [width, height, depth]: [u32; 3]) -> String {
    let (x, y, z) = (
        position % width,
        position / width % height,
        position / width / height,
    );
    match (height, depth) {
        (1, 1) => x.to_string(),
        (_, 1) => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}

fn access(kernel: &Kernel, grid: [u32; 3], stamp: &Stamp) -> String {
    let (thread, block) = (
        id(stamp.thread.into(), kernel.signature.block),
        id(stamp.block - 1, grid),
    );
    let group = if stamp.is_of_matrix() {
        "the subgroup of "
    } else {
        ""
    };
    let does = match stamp.kind {
        AccessKind::Read => "reads it",
        AccessKind::Write => "writes it",
        AccessKind::AtomicRead => "reads it atomically",
        AccessKind::AtomicWrite => "writes it atomically",
        AccessKind::AtomicUpdate => "updates it atomically",
        AccessKind::MatrixRead => "loads it in a matrix",
        AccessKind::MatrixWrite => "stores it from a matrix",
        AccessKind::Copy => "starts a copy to it",
    };
    format!(
        "{group}thread {thread} of block {block} {does} at {}",
        kernel.spans[stamp.span]
    )
}
