//! Checks a kernel's signature, memories and messages.

use super::{Checked, MAX_BLOCK_THREADS, MAX_TYPE_DEPTH, ensure};
use crate::collections::SortedSet;
use crate::ids::Id;
use crate::ir::{
    Const, Kernel, Message, ParamId, ParamKind, Piece, Scalar, SharedLen, Signature, Space, Type,
};
use crate::layout::{MAX_BLOCK_BYTES, leaf_count};

pub(super) fn check(kernel: &Kernel) -> Checked {
    signature(&kernel.signature)?;
    let mut written = SortedSet::new();
    for (id, info) in kernel.memories.iter() {
        memory(&kernel.signature, &info.space, &mut written)
            .map_err(|rule| format!("memory m{}: {rule}", id.index()))?;
    }
    for (id, info) in kernel.messages.iter() {
        message(kernel, info).map_err(|rule| format!("message msg{}: {rule}", id.index()))?;
    }
    Ok(())
}

fn signature(signature: &Signature) -> Checked {
    let threads = signature.block.into_iter().fold(1, u32::saturating_mul);
    ensure!(
        (1..=MAX_BLOCK_THREADS).contains(&threads),
        "a block has 1 to {MAX_BLOCK_THREADS} threads, but its shape is {:?}",
        signature.block
    );
    // Counting first keeps `Layout` from listing the scalars of an absurd type.
    let mut fields = 0u64;
    for param in signature.params.values() {
        ensure!(
            nests_within(&param.ty, MAX_TYPE_DEPTH),
            "the type of parameter {:?} nests more than {MAX_TYPE_DEPTH} deep",
            param.name
        );
        fields = fields.saturating_add(match param.kind {
            ParamKind::Value | ParamKind::Soa(_) => leaf_count(&param.ty),
            ParamKind::Slice(_) | ParamKind::Each(_) | ParamKind::Shared => 1,
        });
    }
    let bytes = fields.saturating_mul(4);
    ensure!(
        bytes <= u64::from(MAX_BLOCK_BYTES),
        "the parameters take at least {bytes} bytes, and the limit is {MAX_BLOCK_BYTES}"
    );
    Ok(())
}

fn nests_within(ty: &Type, depth: usize) -> bool {
    match ty {
        Type::Scalar(_) | Type::Usize | Type::Isize => true,
        Type::Array(element, _) => depth > 0 && nests_within(element, depth - 1),
        Type::Tuple(fields) | Type::Named(_, fields) => {
            depth > 0 && fields.iter().all(|field| nests_within(field, depth - 1))
        }
    }
}

/// `written` has the writable buffers so far, and `None` for the report.
fn memory(
    signature: &Signature,
    space: &Space,
    written: &mut SortedSet<Option<(ParamId, u32)>>,
) -> Checked {
    let param = |id| signature.params.get(id).ok_or("no such parameter");
    if let Space::Shared(ty, _)
    | Space::Private(ty, _)
    | Space::Fragment(ty, _)
    | Space::Constant(ty, _) = space
    {
        ensure!(*ty != Scalar::Bool, "memory holds a bool as a u8");
    }
    match space {
        Space::Buffer { param: id, column } => {
            let param = param(*id)?;
            let access = param.kind.access().ok_or("its parameter is no buffer")?;
            let columns = match param.kind {
                ParamKind::Soa(_) => leaf_count(&param.ty),
                _ => 1,
            };
            ensure!(u64::from(*column) < columns, "no column {column}");
            ensure!(
                !access.writes() || written.insert(Some((*id, *column))),
                "it overlaps another memory, and may be written"
            );
        }
        Space::Shared(_, SharedLen::PerElement(id, _)) => ensure!(
            param(*id)?.kind == ParamKind::Shared,
            "its parameter is not shared memory"
        ),
        Space::Constant(ty, table) => ensure!(
            table
                .iter()
                .all(|&bits| Const::new(*ty, bits).bits() == bits),
            "an entry has more bits than a {ty}"
        ),
        Space::Report => ensure!(written.insert(None), "it overlaps another report memory"),
        Space::Shared(_, SharedLen::Fixed(_)) | Space::Private(..) | Space::Fragment(..) => {}
    }
    Ok(())
}

fn message(kernel: &Kernel, message: &Message) -> Checked {
    ensure!(kernel.spans.get(message.span).is_some(), "no such span");
    ensure!(
        message.args.len() <= Message::MAX_ARGS,
        "it has {} arguments, and the limit is {}",
        message.args.len(),
        Message::MAX_ARGS
    );
    pieces(&message.pieces, &message.args, MAX_TYPE_DEPTH)
}

fn pieces(list: &[Piece], args: &[Scalar], depth: usize) -> Checked {
    let arg = |at: u32| args.get(at as usize).ok_or(format!("no argument {at}"));
    for piece in list {
        match piece {
            Piece::Text(_) => {}
            Piece::Arg(at, _) => drop(arg(*at)?),
            Piece::Choice(at, choices) => {
                ensure!(!arg(*at)?.is_float(), "a float cannot choose");
                ensure!(depth > 0, "choices nest more than {MAX_TYPE_DEPTH} deep");
                for choice in choices {
                    pieces(choice, args, depth - 1)?;
                }
            }
        }
    }
    Ok(())
}
