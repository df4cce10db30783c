//! Proves a check from the facts at its place, by a kind of Fourier-Motzkin elimination.
//!
//! A check `a < b` is the goal `b - a - 1 >= 0`. The prover eliminates the goal's greatest varying
//! atom with a fact that bounds that atom by lesser ones, and repeats until only fixed atoms are
//! left. What remains is a condition that can be tested before the region. Unlike the textbook
//! method, it follows one goal, allows products of atoms, and gives up when its fuel runs out.
//!
//! **Example.** For `if i < n { y[i] = 0 }`, where `i = 256 * block + thread`, at launch scope:
//!
//! ```text
//! goal                                        len - 256 * block - thread - 1
//! by the fact n - 256 * block - thread - 1    len - n
//! or by thread <= 255                         len - 256 * block - 256
//!    and then block <= grid - 1               len - 256 * grid
//! condition                                   max(len - n, len - 256 * grid) >= 0
//! ```
//!
//! A fact may also eliminate an atom that is not its greatest, as `low < high` does for `low`. Such
//! a *detour* is tried for phis, and for an atom that nothing else bounds.
//!
//! Where several facts apply, the result is the greatest of their bounds, so the launch decides
//! which one mattered.
//!
//! **Soundness.** Every step replaces the goal with a lower bound of it. Write the goal as
//! `slope * x + rest` and a fact as `factor * x + others >= 0`. If `slope = m * factor`, the goal
//! is `m * fact + (rest - m * others)`, which is at least `rest - m * others` provided that
//! `m >= 0`. That proviso is proved as a goal of its own, as are the fact's needs, from earlier
//! facts and loop invariants only, so no proof is circular. The other steps put a bound of `x` in
//! its place, given the sign of `slope`, or take the worst of a phi's inputs, each with the facts
//! of its edge. All this is in unbounded
//! integers. Two more goals show that `a` is not below its type's range and `b` not above it. With
//! `a < b` both are then inside it, so the machine compares the same numbers.

use std::mem::{replace, take};

use super::facts::{Facts, Relation};
use super::model::{Conditional, MAX_MAGNITUDE, Meaning, Model, Scope, varies};
use super::operations;
use super::samples::Samples;
use crate::analysis::{Atom, Comparison, MergeId, Point, Poly};
use crate::collections::MapEach;
use crate::ir::{BinaryOp, CompareOp, Op, Operand, UnaryOp};

/// How many atoms one proof may eliminate, over all that it tries.
const FUEL: u32 = 256;

/// How many of the latest facts are tried for one atom.
const MAX_FACTS_TRIED: usize = 12;

/// How many of those facts may give a bound.
const MAX_FACTS_USED: usize = 3;

/// How many facts may wait on one another's needs.
const MAX_CHAIN: u32 = 6;

/// How many facts on one path may bring in atoms that are greater than the one that they eliminate.
const MAX_DETOURS: usize = 2;

/// A goal whose constant term is at least this is about the end of a type.
const FAR: i128 = 1 << 30;

/// How many operations deep a condition is taken apart.
const MAX_TEST_DEPTH: u32 = 4;

/// Fixed polynomials, none of which may be negative.
pub(super) type Conditions = Vec<Poly>;

/// What a lower bound is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// Only its sign matters.
    Sign,
    /// It should be as high as can be.
    Value,
}

pub(super) struct Prover<'k> {
    pub model: Model<'k>,
    pub facts: Facts,
    /// The loops whose invariants a proof could have used.
    pub wanted: Vec<MergeId>,
    samples: Samples,
    place: Place,
    fuel: u32,
    /// How many facts are waiting for their needs to be met.
    chain: u32,
}

/// Where a goal is being proved, and so what it may use.
#[derive(Default)]
struct Place {
    /// The goal's own point, and the edge of each case that is being taken.
    points: Vec<Point>,
    /// The comparisons from this position on are not used.
    horizon: usize,
    /// The facts of the detours that are being taken.
    detours: Vec<usize>,
    /// Whether [loose](operations) bounds may be used.
    loose: bool,
}

impl<'k> Prover<'k> {
    pub(super) fn new(model: Model<'k>, facts: Facts) -> Self {
        Self {
            model,
            facts,
            wanted: Vec::new(),
            samples: Samples::default(),
            place: Place::default(),
            fuel: FUEL,
            chain: 0,
        }
    }

    /// Starts a proof, and returns the place of the proof that this interrupts.
    fn start(&mut self, point: Point, horizon: usize, loose: bool) -> Place {
        self.fuel = FUEL;
        let place = Place {
            points: vec![point],
            horizon,
            detours: Vec::new(),
            loose: loose || self.model.scope == Scope::Source,
        };
        replace(&mut self.place, place)
    }

    /// The conditions under which `test` holds at a point, unless there seem to be none.
    pub(super) fn check(&mut self, point: Point, test: Operand) -> Option<Conditions> {
        if self.model.integers.range(test).low == 1 {
            return Some(Vec::new());
        }
        self.start(point, usize::MAX, false);
        let conditions = self.test(test, true, MAX_TEST_DEPTH)?;
        // A test of what is fixed is its own condition, however unlikely it looks.
        let is_exact = self.model.is_fixed(test);
        (is_exact || self.samples.can_hold(&self.model, &conditions)).then_some(conditions)
    }

    /// The conditions under which no goal is negative at a point, if they hold in any usual launch.
    pub(super) fn lemma(&mut self, point: Point, goals: &[Poly]) -> Option<Conditions> {
        self.start(point, usize::MAX, true);
        let conditions = self.all(goals)?;
        (self.samples.are_usual(&self.model, &conditions)).then_some(conditions)
    }

    /// Forgets what was shown of the facts' needs, since the invariants have changed.
    pub(super) fn forget_conditions(&mut self) {
        for fact in &mut self.facts.all {
            fact.conditions = None;
        }
    }

    fn test(&mut self, test: Operand, holds: bool, depth: u32) -> Option<Conditions> {
        if self.model.is_fixed(test) {
            let truth = self.model.form(test).poly.clone();
            let condition = if holds {
                truth.plus(-1)
            } else {
                truth.negated()
            };
            return (test.value().is_some()).then(|| vec![condition]);
        }
        let depth = depth.checked_sub(1)?;
        match self.model.integers.op(test)? {
            Op::Unary(UnaryOp::Not, inner) => self.test(inner, !holds, depth),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                match (self.test(a, holds, depth), (op == BinaryOp::And) == holds) {
                    (first, true) => Some([first?, self.test(b, holds, depth)?].concat()),
                    (first, false) => first.or_else(|| self.test(b, holds, depth)),
                }
            }
            Op::Compare(op, a, b) if self.model.kernel.ty(a).is_int() => {
                let op = if holds { op } else { op.negated() };
                if op == CompareOp::Eq
                    && b.constant().is_some_and(|zero| zero.int() == 0)
                    && let Some(conditions) = self.is_aligned(a)
                {
                    return Some(conditions);
                }
                let mut conditions = Vec::new();
                for relation in Relation::of(Comparison(op, a, b)) {
                    conditions.extend(match relation {
                        Relation::Below(a, gap, b) => self.below(a, gap, b)?,
                        Relation::Differs(a, b) => {
                            self.below(b, 1, a).or_else(|| self.below(a, 1, b))?
                        }
                    });
                }
                Some(conditions)
            }
            _ => None,
        }
    }

    /// Shows that a mask of low bits gives zero. It does if it would for the fixed factor of each
    /// varying term. Wrapping keeps the low bits.
    fn is_aligned(&mut self, masked: Operand) -> Option<Conditions> {
        let Op::Binary(BinaryOp::And, a, Operand::Const(mask)) = self.model.integers.op(masked)?
        else {
            return None;
        };
        let modulus = Poly::constant(Some(mask.int() + 1).filter(|it| it.count_ones() == 1)?);
        let form = self.model.form(a);
        let mut goals = form.needs.clone();
        let mut pending = vec![form.poly.clone()];
        while let Some(poly) = pending.pop() {
            if let Some(atom) = poly.top().filter(|top| varies(*top)) {
                let (slope, rest) = poly.split(atom);
                pending.extend([slope, rest]);
            } else {
                let quotient = self.model.floor(poly.clone(), modulus.clone());
                goals.push(quotient.mul(&modulus)?.sub(&poly)?);
            }
        }
        self.all(&goals)
    }

    /// Shows `a + gap <= b`. Neither has wrapped if the two are in that order within their type.
    fn below(&mut self, a: Operand, gap: i128, b: Operand) -> Option<Conditions> {
        let ty = self.model.kernel.ty(a);
        let low = self.model.form(a);
        let high = self.model.form(b);
        let mut goals = vec![high.poly.sub(&low.poly)?.plus(-gap)];
        goals.extend(self.model.not_under(&low.poly, ty));
        goals.extend(self.model.not_over(&high.poly, ty));
        self.all(goals.iter().chain(&low.needs).chain(&high.needs))
    }

    /// Shows that no goal is negative.
    fn all<'a>(&mut self, goals: impl IntoIterator<Item = &'a Poly>) -> Option<Conditions> {
        let mut conditions = Vec::new();
        for goal in goals {
            let bound = self.lower(goal, Aim::Sign)?;
            conditions.extend(bound.needs);
            if self.model.range(&bound.poly).low < 0 {
                conditions.push(bound.poly);
            }
        }
        Some(conditions)
    }

    /// A fixed polynomial that `poly` is not less than, with the conditions for that as its needs.
    fn lower(&mut self, poly: &Poly, aim: Aim) -> Option<Conditional> {
        let range = self.model.range(poly);
        if aim == Aim::Sign && range.low >= 0 {
            return Some(Conditional::default());
        }
        let Some(atom) = poly.top().filter(|top| varies(*top)) else {
            let mut terms = poly.terms().iter();
            let is_small = terms.all(|term| term.1.abs() <= MAX_MAGNITUDE);
            let alone = std::slice::from_ref(poly);
            let is_plausible =
                aim == Aim::Value || range.high >= 0 && self.samples.can_hold(&self.model, alone);
            return (is_plausible && is_small).then(|| poly.clone().into());
        };
        self.fuel = self.fuel.checked_sub(1)?;
        let (slope, rest) = poly.split(atom);
        let step = Step {
            goal: poly,
            atom,
            slope: &slope,
            rest: &rest,
            rises: slope.terms().last()?.1 > 0,
            aim,
        };
        let mut best = None;
        self.eliminate(&step, &mut best);
        best
    }

    /// Tries each way to eliminate an atom, until `best` is all that the aim asks.
    fn eliminate(&mut self, step: &Step, best: &mut Option<Conditional>) {
        let (atom, aim) = (step.atom, step.aim);
        let (facts, detours) = self.facts_about(step);
        let (is_phi, head) = match *self.model.meaning(atom) {
            Meaning::Value(value) if self.model.is_inside(value) => {
                let merge = self.model.integers.values[value].merge;
                let head = merge.filter(|id| self.model.integers.merges[*id].is_loop);
                (merge.is_some(), head)
            }
            Meaning::Iteration(head) if !step.rises => {
                let has_bound = facts.iter().any(|at| self.fact_conditions(*at).is_some());
                (false, (!has_bound).then_some(head))
            }
            _ => (false, None),
        };
        if let Some(head) = head.filter(|head| !self.wanted.contains(head)) {
            self.wanted.push(head);
        }

        if self.by_facts(step, &facts, best) {
            return;
        }
        for fact in operations::facts(&mut self.model, atom, self.place.loose) {
            if !step.is_bounded_by(&fact.poly) {
                continue;
            }
            let bound = self.by_fact(step, &fact.poly, true);
            let bound = bound.and_then(|bound| Some(with(bound, self.all(&fact.needs)?)));
            if self.improve(best, bound, aim) {
                return;
            }
        }
        let constant = if self.place.loose {
            let range = self.model.range(&Poly::atom(atom));
            Some(if step.rises { range.low } else { range.high })
        } else {
            operations::constant_bound(&self.model, atom, step.rises)
        };
        let bound = constant.and_then(|it| self.at_bound(step, &Poly::constant(it), step.rises));
        if self.improve(best, bound, aim) {
            return;
        }
        let bound = self.by_operands(step);
        if !self.improve(best, bound, aim)
            && (is_phi || best.is_none())
            && self.place.detours.len() < MAX_DETOURS
        {
            self.by_facts(step, &detours, best);
        }
    }

    /// The facts here that bound an atom on the side that matters, latest first: those in which it
    /// is the greatest atom, and the others.
    fn facts_about(&self, step: &Step) -> (Vec<usize>, Vec<usize>) {
        let (mut direct, mut detours) = (Vec::new(), Vec::new());
        let place = &self.place;
        for &at in self.facts.about(step.atom).iter().rev() {
            let fact = &self.facts.all[at];
            let is_direct = fact.claim.poly.top() == Some(step.atom);
            let found = if is_direct { &mut direct } else { &mut detours };
            let dominates = |point: &Point| self.model.integers.dominates(fact.point, *point);
            if found.len() < MAX_FACTS_TRIED
                && fact.is_active
                && (fact.is_invariant || at < place.horizon)
                && place.points.iter().any(dominates)
                && !place.detours.contains(&at)
                && step.is_bounded_by(&fact.claim.poly)
            {
                found.push(at);
            }
        }
        // A comparison is nearer to the goal than an invariant is.
        for found in [&mut direct, &mut detours] {
            let invariants = found.partition_point(|at| self.facts.all[*at].is_invariant);
            found.rotate_left(invariants);
        }
        (direct, detours)
    }

    /// Eliminates the atom with each of these facts, and says whether that met the aim.
    fn by_facts(&mut self, step: &Step, facts: &[usize], best: &mut Option<Conditional>) -> bool {
        let mut used = 0;
        for &at in facts {
            let is_invariant = self.facts.all[at].is_invariant;
            if used == MAX_FACTS_USED && !is_invariant {
                continue;
            }
            let Some(conditions) = self.fact_conditions(at) else {
                continue;
            };
            let fact = self.facts.all[at].claim.clone();
            let detours = self.place.detours.len();
            if fact.poly.top() != Some(step.atom) {
                self.place.detours.push(at);
            }
            let bound = self.by_fact(step, &fact.poly, false);
            self.place.detours.truncate(detours);
            used += usize::from(bound.is_some() && !is_invariant);
            if self.improve(best, bound.map(|bound| with(bound, conditions)), step.aim) {
                return true;
            }
        }
        false
    }

    /// Keeps the greater of two bounds, and says whether that is all that the aim asks.
    fn improve(
        &mut self,
        best: &mut Option<Conditional>,
        other: Option<Conditional>,
        aim: Aim,
    ) -> bool {
        *best = match (best.take(), other) {
            // The needs of both would have to be met.
            (Some(a), Some(b))
                if aim == Aim::Value && !self.samples.are_usual(&self.model, &b.needs) =>
            {
                Some(a)
            }
            (Some(a), Some(b)) => {
                let [a, b] = [a, b].map_each(|bound| self.unconditional(bound, aim));
                if self.settles(&b, aim) || self.model.is_at_least(&b.poly, &a.poly) {
                    Some(b)
                } else if self.model.is_at_least(&a.poly, &b.poly) {
                    Some(a)
                } else {
                    let poly = self.model.max(a.poly, b.poly);
                    Some(with(with(poly.into(), a.needs), b.needs))
                }
            }
            (a, b) => a.or(b),
        };
        let Some(best) = best.as_ref().filter(|_| aim == Aim::Sign) else {
            return false;
        };
        if best.needs.is_empty() && self.settles(best, aim) {
            return true;
        }
        // A lemma asks for no more than usual conditions, and so does a goal that rules out a wrap.
        (self.place.loose || best.poly.offset() >= FAR)
            && (self.samples).are_usual(&self.model, std::slice::from_ref(&best.poly))
            && self.samples.are_usual(&self.model, &best.needs)
    }

    fn settles(&self, bound: &Conditional, aim: Aim) -> bool {
        aim == Aim::Sign && self.model.range(&bound.poly).low >= 0
    }

    /// Makes a bound's needs part of its sign, so that they cannot fail another way to the goal.
    #[inline(never)]
    fn unconditional(&mut self, bound: Conditional, aim: Aim) -> Conditional {
        if aim == Aim::Value {
            return bound;
        }
        let poly = (!self.settles(&bound, aim)).then_some(bound.poly);
        let all = poly.into_iter().chain(bound.needs);
        all.reduce(|a, b| self.model.min(a, b))
            .unwrap_or_default()
            .into()
    }

    /// Meets a fact's needs with the facts that came before it.
    fn fact_conditions(&mut self, at: usize) -> Option<Conditions> {
        let fact = &self.facts.all[at];
        if fact.claim.needs.is_empty() {
            return Some(Vec::new());
        }
        if fact.conditions.is_none() && self.chain < MAX_CHAIN {
            let (claim, fuel) = (fact.claim.clone(), self.fuel);
            let outer = self.start(fact.point, at, false);
            self.chain += 1;
            self.facts.all[at].conditions = Some(self.all(&claim.needs));
            self.chain -= 1;
            (self.place, self.fuel) = (outer, fuel);
        }
        self.facts.all[at].conditions.clone()?
    }

    /// Eliminates the atom with a fact. `rounds` says that the fact is seldom tight.
    fn by_fact(&mut self, step: &Step, fact: &Poly, rounds: bool) -> Option<Conditional> {
        let (factor, others) = fact.split(step.atom);
        let &[term] = factor.terms() else {
            return None;
        };
        let mut best = None;
        if let Some(times) = step.slope.over(term) {
            let less = step.rest.sub(&times.mul(&others)?)?;
            let bound = self.lower(&less, step.aim);
            best = bound.and_then(|bound| Some(with(bound, self.all([&times])?)));
            // The host can afford a division to find a loop's last iteration exactly.
            let is_exact = self.model.scope == Scope::Launch && !others.top().is_some_and(varies);
            if !(rounds || is_exact) || factor.as_constant().is_some_and(|factor| factor.abs() == 1)
            {
                return best;
            }
        } else if let Some(factor) = factor.as_constant() {
            // Bounding the dividend alone would lose what it has in common with the goal.
            let atoms = step.rest.atoms();
            let is_shared = |atom: &Atom| varies(*atom) && atoms.contains(atom);
            if factor > 0 || others.atoms().iter().any(is_shared) {
                return self.by_multiple(step, fact, factor.abs());
            }
        }
        if term.1 < 0 && !term.0.top().is_some_and(varies) {
            let bound = self.by_quotient(step, others, factor.negated());
            self.improve(&mut best, bound, step.aim);
        }
        best
    }

    /// Eliminates the atom from `k` times the goal. An integer `g` is `floor((k * g + k - 1) / k)`.
    fn by_multiple(&mut self, step: &Step, fact: &Poly, k: i128) -> Option<Conditional> {
        let slope = step.slope.clone();
        let times = if step.rises { slope } else { slope.negated() };
        let multiple = step.goal.mul(&Poly::constant(k))?.plus(k - 1);
        let mut bound = self.lower(&multiple.sub(&times.mul(fact)?)?, step.aim)?;
        if step.aim == Aim::Value {
            bound.poly = self.model.floor(take(&mut bound.poly), Poly::constant(k));
        }
        Some(with(bound, self.all([&times])?))
    }

    /// Eliminates the atom, given that its product with a fixed `divisor` is at most `dividend`.
    fn by_quotient(&mut self, step: &Step, dividend: Poly, divisor: Poly) -> Option<Conditional> {
        let most = self.lower(&dividend.negated(), Aim::Value)?;
        let positive = self.all([&divisor.clone().plus(-1)])?;
        let quotient = self.model.floor(most.poly.negated(), divisor);
        let bound = self.at_bound(step, &quotient, false)?;
        Some(with(with(bound, most.needs), positive))
    }

    /// Puts the atom's least value in its place, or else its greatest.
    fn at_bound(&mut self, step: &Step, bound: &Poly, least: bool) -> Option<Conditional> {
        let bound = self.lower(&step.with(bound)?, step.aim)?;
        let sign = if least {
            step.slope.clone()
        } else {
            step.slope.clone().negated()
        };
        Some(with(bound, self.all([&sign])?))
    }

    /// Bounds an atom through the operands that it is made of.
    fn by_operands(&mut self, step: &Step) -> Option<Conditional> {
        if let Some(cases) = self.model.cases(step.goal, step.atom) {
            return self.worst(cases, step.aim);
        }
        let Meaning::Value(value) = *self.model.meaning(step.atom) else {
            return None;
        };
        match (self.model.integers.op(value.into())?, step.rises) {
            (Op::Binary(BinaryOp::Min, a, b), true) | (Op::Binary(BinaryOp::Max, a, b), false) => {
                let mut cases = Vec::new();
                for operand in [a, b] {
                    let Conditional { poly, needs } = self.model.exact(operand);
                    let poly = step.with(&poly)?;
                    cases.push((self.place.points[0], Conditional { poly, needs }));
                }
                self.worst(cases, step.aim)
            }
            (Op::Binary(BinaryOp::Or | BinaryOp::Xor, a, b), false) => {
                let (a, b) = (self.upper(a)?, self.upper(b)?);
                let most = self.model.most_bits(a.poly, b.poly);
                Some(with(
                    with(self.at_bound(step, &most, false)?, a.needs),
                    b.needs,
                ))
            }
            _ => None,
        }
    }

    /// A fixed upper bound of an integer, which must not be negative.
    fn upper(&mut self, operand: Operand) -> Option<Conditional> {
        let form = operations::natural(&mut self.model, operand);
        let Conditional { poly, needs } = self.lower(&form.poly.negated(), Aim::Value)?;
        let poly = poly.negated();
        Some(with(Conditional { poly, needs }, self.all(&form.needs)?))
    }

    /// The least of the bounds of a goal's cases, each of which comes through a point.
    fn worst(&mut self, cases: Vec<(Point, Conditional)>, aim: Aim) -> Option<Conditional> {
        let mut worst: Option<Conditional> = None;
        for (point, case) in cases {
            self.place.points.push(point);
            let bound = self.lower(&case.poly, aim);
            let bound = bound.and_then(|bound| Some(with(bound, self.all(&case.needs)?)));
            self.place.points.pop();
            worst = Some(match (worst, bound?) {
                (None, bound) => bound,
                (Some(a), b) if self.settles(&a, aim) => with(b, a.needs),
                (Some(a), b) if self.settles(&b, aim) => with(a, b.needs),
                (Some(a), b) => with(
                    with(self.model.min(a.poly, b.poly).into(), a.needs),
                    b.needs,
                ),
            });
        }
        worst
    }
}

/// A goal as `slope * atom + rest`, from which the atom is being eliminated.
struct Step<'a> {
    goal: &'a Poly,
    atom: Atom,
    slope: &'a Poly,
    rest: &'a Poly,
    /// Whether the slope seems to be positive. Each step proves the sign that it relies on.
    rises: bool,
    aim: Aim,
}

impl Step<'_> {
    fn with(&self, value: &Poly) -> Option<Poly> {
        self.slope.mul(value)?.add(self.rest)
    }

    /// Whether a fact bounds the atom on the side where the goal is least.
    fn is_bounded_by(&self, fact: &Poly) -> bool {
        let mut terms = fact.terms().iter().rev();
        let leading = terms.find(|term| term.0.atoms().any(|atom| atom == self.atom));
        leading.is_some_and(|term| (term.1 > 0) == self.rises)
    }
}

fn with(mut bound: Conditional, conditions: Conditions) -> Conditional {
    bound.needs.extend(conditions);
    bound
}
