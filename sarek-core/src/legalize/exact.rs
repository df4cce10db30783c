//! Correctly rounded `/` and `sqrt`, for a target that only approximates them.
//!
//! Both refine an `f32` estimate on mantissas by Newton-Raphson steps, then use an exact integer
//! remainder to prove that the result is the nearest one. Where the proof fails, and for zeros,
//! subnormals, infinities and NaNs, they compute the result a bit at a time, by restoring division.
//!
//! The remainder wraps, so it tells only errors below 2^7 units in the last place apart. An
//! estimate with 16 good bits refines to well within that, and Vulkan promises about 20.
//!
//! A fused multiply-add, a rounding mode and subnormals only make the proof succeed more often. The
//! result is right without them.

use super::parts::{Parts, fma, from_estimate, join, normalize, remainder, round, split};
use crate::collections::MapEach;
use crate::ir::math::{Encoding, Math};
use crate::ir::{BinaryOp, Builder, Const, Kernel, Local, LoopHints, Op, Operand, Scalar, UnaryOp};
use crate::transform::rewrite;

/// Leaves of `/` and `sqrt` only an `f32` reciprocal root, of an operand between 1 and 4. Under
/// `fast_math`, those of `f32`s stay.
pub(crate) fn divide_and_sqrt(kernel: Kernel) -> Kernel {
    rewrite::ops(kernel, |b, ty, op| match op {
        _ if b.kernel.fast_math && ty == Scalar::F32 => None,
        Op::Binary(BinaryOp::Div, x, y) if ty.is_float() => Some(divide(b, Encoding::of(ty), x, y)),
        Op::Unary(UnaryOp::Sqrt, x) => Some(sqrt(b, Encoding::of(ty), x)),
        _ => None,
    })
}

fn is_normal(b: &mut Builder, f: Encoding, exponent: Operand) -> Operand {
    let above_least = b.sub(exponent, 1i32);
    let above_least = b.cast(above_least, Scalar::U32);
    b.lt(above_least, 2 * f.bias)
}

/// Whether `bits` is anything but a positive finite number.
fn is_special(b: &mut Builder, f: Encoding, bits: Operand) -> Operand {
    let below = b.sub(bits, f.int(1));
    b.ge(below, f.int(f.infinity - 1))
}

/// The float between 1 and 2 that has this mantissa.
fn scaled(b: &mut Builder, f: Encoding, mantissa: Operand) -> Operand {
    let bits = b.or(mantissa, f.int(f.one));
    b.bitcast(bits, f.float)
}

/// Improves `guess` towards the solution of `guess * factor(guess) = target`, given an estimate of
/// the reciprocal of that product's slope. Each step gains as many bits as the estimate has.
fn refine(
    b: &mut Builder,
    mut guess: Operand,
    factor: impl Fn(Operand) -> Operand,
    target: Operand,
    reciprocal: Operand,
) -> Operand {
    let ty = b.ty(guess);
    for _ in 0..if ty == Scalar::F32 { 1 } else { 2 } {
        let residue = remainder(b, target, guess, factor(guess));
        guess = fma(b, residue, reciprocal, guess);
    }
    guess
}

/// Settles the bits of a result from `top` down. `cost` gives what setting a bit takes from the
/// remainder, given the result so far and that bit. Returns the result and the last remainder.
fn bit_by_bit(
    b: &mut Builder,
    f: Encoding,
    first_remainder: Operand,
    top: u64,
    cost: impl FnOnce(&mut Builder, Operand, Operand) -> Operand,
) -> (Operand, Operand) {
    let [rest, digits, bit] =
        ["rest", "digits", "bit"].map_each(|name| b.local(f.uint, Some(name)));
    b.set(rest, first_remainder);
    b.set(digits, f.int(0));
    b.set(bit, f.int(top));
    b.repeat(LoopHints::ROLLED, |b, done| {
        let [remainder, so_far, this] = [rest, digits, bit].map_each(|local| b.get(local));
        let cost = cost(b, so_far, this);
        let fits = b.ge(remainder, cost);
        let reduced = b.sub(remainder, cost);
        let remainder = b.select(fits, reduced, remainder);
        let remainder = b.shl(remainder, 1u32);
        b.set(rest, remainder);
        let digit = b.select(fits, this, f.int(0));
        let so_far = b.or(so_far, digit);
        b.set(digits, so_far);
        let next = b.shr(this, 1u32);
        b.set(bit, next);
        let last = b.equal(next, f.int(0));
        b.break_if(last, done);
    });
    (b.get(digits), b.get(rest))
}

/// The dividend's mantissa, doubled if it is less than the divisor's, with the quotient's
/// exponent; and whether it was doubled.
fn align(b: &mut Builder, f: Encoding, x: Parts, y: Parts) -> (Parts, Operand) {
    let less = b.lt(x.mantissa, y.mantissa);
    let doubled = b.shl(x.mantissa, 1u32);
    let difference = b.sub(x.exponent, y.exponent);
    let bias = b.select(less, f.bias as i32 - 1, f.bias as i32);
    let mantissa = b.select(less, doubled, x.mantissa);
    let exponent = b.add(difference, bias);
    (Parts { mantissa, exponent }, less)
}

fn divide(b: &mut Builder, f: Encoding, x: Operand, y: Operand) -> Operand {
    let bits = [x, y].map_each(|a| b.bitcast(a, f.uint));
    let magnitudes = bits.map_each(|bits| f.magnitude(b, bits));
    let [x, y] = magnitudes.map_each(|magnitude| split(b, f, magnitude));

    let [x_scaled, y_scaled] = [x, y].map_each(|parts| scaled(b, f, parts.mantissa));
    let rough = b.cast(y_scaled, Scalar::F32);
    let root = b.unary(UnaryOp::NativeRsqrt, rough);
    let reciprocal = b.mul(root, root);
    let reciprocal = from_estimate(b, f, reciprocal);
    let guess = b.mul(x_scaled, reciprocal);
    let guess = refine(b, guess, |_| y_scaled, x_scaled, reciprocal);

    let (dividend, below_one) = align(b, f, x, y);
    let guess = b.bitcast(guess, f.uint);
    let scale = b.select(below_one, f.int(f.one - 2 * f.unit), f.int(f.one - f.unit));
    let mantissa = b.sub(guess, scale);
    let exponent = dividend.exponent;

    // The quotient is the nearest if its remainder is within half the divisor. A normal quotient
    // is never a tie.
    let whole = b.shl(dividend.mantissa, f.fraction_bits);
    let product = b.mul(mantissa, y.mantissa);
    let remainder = b.sub(whole, product);
    let half = b.shr(y.mantissa, 1u32);
    let shifted = b.add(remainder, half);
    let width = b.shl(half, 1u32);
    let mut proven = b.le(shifted, width);
    for exponent in [x.exponent, y.exponent, exponent] {
        let normal = is_normal(b, f, exponent);
        proven = b.and(proven, normal);
    }

    let result = b.local(f.uint, Some("quotient"));
    let fast = join(b, f, Parts { mantissa, exponent });
    b.set(result, fast);
    let unproven = b.unary(UnaryOp::Not, proven);
    b.when(unproven, |b| divide_slowly(b, f, magnitudes, result));

    let (result, signs) = (b.get(result), b.xor(bits[0], bits[1]));
    let sign = b.and(signs, f.int(f.sign));
    let result = b.or(result, sign);
    b.bitcast(result, f.float)
}

fn divide_slowly(b: &mut Builder, f: Encoding, [x, y]: [Operand; 2], result: Local) {
    let infinity = f.int(f.infinity);
    let (x_special, y_special) = (is_special(b, f, x), is_special(b, f, y));
    let special = b.or(x_special, y_special);
    let specials = |b: &mut Builder| {
        let (larger, same) = (b.at_least(x, y), b.equal(x, y));
        let has_nan = b.gt(larger, infinity);
        let (nan, grows) = (b.or(has_nan, same), b.gt(x, y));
        let limit = b.select(grows, infinity, f.int(0));
        let bits = b.select(nan, f.int(f.infinity | f.unit >> 1), limit);
        b.set(result, bits);
    };
    b.branch(special, specials, |b| {
        let [x, y] = [x, y].map_each(|magnitude| normalize(b, f, magnitude));
        let (Parts { mantissa, exponent }, _) = align(b, f, x, y);
        // Two extra bits, of which the last also says whether anything was left over.
        let (digits, rest) = bit_by_bit(b, f, mantissa, f.unit << 2, |_, _, _| y.mantissa);
        let sticky = b.at_most(rest, f.int(1));
        let digits = b.or(digits, sticky);
        let bits = round(b, f, digits, exponent);
        b.set(result, bits);
    });
}

/// The mantissa, doubled if that makes the power of two even, with the root's exponent; and
/// whether it was doubled.
fn halve_exponent(b: &mut Builder, f: Encoding, x: Parts) -> (Parts, Operand) {
    let sum = b.add(x.exponent, f.bias as i32);
    let last_bit = b.and(sum, 1i32);
    let doubled = b.shl(x.mantissa, 1u32);
    let odd = b.unequal(last_bit, 0i32);
    let mantissa = b.select(odd, doubled, x.mantissa);
    let exponent = b.shr(sum, 1u32);
    (Parts { mantissa, exponent }, odd)
}

fn sqrt(b: &mut Builder, f: Encoding, x: Operand) -> Operand {
    let bits = b.bitcast(x, f.uint);
    // The sign stays in the exponent, so that a negative number does not count as normal.
    let x = split(b, f, bits);
    let (square, doubled) = halve_exponent(b, f, x);

    let scale = b.select(doubled, f.int(f.one), f.int(f.one - f.unit));
    let x_scaled = b.add(x.mantissa, scale);
    let x_scaled = b.bitcast(x_scaled, f.float);
    let rough = b.cast(x_scaled, Scalar::F32);
    let root = b.unary(UnaryOp::NativeRsqrt, rough);
    let root = from_estimate(b, f, root);
    let guess = b.mul(x_scaled, root);
    let reciprocal = b.mul(root, Const::from(0.5).cast(f.float));
    let guess = refine(b, guess, |guess| guess, x_scaled, reciprocal);
    let guess = b.bitcast(guess, f.uint);
    let mantissa = b.sub(guess, f.int(f.one - f.unit));
    let exponent = square.exponent;

    // The root `r` of `n` is the nearest if `r * r - r < n <= r * r + r`.
    let whole = b.shl(square.mantissa, f.fraction_bits);
    let product = b.mul(mantissa, mantissa);
    let most = b.add(product, mantissa);
    let (room, width) = (b.sub(most, whole), b.shl(mantissa, 1u32));
    let nearest = b.lt(room, width);
    let normal = is_normal(b, f, x.exponent);
    let proven = b.and(nearest, normal);

    let result = b.local(f.uint, Some("root"));
    let fast = join(b, f, Parts { mantissa, exponent });
    b.set(result, fast);
    let unproven = b.unary(UnaryOp::Not, proven);
    b.when(unproven, |b| sqrt_slowly(b, f, bits, result));
    let result = b.get(result);
    b.bitcast(result, f.float)
}

fn sqrt_slowly(b: &mut Builder, f: Encoding, bits: Operand, result: Local) {
    let special = is_special(b, f, bits);
    let specials = |b: &mut Builder| {
        let outside = b.gt(bits, f.int(f.infinity));
        let not_zero = b.unequal(bits, f.int(f.sign));
        let nan = b.and(outside, not_zero);
        let bits = b.select(nan, f.int(f.infinity | f.unit >> 1), bits);
        b.set(result, bits);
    };
    b.branch(special, specials, |b| {
        let x = normalize(b, f, bits);
        let (Parts { mantissa, exponent }, _) = halve_exponent(b, f, x);
        let square = b.shl(mantissa, 1u32);
        // One extra bit decides the rounding, since a root is never a tie.
        let (digits, _) = bit_by_bit(b, f, square, f.unit << 1, |b, so_far, bit| {
            let twice = b.shl(so_far, 1u32);
            b.add(twice, bit)
        });
        let nudged = b.add(digits, f.int(1));
        let mantissa = b.shr(nudged, 1u32);
        let bits = join(b, f, Parts { mantissa, exponent });
        b.set(result, bits);
    });
}
