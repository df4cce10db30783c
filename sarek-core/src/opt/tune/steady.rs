//! Finds a loop's *steady state*: the iteration that it runs while its induction variable is still
//! short of every bound that it is compared with.
//!
//! Those comparisons are then constants, so the exit test folds away. So do the flag that ends an
//! inclusive range, the saturation in `step_by`, and a condition around the whole body:
//!
//! ```text
//! for k in 0..=n { if k <= m { body } }   =>   body; k += 1     while k < n and k < m
//! ```

use super::fold::{Folder, Known, Side, compare};
use super::loops::{ExitSlice, Held, Loop};
use crate::analysis::{InductionVariable, Integers, Interval, induction_variables};
use crate::collections::SortedMap;
use crate::ir::math::Math;
use crate::ir::{
    BinaryOp, Body, Builder, CompareOp, Const, Kernel, Local, Operand, Scalar, Stmt, StmtKind,
    Value, contains,
};

/// This many steps of a steady state's induction variable cannot overflow its type.
pub(super) const MAX_STEPS: usize = 1024;

pub(super) struct Steady {
    /// One iteration, with the loop's own values and labels.
    pub body: Body,
    pub counter: InductionVariable,
    /// Whether the step is never zero.
    pub moves: bool,
    /// The `bool`s that keep their first values.
    pub flags: Held,
    bounds: Vec<Bound>,
}

/// The induction variable must be more than `margin` short of `at`.
#[derive(Clone, Copy, PartialEq)]
struct Bound {
    at: Operand,
    margin: i128,
}

impl Steady {
    /// With `may_split`, a condition around the whole body counts too. Threads may then leave the
    /// steady state at different iterations, though they leave the loop together.
    pub(super) fn of(
        kernel: &Kernel,
        integers: &Integers,
        found: Loop,
        slice: &ExitSlice,
        may_split: bool,
    ) -> Option<Self> {
        let search = Search {
            kernel,
            integers,
            found,
            slice,
            condition: whole_condition(found.body)
                .filter(|test| may_split && slice.defined.contains_key(test)),
        };
        for &local in slice.locals.iter() {
            if kernel.locals[local].ty.is_int() {
                let rising = search.attempt(local, BinaryOp::Add);
                if let Some(steady) = rising.or_else(|| search.attempt(local, BinaryOp::Sub)) {
                    return Some(steady);
                }
            }
        }
        None
    }

    fn rises(&self) -> bool {
        self.counter.op == BinaryOp::Add
    }

    /// How many iterations the steady state lasts, if constants decide that.
    pub(super) fn iterations(&self, found: Loop) -> Option<usize> {
        let start = found.entry.get(&self.counter.local)?.constant()?.int();
        let step = self.counter.step.constant().filter(|_| self.moves)?.int();
        let mut room = i128::MAX;
        for bound in &self.bounds {
            let distance = bound.at.constant()?.int() - start;
            let ahead = if self.rises() { distance } else { -distance };
            room = room.min(ahead - bound.margin);
        }
        usize::try_from((room.max(0) + step - 1) / step).ok()
    }

    /// Where the induction variable must stop, for the steady state to last `steps` more steps.
    pub(super) fn limit(&self, b: &mut Builder, steps: usize) -> Operand {
        let ty = b.ty(self.counter.step);
        let (end, further, nearer, back) = if self.rises() {
            (Const::min(ty), BinaryOp::Max, BinaryOp::Min, BinaryOp::Sub)
        } else {
            (Const::max(ty), BinaryOp::Min, BinaryOp::Max, BinaryOp::Add)
        };
        let travel = b.mul(self.counter.step, Const::number(ty, steps as i128));
        let mut limit = None;
        for bound in &self.bounds {
            let reach = b.add(travel, Const::number(ty, bound.margin));
            // This saturates, so that stepping back from the bound cannot wrap.
            let first = b.binary(self.counter.op, end.into(), reach);
            let at = b.binary(further, bound.at, first);
            let own = b.binary(back, at, reach);
            limit = Some(limit.map_or(own, |limit| b.binary(nearer, limit, own)));
        }
        limit.expect("a steady state has a bound")
    }

    /// Whether the induction variable has reached a [limit](Self::limit).
    pub(super) fn has_reached(&self, b: &mut Builder, limit: Operand) -> Operand {
        let at = b.get(self.counter.local);
        if self.rises() {
            b.ge(at, limit)
        } else {
            b.le(at, limit)
        }
    }
}

/// The test of an `if` that ends a body, and holds all of its accesses.
fn whole_condition(body: &[Stmt]) -> Option<Value> {
    let (last, before) = body.split_last()?;
    match &last.kind {
        StmtKind::If(test, _, otherwise)
            if otherwise.is_empty() && !contains(before, |stmt| stmt.address().is_some()) =>
        {
            test.value()
        }
        _ => None,
    }
}

struct Search<'a> {
    kernel: &'a Kernel,
    integers: &'a Integers,
    found: Loop<'a>,
    slice: &'a ExitSlice,
    condition: Option<Value>,
}

impl Search<'_> {
    /// The steady state in which each iteration applies `direction` to `local`.
    fn attempt(&self, local: Local, direction: BinaryOp) -> Option<Steady> {
        let most = Const::max(self.kernel.locals[local].ty).int() / MAX_STEPS as i128;
        let sign = if direction == BinaryOp::Add { 1 } else { -1 };
        let mut bounds = Vec::new();
        let mut oracle = |value: Value, op: CompareOp, a: Side, b: Side| {
            let (op, offset, other) = match (a.offset, b.offset) {
                (Some(offset), None) => (op, offset, b.operand),
                (None, Some(offset)) => (op.swapped(), offset, a.operand),
                _ => return None,
            };
            let holds = compare(op, 0, sign);
            let ends_once = self.condition == Some(value) && holds && op != CompareOp::Ne;
            let counts = ends_once || self.slice.members.contains(&value);
            let varies = |value| self.slice.defined.contains_key(&value);
            let bound = Bound {
                at: other,
                margin: offset * sign,
            };
            if !counts || other.value().is_some_and(varies) || !(0..=most).contains(&bound.margin) {
                return None;
            }
            if !bounds.contains(&bound) {
                bounds.push(bound);
            }
            Some(holds)
        };

        // The flags are assumed to keep the values that they start with, which is checked below.
        let mut flags = Held::new();
        let mut locals = SortedMap::new();
        for flag in self.slice.locals.iter() {
            if let Some(&Operand::Const(start)) = self.found.entry.get(flag)
                && start.ty() == Scalar::Bool
            {
                flags.insert(*flag, start.into());
                locals.insert(*flag, Known::Const(start));
            }
        }
        let before = locals.clone();
        locals.insert(local, Known::Offset(0));
        let mut folder = Folder::new(self.kernel, &[], locals, &mut oracle);
        let mut body = Body::new();
        let completes = folder.list(self.found.body, &mut body);
        let stays = |(flag, start)| folder.locals.get(flag) == Some(start);
        if !completes || !before.iter().all(stays) || bounds.is_empty() {
            return None;
        }
        let mut counters = induction_variables(self.kernel, &body).into_iter();
        let counter = counters.find(|each| each.local == local && each.op == direction)?;
        let step = self.integers.range(counter.step);
        step.is_within(Interval::new(0, most)).then_some(Steady {
            body,
            counter,
            moves: step.low > 0,
            flags,
            bounds,
        })
    }
}
