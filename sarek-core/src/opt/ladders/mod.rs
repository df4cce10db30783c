//! If-conversion of *ladders*: blocks with many exits that do little but move values between locals.
//! An insertion into a small sorted array is one, once it is unrolled and the array is in registers.
//!
//! ```text
//! block { if p { break }  a = b            a = select(!p, b, a)
//!         if q { break }  b = c }    =>    b = select(!p && !q, c, b)
//! ```
//!
//! NVIDIA's Vulkan driver copies every local of a ladder at each exit, and a subgroup runs all the
//! exits that its lanes take. That work grows with the square of the array's length.

use super::simplify;
use crate::analysis::{assignments, has_matrices};
use crate::ir::math::Math;
use crate::ir::{Builder, Kernel, Label, Op, Operand, Stmt, StmtKind, UnaryOp, contains, walk};

/// A block with fewer exits keeps them.
const MIN_EXITS: usize = 3;

/// The most operations for each exit. Every thread will run them all.
const MAX_RUNG: usize = 4;

/// Replaces the branches of each ladder by selections.
pub(crate) fn flatten(kernel: Kernel) -> Kernel {
    // A selection of a matrix is a selection of all its registers.
    if !contains(&kernel.body, is_ladder) || has_matrices(&kernel) {
        return kernel;
    }
    let (mut b, body) = Builder::rebuild(kernel);
    rebuild(&mut b, body);
    simplify(b.kernel)
}

fn rebuild(b: &mut Builder, body: Vec<Stmt>) {
    for mut stmt in body {
        match &stmt.kind {
            StmtKind::Block(_, inner) if is_ladder(&stmt.kind) => {
                predicate(b, inner, true.into());
            }
            _ => {
                for inner in stmt.kind.bodies_mut() {
                    *inner = b.body(|b| rebuild(b, std::mem::take(inner)));
                }
                b.kernel.body.push(stmt);
            }
        }
    }
}

fn is_ladder(stmt: &StmtKind) -> bool {
    let StmtKind::Block(label, body) = stmt else {
        return false;
    };
    if contains(body, |stmt| !can_predicate(stmt, *label)) {
        return false;
    }
    let (mut exits, mut operations) = (0, 0);
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Break(_) => exits += 1,
        StmtKind::Let(_, op) => operations += usize::from(op.is_speculatable()),
        _ => {}
    });
    exits >= MIN_EXITS && operations <= MAX_RUNG * exits && assignments(body).len() >= exits
}

fn can_predicate(stmt: &StmtKind, own: Label) -> bool {
    match *stmt {
        StmtKind::Let(_, op) => op.is_speculatable() || matches!(op, Op::Get(_)),
        StmtKind::Break(label) => label == own,
        StmtKind::Set(..) | StmtKind::If(..) => true,
        _ => false,
    }
}

/// Appends a list that has effects only where `runs` holds. Returns whether control reaches its end.
fn predicate(b: &mut Builder, body: &[Stmt], mut runs: Operand) -> Operand {
    for stmt in body {
        b.span = stmt.span;
        match &stmt.kind {
            &StmtKind::Set(local, value) => {
                let held = b.get(local);
                let chosen = b.select(runs, value, held);
                b.set(local, chosen);
            }
            StmtKind::If(test, then, otherwise) => {
                let fails = b.unary(UnaryOp::Not, *test);
                let (enters_then, enters_otherwise) = (b.and(runs, *test), b.and(runs, fails));
                let leaves_then = predicate(b, then, enters_then);
                let leaves_otherwise = predicate(b, otherwise, enters_otherwise);
                runs = b.or(leaves_then, leaves_otherwise);
            }
            StmtKind::Break(_) => return false.into(),
            _ => b.kernel.body.push(stmt.clone()),
        }
    }
    runs
}

#[cfg(test)]
mod tests;
