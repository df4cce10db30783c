//! Logarithms. Each writes its argument as `2^e (1 + f)`, with `1 + f` within `sqrt(2)` of 1.

use super::classes::{Float, width};
use super::encoding::{
    add_to_exponent, by_width, exponent_shift, high_word, in_least_units, integer_as_real,
    is_positive_normal, magnitude_bits, power_of_two, real,
};
use super::exp::{ln_2, split_ln_2};
use super::float_math::fma;
use super::pairs::{exact_sum, newton_reciprocal, ordered_sum, pair_product, pair_quotient};
use super::polynomials::{atanh_polynomial, ln_polynomial};

/// `(e, f)` for a positive normal number.
fn split_normal<T: Float>(x: T) -> (i32, T) {
    let lowest = high_word::<T>(real(0.70710677));
    let e = (high_word(x).wrapping_sub(lowest) as i32) >> exponent_shift::<T>();
    (e, add_to_exponent(x, -e) - T::ONE)
}

/// `(e, f)` for any number. Where the logarithm is infinite or NaN, so is `e`.
pub fn log_parts<T: Float>(x: T) -> (T, T) {
    let (e, f) = split_normal(x);
    let mut parts = (integer_as_real(e), f);
    if !is_positive_normal(x) {
        let (units, exponent) = in_least_units(x);
        let (e, f) = split_normal(units);
        parts = if magnitude_bits(x) == 0 {
            (T::NEG_INFINITY, T::ZERO)
        } else if x.is_sign_negative() {
            (T::NAN, T::ZERO)
        } else if x.is_finite() {
            (integer_as_real(e + exponent), f)
        } else {
            (x, T::ZERO)
        };
    }
    parts
}

/// `ln(1 + f) - f`.
fn tail<T: Float>(f: T) -> T {
    if width::<T>() == 32 {
        return f * f * ln_polynomial(f);
    }
    // ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
    let s = f * newton_reciprocal(f + real(2.0));
    let square = s * s;
    s * fma(
        fma(atanh_polynomial(square), square, two_thirds::<T>().0),
        square,
        -f,
    )
}

fn two_thirds<T: Float>() -> (T, T) {
    (
        by_width(6.666667e-1, 6.666666666666666e-1),
        by_width(-1.9868216e-8, 3.700743415417188e-17),
    )
}

fn assemble<T: Float>(e: T, f: T, tail: T) -> T {
    let ln_2 = split_ln_2::<T>();
    fma(e, ln_2.0, f) + fma(e, ln_2.1, tail)
}

/// `ln(1 + f) * factor`.
fn in_base<T: Float>(f: T, factor: (T, T)) -> T {
    fma(f, factor.0, fma(tail(f), factor.0, f * factor.1))
}

/// `ln((high + low) * 2^doublings)`, for a finite positive sum whose `low` is at most `2^40`.
pub fn ln_of_pair<T: Float>(high: T, low: T, doublings: i32) -> T {
    let (e, f) = split_normal(high);
    // The low part counts divided by 1 + f, for which three terms of the series are enough.
    let low = low * power_of_two(-e.min(100));
    let tail = fma(low, fma(f, f, T::ONE - f), tail(f));
    assemble(integer_as_real(e + doublings), f, tail)
}

/// The logarithm of `2^e (1 + f)`, with ten bits to spare.
pub fn precise_ln<T: Float>(e: T, f: T) -> (T, T) {
    // ln(1 + f) = 2 s + s^3 (2/3 + s^2 p(s^2)), where s = f / (2 + f).
    let s = pair_quotient((f, T::ZERO), ordered_sum(real(2.0), f));
    let (square, leading) = (pair_product(s, s), two_thirds::<T>());
    let (high, low) = ordered_sum(leading.0, square.0 * atanh_polynomial(square.0));
    let rest = pair_product(pair_product(square, s), (high, low + leading.1));
    let (high, low) = ordered_sum(s.0 + s.0, rest.0);
    let low = low + fma(s.1, real(2.0), rest.1);
    let ln_2 = split_ln_2::<T>();
    let (high, carry) = ordered_sum(e * ln_2.0, high);
    ordered_sum(high, fma(e, ln_2.1, low + carry))
}

pub fn ln_of<T: Float>(x: T) -> T {
    let (e, f) = log_parts(x);
    if width::<T>() == 32 {
        return fma(e, ln_2(), fma(f * f, ln_polynomial(f), f));
    }
    assemble(e, f, tail(f))
}

pub fn log2_of<T: Float>(x: T) -> T {
    let (e, f) = log_parts(x);
    let high = by_width(1.442695, 1.4426950408889634);
    e + in_base(f, (high, by_width(1.925963e-8, 2.0355273740931033e-17)))
}

pub fn log10_of<T: Float>(x: T) -> T {
    let (e, f) = log_parts(x);
    let high = by_width(4.342945e-1, 4.342944819032518e-1);
    let rest = in_base(f, (high, by_width(-1.010305e-8, 1.098319650216765e-17)));
    let rest = fma(e, by_width(4.605039e-6, 2.8363394551044964e-14), rest);
    fma(e, by_width(3.010254e-1, 3.0102999566395283e-1), rest)
}

pub fn log_of<T: Float>(x: T, base: T) -> T {
    let (x, base) = (log_parts(x), log_parts(base));
    // Each sum has its logarithm's sign, and is zero, infinite or NaN just where that is.
    let rough = (x.0 + x.1) / (base.0 + base.1);
    let (high, low) = pair_quotient(precise_ln(x.0, x.1), precise_ln(base.0, base.1));
    if rough.is_finite() && rough != T::ZERO {
        high + low
    } else {
        rough
    }
}

pub fn ln_1p_of<T: Float>(x: T) -> T {
    let (high, low) = exact_sum(x, T::ONE);
    let result = ln_of_pair(high, low, 0);
    let outside = if x == real(-1.0) {
        T::NEG_INFINITY
    } else {
        T::NAN
    };
    let result = if x > real(-1.0) { result } else { outside };
    if x.abs() < by_width(2.9e-8, 5.5e-17) || x == T::INFINITY {
        x
    } else {
        result
    }
}
