//! Proves that a loop ends, from an induction variable that an exit compares with a bound.
//!
//! Fault lowering uses this to leave such a loop without polls. Loop hints are not consulted.

use super::dependence::Dependence;
use super::tree::Site;
use super::variables::Origin;
use crate::ir::{BinaryOp, CompareOp, Const, Local, Op, Operand, StmtKind, UnaryOp, ends_in_jump};

/// How many operations deep a loop's bound is followed.
const MAX_BOUND_DEPTH: u32 = 6;

/// A 64-bit induction variable that rises by less than this takes too long to wrap for that to
/// matter.
const SMALL_STEP: i128 = 1 << 16;

/// An exit that tests an integer local, which each iteration later changes exactly once.
struct CountedExit {
    local: Local,
    /// The loop goes on only while this holds between the local and the bound.
    test: CompareOp,
    bound: Operand,
    /// Each iteration applies this to the local and the step.
    op: BinaryOp,
    step: Const,
}

impl Dependence<'_> {
    /// Whether a loop is known to start its body at most `limit` times.
    pub(crate) fn has_at_most_iterations(&self, site: Site, limit: u32) -> bool {
        self.counted_exits(site).any(|counter| {
            let (Some(start), Some(bound)) = (self.start(site, &counter), counter.bound.constant())
            else {
                return false;
            };
            let next = |value: &Const| counter.op.eval(*value, counter.step);
            let mut values = std::iter::successors(Some(start), next).take(limit as usize);
            values.any(|value| !counter.test.eval(value, bound))
        })
    }

    /// Whether a loop moves an induction variable towards a fixed bound, and cannot step over it by
    /// wrapping.
    pub(crate) fn is_monotone(&self, site: Site) -> bool {
        self.counted_exits(site).any(|counter| {
            let (ty, step) = (counter.step.ty(), counter.step.int());
            let step = match counter.op {
                BinaryOp::Add => step,
                BinaryOp::Sub => -step,
                _ => return false,
            };
            // How far past the bound the last step can go.
            let overshoot = match counter.test {
                CompareOp::Lt if step > 0 => step - 1,
                CompareOp::Gt if step < 0 => step + 1,
                CompareOp::Le if step > 0 => step,
                CompareOp::Ge if step < 0 => step,
                _ => return false,
            };
            let range = Const::min(ty).int()..=Const::max(ty).int();
            let fits = |bound: Const| range.contains(&(bound.int() + overshoot));
            let cannot_wrap = overshoot == 0
                || counter.bound.constant().is_some_and(fits)
                || (ty.bits() == 64 && (1..SMALL_STEP).contains(&step));
            cannot_wrap && self.is_invariant(site, counter.bound, MAX_BOUND_DEPTH)
        })
    }

    fn counted_exits(&self, site: Site) -> impl Iterator<Item = CountedExit> {
        let body = self.tree.sites[site].lists[0].expect("a loop has a body");
        let tests = self
            .tree
            .members(body)
            .filter_map(|member| self.exit_test(member));
        let either_way = tests.flat_map(|(test, a, b)| [(test, a, b), (test.swapped(), b, a)]);
        either_way.filter_map(move |(test, tested, bound)| {
            let Op::Get(local) = self.tree.op(tested)? else {
                return None;
            };
            let &[write] = self.variables.writes_inside(&self.tree, local.into(), site) else {
                return None;
            };
            let StmtKind::Set(_, next) = *self.tree.kind(write) else {
                return None;
            };
            let Op::Binary(op, current, Operand::Const(step)) = self.tree.op(next)? else {
                return None;
            };
            let starts_trip = |operand| {
                let definition = self.tree.definition(operand);
                self.tree.op(operand) == Some(Op::Get(local))
                    && definition.is_some_and(|get| site < get && get < write)
            };
            // If every iteration faults, nothing depends on the write, and a faulted thread skips
            // it.
            let every_trip = self.tree.sites[write].list == body && self.tree.lists[body].completes;
            (every_trip && starts_trip(tested) && starts_trip(current)).then_some(CountedExit {
                local,
                test,
                bound,
                op,
                step,
            })
        })
    }

    /// The comparison of integers that must hold for control to get past this statement.
    fn exit_test(&self, site: Site) -> Option<(CompareOp, Operand, Operand)> {
        let (mut test, mut holds) = match self.tree.kind(site) {
            StmtKind::If(test, then, _) if ends_in_jump(then) => (*test, false),
            StmtKind::If(test, _, otherwise) if ends_in_jump(otherwise) => (*test, true),
            _ => return None,
        };
        if let Op::Unary(UnaryOp::Not, inner) = self.tree.op(test)? {
            (test, holds) = (inner, !holds);
        }
        match self.tree.op(test)? {
            Op::Compare(op, a, b) if self.kernel.ty(a).is_int() => {
                Some((if holds { op } else { op.negated() }, a, b))
            }
            _ => None,
        }
    }

    fn start(&self, site: Site, counter: &CountedExit) -> Option<Const> {
        let (tree, local) = (&self.tree, counter.local);
        match self.variables.origin(tree, local.into(), tree.before(site)) {
            Origin::Start => Some(Const::zero(self.kernel.locals[local].ty)),
            Origin::Write(write) => match tree.kind(write) {
                StmtKind::Set(_, value) => value.constant(),
                _ => None,
            },
            Origin::After(_) | Origin::Around(_) => None,
        }
    }

    /// Whether `operand` is the same on every iteration of a loop.
    fn is_invariant(&self, site: Site, operand: Operand, depth: u32) -> bool {
        let inside = self
            .tree
            .definition(operand)
            .is_some_and(|definition| definition > site);
        let Some(op) = self.tree.op(operand).filter(|_| inside) else {
            return true;
        };
        let mut invariant = match op {
            _ if depth == 0 || op.is_convergent() => false,
            Op::Get(local) => self
                .variables
                .writes_inside(&self.tree, local.into(), site)
                .is_empty(),
            _ => op
                .address()
                .is_none_or(|at| self.kernel.is_read_only(at.memory)),
        };
        op.for_each_operand(|a| invariant = invariant && self.is_invariant(site, a, depth - 1));
        invariant
    }
}
