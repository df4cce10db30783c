//! Interval analysis, by abstract interpretation with widening and narrowing (Cousot and Cousot).
//!
//! A value's interval follows from those of its operands, as the comparisons that dominate it
//! refine them. A loop parameter starts as its initial value. While the loop's end gives it
//! something more, its interval is *widened* and the loop nest is run again. Once nothing grows the
//! intervals are an inductive invariant, and a last run *narrows* them.
//!
//! ```text
//! h = 1;  while h < 256 { h *= 2 }       h: [1, 1], widened to [1, 2^32), narrowed to [1, 510]
//! ```
//!
//! Two relations go beyond intervals. `a - b` is not negative under a comparison that says so. And
//! a parameter that moves by a bounded amount in each iteration, as a conditional count does, is
//! bounded through the loop's iterations.

use std::ops::{Deref, Range};

use super::{Cause, Comparison, Interval, Merge, MergeId, Phi, Point, Ssa, Step};
use crate::ids::IdMap;
use crate::ir::{BinaryOp, CompareOp, Kernel, Op, Operand, Scalar, Value};

/// After this many runs of a loop nest, its parameters get all of their types.
const MAX_RUNS: usize = 8;

/// How many dominators are searched for a comparison of two given values.
const MAX_LOOK_BACK: usize = 16;

/// How many operations deep a parameter's movement is followed.
const MAX_MOVE_DEPTH: u32 = 4;

pub(crate) struct Integers {
    ssa: Ssa,
    trust: Trust,
    ranges: IdMap<Value, Interval>,
    /// What comparisons have shown of the values, in the order of their points.
    refinements: Vec<Refinement>,
    /// The position of each value's last refinement.
    latest: IdMap<Value, Option<usize>>,
}

/// Which checks and accesses the ranges may rely on.
#[derive(Clone, Copy)]
enum Trust {
    All,
    OutsideLoops,
    None,
}

struct Refinement {
    value: Value,
    /// It holds wherever this point dominates.
    point: Point,
    range: Interval,
    /// The position of the value's refinement before this one.
    previous: Option<usize>,
}

impl Deref for Integers {
    type Target = Ssa;

    #[inline(always)]
    fn deref(&self) -> &Ssa {
        &self.ssa
    }
}

impl Integers {
    /// The ranges in a thread that has passed every check so far.
    pub(crate) fn of(kernel: &Kernel) -> Self {
        Self::solve(kernel, Trust::All)
    }

    /// The ranges that would hold after a failed check in a loop.
    pub(crate) fn before_loop_checks(kernel: &Kernel) -> Self {
        Self::solve(kernel, Trust::OutsideLoops)
    }

    /// The ranges that owe nothing to checks and accesses, and so would hold after a failed check.
    pub(crate) fn from_branches(kernel: &Kernel) -> Self {
        Self::solve(kernel, Trust::None)
    }

    fn solve(kernel: &Kernel, trust: Trust) -> Self {
        let ssa = Ssa::of(kernel);
        let mut solver = Solver {
            kernel,
            carried: ssa.values.side_table(None),
            phase: Phase::Widen,
            has_grown: false,
            all: Self {
                ranges: ssa.values.map(|value| Interval::all(value.ty)),
                trust,
                refinements: Vec::new(),
                latest: ssa.values.side_table(None),
                ssa,
            },
        };
        let mut position = 0;
        while let Some(&step) = solver.all.ssa.steps.get(position) {
            if let Step::Merge(id) = step
                && let merge = &solver.all.ssa.merges[id]
                && merge.is_loop
            {
                position = merge.steps.end;
                solver.nest(merge.steps.clone());
            } else {
                solver.step(step);
                position += 1;
            }
        }
        solver.all
    }

    fn trusts(&self, point: Point) -> bool {
        let info = &self.ssa.points[point];
        match self.trust {
            _ if info.cause == Cause::Branch => true,
            Trust::All => true,
            Trust::OutsideLoops => !info.is_in_loop,
            Trust::None => false,
        }
    }

    /// The range of an integer or a `bool` that the kernel had from the start. It relies on the
    /// conditions around the definition, so it would not hold if that were moved out of them.
    #[inline(never)]
    pub(crate) fn range(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::new(constant.int(), constant.int()),
            Operand::Value(value) => self.ranges[value],
        }
    }

    /// The range of an operand where `user` is defined.
    pub(crate) fn range_at(&self, user: Value, operand: Operand) -> Interval {
        self.range_in(self.ssa.values[user].point, operand)
    }

    /// The ranges there of a binary operation's operands, even if a pass has replaced those since.
    pub(crate) fn operand_ranges(&self, value: Value) -> Option<[Interval; 2]> {
        match self.ssa.op(value.into())? {
            Op::Binary(_, a, b) => Some([self.range_at(value, a), self.range_at(value, b)]),
            _ => None,
        }
    }

    #[inline(never)]
    fn range_in(&self, point: Point, operand: Operand) -> Interval {
        let root = self.ssa.root(operand);
        let Operand::Value(value) = root else {
            return self.range(root);
        };
        let mut range = self.ranges[value];
        let mut next = self.latest[value];
        while let Some(at) = next {
            let refinement = &self.refinements[at];
            if self.ssa.dominates(refinement.point, point) {
                range = refinement.range;
                break;
            }
            next = refinement.previous;
        }
        match self.widened_from(value) {
            Some(source) => range.meet(self.range_in(point, source)).unwrap_or(range),
            None => range,
        }
    }

    /// The most times that a loop's body runs to its end, each time that the loop is entered.
    /// A parameter that always moves one way, and never wraps, can cross its range only once.
    pub(crate) fn iterations(&self, head: &Merge) -> Option<i128> {
        let &[entry, end] = &head.edges[..] else {
            return Some(0);
        };
        let count = |phi: &Phi| {
            let movement = self.movement(phi.value, phi.inputs[1], MAX_MOVE_DEPTH)?;
            let first = self.range_in(entry, phi.inputs[0]);
            let last = self.range_in(end, phi.value.into());
            let reached = Interval::new(last.low + movement.low, last.high + movement.high);
            if !reached.is_within(Interval::all(self.ssa.values[phi.value].ty)) {
                None
            } else if movement.low > 0 {
                Some((last.high - first.low).div_euclid(movement.low) + 1)
            } else if movement.high < 0 {
                Some((first.high - last.low).div_euclid(-movement.high) + 1)
            } else {
                None
            }
        };
        Some(head.phis.iter().filter_map(count).min()?.max(0))
    }

    /// An interval that holds `operand - parameter`, but for wrapping.
    fn movement(&self, parameter: Value, operand: Operand, depth: u32) -> Option<Interval> {
        let value = self.ssa.root(operand).value()?;
        if value == parameter {
            return Some(Interval::new(0, 0));
        }
        let depth = depth.checked_sub(1)?;
        if let Some((merge, phi)) = self.ssa.phi(operand) {
            let mut all = self.movement(parameter, phi.inputs[0], depth)?;
            for input in &phi.inputs[1..] {
                all = all.hull(self.movement(parameter, *input, depth)?);
            }
            return (!merge.is_loop).then_some(all);
        }
        let moved = |op, from, by| {
            let before = self.movement(parameter, from, depth)?;
            before.binary(op, self.range_at(value, by), 64)
        };
        match self.ssa.op(value.into())? {
            Op::Binary(op @ BinaryOp::Add, a, b) => moved(op, a, b).or_else(|| moved(op, b, a)),
            Op::Binary(op @ BinaryOp::Sub, a, b) => moved(op, a, b),
            _ => None,
        }
    }

    /// The least that `a - b` can be at a point, if a comparison of the two says.
    fn least_difference(&self, mut point: Point, a: Operand, b: Operand) -> Option<i128> {
        let wanted = (self.ssa.root(a), self.ssa.root(b));
        for _ in 0..MAX_LOOK_BACK {
            let info = &self.ssa.points[point];
            for &Comparison(op, x, y) in &info.comparisons {
                let (x, y) = (self.ssa.root(x), self.ssa.root(y));
                match op {
                    _ if !self.trusts(point) => {}
                    CompareOp::Gt if (x, y) == wanted => return Some(1),
                    CompareOp::Lt if (y, x) == wanted => return Some(1),
                    CompareOp::Ge if (x, y) == wanted => return Some(0),
                    CompareOp::Le if (y, x) == wanted => return Some(0),
                    _ => {}
                }
            }
            point = info.parent;
        }
        None
    }

    /// Records what follows from a mask or a remainder being zero. Under `t & 16 == 0`, a `t` of up
    /// to 255 is at most 239.
    fn confine_multiple(&mut self, point: Point, zero: Operand) {
        let Some(Op::Binary(op, a, Operand::Const(by))) = self.ssa.op(self.ssa.root(zero)) else {
            return;
        };
        let Interval { low, high } = self.range_in(point, a);
        let high = match (op, by.int()) {
            (_, by) if low < 0 || by <= 0 => return,
            (BinaryOp::Rem, divisor) => high - high % divisor,
            (BinaryOp::And, mask) if mask & (mask + 1) == 0 => high & !mask,
            (BinaryOp::And, mask) => Interval::most_bits(high, high) & !mask,
            _ => return,
        };
        // A value that this made zero could start a chain of any length.
        self.confine(point, a, Interval::new(low, high.max(1)));
    }

    /// Records that an operand is within `bounds` from a point on. If it cannot be, no run gets
    /// there.
    fn confine(&mut self, point: Point, operand: Operand, bounds: Interval) {
        let Operand::Value(value) = self.ssa.root(operand) else {
            return;
        };
        let before = self.range_in(point, operand);
        let Some(range) = before.meet(bounds).filter(|range| *range != before) else {
            return;
        };
        let previous = self.latest[value].replace(self.refinements.len());
        self.refinements.push(Refinement {
            value,
            point,
            range,
            previous,
        });
        if let Some(source) = self.widened_from(value) {
            self.confine(point, source, range);
        } else if range == Interval::new(0, 0) {
            self.confine_multiple(point, value.into());
        }
    }

    /// The narrower unsigned integer that a value is a cast of, and so equals.
    fn widened_from(&self, value: Value) -> Option<Operand> {
        let definition = &self.ssa.values[value];
        let Some(Op::Cast(source)) = definition.op else {
            return None;
        };
        let from = self.ssa.ty(source);
        let keeps_value = from.is_int() && !from.is_signed() && definition.ty.is_int();
        (keeps_value && from.size() < definition.ty.size()).then_some(source)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Widen,
    /// Every parameter is given all of its type.
    GiveUp,
    Narrow,
}

struct Solver<'k> {
    kernel: &'k Kernel,
    all: Integers,
    /// What each loop parameter is taken to be in the iterations after the first.
    carried: IdMap<Value, Option<Interval>>,
    phase: Phase,
    has_grown: bool,
}

impl Solver<'_> {
    /// Solves an outermost loop. Its inner loops are widened in the same runs, so the cost does not
    /// grow with their depth.
    fn nest(&mut self, steps: Range<usize>) {
        let mark = self.all.refinements.len();
        for run in 0.. {
            self.phase = if run < MAX_RUNS {
                Phase::Widen
            } else {
                Phase::GiveUp
            };
            self.run(steps.clone(), mark);
            if !std::mem::take(&mut self.has_grown) {
                break;
            }
        }
        for position in steps.clone() {
            if let Step::Repeat(head) = self.all.ssa.steps[position] {
                self.narrow(head);
            }
        }
        self.phase = Phase::Narrow;
        self.run(steps, mark);
    }

    fn run(&mut self, steps: Range<usize>, mark: usize) {
        while self.all.refinements.len() > mark
            && let Some(refinement) = self.all.refinements.pop()
        {
            self.all.latest[refinement.value] = refinement.previous;
        }
        for position in steps {
            self.step(self.all.ssa.steps[position]);
        }
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Define(value) => self.all.ranges[value] = self.evaluate(value),
            Step::Assume(point) if !self.all.trusts(point) => {}
            Step::Assume(point) => {
                for at in 0..self.all.ssa.points[point].comparisons.len() {
                    let Comparison(op, a, b) = self.all.ssa.points[point].comparisons[at];
                    let (x, y) = (self.all.range_in(point, a), self.all.range_in(point, b));
                    self.all.confine(point, a, x.given(op, y));
                    self.all.confine(point, b, y.given(op.swapped(), x));
                }
            }
            Step::Merge(id) => {
                let merge = &self.all.ssa.merges[id];
                for phi in &merge.phis {
                    let range = if merge.is_loop {
                        self.parameter(merge, phi)
                    } else {
                        self.joined(merge, phi)
                    };
                    self.all.ranges[phi.value] = range;
                }
            }
            Step::Repeat(head) if self.phase == Phase::Widen => self.widen(head),
            Step::Repeat(_) | Step::Check(..) => {}
        }
    }

    fn evaluate(&self, value: Value) -> Interval {
        let all = &self.all;
        let definition = &all.ssa.values[value];
        let of = |operand| all.range_in(definition.point, operand);
        let unknown = Interval::all(definition.ty);
        match definition.op {
            Some(Op::Get(_)) => of(definition.root),
            Some(Op::Compare(op, a, b)) if all.ssa.ty(a).is_int() => of(a)
                .compare(op, of(b))
                .map_or(unknown, |holds| Interval::new(holds.into(), holds.into())),
            _ if !definition.ty.is_int() => unknown,
            Some(Op::Select(..)) => {
                let (merge, phi) = all.ssa.phi(value.into()).expect("a selection is a phi");
                self.joined(merge, phi)
            }
            Some(Op::Binary(BinaryOp::Sub, a, b)) if of(a).low < of(b).high => {
                let least = all.least_difference(definition.point, a, b);
                let least = least.unwrap_or(of(a).low - of(b).high);
                let most = (of(a).high - of(b).low).max(least);
                Interval::new(least, most).wrapped(definition.ty)
            }
            Some(op) => Interval::of_op(self.kernel, definition.ty, op, &of),
            None => unknown,
        }
    }

    fn joined(&self, merge: &Merge, phi: &Phi) -> Interval {
        let mut range = self.all.range_in(merge.edges[0], phi.inputs[0]);
        for at in 1..merge.edges.len() {
            range = range.hull(self.all.range_in(merge.edges[at], phi.inputs[at]));
        }
        range
    }

    fn parameter(&self, head: &Merge, phi: &Phi) -> Interval {
        let first = self.all.range_in(head.edges[0], phi.inputs[0]);
        let whole = Interval::all(self.all.ssa.values[phi.value].ty);
        if self.phase == Phase::GiveUp {
            return whole;
        }
        if let Some(carried) = self.carried[phi.value] {
            return first.hull(carried);
        }
        // An induction variable is sure to grow, and to guess so saves a run.
        match self.all.ssa.recurrence(head, phi) {
            Some(recurrence) if recurrence.op == BinaryOp::Add => {
                Interval::new(first.low, whole.high)
            }
            Some(_) => Interval::new(whole.low, first.high),
            None => first,
        }
    }

    fn widen(&mut self, head: MergeId) {
        let head = &self.all.ssa.merges[head];
        let Some(&end) = head.edges.get(1) else {
            return;
        };
        for phi in &head.phis {
            let range = self.all.ranges[phi.value];
            let next = self.all.range_in(end, phi.inputs[1]);
            if !next.is_within(range) {
                let ty = self.all.ssa.values[phi.value].ty;
                // One that only takes turns, as `side = 1 - side` does, is complete after this.
                self.carried[phi.value] = Some(match self.carried[phi.value] {
                    None => range.hull(next),
                    Some(_) => widened(range, next, ty),
                });
                self.has_grown = true;
            }
        }
    }

    /// Takes each parameter to be what the loop's end gives it, now that this is known to hold.
    fn narrow(&mut self, head: MergeId) {
        let all = &self.all;
        let head = &all.ssa.merges[head];
        let &[entry, end] = &head.edges[..] else {
            return;
        };
        let iterations = all.iterations(head);
        for phi in &head.phis {
            let next = all.range_in(end, phi.inputs[1]);
            let reach = iterations.and_then(|iterations| {
                let movement = all.movement(phi.value, phi.inputs[1], MAX_MOVE_DEPTH)?;
                let total = movement.times(Interval::new(0, iterations));
                let first = all.range_in(entry, phi.inputs[0]);
                let reach = Interval::new(
                    first.low.saturating_add(total.low),
                    first.high.saturating_add(total.high),
                );
                let whole = Interval::all(all.ssa.values[phi.value].ty);
                reach.meet(next).filter(|_| reach.is_within(whole))
            });
            self.carried[phi.value] = Some(reach.unwrap_or(next));
        }
    }
}

/// Moves each end of `range` that `next` passes: to that of `u32`, or else to that of the type.
fn widened(range: Interval, next: Interval, ty: Scalar) -> Interval {
    let (word, whole) = (Interval::all(Scalar::U32), Interval::all(ty));
    let low = match next.low {
        low if low >= range.low => range.low,
        low if low >= word.low => word.low,
        _ => whole.low,
    };
    let high = match next.high {
        high if high <= range.high => range.high,
        high if high <= word.high => word.high.min(whole.high),
        _ => whole.high,
    };
    Interval::new(low, high)
}
