//! Arithmetic on fixed bounds that is no sum or product: minima, maxima, quotients and bitwise ors.
//! Each result is a new fixed atom, unless it is plain without one.

use super::model::{MAX_MAGNITUDE, Meaning, Model};
use crate::analysis::{Interval, Monomial, Poly};

/// How many levels of minima and maxima are opened to compare two bounds.
const MAX_NESTING: u32 = 4;

impl Model<'_> {
    /// Whether `a` is never less than `b`.
    pub(super) fn is_at_least(&self, a: &Poly, b: &Poly) -> bool {
        self.exceeds(a, b, MAX_NESTING)
    }

    fn exceeds(&self, a: &Poly, b: &Poly, depth: u32) -> bool {
        if a.sub(b).is_some_and(|gap| self.range(&gap).low >= 0) {
            return true;
        }
        let meaning = |poly: &Poly| {
            poly.as_atom()
                .filter(|_| depth > 0)
                .map(|it| self.meaning(it))
        };
        let exceeds = |a, b| self.exceeds(a, b, depth - 1);
        match (meaning(a), meaning(b)) {
            (_, Some(Meaning::Max(x, y))) => exceeds(a, x) && exceeds(a, y),
            (Some(Meaning::Min(x, y)), _) => exceeds(x, b) && exceeds(y, b),
            (Some(Meaning::Max(x, y)), _) if exceeds(x, b) || exceeds(y, b) => true,
            (_, Some(Meaning::Min(x, y))) => exceeds(a, x) || exceeds(a, y),
            _ => false,
        }
    }

    /// The greater of two fixed polynomials.
    pub(super) fn max(&mut self, a: Poly, b: Poly) -> Poly {
        let (x, y) = (self.range(&a), self.range(&b));
        let range = Interval::new(x.low.max(y.low), x.high.max(y.high));
        self.atom(Meaning::Max(a, b), range, true)
    }

    /// The lesser of two fixed polynomials.
    pub(super) fn min(&mut self, a: Poly, b: Poly) -> Poly {
        if self.is_at_least(&a, &b) {
            return b;
        } else if self.is_at_least(&b, &a) {
            return a;
        }
        let (x, y) = (self.range(&a), self.range(&b));
        let range = Interval::new(x.low.min(y.low), x.high.min(y.high));
        self.atom(Meaning::Min(a, b), range, true)
    }

    /// The most that the bitwise or of two natural numbers can be, if these bound them.
    pub(super) fn most_bits(&mut self, a: Poly, b: Poly) -> Poly {
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return Poly::constant(Interval::most_bits(a.max(0), b.max(0)));
        }
        let high = self.range(&a).high.max(self.range(&b).high).max(0);
        let range = Interval::new(0, 2 * high);
        self.atom(Meaning::Bits(a, b), range, true)
    }

    /// The quotient of two fixed polynomials, rounded down, where the divisor is positive.
    pub(super) fn floor(&mut self, dividend: Poly, divisor: Poly) -> Poly {
        let by = divisor.as_constant().filter(|by| *by > 0);
        if let Some(by) = by {
            let terms = dividend.clone().plus(-dividend.offset());
            let offset = dividend.offset();
            if let Some(whole) = terms.over((Monomial::ONE, by)) {
                return whole.plus(offset.div_euclid(by));
            }
        }
        let Interval { low, high } = self.range(&dividend);
        let part = |end: i128, widest: i128| match by {
            Some(by) if end.abs() < MAX_MAGNITUDE => end.div_euclid(by),
            _ => widest,
        };
        let range = Interval::new(part(low, low.min(0)), part(high, high.max(0)));
        self.atom(Meaning::Floor(dividend, divisor), range, true)
    }
}
