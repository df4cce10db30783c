//! Removes multi-level breaks, for languages whose `break` leaves only the innermost block or loop.
//!
//! ```text
//! 'a: { if c { break 'a }  rest }    =>   if c {} else { rest }
//! 'a: loop { loop { break 'a } }     =>   loop { loop { leave = true; break }  if leave { break } }
//! ```

use crate::collections::{SortedMap, SortedSet};
use crate::ids::IdMap;
use crate::ir::{Body, Builder, Kernel, Label, Local, Scalar, Stmt, StmtKind, ends_in_jump, walk};

/// The most levels of `if` that may replace one block. A long run of breaks reads better flat, and
/// SPIR-V limits nesting.
const MAX_NESTING: u32 = 6;

/// A block inside more blocks than this is replaced by one level at most.
const MAX_OUTER_BLOCKS: u32 = 6;

/// Replaces each block that `if` and `else` can express, then passes each longer break outwards
/// through a flag. A flag is tested after the construct that it leaves, never inside it.
pub(crate) fn structure(kernel: Kernel) -> Kernel {
    let mut breaks = kernel.labels.side_table(0);
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Break(label) = stmt.kind {
            breaks[label] += 1;
        }
    });
    let (mut b, body) = Builder::rebuild(kernel);
    let body = dissolve_blocks(body, &breaks, 0);
    relay_breaks(&mut b, body, None, &mut Flags::default());
    b.kernel
}

fn dissolve_blocks(body: Body, breaks: &IdMap<Label, u32>, outer: u32) -> Body {
    let room = if outer > MAX_OUTER_BLOCKS {
        1
    } else {
        MAX_NESTING
    };
    let mut out = Body::with_capacity(body.len());
    for mut stmt in body {
        let outer = outer + u32::from(matches!(stmt.kind, StmtKind::Block(..)));
        for inner in stmt.kind.bodies_mut() {
            *inner = dissolve_blocks(std::mem::take(inner), breaks, outer);
        }
        match stmt.kind {
            StmtKind::Block(label, mut inner)
                if removable(&inner, label, room) == breaks[label] =>
            {
                remove_breaks(&mut inner, label);
                out.append(&mut inner);
                if ends_in_jump(&out) {
                    break;
                }
            }
            _ => out.push(stmt),
        }
    }
    out
}

fn leaves(body: &[Stmt], label: Label) -> bool {
    matches!(body.last(), Some(Stmt { kind: StmtKind::Break(to), .. }) if *to == label)
}

/// The position of the first `if` after which nothing runs but on one of its sides: the last
/// statement, or one with a side that leaves `label` and a side that goes on.
fn fork(body: &[Stmt], label: Label) -> Option<usize> {
    (0..body.len()).find(|&at| match &body[at].kind {
        StmtKind::If(_, then, otherwise) => {
            at + 1 == body.len()
                || (leaves(then, label) && !ends_in_jump(otherwise))
                || (leaves(otherwise, label) && !ends_in_jump(then))
        }
        _ => false,
    })
}

fn without_last_break(body: &[Stmt], label: Label) -> &[Stmt] {
    &body[..body.len() - usize::from(leaves(body, label))]
}

/// How many breaks [`remove_breaks`] removes, or too few if it needs more than `room` levels.
fn removable(body: &[Stmt], label: Label, room: u32) -> u32 {
    let own = u32::from(leaves(body, label));
    let body = without_last_break(body, label);
    let Some(at) = fork(body, label) else {
        return own;
    };
    let (StmtKind::If(_, then, otherwise), rest) = (&body[at].kind, &body[at + 1..]) else {
        unreachable!("a fork is an `if`");
    };
    let count = |body: &[Stmt]| removable(body, label, room);
    let leaving = if leaves(then, label) { then } else { otherwise };
    if rest.is_empty() {
        own + count(then) + count(otherwise)
    } else if room == 0 {
        own
    } else {
        own + count(leaving) + removable(rest, label, room - 1)
    }
}

/// Removes the breaks to `label` from a list at whose end `label` ends, by moving what follows a
/// fork into the side that goes on.
fn remove_breaks(body: &mut Body, label: Label) {
    body.truncate(without_last_break(body, label).len());
    let Some(at) = fork(body, label) else {
        return;
    };
    let mut rest = body.split_off(at + 1);
    let StmtKind::If(_, then, otherwise) = &mut body[at].kind else {
        unreachable!("a fork is an `if`");
    };
    let (leaving, going_on) = if leaves(then, label) {
        (then, otherwise)
    } else {
        (otherwise, then)
    };
    remove_breaks(leaving, label);
    if rest.is_empty() {
        remove_breaks(going_on, label);
    } else {
        remove_breaks(&mut rest, label);
        going_on.append(&mut rest);
    }
}

#[derive(Default)]
struct Flags {
    /// The flag of each label that a longer break goes to.
    of: SortedMap<Label, Local>,
    /// The labels whose flags may be set when the current construct ends.
    raised: Vec<Label>,
}

fn relay_breaks(b: &mut Builder, body: Body, innermost: Option<Label>, flags: &mut Flags) {
    for Stmt { mut kind, span } in body {
        let own = match kind {
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => Some(label),
            _ => None,
        };
        let earlier = flags.raised.len();
        for inner in kind.bodies_mut() {
            *inner = b.body(|b| relay_breaks(b, std::mem::take(inner), own.or(innermost), flags));
        }
        b.span = span;
        if let (StmtKind::Break(to), Some(innermost)) = (&mut kind, innermost)
            && *to != innermost
        {
            let new_flag = || b.local(Scalar::Bool, Some("leave"));
            let flag = *flags.of.get_or_insert_with(*to, new_flag);
            b.set(flag, true);
            flags.raised.push(std::mem::replace(to, innermost));
        }
        if let Some(&flag) = own.and_then(|label| flags.of.get(&label)) {
            b.set(flag, false);
        }
        b.push(kind);

        if let (Some(_), Some(innermost)) = (own, innermost) {
            for label in SortedSet::from_iter(flags.raised.split_off(earlier)) {
                let is_set = b.get(flags.of[&label]);
                b.break_if(is_set, innermost);
                if label != innermost {
                    flags.raised.push(label);
                }
            }
        }
    }
}
