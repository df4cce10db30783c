//! Multivariate polynomials with integer coefficients, such as `256 * block + thread - n`.
//!
//! The unknowns are called atoms, and the arithmetic is exact: it never wraps. Terms are in
//! lexicographic order, so those with the greatest atom come last, where the prover can split them
//! off.

use super::Interval;
use crate::collections::CollectVec;

/// A polynomial has at most this many terms.
const MAX_TERMS: usize = 12;

/// Stands for no bound at all. Sums of a few of these still fit in an `i128`.
const INFINITE: i128 = 1 << 120;

/// A bound beyond this is widened to [`INFINITE`], or cut back to it.
const HUGE: i128 = 1 << 100;

/// An unknown. It is never zero.
pub(crate) type Atom = u32;

/// A product of up to four atoms, packed with the greatest first. The empty product is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Monomial(u128);

impl Monomial {
    pub(crate) const ONE: Self = Self(0);

    fn of(atom: Atom) -> Self {
        Self(u128::from(atom) << 96)
    }

    /// The greatest atom.
    pub(crate) fn top(self) -> Option<Atom> {
        (self.0 != 0).then_some((self.0 >> 96) as Atom)
    }

    pub(crate) fn atoms(mut self) -> impl Iterator<Item = Atom> {
        std::iter::from_fn(move || {
            let top = self.top();
            self.0 <<= 32;
            top
        })
    }

    fn times(mut self, mut other: Self) -> Option<Self> {
        let (mut product, mut shift) = (0, 128u32);
        while self.0 != 0 || other.0 != 0 {
            let greater = if self > other { &mut self } else { &mut other };
            shift = shift.checked_sub(32)?;
            product |= greater.0 >> 96 << shift;
            greater.0 <<= 32;
        }
        Some(Self(product))
    }

    fn over(self, mut divisor: Self) -> Option<Self> {
        let mut quotient = Self::ONE;
        for atom in self.atoms() {
            if divisor.top() == Some(atom) {
                divisor.0 <<= 32;
            } else {
                quotient = quotient.times(Self::of(atom))?;
            }
        }
        (divisor == Self::ONE).then_some(quotient)
    }
}

pub(crate) type Term = (Monomial, i128);

/// A sum of terms, by rising monomial, none of them zero. An operation gives `None` if its result
/// would be too large.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Poly(Vec<Term>);

impl Poly {
    pub(crate) fn constant(value: i128) -> Self {
        Self::default().plus(value)
    }

    pub(crate) fn atom(atom: Atom) -> Self {
        Self(vec![(Monomial::of(atom), 1)])
    }

    pub(crate) fn terms(&self) -> &[Term] {
        &self.0
    }

    /// The greatest atom.
    pub(crate) fn top(&self) -> Option<Atom> {
        self.0.last()?.0.top()
    }

    /// The constant term.
    pub(crate) fn offset(&self) -> i128 {
        match self.0.first() {
            Some(&(Monomial::ONE, offset)) => offset,
            _ => 0,
        }
    }

    pub(crate) fn as_atom(&self) -> Option<Atom> {
        self.top().filter(|top| self.0 == [(Monomial::of(*top), 1)])
    }

    pub(crate) fn as_constant(&self) -> Option<i128> {
        self.top().is_none().then(|| self.offset())
    }

    /// The terms that `keep` accepts.
    pub(crate) fn only(&self, keep: impl Fn(Monomial) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .copied()
                .filter(|term| keep(term.0))
                .collect_vec(),
        )
    }

    #[inline(never)]
    pub(crate) fn plus(mut self, value: i128) -> Self {
        match self.0.first_mut() {
            Some((Monomial::ONE, offset)) if *offset == -value => drop(self.0.remove(0)),
            Some((Monomial::ONE, offset)) => *offset += value,
            _ if value != 0 => self.0.insert(0, (Monomial::ONE, value)),
            _ => {}
        }
        self
    }

    #[inline(never)]
    pub(crate) fn negated(mut self) -> Self {
        for term in &mut self.0 {
            term.1 = -term.1;
        }
        self
    }

    pub(crate) fn add(&self, other: &Self) -> Option<Self> {
        self.add_scaled(other, (Monomial::ONE, 1))
    }

    pub(crate) fn sub(&self, other: &Self) -> Option<Self> {
        self.add_scaled(other, (Monomial::ONE, -1))
    }

    pub(crate) fn mul(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for term in &other.0 {
            product = product.add_scaled(self, *term)?;
        }
        Some(product)
    }

    #[inline(never)]
    fn add_scaled(&self, other: &Self, (factor, scale): Term) -> Option<Self> {
        let mut sum = self.0.clone();
        for &(mut monomial, coefficient) in &other.0 {
            if factor != Monomial::ONE {
                monomial = monomial.times(factor)?;
            }
            let mut at = 0;
            while at < sum.len() && sum[at].0 < monomial {
                at += 1;
            }
            if at == sum.len() || sum[at].0 != monomial {
                sum.insert(at, (monomial, 0));
            }
            sum[at].1 = sum[at].1.checked_add(coefficient.checked_mul(scale)?)?;
            match sum[at].1.unsigned_abs() {
                0 => drop(sum.remove(at)),
                size if size > HUGE.unsigned_abs() => return None,
                _ => {}
            }
        }
        (sum.len() <= MAX_TERMS).then_some(Self(sum))
    }

    /// The exact quotient, if there is one.
    pub(crate) fn over(&self, (factor, scale): Term) -> Option<Self> {
        // Dividing each monomial by the same factor keeps them in order.
        let mut terms = Vec::with_capacity(self.0.len());
        for &(monomial, coefficient) in &self.0 {
            if coefficient % scale != 0 {
                return None;
            }
            terms.push((monomial.over(factor)?, coefficient / scale));
        }
        Some(Self(terms))
    }

    /// The `slope` and `rest` for which this is `slope * atom + rest`, where `rest` lacks `atom`.
    #[inline(never)]
    pub(crate) fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut slope, mut rest) = (Vec::new(), Vec::new());
        for &(monomial, coefficient) in &self.0 {
            let quotient = match monomial.top() {
                Some(top) if top == atom => Some(Monomial(monomial.0 << 32)),
                Some(top) if top > atom => monomial.over(Monomial::of(atom)),
                _ => None,
            };
            match quotient {
                Some(quotient) => slope.push((quotient, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        (Self(slope), Self(rest))
    }

    #[inline(never)]
    pub(crate) fn has(&self, atom: Atom) -> bool {
        let has = |term: &Term| term.0.atoms().any(|each| each == atom);
        self.0.iter().any(has)
    }

    /// Each atom, once for each time that it occurs.
    #[inline(never)]
    pub(crate) fn atoms(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        for term in &self.0 {
            atoms.extend(term.0.atoms());
        }
        atoms
    }

    /// Puts each of these polynomials in the place of its atom, all at once.
    pub(crate) fn substitute(&self, values: &[(Atom, Self)]) -> Option<Self> {
        let mut sum = Self::default();
        for &(monomial, coefficient) in &self.0 {
            let mut term = Self::constant(coefficient);
            for atom in monomial.atoms() {
                term = match values.iter().find(|value| value.0 == atom) {
                    Some((_, value)) => term.mul(value),
                    None => term.mul(&Self::atom(atom)),
                }?;
            }
            sum = sum.add(&term)?;
        }
        Some(sum)
    }

    /// Bounds on the value, given those `of` each atom.
    #[inline(never)]
    pub(crate) fn range(&self, of: impl Fn(Atom) -> Interval) -> Interval {
        let mut sum = Interval::new(0, 0);
        for &(monomial, coefficient) in &self.0 {
            let mut term = Interval::new(coefficient, coefficient);
            for atom in monomial.atoms() {
                term = term.times(of(atom));
            }
            let term = bounded(term);
            sum = bounded(Interval::new(sum.low + term.low, sum.high + term.high));
        }
        sum
    }
}

fn bounded(Interval { low, high }: Interval) -> Interval {
    Interval::new(
        if low < -HUGE {
            -INFINITE
        } else {
            low.min(HUGE)
        },
        if high > HUGE {
            INFINITE
        } else {
            high.max(-HUGE)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::{Interval, Poly};
    use crate::testing::Rng;

    fn value(poly: &Poly, atoms: [i128; 4]) -> i128 {
        let at = |atom: u32| Interval::new(atoms[atom as usize], atoms[atom as usize]);
        poly.range(at).low
    }

    #[test]
    fn operations_agree_with_arithmetic() {
        let mut rng = Rng::new(1);
        let mut products = 0;
        for _ in 0..300 {
            let atoms = [0; 4].map(|_| rng.below(19) as i128 - 9);
            let mut pool: Vec<_> = (1..4).map(|a| (Poly::atom(a), atoms[a as usize])).collect();
            for _ in 0..8 {
                let [(a, x), (b, y)] = [0; 2].map(|_| pool[rng.below(pool.len())].clone());
                let (poly, expected) = match rng.below(4) {
                    0 => (a.add(&b), x + y),
                    1 => (a.sub(&b), x - y),
                    2 => (a.mul(&b), x * y),
                    _ => (Some(a.negated().plus(3)), 3 - x),
                };
                let Some(poly) = poly else { continue };
                assert_eq!(value(&poly, atoms), expected, "{poly:?}");
                for atom in 1..4 {
                    let (slope, rest) = poly.split(atom);
                    let product = value(&slope, atoms) * atoms[atom as usize];
                    assert_eq!(product + value(&rest, atoms), expected);
                    assert!(slope.terms().is_sorted() && !rest.atoms().contains(&atom));
                }
                if let Some(moved) = poly.substitute(&[(1, Poly::atom(2)), (2, Poly::atom(1))]) {
                    assert_eq!(value(&moved, [0, atoms[2], atoms[1], atoms[3]]), expected);
                }
                if let Some(multiple) = poly.mul(&Poly::atom(2).add(&Poly::atom(2)).unwrap()) {
                    let (factor, _) = Poly::atom(2).terms()[0];
                    assert_eq!(multiple.over((factor, 2)).as_ref(), Some(&poly));
                    products += 1;
                }
                pool.push((poly, expected));
            }
        }
        assert!(products > 1000);
    }
}
