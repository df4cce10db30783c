//! Loop invariants, by the Houdini algorithm (Flanagan and Leino): guess many inequalities, assume
//! them all, and drop each that the prover cannot show on entry or after an iteration. Those that
//! survive a whole round hold by induction on time, however they were guessed.
//!
//! For a parameter `p` that starts at `start`, the guesses are:
//!
//! | Guess | From | As in |
//! |---|---|---|
//! | `p <= start`, `p >= start`, `p >= 0` | | `h /= 2`; the ends of a search interval |
//! | `p <= start + c * iteration` | the most that an iteration adds | `if keep { count += 1 }` |
//! | `p <= bound`, `p >= bound` | a fact on its next value | `slot = (slot + 1) % n`; a heap's child |
//! | the loop's test, a step weaker | a fact on the way to the loop's end | `low <= high`; `iteration <= n` |
//! | `p + q` never grows | any two parameters | a search by `first` and `count` |
//! | `p + q` moves by one in each iteration | two conditional counts | a merge |
//!
//! A proof may have conditions, such as that a size is not zero. A guess is dropped unless its
//! conditions are [usual](super::samples), since any guess follows from strong enough ones.

use super::model::{Conditional, Meaning, Model, varies};
use super::operations;
use super::prover::{Conditions, Prover};
use crate::analysis::{Atom, Interval, Merge, MergeId, Poly};
use crate::collections::{CollectVec, SortedSet};

/// The most guesses for one loop, and for one region.
const MAX_PER_LOOP: usize = 32;
const MAX_PER_REGION: usize = 256;

/// The most values that a parameter's next value is split into, one for each path.
const MAX_PATHS: usize = 8;

/// The most earlier parameters that each one is added to.
const MAX_PAIRS: usize = 2;

/// A movement of more than this in one iteration is no count.
const MAX_MOVEMENT: i128 = 1 << 16;

/// An atom that changes from one iteration to the next.
struct Parameter {
    atom: Atom,
    /// Its exact form on entry, and at the end of the body.
    inputs: [Conditional; 2],
}

struct Loop<'k> {
    head: &'k Merge,
    /// The first is the iteration's number. An induction variable is a form in that, and not here.
    parameters: Vec<Parameter>,
    /// The positions among the facts of the guesses that have not been refuted.
    guesses: Vec<usize>,
}

/// Adds to the facts the invariants of the loops that the prover has wanted some for. Returns the
/// conditions under which they hold, unless there is no invariant.
pub(super) fn infer(prover: &mut Prover) -> Option<Conditions> {
    let mut loops: Vec<Loop> = Vec::new();
    let mut seen = SortedSet::new();
    let first = prover.facts.all.len();
    loop {
        let mut is_stable = true;
        let mut conditions = Vec::new();
        let mut next = 0;
        loop {
            // Proving one loop's guesses may call for those of another. A failure without them
            // would be final, so they are all made before any guess is judged.
            for id in std::mem::take(&mut prover.wanted) {
                if prover.facts.all.len() - first < MAX_PER_REGION && seen.insert(id) {
                    loops.extend(Loop::guess(prover, id));
                    prover.forget_conditions();
                }
            }
            let Some(each) = loops.get_mut(next) else {
                break;
            };
            let mut position = 0;
            while let Some(&at) = each.guesses.get(position) {
                match each.prove(prover, at) {
                    Some(more) => {
                        conditions.extend(more);
                        position += 1;
                    }
                    None if prover.wanted.iter().any(|id| !seen.contains(id)) => break,
                    None => {
                        prover.facts.all[at].is_active = false;
                        each.guesses.remove(position);
                        is_stable = false;
                    }
                }
            }
            if position == each.guesses.len() {
                next += 1;
            } else if prover.facts.all.len() - first >= MAX_PER_REGION {
                seen.extend(prover.wanted.iter().copied());
            }
        }
        if is_stable {
            return (loops.iter().any(|each| !each.guesses.is_empty())).then_some(conditions);
        }
        prover.forget_conditions();
    }
}

impl<'k> Loop<'k> {
    fn guess(prover: &mut Prover<'k>, id: MergeId) -> Option<Self> {
        let model = &mut prover.model;
        let head = &model.integers.merges[id];
        head.edges.get(1)?;
        let iteration = model.iteration(id);
        let mut parameters = vec![Parameter {
            atom: iteration,
            inputs: [Conditional::default(), Poly::atom(iteration).plus(1).into()],
        }];
        for phi in &head.phis {
            if let Some(atom) = model.atom_of(phi.value) {
                let inputs = [model.input_of(phi, 0), model.input_of(phi, 1)];
                parameters.push(Parameter { atom, inputs });
            }
        }
        let mut this = Self {
            head,
            parameters,
            guesses: Vec::new(),
        };
        let mut polys: Vec<Poly> = Vec::new();
        for poly in this.candidates(prover).into_iter().flatten() {
            let range = prover.model.range(&poly);
            if range.low < 0 && range.high >= 0 && !polys.contains(&poly) {
                polys.push(poly);
            }
        }
        // The prover tries the latest facts first, and the earliest guesses are the likeliest.
        polys.truncate(MAX_PER_LOOP);
        for poly in polys.into_iter().rev() {
            this.guesses.push(prover.facts.all.len());
            prover.facts.push(poly.into(), head.point, true);
        }
        Some(this)
    }

    /// The conditions under which a guess holds on entry, and again after an iteration.
    fn prove(&self, prover: &mut Prover, at: usize) -> Option<Conditions> {
        let guess = prover.facts.all[at].claim.poly.clone();
        let atoms = guess.atoms();
        let mut conditions = Vec::new();
        for edge in 0..2 {
            let mut goals = Vec::new();
            let mut values = Vec::new();
            for parameter in &self.parameters {
                if atoms.contains(&parameter.atom) {
                    goals.extend(parameter.inputs[edge].needs.clone());
                    values.push((parameter.atom, parameter.inputs[edge].poly.clone()));
                }
            }
            goals.insert(0, guess.substitute(&values)?);
            conditions.extend(prover.lemma(self.head.edges[edge], &goals)?);
        }
        Some(conditions)
    }

    fn candidates(&self, prover: &mut Prover) -> Vec<Option<Poly>> {
        let model = &mut prover.model;
        let integers = model.integers;
        let iteration = self.parameters[0].atom;
        let mut found = Vec::new();
        let mut known = Vec::new();
        let mut tests = Vec::new();
        for fact in &prover.facts.all {
            if fact.is_invariant || !fact.is_active || !self.head.inner_points.contains(&fact.point)
            {
                continue;
            }
            let poly = &fact.claim.poly;
            known.push(poly.clone());
            if integers.dominates(fact.point, self.head.edges[1])
                && self.is_on_parameters(model, poly)
            {
                let (slope, _) = poly.split(iteration);
                let is_falling = slope.terms().last().is_some_and(|term| term.1 < 0);
                tests.push(Some(poly.clone().plus(1)));
                tests.push(poly.sub(&slope).filter(|_| is_falling));
            }
        }

        let mut counts: Vec<Poly> = Vec::new();
        let mut gains: Vec<Poly> = Vec::new();
        for Parameter { atom, inputs } in &self.parameters[1..] {
            let itself = Poly::atom(*atom);
            let Some(gain) = itself.sub(&inputs[0].poly) else {
                continue;
            };
            found.extend([Some(gain.clone().negated()), Some(gain.clone())]);
            let mut movement = Interval::new(0, 0);
            for next in paths(model, &inputs[1].poly, iteration) {
                let moved = next.sub(&itself).unwrap_or_else(|| itself.clone());
                movement = movement.hull(model.range(&moved));
                let own = next.top().filter(|top| *top > iteration);
                let own = own.map_or_else(Vec::new, |top| operations::facts(model, top, false));
                let factor = next.terms().last().filter(|_| next.top().is_some());
                let scale = Poly::constant(factor.map_or(1, |term| term.1.abs()));
                for fact in own.iter().map(|fact| &fact.poly).chain(&known) {
                    let mut bound = |bound: Option<Poly>, itself: Poly| {
                        if let Some(bound) = bound.filter(|bound| self.is_invariant(model, bound)) {
                            found.push(bound.add(&itself));
                        }
                    };
                    let Some(fact) = fact.mul(&scale) else {
                        continue;
                    };
                    bound(fact.add(&next), itself.clone().negated());
                    bound(fact.sub(&next), itself.clone());
                }
            }
            for (most, gain) in [
                (movement.high, gain.clone()),
                (-movement.low, gain.clone().negated()),
            ] {
                if (1..=MAX_MOVEMENT).contains(&most) {
                    let total = Poly::atom(iteration).mul(&Poly::constant(most));
                    found.push(total.and_then(|total| total.sub(&gain)));
                }
            }
            if movement == Interval::new(0, 1) {
                for other in &counts {
                    let both = other.add(&gain);
                    let excess = both.and_then(|both| both.sub(&Poly::atom(iteration)));
                    found.extend([excess.clone().map(Poly::negated), excess]);
                }
                counts.push(gain.clone());
            }
            for other in gains.iter().take(MAX_PAIRS) {
                found.push(gain.add(other).map(Poly::negated));
            }
            gains.push(gain);
            found.push(Some(itself));
        }
        tests.extend(found);
        tests
    }

    /// Whether a polynomial has no atom but those that have their values when the loop starts.
    fn is_invariant(&self, model: &Model, poly: &Poly) -> bool {
        let mut atoms = poly.atoms().into_iter();
        atoms.all(|atom| self.precedes(model, atom))
    }

    /// Whether it has a parameter, and is otherwise invariant.
    fn is_on_parameters(&self, model: &Model, poly: &Poly) -> bool {
        let is_parameter = |atom| self.parameters.iter().any(|each| each.atom == atom);
        let mut atoms = poly.atoms().into_iter();
        poly.top().is_some_and(is_parameter)
            && atoms.all(|atom| is_parameter(atom) || self.precedes(model, atom))
    }

    /// Whether every path to the loop defines an atom. What is known of a value that has not been
    /// computed may be false.
    fn precedes(&self, model: &Model, atom: Atom) -> bool {
        let start = self.head.steps.start;
        let encloses = |id: MergeId| {
            let steps = &model.integers.merges[id].steps;
            steps.start < start && start < steps.end
        };
        let starts_a_parameter = || {
            let mut starts = self.parameters.iter().map(|each| &each.inputs[0].poly);
            starts.any(|start| start.has(atom))
        };
        match *model.meaning(atom) {
            _ if !varies(atom) || starts_a_parameter() => true,
            Meaning::Iteration(id) => encloses(id),
            Meaning::Value(value) => {
                model.integers.is_in_scope(value.into(), start)
                    || model.integers.values[value].merge.is_some_and(encloses)
            }
            Meaning::Quotient(at) | Meaning::Remainder(at) => {
                let division = &model.divisions.all[at];
                division.divisor.as_constant() > Some(0)
                    && model.integers.is_in_scope(division.dividend, start)
            }
            _ => true,
        }
    }
}

/// What a polynomial is on each path through the loop whose iterations `iteration` counts.
fn paths(model: &mut Model, poly: &Poly, iteration: Atom) -> Vec<Poly> {
    let mut pending = vec![poly.clone()];
    let mut found = Vec::new();
    for _ in 0..2 * MAX_PATHS {
        let Some(poly) = pending.pop() else {
            break;
        };
        let top = poly.top().filter(|top| *top > iteration);
        match top.and_then(|top| model.cases(&poly, top)) {
            Some(cases) => pending.extend(cases.into_iter().map(|case| case.1.poly).collect_vec()),
            None => found.push(poly),
        }
    }
    found.append(&mut pending);
    found
}
