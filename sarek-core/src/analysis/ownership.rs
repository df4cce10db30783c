//! Finds the buffers in which each thread keeps to elements of its own, so that the CPU back end
//! can reach them with plain accesses.
//!
//! Every access to such a buffer is to a field of one element, whose number is linear in the
//! thread's position, as `y * n + x` is. Whether two threads share a number depends on the
//! arguments and the grid: here they do if `x` can reach `n`. So the result is a [`Claim`] that
//! each launch confirms. Claims are made only where a refusal almost surely means a race.

#[cfg(test)]
mod tests;

use super::position::{Positions, scaled};
use crate::collections::SortedMap;
use crate::ids::IdMap;
use crate::ir::{
    Address, Axis, BinaryOp, CompareOp, Kernel, Memory, Op, Operand, Scalar, Stmt, StmtKind,
    UnaryOp, Value, ends_in_jump,
};

/// Indices must not wrap round to meet each other. So a claimed element has fewer scalars than
/// this, and a launch confirms that its elements' numbers span fewer than [`OWNED_SPAN`].
const SCALARS: u64 = 1 << 24;

/// The numbers of the elements that a launch claims for its threads span fewer than this.
pub const OWNED_SPAN: u64 = u64::MAX / SCALARS;

/// How many operations are followed back from one index or condition.
const FUEL: u32 = 32;

/// Threads touch different scalars if those within `bounds` have different `element`s, and these
/// span fewer than [`OWNED_SPAN`]. Its operands are [first](Positions::first) ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub element: Operand,
    pub bounds: Vec<Bound>,
}

/// A thread's position along `axis` is below `limit`, or at most that if `inclusive`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bound {
    pub axis: Axis,
    pub limit: Operand,
    pub inclusive: bool,
}

/// A buffer's scalars of one type, which share no byte with the others.
pub(crate) type Part = (Memory, Scalar);

/// The claims on the parts that `matters` picks by one of their addresses.
pub(crate) fn claims(
    kernel: &Kernel,
    positions: &Positions,
    matters: impl Fn(&Address) -> bool,
) -> SortedMap<Part, Claim> {
    let mut finder = Finder {
        positions,
        matters: &matters,
        ops: kernel.values.side_table(None),
        bounds: Vec::new(),
        has_returned: false,
        parts: SortedMap::new(),
    };
    finder.body(&kernel.body, false);
    let claim = |(part, reach): (Part, Option<Reach>)| Some((part, reach?.claim(positions)?));
    finder.parts.into_iter().filter_map(claim).collect()
}

/// Accesses to `element * scalars + field`, for fields from the first to the last.
struct Reach {
    element: Operand,
    scalars: u64,
    fields: (i64, i64),
    /// What holds at every one of them.
    bounds: Vec<Bound>,
    /// Whether some threads may not make one of them.
    conditional: bool,
}

impl Reach {
    fn join(mut self, other: Self) -> Option<Self> {
        self.fields = (
            self.fields.0.min(other.fields.0),
            self.fields.1.max(other.fields.1),
        );
        self.bounds.retain(|bound| other.bounds.contains(bound));
        self.conditional |= other.conditional;
        ((self.element, self.scalars) == (other.element, other.scalars)).then_some(self)
    }

    fn claim(self, positions: &Positions) -> Option<Claim> {
        let Self {
            element, bounds, ..
        } = self;
        let variation = positions.variation(element)?;
        let fits = self.fields.1.abs_diff(self.fields.0) < self.scalars && self.scalars < SCALARS;
        // A condition that is not understood could be all that keeps rows from running into each
        // other, or that picks one thread along an axis.
        let mut inner = Axis::ALL
            .into_iter()
            .rev()
            .filter(|axis| variation.axes[*axis as usize]);
        inner.next();
        let is_bounded = |axis| bounds.iter().any(|bound| bound.axis == axis);
        let understood =
            variation.axes == positions.axes && (!self.conditional || inner.all(is_bounded));
        (variation.linear && fits && understood).then_some(Claim { element, bounds })
    }
}

struct Finder<'a> {
    positions: &'a Positions,
    matters: &'a dyn Fn(&Address) -> bool,
    ops: IdMap<Value, Option<Op>>,
    /// What holds at the current statement.
    bounds: Vec<Bound>,
    has_returned: bool,
    /// `None` once a part's accesses have no one form.
    parts: SortedMap<Part, Option<Reach>>,
}

impl Finder<'_> {
    fn body(&mut self, body: &[Stmt], nested: bool) {
        let outer = self.bounds.len();
        for stmt in body {
            match &stmt.kind {
                StmtKind::Let(value, op) => self.ops[*value] = Some(*op),
                StmtKind::Return => self.has_returned = true,
                StmtKind::Block(_, inner) | StmtKind::Loop(_, _, inner) => self.body(inner, true),
                StmtKind::If(test, then, otherwise) => self.branch(*test, [otherwise, then]),
                _ => {}
            }
            if let Some(address) = stmt
                .kind
                .address()
                .filter(|address| (self.matters)(address))
            {
                let part = (address.memory, address.ty);
                let reach = self.reach(address.index, nested || self.has_returned);
                let joined = match self.parts.remove(&part) {
                    Some(earlier) => earlier.and_then(|earlier| earlier.join(reach)),
                    None => Some(reach),
                };
                self.parts.insert(part, joined);
            }
        }
        self.bounds.truncate(outer);
    }

    /// `arms` holds the arm for a false test, and then for a true one.
    fn branch(&mut self, test: Operand, arms: [&[Stmt]; 2]) {
        let outer = self.bounds.len();
        for truth in [true, false] {
            self.assume(test, truth, &mut { FUEL });
            self.body(arms[usize::from(truth)], true);
            self.bounds.truncate(outer);
        }

        if let Some(arm) = arms.into_iter().position(ends_in_jump) {
            self.assume(test, arm == 0, &mut { FUEL });
        }
    }

    fn op(&self, operand: Operand) -> Option<Op> {
        self.ops[operand.value()?]
    }

    fn assume(&mut self, test: Operand, truth: bool, fuel: &mut u32) {
        let Some(rest) = fuel.checked_sub(1) else {
            return;
        };
        *fuel = rest;
        match (self.op(test), truth) {
            (Some(Op::Unary(UnaryOp::Not, a)), _) => self.assume(a, !truth, fuel),
            (Some(Op::Binary(BinaryOp::And, a, b)), true)
            | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                self.assume(a, truth, fuel);
                self.assume(b, truth, fuel);
            }
            (Some(Op::Compare(op, a, b)), _) => {
                let op = if truth { op } else { op.negated() };
                let bounds = [self.bound(op, a, b), self.bound(op.swapped(), b, a)];
                if self.bounds.len() < FUEL as usize {
                    self.bounds.extend(bounds.into_iter().flatten());
                }
            }
            _ => {}
        }
    }

    fn bound(&self, op: CompareOp, position: Operand, limit: Operand) -> Option<Bound> {
        let bound = Bound {
            axis: self.positions.global(position)?,
            limit: self.positions.first(limit),
            inclusive: op == CompareOp::Le,
        };
        let is_upper = matches!(op, CompareOp::Lt | CompareOp::Le);
        (is_upper && self.positions.variation(limit)?.is_uniform()).then_some(bound)
    }

    fn reach(&self, index: Operand, conditional: bool) -> Reach {
        let mut element = index;
        let mut scalars = 1u64;
        let mut field = 0u64;
        for _ in 0..FUEL {
            let variation = self.positions.variation(element);
            let is_compound = variation.is_some_and(|each| each.linear && each.global.is_none());
            let Some(Op::Binary(op, a, b)) = self.op(element).filter(|_| is_compound) else {
                break;
            };
            match (op, a, b, scaled(op, a, b)) {
                (.., Some((a, factor))) => (element, scalars) = (a, scalars.wrapping_mul(factor)),
                (BinaryOp::Add, a, Operand::Const(term), _)
                | (BinaryOp::Add, Operand::Const(term), a, _) => {
                    (element, field) = (a, field.wrapping_add(scalars.wrapping_mul(term.bits())));
                }
                _ => break,
            }
        }
        Reach {
            element: self.positions.first(element),
            scalars,
            fields: (field as i64, field as i64),
            bounds: self.bounds.clone(),
            conditional,
        }
    }
}
