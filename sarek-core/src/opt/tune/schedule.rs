//! Moves loads from buffers up past what a driver cannot move them past, so that they wait for
//! memory together: a store that may alias for all that the driver knows, a branch, and a division or
//! root, which hides a branch.
//!
//! ```text
//! m[i] = f(m[i]); v[i] = g(v[i])   =>   a = m[i]; b = v[i]; m[i] = f(a); v[i] = g(b)
//! ```
//!
//! A load stays in its list, and takes the arithmetic for its index along. It passes no check, jump,
//! loop, barrier or write that [may overlap](super::alias) it, so it runs when it did and reads
//! what it did.

use std::mem::take;
use std::slice::from_ref;

use super::alias::{Overlap, overlap};
use crate::analysis::Ssa;
use crate::collections::SortedSet;
use crate::ir::{Address, BinaryOp, Body, Kernel, Op, Space, Stmt, StmtKind, UnaryOp, walk};

/// The most statements that a load passes.
const MAX_DISTANCE: usize = 192;

/// The most loads that pass one obstacle, since each result takes a register until it is used.
const MAX_PASSING: u32 = 16;

/// The same for read-only memory, whose loads a driver also moves by itself.
const MAX_PASSING_READ_ONLY: u32 = 4;

/// A statement, and how many loads have passed it.
type Slot = (Stmt, u32);

pub(super) fn loads_first(mut kernel: Kernel) -> Kernel {
    let ssa = Ssa::of(&kernel);
    let mut body = take(&mut kernel.body);
    list(&kernel, &ssa, &mut body);
    Kernel { body, ..kernel }
}

fn list(kernel: &Kernel, ssa: &Ssa, body: &mut Body) {
    let mut has_obstacle = false;
    let mut slots = Vec::with_capacity(body.len());
    for mut stmt in take(body) {
        for inner in stmt.kind.bodies_mut() {
            list(kernel, ssa, inner);
        }
        has_obstacle |= is_obstacle(kernel, &stmt.kind, true);
        let load = match stmt.kind {
            StmtKind::Let(_, Op::Load(at)) if is_buffer(kernel, &at) => Some(at),
            _ => None,
        };
        slots.push((stmt, 0));
        if let Some(at) = load.filter(|_| has_obstacle) {
            raise_last(kernel, ssa, &mut slots, &at);
        }
    }
    body.extend(slots.into_iter().map(|slot| slot.0));
}

fn is_buffer(kernel: &Kernel, at: &Address) -> bool {
    matches!(kernel.memories[at.memory].space, Space::Buffer { .. })
}

/// Whether a driver leaves a load behind this statement.
pub(super) fn is_obstacle(kernel: &Kernel, stmt: &StmtKind, is_writable: bool) -> bool {
    match *stmt {
        StmtKind::Store(at, _) => is_writable && is_buffer(kernel, &at),
        StmtKind::Let(value, Op::Binary(BinaryOp::Div, ..) | Op::Unary(UnaryOp::Sqrt, _)) => {
            kernel.values[value].ty.is_float() && !kernel.fast_math
        }
        _ => stmt.has_bodies(),
    }
}

/// Moves the last statement, which loads from `at`, ahead of the earliest obstacle that it can pass.
fn raise_last(kernel: &Kernel, ssa: &Ssa, slots: &mut Vec<Slot>, at: &Address) {
    let is_writable = !kernel.is_read_only(at.memory);
    let most = if is_writable {
        MAX_PASSING
    } else {
        MAX_PASSING_READ_ONLY
    };
    let last = slots.len() - 1;
    let mut needed = SortedSet::from_iter(at.index.value());
    let mut target = last;
    for position in (last.saturating_sub(MAX_DISTANCE)..last).rev() {
        let (stmt, passing) = &slots[position];
        match stmt.kind {
            StmtKind::Let(value, op) if needed.contains(&value) => {
                if !op.is_speculatable() {
                    break;
                }
                op.for_each_operand(|a| needed.extend(a.value()));
            }
            _ if *passing >= most || !may_pass(kernel, ssa, stmt, at) => break,
            _ if is_obstacle(kernel, &stmt.kind, is_writable) => target = position,
            _ => {}
        }
    }
    let load = slots.pop().expect("the load is last");
    let mut passed = Vec::new();
    for (stmt, passing) in slots.split_off(target) {
        match stmt.kind {
            StmtKind::Let(value, _) if needed.contains(&value) => slots.push((stmt, passing)),
            _ => passed.push((stmt, passing + 1)),
        }
    }
    slots.push(load);
    slots.append(&mut passed);
}

fn may_pass(kernel: &Kernel, ssa: &Ssa, stmt: &Stmt, at: &Address) -> bool {
    let mut may_pass = true;
    walk(from_ref(stmt), &mut |Stmt { kind, .. }| {
        may_pass &= match kind {
            StmtKind::Store(other, _) => overlap(kernel, ssa, at, other) == Overlap::Never,
            StmtKind::Let(_, Op::Load(_)) | StmtKind::Set(..) | StmtKind::If(..) => true,
            StmtKind::Let(_, op) => op.address().is_none() && !op.is_convergent(),
            _ => false,
        };
    });
    may_pass
}
