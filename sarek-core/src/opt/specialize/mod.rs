//! Specialisation: optimises a kernel again for launches whose lengths, integer arguments and grid
//! are known. It is partial evaluation: each known input becomes a constant, and [`optimize`] does
//! the rest.
//!
//! ```text
//! %0 u64 = arg p2 0                with p2 = 8 and 1024 elements in p0, over 1024 threads
//! %2 u64 = div %1 %0          =>   %2 u64 = shr %1 3u32
//! %4 bool = lt %2 %3
//! check %4 msg0(%3 %2)
//! ```
//!
//! The result stands in for a *generic* variant, checked or unchecked, in launches that would have
//! run that variant. So it may assume the generic variant's ceilings, and it numbers its messages as
//! the generic variant does. The runtime then decodes a fault or a print without knowing which ran.

use super::variant::optimize_again;
use super::{Optimized, optimize};
use crate::collections::{CollectVec, SortedMap};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Const, Input, Kernel, Message, MessageId, Op, ParamKind, Span, StmtKind, walk, walk_mut,
};
use crate::transform::{rewrite, run};
use crate::verify::Verified;

/// The inputs that are the same in all of some launches, with their bits. They are lengths, integer
/// arguments and `GridDim`s, and any `ViewOffset` or `BlockBase` that is zero.
pub type KnownInputs = SortedMap<Input, u64>;

/// The kernel that does what `generic` does, in each of its launches that has the known inputs.
///
/// `written` is the front end's output from which `generic` was optimised. It is the better start,
/// since its loops have not been versioned. But `generic` is the start if it lacks a check that
/// `written` would keep, as when its precondition reads an argument that is not known.
pub fn specialize(written: Option<Verified>, generic: &Verified, known: &KnownInputs) -> Verified {
    let from = |start, optimize: Optimizer| {
        with_messages_of(generic, optimize_for(start, optimize, generic, known))
    };
    written
        .and_then(|written| from(written, optimize))
        .or_else(|| from(generic.clone(), optimize_again))
        .expect("no pass adds a message")
}

type Optimizer = fn(Verified) -> Optimized;

fn optimize_for(
    start: Verified,
    optimize: Optimizer,
    generic: &Kernel,
    known: &KnownInputs,
) -> Verified {
    let start = run("specialize", start, |mut kernel| {
        lower_ceilings(&mut kernel, generic.ceilings.iter());
        // Coarsening recognises the test of an element's index by the length that it reads.
        let params = kernel.signature.params.map(|param| param.kind);
        substitute(kernel, known, &|input| match input {
            Input::Len(param) => !matches!(params[param], ParamKind::Each(_)),
            _ => true,
        })
    });
    let ceilings = start.ceilings.clone();
    let Optimized { checked, unchecked } = optimize(start);
    let unchecked = unchecked.filter(|(precondition, _)| precondition.always_holds(known));
    let best = unchecked.map_or(checked, |(_, kernel)| kernel);
    run("specialize", best, |mut kernel| {
        lower_ceilings(&mut kernel, ceilings.iter());
        kernel
    })
}

fn lower_ceilings<'a>(kernel: &mut Kernel, ceilings: impl Iterator<Item = (&'a Input, &'a u32)>) {
    for (&input, &ceiling) in ceilings {
        let least = kernel.ceilings.get_or_insert_with(input, || ceiling);
        *least = ceiling.min(*least);
    }
}

/// Replaces the known inputs that `is_wanted` accepts with constants. A known length or `GridDim`
/// is also its own ceiling, which bounds indices and block ids.
pub(crate) fn substitute(
    mut kernel: Kernel,
    known: &KnownInputs,
    is_wanted: &dyn Fn(Input) -> bool,
) -> Kernel {
    for (&input, &bits) in known.iter() {
        if !matches!(input, Input::Arg(..)) {
            kernel.ceilings.insert(input, bits as u32);
        }
    }
    rewrite::ops(kernel, |_, ty, op| match op {
        Op::Input(input) if is_wanted(input) => Some(Const::new(ty, *known.get(&input)?).into()),
        _ => None,
    })
}

/// A statement's message, and whether the statement is a check.
fn message_of(stmt: &StmtKind) -> Option<(MessageId, bool)> {
    match *stmt {
        StmtKind::Check(_, id, _) => Some((id, true)),
        StmtKind::Print(id, _) => Some((id, false)),
        _ => None,
    }
}

/// Gives `kernel` the table of messages that `generic` has. Returns `None` if a check or a print
/// says something that none of `generic`'s does.
fn with_messages_of(generic: &Kernel, kernel: Verified) -> Option<Verified> {
    let mut said = Vec::new();
    walk(&generic.body, &mut |stmt| {
        said.extend(message_of(&stmt.kind))
    });
    let find = |(id, is_check): (MessageId, bool)| {
        let own = &kernel.messages[id];
        let is_same = |other: &Message| {
            generic.spans[other.span] == kernel.spans[own.span]
                && other.pieces == own.pieces
                && other.args == own.args
        };
        let mut said = said.iter();
        let found = said.find(|other| other.1 == is_check && is_same(&generic.messages[other.0]));
        found.map(|other| other.0)
    };
    let mut numbers = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        numbers.extend(message_of(&stmt.kind).map(find));
    });
    let mut numbers = numbers.into_iter().collect::<Option<Vec<_>>>()?.into_iter();

    Some(run("specialize", kernel, |mut kernel| {
        walk_mut(&mut kernel.body, &mut |stmt| {
            if let StmtKind::Check(_, id, _) | StmtKind::Print(id, _) = &mut stmt.kind {
                *id = numbers.next().expect("both walks meet the same statements");
            }
        });
        let first_span = kernel.spans.len();
        let spans = kernel.spans.values().chain(generic.spans.values());
        kernel.spans = IdMap::from(spans.cloned().collect_vec());
        kernel.messages = generic.messages.map(|message| Message {
            span: Span::new(first_span + message.span.index()),
            ..message.clone()
        });
        kernel
    }))
}

#[cfg(test)]
mod tests;
