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
//! Where several facts apply, the result is the greatest of their bounds, so the launch decides
//! which one mattered.
//!
//! **Soundness.** Every step replaces the goal with a lower bound of it. Write the goal as
//! `slope * x + rest` and a fact as `factor * x + others >= 0`. If `slope = m * factor`, the goal
//! is `m * fact + (rest - m * others)`, which is at least `rest - m * others` provided that
//! `m >= 0`. That proviso is proved as a goal of its own, as are the fact's needs, from earlier
//! facts only, so no proof is circular. The other steps put a bound of `x` in its place, given the
//! sign of `slope`, or take the worse of a selection's two cases. All this is in unbounded
//! integers. Two more goals show that `a` is not below its type's range and `b` not above it. With
//! `a < b` both are then inside it, so the machine compares the same numbers.

use super::facts::{self, Facts, Relation};
use super::model::{Conditional, MAX_MAGNITUDE, Meaning, Model, Scope, varies};
use crate::analysis::{Atom, Poly};
use crate::collections::{CollectVec, MapEach};
use crate::ir::{BinaryOp, Op, Operand, UnaryOp};

/// How many atoms one proof may eliminate, over all that it tries.
const FUEL: u32 = 256;

/// How many of the latest facts are tried for one atom.
const MAX_FACTS_TRIED: usize = 12;

/// How many of those facts may give a bound.
const MAX_FACTS_USED: usize = 3;

/// How many facts may wait on one another's needs.
const MAX_CHAIN: u32 = 6;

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
    /// The facts from this position on are not used.
    horizon: usize,
    fuel: u32,
    /// How many facts are waiting for their needs to be met.
    chain: u32,
}

impl<'k> Prover<'k> {
    pub(super) fn new(model: Model<'k>) -> Self {
        Self {
            model,
            facts: Facts::default(),
            horizon: usize::MAX,
            fuel: FUEL,
            chain: 0,
        }
    }

    /// Records that `test` is `holds`. If `iteration` is given, the loop that it counts goes on
    /// only then.
    pub(super) fn learn(&mut self, test: Operand, holds: bool, iteration: Option<Atom>) {
        for relation in facts::relations(&self.model, test, holds) {
            match relation {
                Relation::Below(a, gap, b) => {
                    self.facts.below(&mut self.model, (a, gap, b), iteration)
                }
                Relation::Differs(a, b) => self.learn_difference(a, b, iteration),
            }
        }
    }

    /// Two values that differ are a step apart in whichever order they were known to have.
    fn learn_difference(&mut self, a: Operand, b: Operand, iteration: Option<Atom>) {
        for (a, b) in [(a, b), (b, a)] {
            let [low, high] = [a, b].map_each(|operand| self.model.definitions.range(operand));
            if low.high <= high.low {
                return self.facts.below(&mut self.model, (a, 1, b), iteration);
            }
        }
        // A constant from the middle of a range, as in a `match`, bounds nothing.
        if a.constant().or(b.constant()).is_none() {
            self.facts.apart(&mut self.model, a, b);
            self.facts.apart(&mut self.model, b, a);
        }
    }

    /// The conditions under which `test` holds here, unless there seem to be none.
    pub(super) fn prove(&mut self, test: Operand) -> Option<Conditions> {
        self.fuel = FUEL;
        self.test(test, true, MAX_TEST_DEPTH)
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
        match self.model.definitions.op(test)? {
            Op::Unary(UnaryOp::Not, inner) => self.test(inner, !holds, depth),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                match (self.test(a, holds, depth), (op == BinaryOp::And) == holds) {
                    (first, true) => Some([first?, self.test(b, holds, depth)?].concat()),
                    (first, false) => first.or_else(|| self.test(b, holds, depth)),
                }
            }
            Op::Compare(op, a, b) if self.model.kernel.ty(a).is_int() => {
                let mut conditions = Vec::new();
                for relation in Relation::of(if holds { op } else { op.negated() }, a, b) {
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
            // What holds only when all its atoms are about zero would fail in nearly every run.
            let is_plausible = aim == Aim::Value || range.high > 1;
            let is_small = poly
                .terms()
                .iter()
                .all(|term| term.1.abs() <= MAX_MAGNITUDE);
            return (is_plausible && is_small).then(|| poly.clone().into());
        };
        self.fuel = self.fuel.checked_sub(1)?;
        let (slope, rest) = poly.split(atom);
        let rises = slope.terms().last()?.1 > 0;
        let step = Step {
            atom,
            slope: &slope,
            rest: &rest,
            aim,
        };

        let mut best: Option<Conditional> = None;
        let bounds =
            |fact: &Conditional| (fact.poly.terms().last().is_some_and(|term| term.1 > 0)) == rises;
        let found = self
            .facts
            .about(atom, self.horizon)
            .filter(|(_, fact)| bounds(fact));
        let mut used = 0;
        for (at, fact) in found.take(MAX_FACTS_TRIED).collect_vec() {
            let Some(conditions) = self.fact_conditions(at, &fact) else {
                continue;
            };
            let bound = self.by_fact(&step, &fact.poly, false);
            used += usize::from(bound.is_some());
            if self.improve(&mut best, bound.map(|bound| with(bound, conditions)), aim) {
                return best;
            } else if used == MAX_FACTS_USED {
                break;
            }
        }
        for fact in facts::own(&mut self.model, atom).into_iter().filter(bounds) {
            let bound = self.by_fact(&step, &fact.poly, true);
            let bound = bound.and_then(|bound| Some(with(bound, self.all(&fact.needs)?)));
            if self.improve(&mut best, bound, aim) {
                return best;
            }
        }
        let constant = match self.model.scope {
            Scope::Source => {
                let range = self.model.range(&Poly::atom(atom));
                Some(if rises { range.low } else { range.high })
            }
            _ => facts::constant_bound(&self.model, atom, rises),
        };
        let bound =
            constant.and_then(|constant| self.at_bound(&step, &Poly::constant(constant), rises));
        if !self.improve(&mut best, bound, aim) {
            let bound = self.by_cases(&step, rises);
            self.improve(&mut best, bound, aim);
        }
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
        best.as_ref()
            .is_some_and(|best| best.needs.is_empty() && self.settles(best, aim))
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
    fn fact_conditions(&mut self, at: usize, fact: &Conditional) -> Option<Conditions> {
        if self.facts.conditions[at].is_none() && self.chain < MAX_CHAIN {
            let outer = (self.horizon, self.fuel, self.chain);
            (self.horizon, self.fuel, self.chain) = (at, FUEL, self.chain + 1);
            self.facts.conditions[at] = Some(self.all(&fact.needs));
            (self.horizon, self.fuel, self.chain) = outer;
        }
        self.facts.conditions[at].clone()?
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
        }
        if term.1 < 0 && !term.0.top().is_some_and(varies) {
            let bound = self.by_quotient(step, others, factor.negated());
            self.improve(&mut best, bound, step.aim);
        }
        best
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

    /// Bounds an atom that is one of two operands by the worse of the two.
    fn by_cases(&mut self, step: &Step, rises: bool) -> Option<Conditional> {
        let Meaning::Value(value) = *self.model.meaning(step.atom) else {
            return None;
        };
        let (test, a, b) = match self.model.definitions.op(value.into())? {
            Op::Select(test, a, b) => (Some(test), a, b),
            Op::Binary(BinaryOp::Min, a, b) if rises => (None, a, b),
            Op::Binary(BinaryOp::Max, a, b) if !rises => (None, a, b),
            _ => return None,
        };
        let mut case = |operand, holds| {
            let mark = self.facts.len();
            let form = self.model.exact(operand);
            if let Some(test) = test {
                self.learn(test, holds, None);
            }
            let bound = step
                .with(&form.poly)
                .and_then(|poly| self.lower(&poly, step.aim));
            let bound = bound.and_then(|bound| Some(with(bound, self.all(&form.needs)?)));
            self.facts.truncate(mark);
            bound
        };
        let (a, b) = (case(a, true)?, case(b, false)?);
        let poly = match (self.settles(&a, step.aim), self.settles(&b, step.aim)) {
            (true, _) => b.poly,
            (_, true) => a.poly,
            _ => self.model.min(a.poly, b.poly),
        };
        let needs = [a.needs, b.needs].concat();
        Some(Conditional { poly, needs })
    }
}

/// The polynomial `slope * atom + rest`, from which the atom is being eliminated.
struct Step<'a> {
    atom: Atom,
    slope: &'a Poly,
    rest: &'a Poly,
    aim: Aim,
}

impl Step<'_> {
    fn with(&self, value: &Poly) -> Option<Poly> {
        self.slope.mul(value)?.add(self.rest)
    }
}

fn with(mut bound: Conditional, conditions: Conditions) -> Conditional {
    bound.needs.extend(conditions);
    bound
}
