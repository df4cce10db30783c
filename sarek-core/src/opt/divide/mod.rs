//! Strength reduction of integer `/` and `%`. A GPU has no divider: 32 bits take about 20
//! instructions, and 64 bits a routine of about 80.
//!
//! | Operands | Become |
//! |---|---|
//! | a constant divisor | Granlund and Montgomery's product with a reciprocal, as short as the dividend's interval allows |
//! | signed, but never negative | unsigned |
//! | 64 bits | a 32-bit division if both fit, by a run-time test unless intervals show it |
//! | a divisor that is used again and again | Barrett's product with a reciprocal that is computed once. For 64 bits that waits until operands do not fit |
//!
//! `x % y` is `x - x / y * y`, and shares the quotient. Drivers reduce and share 32-bit divisions
//! themselves, so those are left alone where that takes an operation that the target lacks.
//!
//! An earlier check excludes a zero divisor and `MIN / -1`.

use super::licm;
use crate::analysis::{Integers, Interval};
use crate::collections::HashedMap;
use crate::ids::IdMap;
use crate::ir::math::{Math, negate_if};
use crate::ir::{
    BinaryOp, Builder, Const, Kernel, Local, Op, Operand, Scalar, Stmt, StmtKind, Value, contains,
};
use crate::transform::rewrite;

const WORD_MAX: i128 = u32::MAX as i128;

/// How many divisions a reciprocal must serve. A quotient and its remainder count as two.
const MIN_USES: u32 = 3;

/// Narrower integers are widened first.
fn is_word(ty: Scalar) -> bool {
    ty.is_int() && ty.size() >= 4
}

fn has_division(kernel: &Kernel, wanted: fn(Scalar) -> bool) -> bool {
    contains(&kernel.body, |stmt| {
        matches!(*stmt, StmtKind::Let(_, Op::Binary(BinaryOp::Div | BinaryOp::Rem, x, _))
            if wanted(kernel.ty(x)))
    })
}

/// Cuts a 64-bit divisor down to `u32::MAX` if the dividend is less than that. The result is the
/// same, and narrowing then finds that both operands fit in 32 bits.
pub(super) fn clamp_divisors(kernel: Kernel) -> Kernel {
    if !has_division(&kernel, |ty| ty == Scalar::U64) {
        return kernel;
    }
    let integers = Integers::of(&kernel);
    rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Let(value, Op::Binary(BinaryOp::Div | BinaryOp::Rem, x, y)) = stmt
            && b.ty(*value) == Scalar::U64
            && integers.range_at(*value, *x).high < WORD_MAX
            && integers.range_at(*value, *y).high > WORD_MAX
        {
            *y = b.at_most(*y, u64::from(u32::MAX));
        }
        None
    })
}

/// Leaves only unsigned 64-bit divisions, by variables, and those of up to 32 bits.
pub(crate) fn reduce(kernel: Kernel, lacks_mul_high: bool) -> Kernel {
    if !has_division(&kernel, is_word) {
        return kernel;
    }
    // Narrowing casts a divisor where it is used.
    let kernel = licm::invariants(kernel);
    let integers = Integers::of(&kernel);
    let mut places = kernel.values.side_table(Place::default());
    survey(&kernel, &kernel.body, 0, &mut 0, &mut places);
    let mut caches: IdMap<Value, Option<Local>> = kernel.values.side_table(None);
    let mut just_defined = None;
    // Simplification cannot merge two branches, so one list's `x / y` and `x % y` share theirs here.
    let mut earlier = HashedMap::default();
    rewrite::statements(kernel, |b, stmt| {
        if let Some(divisor) = just_defined.take() {
            caches[divisor] = new_cache(b, divisor, lacks_mul_high);
        }
        let StmtKind::Let(value, op) = *stmt else {
            return None;
        };
        let Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), x, y) = op else {
            just_defined = (places[value].uses >= MIN_USES).then_some(value);
            return None;
        };
        let ty = b.ty(x);
        let [dividends, divisors] = integers.operand_ranges(value)?;
        let cache = places[value].divisor.and_then(|divisor| caches[divisor]);
        let is_natural = dividends.low >= 0 && divisors.low >= 0;
        let is_reduced = ty.size() == 8
            || cache.is_some()
            || (is_natural && !lacks_mul_high && y.constant().is_some());
        if !is_word(ty) || (!is_reduced && !is_natural) {
            return None;
        }
        if !is_reduced {
            let (x, y) = (b.cast(x, Scalar::U32), b.cast(y, Scalar::U32));
            let result = b.binary(op, x, y);
            return Some(b.cast(result, ty));
        }
        let quotient = *earlier.get_or_insert_with((places[value].list, x, y), || {
            let divider = Divider {
                lacks_mul_high,
                cache,
            };
            divider.signed(b, Number::new(x, dividends), Number::new(y, divisors))
        });
        if op == BinaryOp::Div {
            return Some(quotient);
        }
        let whole = b.mul(quotient, y);
        Some(b.sub(x, whole))
    })
}

/// Declares the local for a divisor's reciprocal.
fn new_cache(b: &mut Builder, divisor: Value, lacks_mul_high: bool) -> Option<Local> {
    let ty = b.ty(divisor);
    let first = if ty.size() == 8 {
        0u64.into()
    } else if lacks_mul_high {
        return None;
    } else {
        let (divisor, _) = Number::new(divisor.into(), Interval::all(ty)).magnitude(b);
        let divisor = b.at_least(divisor.operand, 1u32);
        b.div(u32::MAX.into(), divisor)
    };
    let cache = b.local(ty.unsigned(), Some("reciprocal"));
    b.set(cache, first);
    Some(cache)
}

/// Where a value is defined, and how it takes part in divisions.
#[derive(Clone, Copy, Default)]
struct Place {
    /// A number for its list.
    list: u32,
    /// How many loops are around it.
    depth: u32,
    /// How often it is a divisor. One use in a deeper loop is enough for a reciprocal.
    uses: u32,
    /// Its own divisor.
    divisor: Option<Value>,
}

fn survey(
    kernel: &Kernel,
    body: &[Stmt],
    depth: u32,
    lists: &mut u32,
    places: &mut IdMap<Value, Place>,
) {
    *lists += 1;
    let list = *lists;
    for Stmt { kind, .. } in body {
        if let StmtKind::Let(value, op) = *kind {
            places[value].list = list;
            places[value].depth = depth;
            if let Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Value(divisor)) = op
                && is_word(kernel.values[value].ty)
            {
                places[value].divisor = Some(divisor);
                places[divisor].uses += if places[divisor].depth < depth {
                    MIN_USES
                } else {
                    1
                };
            }
        }
        let depth = depth + u32::from(matches!(kind, StmtKind::Loop(..)));
        for inner in kind.bodies() {
            survey(kernel, inner, depth, lists, places);
        }
    }
}

#[derive(Clone, Copy)]
struct Number {
    operand: Operand,
    range: Interval,
}

impl Number {
    fn new(operand: Operand, range: Interval) -> Self {
        Self { operand, range }
    }

    /// Its absolute value in the unsigned type, and whether it is negative.
    fn magnitude(self, b: &mut Builder) -> (Self, Operand) {
        let ty = b.ty(self.operand);
        let is_negative = if self.range.low < 0 {
            b.lt(self.operand, Const::zero(ty))
        } else {
            false.into()
        };
        let magnitude = negate_if(b, is_negative, self.operand);
        let range = Interval::new(0, self.range.high.max(-self.range.low));
        (
            Self::new(b.cast(magnitude, ty.unsigned()), range),
            is_negative,
        )
    }

    fn low_word(self, b: &mut Builder) -> Self {
        let range = Interval::new(0, self.range.high.min(WORD_MAX));
        Self::new(b.cast(self.operand, Scalar::U32), range)
    }
}

/// Builds a quotient.
struct Divider {
    lacks_mul_high: bool,
    /// Holds the reciprocal of the divisor's magnitude. One of 64 bits is zero until it is needed.
    cache: Option<Local>,
}

impl Divider {
    fn signed(&self, b: &mut Builder, x: Number, y: Number) -> Operand {
        let ty = b.ty(x.operand);
        let (x, x_is_negative) = x.magnitude(b);
        let (y, y_is_negative) = y.magnitude(b);
        let quotient = self.unsigned(b, x, y);
        let quotient = b.cast(quotient, ty);
        let is_negative = b.xor(x_is_negative, y_is_negative);
        negate_if(b, is_negative, quotient)
    }

    fn unsigned(&self, b: &mut Builder, x: Number, y: Number) -> Operand {
        let is_wide = b.ty(x.operand) == Scalar::U64;
        if is_wide && x.range.high.max(y.range.high) <= WORD_MAX {
            return self.by_words(b, x, y);
        }
        match y.operand.constant() {
            Some(y) if is_wide || !self.lacks_mul_high => by_constant(b, x, y.bits()),
            _ if !is_wide => self.by_reciprocal(b, x.operand, y.operand),
            _ => {
                let quotient = b.local(Scalar::U64, Some("quotient"));
                let both = b.or(x.operand, y.operand);
                let are_words = b.le(both, u64::from(u32::MAX));
                let narrow = |b: &mut Builder| {
                    let narrow = self.by_words(b, x, y);
                    b.set(quotient, narrow);
                };
                b.branch(are_words, narrow, |b| {
                    let wide = self.by_reciprocal(b, x.operand, y.operand);
                    b.set(quotient, wide);
                });
                b.get(quotient)
            }
        }
    }

    fn by_words(&self, b: &mut Builder, x: Number, y: Number) -> Operand {
        let (x, y) = (x.low_word(b), y.low_word(b));
        let quotient = self.unsigned(b, x, y);
        b.cast(quotient, Scalar::U64)
    }

    /// For `n` bits, the reciprocal `MAX / y` is at least `2^n / y - 1`, so the product's upper half
    /// is the quotient or one less.
    fn by_reciprocal(&self, b: &mut Builder, x: Operand, y: Operand) -> Operand {
        let ty = b.ty(x);
        let Some(cache) = self.cache.filter(|cache| b.kernel.locals[*cache].ty == ty) else {
            return b.div(x, y);
        };
        if ty == Scalar::U64 {
            let cached = b.get(cache);
            let is_missing = b.equal(cached, 0u64);
            b.when(is_missing, |b| {
                let reciprocal = b.div(u64::MAX.into(), y);
                b.set(cache, reciprocal);
            });
        }
        let reciprocal = b.get(cache);
        let estimate = b.binary(BinaryOp::MulHigh, x, reciprocal);
        let whole = b.mul(estimate, y);
        let rest = b.sub(x, whole);
        let is_short = b.ge(rest, y);
        let next = b.add(estimate, Const::new(ty, 1));
        b.select(is_short, next, estimate)
    }
}

/// Multiplies by `2^shift / y`, rounded up, and shifts back. That is exact if the excess of the
/// rounding, times the dividend, is less than `2^shift`.
fn by_constant(b: &mut Builder, x: Number, y: u64) -> Operand {
    if y.count_ones() <= 1 {
        return b.shr(x.operand, y.trailing_zeros());
    }
    let ty = b.ty(x.operand);
    let (bits, log, y) = (ty.bits(), y.ilog2(), u128::from(y));
    let most = x.range.high as u128;
    let reciprocal = |shift: u32| (1 << shift) / y + 1;
    let is_exact = |shift: &u32| (y - (1 << shift) % y) * most < 1 << shift;
    let constant = |reciprocal: u128| Const::new(ty, reciprocal as u64);
    match (log..=bits + log).find(is_exact) {
        Some(shift) if shift < bits && (reciprocal(shift) * most) >> bits == 0 => {
            let product = b.mul(x.operand, constant(reciprocal(shift)));
            b.shr(product, shift)
        }
        Some(shift) => {
            let shift = shift.max(bits);
            let high = b.binary(BinaryOp::MulHigh, x.operand, constant(reciprocal(shift)));
            b.shr(high, shift - bits)
        }
        None => {
            // One more bit is always enough. The top bit of that reciprocal stands for `x` itself,
            // and the mean of the two cannot overflow.
            let one = 1 << (bits + log);
            let finer = 2 * (one / y) + 2 * (one % y) / y + 1;
            let low = b.binary(BinaryOp::MulHigh, x.operand, constant(finer));
            let gap = b.sub(x.operand, low);
            let half = b.shr(gap, 1u32);
            let mean = b.add(low, half);
            b.shr(mean, log)
        }
    }
}

#[cfg(test)]
mod tests;
