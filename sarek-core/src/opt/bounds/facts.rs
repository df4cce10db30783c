//! The inequalities that hold in a region, each as a polynomial that is not negative.
//!
//! Inside `if i < n` there is the fact `n - i - 1 >= 0`. It holds wherever its point dominates. The
//! machine compared wrapped numbers, so a fact lists as its *needs* whatever rules out a wrap, and
//! the prover shows those before it uses the fact.

use std::rc::Rc;

use super::model::{Conditional, MAX_MAGNITUDE, Model, varies};
use crate::analysis::{Atom, Comparison, Monomial, Point, Poly};
use crate::collections::{CollectVec, MapEach, SortedMap};
use crate::ir::{CompareOp, Const, Operand, Scalar};

/// What a comparison of integers says.
#[derive(Clone, Copy)]
pub(super) enum Relation {
    /// The first plus the gap is at most the second.
    Below(Operand, i128, Operand),
    Differs(Operand, Operand),
}

impl Relation {
    pub(super) fn of(Comparison(op, a, b): Comparison) -> Vec<Self> {
        match op {
            CompareOp::Lt => vec![Self::Below(a, 1, b)],
            CompareOp::Gt => vec![Self::Below(b, 1, a)],
            CompareOp::Le => vec![Self::Below(a, 0, b)],
            CompareOp::Ge => vec![Self::Below(b, 0, a)],
            CompareOp::Eq => vec![Self::Below(a, 0, b), Self::Below(b, 0, a)],
            CompareOp::Ne => vec![Self::Differs(a, b)],
        }
    }
}

pub(super) struct Fact {
    pub claim: Rc<Conditional>,
    pub point: Point,
    /// Whether it is a loop's invariant, and not a comparison that the kernel makes.
    pub is_invariant: bool,
    /// False for a refuted invariant, and for a covered check, which says nothing new.
    pub is_active: bool,
    /// The conditions under which its needs are met, or that there are none, once that is known.
    pub conditions: Option<Option<Vec<Poly>>>,
}

#[derive(Default)]
pub(super) struct Facts {
    pub all: Vec<Fact>,
    /// The positions of the facts in which each varying atom occurs.
    by_atom: SortedMap<Atom, Vec<usize>>,
}

impl Facts {
    pub(super) fn about(&self, atom: Atom) -> &[usize] {
        self.by_atom.get(&atom).map_or(&[], Vec::as_slice)
    }

    pub(super) fn push(&mut self, claim: Conditional, point: Point, is_invariant: bool) {
        let at = self.all.len();
        for atom in claim.poly.atoms() {
            if varies(atom) && self.about(atom).last() != Some(&at) {
                self.by_atom.get_or_default(atom).push(at);
            }
        }
        self.all.push(Fact {
            claim: Rc::new(claim),
            point,
            is_invariant,
            is_active: true,
            conditions: None,
        });
    }

    /// Records a point's comparisons. If `iteration` is given, the loop that it counts goes on only
    /// through this point.
    pub(super) fn learn(&mut self, model: &mut Model, point: Point, iteration: Option<Atom>) {
        let mut claims = Vec::new();
        for comparison in &model.integers.points[point].comparisons {
            if model.is_fixed(comparison.1) && model.is_fixed(comparison.2) {
                continue;
            }
            for relation in Relation::of(*comparison) {
                match relation {
                    Relation::Below(a, gap, b) => below(model, (a, gap, b), iteration, &mut claims),
                    Relation::Differs(a, b) => differs(model, a, b, iteration, &mut claims),
                }
            }
        }
        for Conditional { poly, needs } in claims {
            if poly.top().is_some_and(varies) {
                let poly = tightened(model, poly);
                self.push(Conditional { poly, needs }, point, false);
            }
        }
    }
}

/// Two values that differ are a step apart in whichever order they are known to have.
fn differs(
    model: &mut Model,
    a: Operand,
    b: Operand,
    iteration: Option<Atom>,
    claims: &mut Vec<Conditional>,
) {
    for (a, b) in [(a, b), (b, a)] {
        if model.value_range(a).high <= model.value_range(b).low {
            return below(model, (a, 1, b), iteration, claims);
        }
    }
    for (a, b) in [(a, b), (b, a)] {
        let (low, high) = (model.form(a), model.form(b));
        if let Some(room) = high.poly.sub(&low.poly) {
            let needs = [&low.needs[..], &high.needs, std::slice::from_ref(&room)].concat();
            let poly = room.plus(-1);
            claims.push(Conditional { poly, needs });
        }
    }
}

/// The claims that follow from `a + gap <= b`.
fn below(
    model: &mut Model,
    (a, gap, b): (Operand, i128, Operand),
    iteration: Option<Atom>,
    claims: &mut Vec<Conditional>,
) {
    let ty = model.integers.ty(a);
    let low = model.form(a);
    let high = model.form(b);
    let mut needs = [&low.needs[..], &high.needs].concat();
    if let Some(more) =
        iteration.and_then(|iteration| never_wraps(model, ty, [&low, &high], gap, iteration))
    {
        needs.extend(more);
    } else {
        // Wrapping the other way would only make the fact truer.
        needs.extend(model.not_over(&low.poly, ty));
        needs.extend(model.not_under(&high.poly, ty));
        // A small negative number wraps to a large one, which the comparison has ruled out.
        if !ty.is_signed()
            && model.range(&low.poly).low < 0
            && let Some(apart) = low.poly.sub(&high.poly)
        {
            let span = (Const::max(ty).int() + 1).min(MAX_MAGNITUDE / 2);
            claims.push(Conditional {
                poly: low.poly.clone(),
                needs: [&needs[..], &[apart.plus(span - 1)]].concat(),
            });
        }
    }
    if let Some(room) = high.poly.sub(&low.poly) {
        let poly = room.plus(-gap);
        claims.push(Conditional { poly, needs });
    }
}

/// If one side of a loop's test moves steadily towards the other, the needs under which neither
/// ever wraps: both start out exact, and a step from a value that passed the test cannot wrap.
fn never_wraps(
    model: &Model,
    ty: Scalar,
    [low, high]: [&Conditional; 2],
    gap: i128,
    iteration: Atom,
) -> Option<Vec<Poly>> {
    let is_older = |poly: &Poly| poly.top().is_none_or(|top| top < iteration);
    let rises = low.poly.top() == Some(iteration);
    let (moving, still) = if rises { (low, high) } else { (high, low) };
    let (step, start) =
        (moving.poly.top() == Some(iteration)).then(|| moving.poly.split(iteration))?;
    let mut given = low.needs.iter().chain(&high.needs);
    if !is_older(&step) || !is_older(&still.poly) || !given.all(is_older) {
        return None;
    }
    let (sign, furthest) = if rises {
        (
            step.clone(),
            model.not_over(&still.poly.add(&step)?.plus(-gap), ty),
        )
    } else {
        (
            step.clone().negated(),
            model.not_under(&still.poly.add(&step)?.plus(gap), ty),
        )
    };
    let exact = [&start, &still.poly]
        .map_each(|poly| [model.not_under(poly, ty), model.not_over(poly, ty)]);
    let needs = exact.into_iter().flatten().chain([Some(sign), furthest]);
    Some(needs.flatten().collect_vec())
}

/// Divides a fact by the common factor of its varying terms, and rounds the rest down.
fn tightened(model: &mut Model, poly: Poly) -> Poly {
    let is_varying = |monomial: Monomial| monomial.top().is_some_and(varies);
    let mut factor = 0;
    for &(_, coefficient) in poly.terms().iter().filter(|term| is_varying(term.0)) {
        let mut other = coefficient.abs();
        while other != 0 {
            (factor, other) = (other, factor % other);
        }
    }
    if factor == 1 {
        return poly;
    }
    let rest = model.floor(
        poly.only(|monomial| !is_varying(monomial)),
        Poly::constant(factor),
    );
    let varying = poly.only(is_varying).over((Monomial::ONE, factor));
    varying
        .and_then(|varying| varying.add(&rest))
        .unwrap_or(poly)
}
