//! The ways to eliminate one atom from a goal: by a fact, by the atom's own operation, by a constant
//! bound, by cases, by the identity of a division, and by a detour. The [prover](super) says why each
//! is sound.

use std::mem::take;

use super::{Aim, Prover, with};
use crate::analysis::{Atom, Point, Poly};
use crate::ir::{BinaryOp, Op, Operand};
use crate::opt::bounds::model::{Conditional, Meaning, Scope, varies};
use crate::opt::bounds::operations;

/// How many of the latest facts are tried for one atom.
const MAX_FACTS_TRIED: usize = 12;

/// How many of those facts may give a bound.
const MAX_FACTS_USED: usize = 3;

/// How many facts on one path may bring in atoms that are greater than the one that they eliminate.
const MAX_DETOURS: usize = 2;

/// How many identities of divisions one path may use: enough for an index into three dimensions.
const MAX_DIVISIONS: usize = 2;

impl Prover<'_> {
    /// Tries each way to eliminate an atom, until `best` is all that the aim asks.
    pub(super) fn eliminate(&mut self, step: &Step, best: &mut Option<Conditional>) {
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
            && !self.by_divisions(step, best)
            && (is_phi || best.is_none())
            && self.place.detours.len() < MAX_DETOURS
        {
            self.by_facts(step, &detours, best);
        }
    }

    /// Whether the fact at this position may be used here.
    fn is_known(&self, at: usize) -> bool {
        let fact = &self.facts.all[at];
        let dominates = |point: &Point| self.model.integers.dominates(fact.point, *point);
        fact.is_active
            && (fact.is_invariant || at < self.place.horizon)
            && self.place.points.iter().any(dominates)
    }

    /// Eliminates the atom with the identity of a division, and says whether that met the aim. It
    /// puts a quotient and a remainder back together, or splits a dividend into those two if
    /// something is known of them. Either way, the kernel has computed the division.
    fn by_divisions(&mut self, step: &Step, best: &mut Option<Conditional>) -> bool {
        let about = self.model.divisions.about(step.atom);
        let latest = about[about.len().saturating_sub(MAX_FACTS_TRIED)..].to_vec();
        for at in latest {
            let division = &self.model.divisions.all[at];
            let Some(identity) = &division.identity else {
                continue;
            };
            let applies = match step.atom {
                _ if self.place.divisions.contains(&at) => false,
                atom if atom == division.remainder => step.rest.has(division.quotient),
                atom => atom < division.quotient && self.is_constrained(at, MAX_DIVISIONS),
            };
            if !applies || self.place.divisions.len() == MAX_DIVISIONS {
                continue;
            }
            let Conditional { mut poly, needs } = identity.clone();
            if !step.is_bounded_by(&poly) {
                poly = poly.negated();
            }
            self.place.divisions.push(at);
            let bound = self.by_fact(step, &poly, false);
            let bound = bound.and_then(|bound| Some(with(bound, self.all(&needs)?)));
            self.place.divisions.pop();
            if self.improve(best, bound, step.aim) {
                return true;
            }
        }
        false
    }

    /// Whether a fact here is about a result of a division, or of a later division of that result.
    fn is_constrained(&self, at: usize, depth: usize) -> bool {
        let divisions = &self.model.divisions;
        let parts = [divisions.all[at].quotient, divisions.all[at].remainder];
        parts.into_iter().any(|part| {
            let mut later = divisions.about(part).iter().filter(|later| **later > at);
            self.facts.about(part).iter().any(|at| self.is_known(*at))
                || depth > 1 && later.any(|later| self.is_constrained(*later, depth - 1))
        })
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
            if found.len() < MAX_FACTS_TRIED
                && self.is_known(at)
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
            let has_invariant = |atom| {
                let mut about = self.facts.about(atom).iter();
                about.any(|at| self.facts.all[*at].is_invariant && self.is_known(*at))
            };
            let is_shared =
                |atom: &Atom| varies(*atom) && (atoms.contains(atom) || has_invariant(*atom));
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
pub(super) struct Step<'a> {
    pub goal: &'a Poly,
    pub atom: Atom,
    pub slope: &'a Poly,
    pub rest: &'a Poly,
    /// Whether the slope seems to be positive. Each step proves the sign that it relies on.
    pub rises: bool,
    pub aim: Aim,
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
