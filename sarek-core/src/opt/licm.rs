//! Loop-invariant code motion: moves speculatable operations, and reads of locals that the loop
//! does not set, in front of their loop.
//!
//! ```text
//! loop { %2 = mul %row %n ... }   =>   %2 = mul %row %n; loop { ... }
//! ```
//!
//! A check, a division or a load of read-only memory moves too if every iteration starts with it, as
//! in `while k < starts[i + 1]`. The bounds prover then sees a loop with a fixed bound.
//! [Scalar promotion](super::tune) moves other loads later.
//!
//! Nothing leaves an `if`, where it may seldom run and would only hold a register.

use std::mem::take;

use crate::analysis::assignments;
use crate::ids::IdMap;
use crate::ir::{Body, Kernel, Op, Stmt, StmtKind, Value};

pub(crate) fn invariants(mut kernel: Kernel) -> Kernel {
    let mut body = take(&mut kernel.body);
    list(&kernel, &mut body, 0, &mut kernel.values.side_table(0));
    Kernel { body, ..kernel }
}

/// `depths` gets the number of loops around each value's definition.
fn list(kernel: &Kernel, body: &mut Body, depth: u32, depths: &mut IdMap<Value, u32>) {
    for mut stmt in take(body) {
        for &value in stmt.kind.defined() {
            depths[value] = depth;
        }
        match &mut stmt.kind {
            StmtKind::Loop(_, _, inner) => {
                list(kernel, inner, depth + 1, depths);
                let assigned = assignments(inner);
                // Whether nothing so far can keep an iteration from getting here, or has an effect.
                let mut is_first = true;
                lift(inner, body, &mut |stmt| {
                    let mut moves = match *stmt {
                        StmtKind::Let(_, Op::Get(local)) => !assigned.contains_key(&local),
                        StmtKind::Let(_, Op::Load(at)) => {
                            is_first && kernel.is_read_only(at.memory)
                        }
                        StmtKind::Let(_, op) if op.is_speculatable() => true,
                        StmtKind::Let(_, Op::Binary(..)) | StmtKind::Check(..) => is_first,
                        _ => false,
                    };
                    stmt.for_each_operand(|a| {
                        moves &= a.value().is_none_or(|a| depths[a] <= depth)
                    });
                    match *stmt {
                        StmtKind::Let(value, _) if moves => depths[value] = depth,
                        StmtKind::Let(_, op) => is_first &= !op.writes() && !op.is_convergent(),
                        _ => is_first &= moves,
                    }
                    moves
                });
            }
            other => {
                other.defined().iter().for_each(|it| depths[*it] = depth);
                for inner in other.bodies_mut() {
                    list(kernel, inner, depth, depths);
                }
            }
        }
        body.push(stmt);
    }
}

fn lift(from: &mut Body, to: &mut Body, moves: &mut dyn FnMut(&StmtKind) -> bool) {
    from.retain_mut(|stmt: &mut Stmt| {
        if moves(&stmt.kind) {
            to.push(stmt.clone());
            return false;
        }
        if let StmtKind::Block(_, inner) = &mut stmt.kind {
            lift(inner, to, moves);
        }
        true
    });
}
