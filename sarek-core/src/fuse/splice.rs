//! Copies a member's tables into a fused kernel, and renumbers its statements to match.

use crate::collections::MapEach;
use crate::ids::{Id, IdMap};
use crate::ir::{
    Body, Input, Kernel, Memory, MemoryInfo, Op, Operand, ParamId, Space, StmtKind, walk_mut,
};
use crate::layout::{Binding, GridUse, Layout};

/// Appends a table to another, and gives the function that renumbers its ids.
fn append<K: Id, V: Clone>(
    to: &mut IdMap<K, V>,
    from: &IdMap<K, V>,
) -> impl Fn(&mut K) + use<K, V> {
    let base = to.len();
    from.values().for_each(|entry| _ = to.push(entry.clone()));
    move |id| *id = K::new(base + id.index())
}

/// The statements of `member`, which has no checks or prints left, as `host` can hold them.
///
/// `params` gives each of its parameters in the host. `homes` gives the host's memory for each of
/// its shared arrays that has one already.
pub(super) fn splice(
    host: &mut Kernel,
    member: &Kernel,
    params: &IdMap<ParamId, ParamId>,
    homes: &IdMap<Memory, Option<Memory>>,
) -> Body {
    let value = append(&mut host.values, &member.values);
    let local = append(&mut host.locals, &member.locals);
    let label = append(&mut host.labels, &member.labels);
    let span = append(&mut host.spans, &member.spans);
    let memories = member.memories.iter();
    let memories =
        memories.map(|(id, info)| homes[id].unwrap_or_else(|| place(host, info, params)));
    let memories: IdMap<Memory, Memory> = memories.collect();

    let [own, fused] =
        [member, host].map_each(|kernel| Layout::new(&kernel.signature, GridUse::default()));
    let input = |input| match input {
        Input::Len(param) => Input::Len(params[param]),
        Input::Arg(param, leaf) => Input::Arg(params[param], leaf),
        Input::ViewOffset(number) => {
            let Binding::Buffer { param, column } = own.bindings()[number as usize] else {
                unreachable!("only a buffer has a view");
            };
            let param = params[param];
            let number = fused.binding(Binding::Buffer { param, column });
            Input::ViewOffset(number.expect("a buffer has a binding"))
        }
        other => other,
    };
    for (&limited, &ceiling) in member.ceilings.iter() {
        let least = host.ceilings.get_or_insert_with(input(limited), || ceiling);
        *least = ceiling.min(*least);
    }

    let mut body = member.body.clone();
    walk_mut(&mut body, &mut |stmt| {
        span(&mut stmt.span);
        stmt.kind.defined_mut().iter_mut().for_each(&value);
        stmt.kind.for_each_operand_mut(|operand| {
            if let Operand::Value(id) = operand {
                value(id);
            }
        });
        stmt.kind
            .for_each_address_mut(&mut |at| at.memory = memories[at.memory]);
        match &mut stmt.kind {
            StmtKind::Let(_, Op::Input(read)) => *read = input(*read),
            StmtKind::Let(_, Op::Get(id)) | StmtKind::Set(id, _) => local(id),
            StmtKind::Block(id, _) | StmtKind::Loop(id, ..) | StmtKind::Break(id) => label(id),
            StmtKind::Check(..) | StmtKind::Print(..) => {
                unreachable!("a member reports for itself")
            }
            _ => {}
        }
    });
    body
}

/// Members share the report, and a buffer that they reach through one parameter.
fn place(host: &mut Kernel, info: &MemoryInfo, params: &IdMap<ParamId, ParamId>) -> Memory {
    let mut info = info.clone();
    if let Space::Buffer { param, .. } = &mut info.space {
        *param = params[*param];
    }
    let is_one = matches!(info.space, Space::Buffer { .. } | Space::Report);
    let mut known = host.memories.ids();
    let known = known.find(|id| is_one && host.memories[*id].space == info.space);
    known.unwrap_or_else(|| host.memories.push(info))
}
