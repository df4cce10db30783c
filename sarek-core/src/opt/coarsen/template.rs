//! Turns a kernel into a *template*: the body of one logical thread, whose ids along x are two free
//! values and which ends with a `break` in place of `return`.
//!
//! Each list is also scheduled. Indices and conditions go as early as their operands allow, and then
//! the loads. So a fast path is left before it has had an effect, and its loads are in flight together.

use std::mem::take;

use super::grid_stride::VirtualGrid;
use super::{roles, sink};
use crate::collections::{CollectVec, SortedMap};
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{
    Axis, Body, Builder, Input, Kernel, Memory, Op, Scalar, Span, Stmt, StmtKind, Value, redirect,
    walk,
};
use crate::transform::rewrite;

/// The most early returns that become `else` arms, each of which nests one level deeper.
const MAX_ELSE_DEPTH: u32 = 8;

pub(super) struct Template {
    /// The tables, and no body.
    pub kernel: Kernel,
    pub body: Body,
    /// The logical thread's `block_id x`. Nothing in the body defines it.
    pub block: Value,
    /// Its `thread_id x`, likewise.
    pub thread: Value,
    pub roles: IdMap<Value, u8>,
    /// The location of the statements that coarsening adds.
    pub span: Span,
    /// The grid that `block` counts in, if the logical threads are iterations of a grid-stride loop.
    pub virtual_grid: Option<VirtualGrid>,
}

impl Template {
    /// An empty kernel has no template.
    pub fn new(mut kernel: Kernel, virtual_grid: Option<VirtualGrid>) -> Option<Self> {
        let span = kernel.body.first()?.span;
        returns_to_else(&mut kernel.body, MAX_ELSE_DEPTH);
        kernel = sink::stores(kernel);
        let block = kernel.new_value(Scalar::U32);
        let thread = kernel.new_value(Scalar::U32);
        let kernel = rewrite::ops(kernel, |_, _, op| match op {
            Op::Input(Input::BlockId(Axis::X)) => Some(block.into()),
            Op::Input(Input::ThreadId(Axis::X)) => Some(thread.into()),
            _ => None,
        });
        let (mut b, mut own) = Builder::rebuild(kernel);
        b.span = span;
        b.block(|b, done| {
            redirect(&mut own, StmtKind::Return, done);
            let blocks = match &virtual_grid {
                Some(grid) => grid.blocks(b),
                None => b.input(Input::GridDim(Axis::X)),
            };
            let exists = b.lt(block.into(), blocks);
            b.push(StmtKind::If(exists, own, Body::new()));
        });
        let mut kernel = b.kernel;
        let mut body = take(&mut kernel.body);
        let roles = roles::of(&kernel, &body);
        schedule(&roles, &mut body);
        Some(Self {
            kernel,
            body,
            block,
            thread,
            roles,
            span,
            virtual_grid,
        })
    }
}

/// Turns `if c { a; return } b` into `if c { a } else { b }`, in a list after which the thread ends.
/// Lanes that disagree on `c` then part only from there on.
fn returns_to_else(body: &mut Body, depth: u32) {
    let is_return = |stmt: &Stmt| stmt.kind == StmtKind::Return;
    let returns_early = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => {
            otherwise.is_empty() && then.last().is_some_and(is_return)
        }
        _ => false,
    };
    if depth == 0 {
        return;
    }
    if let Some(at) = body.iter().position(returns_early) {
        let rest = body.split_off(at + 1);
        if let StmtKind::If(_, then, otherwise) = &mut body[at].kind {
            then.pop();
            *otherwise = rest;
        }
    }
    if let Some(StmtKind::If(_, then, otherwise)) = body.last_mut().map(|last| &mut last.kind) {
        returns_to_else(then, depth - 1);
        returns_to_else(otherwise, depth - 1);
    }
}

/// Where a statement goes in its list.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    /// It follows the statement that stays at this position, counted from 1.
    after: usize,
    /// Among those that do, arithmetic has an even rank and loads have an odd one.
    rank: u32,
}

fn schedule(roles: &IdMap<Value, u8>, body: &mut Body) {
    let mut ready: SortedMap<Value, Slot> = SortedMap::new();
    // A load stays behind whatever may leave the list, and behind the last write to its memory.
    let mut last_exit = Slot::default();
    let mut last_write: SortedMap<Memory, Slot> = SortedMap::new();
    let mut slotted = Vec::new();
    for (position, mut stmt) in take(body).into_iter().enumerate() {
        for inner in stmt.kind.bodies_mut() {
            schedule(roles, inner);
        }
        let mut earliest = Slot::default();
        stmt.kind.for_each_operand(|operand| {
            let slot = operand.value().and_then(|value| ready.get(&value));
            earliest = earliest.max(slot.copied().unwrap_or_default());
        });
        let slot = match stmt.kind {
            StmtKind::Let(value, op) if roles[value] != 0 && op.is_speculatable() => earliest,
            StmtKind::Let(_, Op::Load(at)) => {
                let written = last_write.get(&at.memory).copied().unwrap_or_default();
                let slot = earliest.max(last_exit).max(written);
                Slot {
                    rank: slot.rank + 1,
                    ..slot
                }
            }
            _ => Slot {
                after: position + 1,
                rank: 0,
            },
        };
        if let StmtKind::Let(value, _) = stmt.kind {
            let rank = slot.rank.next_multiple_of(2);
            ready.insert(value, Slot { rank, ..slot });
        }
        let mut inside = Vec::new();
        walk(std::slice::from_ref(&stmt), &mut |inner| match inner.kind {
            StmtKind::Block(label, _) => inside.push(label),
            StmtKind::Break(label) if inside.contains(&label) => {}
            StmtKind::Break(_) | StmtKind::Loop(..) | StmtKind::Check(..) => last_exit = slot,
            StmtKind::Let(_, Op::Load(_)) => {}
            ref other => last_write.extend(other.address().map(|at| (at.memory, slot))),
        });
        slotted.push((slot, stmt));
    }
    slotted.sort_by_key(|(slot, _)| *slot);
    *body = slotted.into_iter().map(|(_, stmt)| stmt).collect_vec();
}
