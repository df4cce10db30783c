//! A correctly rounded `x * y + z` in integer instructions, without branches.
//!
//! The exact product of the mantissas takes two words of the float's own size. The term with the
//! lesser exponent is shifted right to line up with the other, and any bits that fall off set the
//! lowest bit. That only happens when the terms are too far apart to cancel, so the sum rounds as
//! the exact sum would.

use crate::collections::MapEach;
use crate::ir::math::{Encoding, Math};
use crate::ir::{Builder, Operand, Scalar, UnaryOp};
use crate::legalize::ints::mul_high_by_halves;
use crate::legalize::parts::{normalize, round};

/// An integer of twice the float's size.
#[derive(Clone, Copy)]
struct Wide {
    high: Operand,
    low: Operand,
}

/// A signed number, as `digits * 2^(exponent - bias)` with the point after the fourth bit of
/// `digits`.
#[derive(Clone, Copy)]
struct Term {
    /// The float's sign bit, in place.
    sign: Operand,
    digits: Wide,
    /// An `i32`.
    exponent: Operand,
}

/// `x * y + z`, rounded once.
pub(super) fn in_integers(b: &mut Builder, operands: [Operand; 3]) -> Operand {
    let f = Encoding::of(b.ty(operands[0]));
    let bits = operands.map_each(|a| b.bitcast(a, f.uint));
    let [x, y, z] = bits.map_each(|bits| f.magnitude(b, bits));
    let signs = b.xor(bits[0], bits[1]);
    let product_sign = b.and(signs, f.int(f.sign));
    let addend_sign = b.and(bits[2], f.int(f.sign));

    let product = product(b, f, product_sign, x, y);
    let addend = addend(b, f, addend_sign, z);
    let sum = add(b, f, product, addend);
    let finite = to_bits(b, f, sum);

    // Zero factors, infinities and NaNs.
    let infinity = f.int(f.infinity);
    let (lesser, greater) = (b.at_most(x, y), b.at_least(x, y));
    let product_is_zero = b.equal(lesser, f.int(0));
    let product_is_infinite = b.ge(greater, infinity);
    let addend_is_infinite = b.ge(z, infinity);
    let addend_is_zero = b.equal(z, f.int(0));
    let zero = b.and(product_sign, addend_sign);
    let addend_alone = b.select(addend_is_zero, zero, bits[2]);
    let addend_decides = b.or(product_is_zero, addend_is_infinite);
    let result = b.select(addend_decides, addend_alone, finite);
    let infinite = b.or(product_sign, infinity);
    let result = b.select(product_is_infinite, infinite, result);

    let signs_differ = b.unequal(product_sign, addend_sign);
    let cancels = b.and(addend_is_infinite, signs_differ);
    let is_invalid = b.or(product_is_zero, cancels);
    let is_invalid = b.and(product_is_infinite, is_invalid);
    let greatest = b.at_least(greater, z);
    let has_nan = b.gt(greatest, infinity);
    let is_nan = b.or(has_nan, is_invalid);
    let result = b.select(is_nan, f.int(f.infinity | f.unit >> 1), result);
    b.bitcast(result, f.float)
}

/// The exact product of two finite magnitudes that are not zero.
fn product(b: &mut Builder, f: Encoding, sign: Operand, x: Operand, y: Operand) -> Term {
    let [x, y] = [x, y].map_each(|magnitude| normalize(b, f, magnitude));
    let shift = f.uint.bits() - 2 - f.fraction_bits;
    let [left, right] = [x, y].map_each(|parts| b.shl(parts.mantissa, shift));
    let exponent = b.add(x.exponent, y.exponent);
    Term {
        sign,
        digits: Wide {
            high: mul_high_by_halves(b, left, right),
            low: b.mul(left, right),
        },
        exponent: b.sub(exponent, f.bias as i32),
    }
}

/// A finite magnitude. Zero gets an exponent below that of any product.
fn addend(b: &mut Builder, f: Encoding, sign: Operand, magnitude: Operand) -> Term {
    let parts = normalize(b, f, magnitude);
    let high = b.shl(parts.mantissa, f.uint.bits() - 4 - f.fraction_bits);
    let is_zero = b.equal(magnitude, f.int(0));
    Term {
        sign,
        digits: Wide {
            high: b.select(is_zero, f.int(0), high),
            low: f.int(0),
        },
        exponent: b.select(is_zero, -2 * f.bias as i32, parts.exponent),
    }
}

fn add(b: &mut Builder, f: Encoding, x: Term, y: Term) -> Term {
    let x_leads = b.ge(x.exponent, y.exponent);
    let leading = select(b, x_leads, x.digits, y.digits);
    let trailing = select(b, x_leads, y.digits, x.digits);
    let exponent = b.at_least(x.exponent, y.exponent);
    let lesser_exponent = b.at_most(x.exponent, y.exponent);
    let distance = b.sub(exponent, lesser_exponent);
    let distance = b.cast(distance, Scalar::U32);
    let trailing = shift_right_sticky(b, f, trailing, distance);

    let subtracts = b.unequal(x.sign, y.sign);
    let trailing = negate_if(b, f, subtracts, trailing);
    let low = b.add(leading.low, trailing.low);
    let carries = b.lt(low, leading.low);
    let carry = b.select(carries, f.int(1), f.int(0));
    let high = b.add(leading.high, trailing.high);
    let high = b.add(high, carry);

    let is_negative = b.ge(high, f.int(f.sign));
    let flip = b.and(high, f.int(f.sign));
    let sign = b.select(x_leads, x.sign, y.sign);
    Term {
        sign: b.xor(sign, flip),
        digits: negate_if(b, f, is_negative, Wide { high, low }),
        exponent,
    }
}

/// Rounds a sum. Terms that cancel give a positive zero.
fn to_bits(b: &mut Builder, f: Encoding, sum: Term) -> Operand {
    let (width, Wide { high, low }) = (f.uint.bits(), sum.digits);
    let fits_word = b.equal(high, f.int(0));
    let high = b.select(fits_word, low, high);
    let low = b.select(fits_word, f.int(0), low);
    let zeros = b.unary(UnaryOp::LeadingZeros, high);

    // Two shifts, since one by the whole width would shift by nothing.
    let rest = b.sub((width - 1).into(), zeros);
    let raised = b.shr(low, 1u32);
    let raised = b.shr(raised, rest);
    let top = b.shl(high, zeros);
    let top = b.or(top, raised);
    let kept_bits = f.fraction_bits + 3;
    let (lost_high, lost_low) = (b.shl(top, kept_bits), b.shl(low, zeros));
    let lost = b.or(lost_high, lost_low);
    let sticky = b.at_most(lost, f.int(1));
    let digits = b.shr(top, width - kept_bits);
    let digits = b.or(digits, sticky);

    let point = b.select(fits_word, 3 - width as i32, 3i32);
    let zeros = b.cast(zeros, Scalar::I32);
    let exponent = b.add(sum.exponent, point);
    let exponent = b.sub(exponent, zeros);
    let magnitude = round(b, f, digits, exponent);
    let bits = b.or(magnitude, sum.sign);
    let is_zero = b.equal(high, f.int(0));
    b.select(is_zero, f.int(0), bits)
}

fn select(b: &mut Builder, test: Operand, x: Wide, y: Wide) -> Wide {
    Wide {
        high: b.select(test, x.high, y.high),
        low: b.select(test, x.low, y.low),
    }
}

fn negate_if(b: &mut Builder, f: Encoding, test: Operand, a: Wide) -> Wide {
    let borrow = b.at_most(a.low, f.int(1));
    let high = b.add(a.high, borrow);
    let negated = Wide {
        high: b.sub(f.int(0), high),
        low: b.sub(f.int(0), a.low),
    };
    select(b, test, negated, a)
}

/// Shifts by any count, and sets the lowest bit if a set bit falls off.
fn shift_right_sticky(b: &mut Builder, f: Encoding, a: Wide, count: Operand) -> Wide {
    let width = f.uint.bits();
    let count = b.at_most(count, 2 * width - 1);
    let drops_word = b.ge(count, width);
    let lost = b.select(drops_word, a.low, f.int(0));
    let low = b.select(drops_word, a.high, a.low);
    let high = b.select(drops_word, f.int(0), a.high);

    let count = b.and(count, width - 1);
    let rest = b.sub((width - 1).into(), count);
    let [from_high, from_low] = [high, low].map_each(|word| {
        let doubled = b.shl(word, 1u32);
        b.shl(doubled, rest)
    });
    let lost = b.or(lost, from_low);
    let sticky = b.at_most(lost, f.int(1));
    let low = b.shr(low, count);
    let low = b.or(low, from_high);
    Wide {
        high: b.shr(high, count),
        low: b.or(low, sticky),
    }
}
