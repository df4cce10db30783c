//! How far a buffer's results may change with the order in which threads run and add their floats.
//!
//! The answer comes from the backward slice of the buffer's stores: an atomic sum of floats makes
//! it [`Rounded`](Sensitivity::Rounded), and the use of an atomic's result makes it
//! [`Unordered`](Sensitivity::Unordered). It errs towards the less exact answer.

use super::Dependence;
use crate::collections::CollectVec;
use crate::ids::IdMap;
use crate::ir::{
    AtomicOp, BinaryOp, Kernel, Memory, Op, Operand, StmtKind, UnaryOp, Value, contains,
};

/// What may differ between two runs of a kernel that has no race, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// Nothing.
    Exact,
    /// The rounding of its floats.
    Rounded,
    /// Anything.
    Unordered,
}

/// The sensitivity of each of these memories.
pub fn sensitivities(kernel: &Kernel, memories: &[Memory]) -> Vec<Sensitivity> {
    // With a fence, an atomic can order plain accesses that do not depend on its result.
    if contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Fence(_))) {
        return vec![Sensitivity::Unordered; memories.len()];
    }
    let dependence = Dependence::of(kernel);
    let of = |&memory: &Memory| {
        let causes = causes(&dependence, &|stmt| written(stmt) == Some(memory));
        if follows_atomics(kernel, &causes) {
            return Sensitivity::Unordered;
        } else if !rounds(kernel, &causes) {
            return Sensitivity::Exact;
        }
        let decisions = causes.iter().filter(|stmt| decides(kernel, stmt));
        let decisions = marked(kernel, decisions.copied());
        let is_decision = |stmt: &StmtKind| stmt.defined().iter().any(|value| decisions[*value]);
        if rounds(kernel, &self::causes(&dependence, &is_decision)) {
            Sensitivity::Unordered
        } else {
            Sensitivity::Rounded
        }
    };
    memories.iter().map(of).collect_vec()
}

fn written(stmt: &StmtKind) -> Option<Memory> {
    let reads_only = matches!(stmt, StmtKind::Let(_, op) if !op.writes());
    Some(stmt.address().filter(|_| !reads_only)?.memory)
}

/// The values that these statements define.
fn marked<'k>(kernel: &Kernel, stmts: impl Iterator<Item = &'k StmtKind>) -> IdMap<Value, bool> {
    let mut marks = kernel.values.side_table(false);
    stmts
        .flat_map(StmtKind::defined)
        .for_each(|value| marks[*value] = true);
    marks
}

/// The statements that `matters` accepts, and all that they depend on, also through memory.
fn causes<'k>(
    dependence: &Dependence<'k>,
    matters: &dyn Fn(&StmtKind) -> bool,
) -> Vec<&'k StmtKind> {
    let mut is_read = dependence.kernel.memories.side_table(false);
    loop {
        let slice =
            dependence.slice(|stmt| matters(stmt) || written(stmt).is_some_and(|to| is_read[to]));
        let sites = dependence
            .tree
            .sites
            .iter()
            .filter(|(site, _)| slice[*site]);
        let causes = Vec::from_iter(sites.map(|(_, info)| &info.stmt.kind));
        let mut has_grown = false;
        for stmt in &causes {
            if let StmtKind::Let(_, Op::Load(at)) = stmt {
                has_grown |= !std::mem::replace(&mut is_read[at.memory], true);
            }
        }
        if !has_grown {
            return causes;
        }
    }
}

/// Whether one of `causes` uses an atomic's result, or their atomic writes do not commute.
fn follows_atomics(kernel: &Kernel, causes: &[&StmtKind]) -> bool {
    let mut kinds = kernel.memories.side_table(None);
    let mut follows = false;
    let atomics = causes.iter().filter(|stmt| {
        matches!(stmt, StmtKind::Let(_, op) if op.writes() || matches!(op, Op::AtomicLoad(_)))
    });
    let is_seen = marked(kernel, atomics.copied());
    for stmt in causes {
        stmt.for_each_operand(|a| follows |= matches!(a, Operand::Value(value) if is_seen[value]));
        follows |= match **stmt {
            StmtKind::AtomicStore(..)
            | StmtKind::Let(_, Op::CompareExchange(..) | Op::Atomic(AtomicOp::Swap, ..)) => true,
            // A sum of halves rounds too coarsely for any tolerance.
            StmtKind::Let(_, Op::Atomic(op, ..)) if op.half().is_some() => true,
            StmtKind::Let(_, Op::Atomic(op, at, _)) => *kinds[at.memory].get_or_insert(op) != op,
            _ => false,
        };
    }
    follows
}

/// Whether `causes` may add or multiply the floats of several threads.
fn rounds(kernel: &Kernel, causes: &[&StmtKind]) -> bool {
    let (mut shuffles, mut computes) = (false, false);
    for stmt in causes {
        match **stmt {
            StmtKind::Let(_, Op::Atomic(AtomicOp::FloatAdd, ..)) => return true,
            StmtKind::Let(_, Op::Shuffle(..)) => shuffles = true,
            StmtKind::Let(_, Op::Binary(BinaryOp::Min | BinaryOp::Max, ..)) => {}
            StmtKind::Let(_, Op::Binary(_, a, _) | Op::Fma(a, ..)) => {
                computes |= kernel.ty(a).is_float();
            }
            _ => {}
        }
    }
    shuffles && computes
}

/// Whether a small change of a float that it reads can make a large one of its result.
fn decides(kernel: &Kernel, stmt: &StmtKind) -> bool {
    use UnaryOp::{Ceil, Floor, RoundTiesEven, Trunc};
    match *stmt {
        StmtKind::Let(_, Op::Unary(Floor | Ceil | Trunc | RoundTiesEven, _) | Op::Pack(..)) => true,
        StmtKind::Let(value, Op::Compare(_, a, _) | Op::Cast(a) | Op::Bitcast(a)) => {
            kernel.ty(a).is_float() && !kernel.values[value].ty.is_float()
        }
        _ => false,
    }
}
