//! Recognises and tidies shapes of control flow, such as a `break` just before the end of its
//! block.

use crate::ir::{BinaryOp, Body, Label, Local, Op, Operand, Stmt, StmtKind, UnaryOp};

/// The most operations that an arm of an `if` may have, to be run whatever the condition.
const MAX_SPECULATED: usize = 4;

/// Whether a list is one check that always fails.
pub(super) fn only_faults(body: &[Stmt]) -> bool {
    matches!(body, [only] if only.kind.always_faults())
}

/// Removes each `jump` after which the list would end anyway, and returns how many there were.
pub(super) fn trim_tail(body: &mut Body, jump: &StmtKind) -> usize {
    let trimmed = usize::from(body.pop_if(|last| last.kind == *jump).is_some());
    match body.last_mut().map(|last| &mut last.kind) {
        Some(last @ (StmtKind::If(..) | StmtKind::Block(..))) => {
            let inner = last.bodies_mut().map(|inner| trim_tail(inner, jump));
            trimmed + inner.sum::<usize>()
        }
        _ => trimmed,
    }
}

/// Turns `if c { a; break } b` into `if c { a } else { b }`, and says whether it found one.
pub(super) fn break_to_else(body: &mut Body, label: Label) -> bool {
    let skips_rest = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            otherwise.is_empty()
                && then
                    .last()
                    .is_some_and(|s| s.kind == StmtKind::Break(label))
        }
        _ => false,
    };
    let Some(at) = body.iter().position(skips_rest) else {
        return false;
    };
    let rest = body.split_off(at + 1);
    if let StmtKind::If(_, then, otherwise) = &mut body[at].kind {
        then.pop();
        *otherwise = rest;
    }
    true
}

/// The local that a list sets and its new value, if the rest is a little arithmetic that is safe
/// to run in any case.
pub(super) fn only_assignment(body: &[Stmt]) -> Option<(Local, Operand)> {
    let is_cheap = |stmt: &Stmt| match stmt.kind {
        StmtKind::Let(_, Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..)) => false,
        StmtKind::Let(_, Op::Unary(UnaryOp::Sqrt, _)) => false,
        StmtKind::Let(_, op) => op.address().is_none() && !op.is_convergent(),
        _ => false,
    };
    let (last, rest) = body.split_last()?;
    match last.kind {
        StmtKind::Set(local, value) if rest.len() <= MAX_SPECULATED => {
            rest.iter().all(is_cheap).then_some((local, value))
        }
        _ => None,
    }
}
