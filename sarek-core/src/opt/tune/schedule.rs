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

use super::alias::is_apart;
use crate::analysis::Integers;
use crate::collections::SortedSet;
use crate::ids::IdMap;
use crate::ir::{
    Address, BinaryOp, Body, Kernel, Memory, Op, Space, Stmt, StmtKind, UnaryOp, walk,
};

/// The most statements that a load passes.
const MAX_DISTANCE: usize = 192;

/// The most loads that pass one obstacle, since each result takes a register until it is used.
const MAX_PASSING: u32 = 16;

/// The same for read-only memory, whose loads a driver also moves by itself.
const MAX_PASSING_READ_ONLY: u32 = 4;

/// A statement, and how many loads have passed it.
type Slot = (Stmt, u32);

/// Whether a store cannot change what the load that is being moved reads.
type Apart<'a> = &'a dyn Fn(&Address) -> bool;

/// Moves loads of the buffers that the kernel also stores to. It comes before narrowing, which
/// hides the distances between indices.
pub(super) fn updates_first(kernel: Kernel) -> Kernel {
    let mut accesses = kernel.memories.side_table([false; 2]);
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::Let(_, Op::Load(at)) => accesses[at.memory][0] = true,
        StmtKind::Store(at, _) => accesses[at.memory][1] = is_buffer(&kernel, &at),
        _ => {}
    });
    let moves = accesses.map(|both| *both == [true; 2]);
    if !moves.values().any(|moves| *moves) {
        return kernel;
    }
    let integers = Some(Integers::of(&kernel));
    Scheduler { moves, integers }.run(kernel)
}

/// Moves loads of any buffer, but not past a store to their own. It follows the merging of checks,
/// which makes room for that.
pub(super) fn loads_first(kernel: Kernel) -> Kernel {
    let moves = (kernel.memories).map(|memory| matches!(memory.space, Space::Buffer { .. }));
    let integers = None;
    Scheduler { moves, integers }.run(kernel)
}

struct Scheduler {
    /// The memories whose loads move.
    moves: IdMap<Memory, bool>,
    /// Without this, any two accesses to one memory may overlap.
    integers: Option<Integers>,
}

impl Scheduler {
    fn run(&self, mut kernel: Kernel) -> Kernel {
        let mut body = take(&mut kernel.body);
        self.list(&kernel, &mut body);
        Kernel { body, ..kernel }
    }

    fn list(&self, kernel: &Kernel, body: &mut Body) {
        let mut has_obstacle = false;
        let mut slots = Vec::with_capacity(body.len());
        for mut stmt in take(body) {
            for inner in stmt.kind.bodies_mut() {
                self.list(kernel, inner);
            }
            has_obstacle |= is_obstacle(kernel, &stmt.kind, true);
            let load = match stmt.kind {
                StmtKind::Let(value, Op::Load(at)) if self.moves[at.memory] => Some((value, at)),
                _ => None,
            };
            slots.push((stmt, 0));
            if let Some((value, at)) = load.filter(|_| has_obstacle) {
                raise_last(kernel, &mut slots, &at, &|store| match &self.integers {
                    Some(integers) => is_apart(kernel, integers, value, &at, store),
                    None => store.memory != at.memory,
                });
            }
        }
        body.extend(slots.into_iter().map(|slot| slot.0));
    }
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
fn raise_last(kernel: &Kernel, slots: &mut Vec<Slot>, at: &Address, is_apart: Apart) {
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
            _ if *passing >= most || !may_pass(stmt, is_apart) => break,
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

fn may_pass(stmt: &Stmt, is_apart: Apart) -> bool {
    let mut may_pass = true;
    walk(from_ref(stmt), &mut |Stmt { kind, .. }| {
        may_pass &= match kind {
            StmtKind::Store(other, _) => is_apart(other),
            StmtKind::Let(_, Op::Load(_)) | StmtKind::Set(..) | StmtKind::If(..) => true,
            StmtKind::Let(_, op) => op.address().is_none() && !op.is_convergent(),
            _ => false,
        };
    });
    may_pass
}
