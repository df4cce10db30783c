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

mod steps;

use std::mem::replace;

use super::facts::{Facts, Relation};
use super::model::{Conditional, MAX_MAGNITUDE, Model, Scope, varies};
use super::samples::Samples;
use crate::analysis::{Comparison, MergeId, Point, Poly};
use crate::collections::{MapEach, SortedMap};
use crate::ir::{BinaryOp, CompareOp, Op, Operand, UnaryOp};
use steps::Step;

/// How many atoms one proof may eliminate, over all that it tries.
const FUEL: u32 = 512;

/// The same for a check that a launch may settle. It has no later chance to leave the kernel.
const LAUNCH_FUEL: u32 = 4 * FUEL;

/// How many eliminations may wait on one another. The limit keeps the stack small.
const MAX_DEPTH: u32 = 64;

/// How many facts may wait on one another's needs.
const MAX_CHAIN: u32 = 6;

/// A goal whose constant term is at least this is about the end of a type.
const FAR: i128 = 1 << 30;

/// How many operations deep a condition is taken apart.
const MAX_TEST_DEPTH: u32 = 4;

/// Fixed polynomials, none of which may be negative.
pub(super) type Conditions = Vec<Poly>;

/// What a lower bound is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// How many eliminations are under way.
    depth: u32,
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
    /// The divisions whose identities are being used.
    divisions: Vec<usize>,
    /// Whether [loose](super::operations) bounds may be used.
    loose: bool,
    /// The bound of each goal so far. Different facts often lead to the same goal.
    solved: SortedMap<Subgoal, Option<Conditional>>,
}

/// A goal, and all that decides which facts its proof may use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subgoal {
    poly: Poly,
    aim: Aim,
    points: Vec<Point>,
    detours: Vec<usize>,
    divisions: Vec<usize>,
}

impl Place {
    fn subgoal(&self, poly: &Poly, aim: Aim) -> Subgoal {
        let mut points = self.points.clone();
        points.dedup();
        Subgoal {
            poly: poly.clone(),
            aim,
            points,
            detours: self.detours.clone(),
            divisions: self.divisions.clone(),
        }
    }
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
            depth: 0,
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
            divisions: Vec::new(),
            loose: loose || self.model.scope == Scope::Source,
            solved: SortedMap::new(),
        };
        replace(&mut self.place, place)
    }

    /// The conditions under which `test` holds at a point, unless there seem to be none.
    pub(super) fn check(&mut self, point: Point, test: Operand) -> Option<Conditions> {
        if self.model.integers.range(test).low == 1 {
            return Some(Vec::new());
        }
        self.start(point, usize::MAX, false);
        if self.model.scope == Scope::Launch {
            self.fuel = LAUNCH_FUEL;
        }
        let conditions = self.test(test, true, MAX_TEST_DEPTH)?;
        // A test of what is fixed is its own condition, however unlikely it looks.
        let is_exact = self.model.is_fixed(test) && self.model.launch.is_none();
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
        if aim == Aim::Sign && range.high < 0 {
            return None;
        }
        let Some(atom) = poly.top().filter(|top| varies(*top)) else {
            let mut terms = poly.terms().iter();
            let is_small = terms.all(|term| term.1.abs() <= MAX_MAGNITUDE);
            let alone = std::slice::from_ref(poly);
            let is_plausible = aim == Aim::Value || self.samples.can_hold(&self.model, alone);
            return (is_plausible && is_small).then(|| poly.clone().into());
        };
        let subgoal = self.place.subgoal(poly, aim);
        if let Some(known) = self.place.solved.get(&subgoal) {
            return known.clone();
        }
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
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.eliminate(&step, &mut best);
            self.depth -= 1;
        }
        self.place.solved.insert(subgoal, best.clone());
        best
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
}

fn with(mut bound: Conditional, conditions: Conditions) -> Conditional {
    bound.needs.extend(conditions);
    bound
}
