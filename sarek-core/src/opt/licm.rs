//! Loop-invariant code motion: moves speculatable operations, and reads of locals that the loop
//! does not set, in front of their loop.
//!
//! ```text
//! loop { %2 = mul %row %n ... }   =>   %2 = mul %row %n; loop { ... }
//! ```
//!
//! Nothing leaves an `if`, where it may seldom run and would only hold a register.

use std::mem::take;

use crate::analysis::assignments;
use crate::ids::IdMap;
use crate::ir::{Body, Kernel, Op, Stmt, StmtKind, Value};

pub(super) fn invariants(mut kernel: Kernel) -> Kernel {
    list(&mut kernel.body, 0, &mut kernel.values.side_table(0));
    kernel
}

/// `depths` gets the number of loops around each value's definition.
fn list(body: &mut Body, depth: u32, depths: &mut IdMap<Value, u32>) {
    for mut stmt in take(body) {
        match &mut stmt.kind {
            StmtKind::Let(value, _) => depths[*value] = depth,
            StmtKind::Loop(_, _, inner) => {
                list(inner, depth + 1, depths);
                let assigned = assignments(inner);
                lift(inner, body, &mut |value, op| {
                    let mut moves = match op {
                        Op::Get(local) => !assigned.contains_key(&local),
                        _ => op.is_speculatable(),
                    };
                    op.for_each_operand(|a| moves &= a.value().is_none_or(|a| depths[a] <= depth));
                    if moves {
                        depths[value] = depth;
                    }
                    moves
                });
            }
            other => {
                for inner in other.bodies_mut() {
                    list(inner, depth, depths);
                }
            }
        }
        body.push(stmt);
    }
}

fn lift(from: &mut Body, to: &mut Body, moves: &mut impl FnMut(Value, Op) -> bool) {
    from.retain_mut(|stmt: &mut Stmt| match &mut stmt.kind {
        &mut StmtKind::Let(value, op) => {
            let moved = moves(value, op);
            to.extend(moved.then(|| stmt.clone()));
            !moved
        }
        StmtKind::Block(_, inner) => {
            lift(inner, to, moves);
            true
        }
        _ => true,
    });
}
