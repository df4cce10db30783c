//! A kernel's integers and `bool`s in SSA form, with the conditions under which each is computed.
//!
//! The IR spells a scalar that changes as a mutable local, as every target language does. This view
//! gives each read of a local its one definition: an operand, or a *phi*. As in MLIR's `scf`, a phi
//! is a parameter of a loop, or a result of an `if`, a block or a loop.
//!
//! ```text
//! set $0 0                               loop (i = phi(0, %2)) {
//! loop { %1 = get $0                         %2 = add i 1
//!        %2 = add %1 1;  set $0 %2 }     }
//! ```
//!
//! Control flow becomes a dominator tree of [`Point`]s. A point holds the comparisons that become
//! known there, so what is known at a point is what it and its ancestors hold.

use std::cell::RefCell;
use std::ops::Range;

use super::Poly;
use crate::collections::SortedMap;
use crate::ids::{Id, IdMap};
use crate::ir::{BinaryOp, CompareOp, Label, Local, Op, Operand, Scalar, Span, Value};

crate::ids! {
    /// A node of the dominator tree.
    pub(crate) struct Point;
    /// A place where paths meet.
    pub(crate) struct MergeId;
}

/// A comparison of two integers that holds.
#[derive(Clone, Copy)]
pub(crate) struct Comparison(pub CompareOp, pub Operand, pub Operand);

/// Why a point's comparisons hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Branch,
    /// A check has passed.
    Check,
    /// An access has been made, and every access is in bounds.
    Access,
}

pub(crate) struct PointInfo {
    /// The immediate dominator. The root is its own.
    pub parent: Point,
    pub cause: Cause,
    pub is_in_loop: bool,
    pub comparisons: Vec<Comparison>,
    /// The numbers of the point and of those that it dominates, in a pre-order of the tree.
    pub(super) subtree: Range<usize>,
}

/// The head of a loop, the end of an `if`, a block or a loop, or a selection.
pub(crate) struct Merge {
    /// Where control comes from. For a loop's head, that is the entry and then the body's end.
    pub edges: Vec<Point>,
    /// Where control then is.
    pub point: Point,
    /// The phis that something reads.
    pub phis: Vec<Phi>,
    /// For a loop's head, the positions of the loop's steps.
    pub steps: Range<usize>,
    /// For a loop's head, the points in the loop.
    pub inner_points: Range<Point>,
    pub is_loop: bool,
}

pub(crate) struct Phi {
    pub value: Value,
    /// The local that holds it. A selection has none.
    pub local: Option<Local>,
    /// What it is on each edge.
    pub inputs: Vec<Operand>,
}

/// One thing that happens, in the order of the kernel's text.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Define(Value),
    /// The point's comparisons become known.
    Assume(Point),
    /// The merge's phis are defined.
    Merge(MergeId),
    /// The body of the loop with this head ends.
    Repeat(MergeId),
    /// A check of this test. The point is the one after it.
    Check(Operand, Point),
}

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub ty: Scalar,
    pub op: Option<Op>,
    /// For a read of a local, what the local holds.
    pub held: Option<Operand>,
    /// The value itself, or what it is a copy of through any number of locals.
    pub root: Operand,
    /// For a phi, where it is defined.
    pub merge: Option<MergeId>,
    pub point: Point,
    pub span: Span,
    /// The position of its step, and that at which it goes out of scope.
    pub scope: (usize, usize),
}

/// A loop parameter that each iteration moves by the same step, which may wrap.
#[derive(Clone, Copy)]
pub(crate) struct Recurrence {
    /// `Add` or `Sub`.
    pub op: BinaryOp,
    /// A constant, or a value from before the loop.
    pub step: Operand,
}

pub(crate) struct Ssa {
    /// The kernel's values, and after them the phis of its locals.
    pub values: IdMap<Value, Definition>,
    /// How many values the kernel had.
    pub(super) declared: usize,
    pub points: IdMap<Point, PointInfo>,
    pub merges: IdMap<MergeId, Merge>,
    pub steps: Vec<Step>,
    /// Each loop's head.
    pub(super) heads: IdMap<Label, Option<MergeId>>,
    pub(super) sums: RefCell<SortedMap<Value, Poly>>,
}

impl Ssa {
    /// `None` for a constant, a part of a wide load, and a value that the kernel has gained since.
    #[inline(never)]
    pub(crate) fn op(&self, operand: Operand) -> Option<Op> {
        self.values.get(operand.value()?)?.op
    }

    pub(crate) fn ty(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Value(value) => self.values[value].ty,
            Operand::Const(constant) => constant.ty(),
        }
    }

    /// What an operand is a copy of, or else itself.
    #[inline(never)]
    pub(crate) fn root(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Value(value) => self.values[value].root,
            Operand::Const(_) => operand,
        }
    }

    /// The phi that an operand is, and its merge.
    pub(crate) fn phi(&self, operand: Operand) -> Option<(&Merge, &Phi)> {
        let value = self.root(operand).value()?;
        let merge = &self.merges[self.values[value].merge?];
        Some((merge, merge.phis.iter().find(|phi| phi.value == value)?))
    }

    /// The head of the loop that has this label.
    pub(crate) fn head(&self, label: Label) -> Option<&Merge> {
        Some(&self.merges[(*self.heads.get(label)?)?])
    }

    /// The head of the innermost loop that defines a value.
    pub(crate) fn loop_around(&self, value: Value) -> Option<&Merge> {
        let position = self.values[value].scope.0;
        self.merges
            .values()
            .rfind(|merge| merge.steps.contains(&position))
    }

    /// Whether every path to `later` passes `earlier`.
    #[inline(never)]
    pub(crate) fn dominates(&self, earlier: Point, later: Point) -> bool {
        let outer = &self.points[earlier].subtree;
        let inner = self.points[later].subtree.start;
        outer.start <= inner && inner < outer.end
    }

    /// Whether a statement at this position could name the operand. None can name a local's phi.
    pub(crate) fn is_in_scope(&self, operand: Operand, position: usize) -> bool {
        operand.value().is_none_or(|value| {
            let (start, end) = self.values[value].scope;
            value.index() < self.declared && start < position && position < end
        })
    }

    /// How a parameter of the loop at `head` moves, if it is a basic induction variable.
    pub(crate) fn recurrence(&self, head: &Merge, phi: &Phi) -> Option<Recurrence> {
        let is_phi = |operand| self.root(operand) == phi.value.into();
        let (op, step) = match self.op(self.root(*phi.inputs.get(1)?))? {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, step) if is_phi(a) => (op, step),
            Op::Binary(BinaryOp::Add, step, b) if is_phi(b) => (BinaryOp::Add, step),
            _ => return None,
        };
        self.is_in_scope(step, head.steps.start)
            .then_some(Recurrence { op, step })
    }
}
