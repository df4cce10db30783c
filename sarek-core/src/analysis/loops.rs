//! Recognises loops that a counter ends. Never trusts a loop's hints.

use super::dependence::Dependence;
use super::outline::Site;
use super::variables::Origin;
use crate::ir::{BinaryOp, Body, CompareOp, Const, Local, Op, Operand, StmtKind, UnaryOp};

/// How many operations deep a loop's bound is followed.
const MAX_BOUND_DEPTH: u32 = 6;

/// A 64-bit counter that rises by less than this takes too long to wrap for that to matter.
const SMALL_STEP: i128 = 1 << 16;

/// An integer local that each trip first compares and later changes, exactly once.
struct Counter {
    local: Local,
    /// The loop goes on only while this holds between the local and the bound.
    test: CompareOp,
    bound: Operand,
    /// Each trip applies this to the local and the step.
    op: BinaryOp,
    step: Const,
}

impl Dependence<'_> {
    /// Whether a loop is known to start its body at most `limit` times.
    pub(crate) fn has_at_most_trips(&self, site: Site, limit: u32) -> bool {
        self.counters(site).any(|counter| {
            let (Some(start), Some(bound)) = (self.start(site, &counter), counter.bound.constant())
            else {
                return false;
            };
            let next = |value: &Const| counter.op.eval(*value, counter.step);
            let mut values = std::iter::successors(Some(start), next).take(limit as usize);
            values.any(|value| !counter.test.eval(value, bound))
        })
    }

    /// Whether a loop moves a counter towards a fixed bound, and cannot step over it by wrapping.
    pub(crate) fn is_monotone(&self, site: Site) -> bool {
        self.counters(site).any(|counter| {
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

    fn counters(&self, site: Site) -> impl Iterator<Item = Counter> {
        let body = self.outline.sites[site].lists[0].expect("a loop has a body");
        let tests = self
            .outline
            .members(body)
            .filter_map(|member| self.exit_test(member));
        let either_way = tests.flat_map(|(test, a, b)| [(test, a, b), (test.swapped(), b, a)]);
        either_way.filter_map(move |(test, tested, bound)| {
            let Op::Get(local) = self.outline.op(tested)? else {
                return None;
            };
            let &[write] = self
                .variables
                .writes_inside(&self.outline, local.into(), site)
            else {
                return None;
            };
            let StmtKind::Set(_, next) = *self.outline.kind(write) else {
                return None;
            };
            let Op::Binary(op, current, Operand::Const(step)) = self.outline.op(next)? else {
                return None;
            };
            let starts_trip = |operand| {
                let definition = self.outline.definition(operand);
                self.outline.op(operand) == Some(Op::Get(local))
                    && definition.is_some_and(|get| site < get && get < write)
            };
            // If every trip faults, nothing depends on the write, and a faulted thread skips it.
            let every_trip =
                self.outline.sites[write].list == body && self.outline.lists[body].completes;
            (every_trip && starts_trip(tested) && starts_trip(current)).then_some(Counter {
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
        let leaves = |body: &Body| body.last().is_some_and(|last| last.kind.is_jump());
        let (mut test, mut holds) = match self.outline.kind(site) {
            StmtKind::If(test, then, _) if leaves(then) => (*test, false),
            StmtKind::If(test, _, otherwise) if leaves(otherwise) => (*test, true),
            _ => return None,
        };
        if let Op::Unary(UnaryOp::Not, inner) = self.outline.op(test)? {
            (test, holds) = (inner, !holds);
        }
        match self.outline.op(test)? {
            Op::Compare(op, a, b) if self.kernel.ty(a).is_int() => {
                Some((if holds { op } else { op.negated() }, a, b))
            }
            _ => None,
        }
    }

    fn start(&self, site: Site, counter: &Counter) -> Option<Const> {
        let (outline, local) = (&self.outline, counter.local);
        match self
            .variables
            .origin(outline, local.into(), outline.before(site))
        {
            Origin::Start => Some(Const::zero(self.kernel.locals[local].ty)),
            Origin::Write(write) => match outline.kind(write) {
                StmtKind::Set(_, value) => value.constant(),
                _ => None,
            },
            Origin::After(_) | Origin::Around(_) => None,
        }
    }

    /// Whether `operand` is the same on every trip of a loop.
    fn is_invariant(&self, site: Site, operand: Operand, depth: u32) -> bool {
        let inside = self
            .outline
            .definition(operand)
            .is_some_and(|definition| definition > site);
        let Some(op) = self.outline.op(operand).filter(|_| inside) else {
            return true;
        };
        let mut invariant = match op {
            _ if depth == 0 || op.is_convergent() => false,
            Op::Get(local) => self
                .variables
                .writes_inside(&self.outline, local.into(), site)
                .is_empty(),
            _ => op
                .address()
                .is_none_or(|at| self.kernel.is_read_only(at.memory)),
        };
        op.for_each_operand(|a| invariant = invariant && self.is_invariant(site, a, depth - 1));
        invariant
    }
}
