//! Powers and roots.

use super::classes::{Float, width};
use super::encoding::{
    BEYOND_EXPONENTS, from_high_word, high_word, magnitude_bits, power_of_two, real, scaled,
    unpacked,
};
use super::exp::{exp_limit, exp_parts};
use super::float_math::fma;
use super::log::{log_parts, precise_ln};
use super::pairs::{exact_product, exact_sum, ordered_sum, pair_root};

/// `x^y`, given `|x|^y` for the cases in which that is not 1 by convention.
pub fn signed_power<T: Float>(x: T, y: T, magnitude: T) -> T {
    let is_unit = x.abs() == T::ONE && !y.is_nan();
    let mut result = if is_unit { T::ONE } else { magnitude };
    if x.is_sign_negative() {
        let half = y * real(0.5);
        if y.abs() >= T::ONE && y.floor() == y {
            result = if half.floor() == half {
                result
            } else {
                -result
            };
        } else if x.is_finite() && magnitude_bits(x) != 0 {
            result = T::NAN;
        }
    }
    if x == T::ONE || magnitude_bits(y) == 0 {
        T::ONE
    } else {
        result
    }
}

pub fn powf_of<T: Float>(x: T, y: T) -> T {
    let (e, f) = log_parts(x.abs());
    let ln = precise_ln(e, f);
    let (high, low) = exact_product(y, ln.0);
    let magnitude = if high.abs() < exp_limit() {
        let (n, r, tail) = exp_parts(high, fma(y, ln.1, low));
        let (high, low) = ordered_sum(T::ONE, r);
        scaled(high + (low + tail), n)
    } else if x.is_nan() || y.is_nan() {
        T::NAN
    } else {
        if (x.abs() < T::ONE) == y.is_sign_negative() {
            T::INFINITY
        } else {
            T::ZERO
        }
    };
    signed_power(x, y, magnitude)
}

/// Multiplies in the same order as Rust does for an exponent that is only known at run time.
pub fn powi_of<T: Float>(x: T, n: i32) -> T {
    // The first bits need no loop, so a small constant exponent leaves only its products.
    let (bits, square) = (n.unsigned_abs(), x * x);
    let result = if bits & 1 == 0 { T::ONE } else { x };
    let result = if bits & 2 == 0 {
        result
    } else {
        result * square
    };
    let mut power = square * square;
    let mut result = if bits & 4 == 0 {
        result
    } else {
        result * power
    };
    if bits >= 8 {
        let mut rest = bits >> 3;
        while rest != 0 {
            power = power * power;
            result = if rest & 1 == 0 {
                result
            } else {
                result * power
            };
            rest >>= 1;
        }
    }
    if n < 0 { T::ONE / result } else { result }
}

/// Brings `y` closer to `1 / cbrt(x)`, and cubes its relative error.
fn cbrt_step<T: Float>(x: T, y: T) -> T {
    let error = fma(x * y, -y * y, T::ONE);
    fma(y * error, fma(error, real(2.0 / 9.0), real(1.0 / 3.0)), y)
}

pub fn cbrt_of<T: Float>(x: T) -> T {
    let (mantissa, exponent) = unpacked(x);
    let third = ((exponent + BEYOND_EXPONENTS) as u32 / 3) as i32 - BEYOND_EXPONENTS / 3;
    let a = mantissa * power_of_two(exponent - 3 * third);
    let origin: u32 = if width::<T>() == 32 {
        0x54a2_37fa
    } else {
        0x553e_f1a9
    };
    let y = cbrt_step(a, cbrt_step(a, from_high_word(origin - high_word(a) / 3)));
    let root = a * y * y;
    let square = exact_product(root, root);
    let excess = fma(root, square.1, fma(root, square.0, -a));
    let root = fma(excess, y * y * real(-1.0 / 3.0), root);
    let result = (root * power_of_two(third)).copysign(x);
    if exponent.wrapping_abs() == BEYOND_EXPONENTS {
        x
    } else {
        result
    }
}

pub fn hypot_of<T: Float>(x: T, y: T) -> T {
    let (a, b) = (unpacked(x), unpacked(y));
    let exponent = a.1.max(b.1);
    let a = a.0 * power_of_two((a.1 - exponent).max(-32));
    let b = b.0 * power_of_two((b.1 - exponent).max(-32));
    let (a, b) = (exact_product(a, a), exact_product(b, b));
    let (high, low) = exact_sum(a.0, b.0);
    let (high, low) = pair_root((high, low + (a.1 + b.1)));
    let result = scaled(high + low, exponent);
    let is_nan = (x.is_nan() || y.is_nan()) && !x.is_infinite() && !y.is_infinite();
    if is_nan { T::NAN } else { result }
}
