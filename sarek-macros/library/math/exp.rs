//! Exponentials: argument reduction by a power of two, and then one minimax polynomial.

use super::classes::Float;
use super::encoding::{
    add_to_exponent, by_width, integer_as_real, nearest_and_real, nearest_to_product, power_of_two,
    real, scaled,
};
use super::float_math::fma;
use super::pairs::ordered_sum;
use super::polynomials::exp_polynomial;

/// `ln(2)`. The high part is short, so that its product with an exponent is exact.
pub fn split_ln_2<T: Float>() -> (T, T) {
    (
        by_width(6.9314575e-1, 6.931471805598903e-1),
        by_width(1.4286068e-6, 5.497923018708371e-14),
    )
}

fn log2_e<T: Float>() -> T {
    by_width(1.442695, 1.4426950408889634)
}

pub fn ln_2<T: Float>() -> T {
    by_width(6.931472e-1, 6.931471805599453e-1)
}

/// Beyond this and its negative, `e^x` is far out of range.
pub fn exp_limit<T: Float>() -> T {
    by_width(110.0, 760.0)
}

/// `(n, r, c)` such that `x + low = n ln(2) + r + c`, where `r` is exact and `c` is small.
fn reduce<T: Float>(x: T, low: T) -> (i32, T, T) {
    let n = nearest_to_product(x, log2_e());
    let (times, ln_2) = (-integer_as_real::<T>(n), split_ln_2::<T>());
    (n, fma(times, ln_2.0, x), fma(times, ln_2.1, low))
}

/// `e^r` for a reduced `r`.
fn exp_of_reduced<T: Float>(r: T) -> T {
    fma(fma(exp_polynomial(r), r, T::ONE), r, T::ONE)
}

/// `(n, r, tail)` such that `e^(x + low) = 2^n (1 + r + tail)`, to a fifth of a last place.
pub fn exp_parts<T: Float>(x: T, low: T) -> (i32, T, T) {
    let (n, r, correction) = reduce(x, low);
    let (r, low) = ordered_sum(r, correction);
    (n, r, fma(r * r, exp_polynomial(r), fma(low, r, low)))
}

/// `(n, high, low)` such that `e^x - 1 = 2^n (high + low)`.
pub fn exp_m1_parts<T: Float>(x: T) -> (i32, T, T) {
    let (n, r, tail) = exp_parts(x, T::ZERO);
    let (high, low) = ordered_sum(T::ONE - power_of_two(-n.min(100)), r);
    (n, high, low + tail)
}

/// `(m, n)` such that `e^x = m 2^n`. Only the lowest 22 bits of `n` count.
fn exp_mantissa<T: Float>(x: T) -> (T, i32) {
    let ((n, times), ln_2) = (nearest_and_real(x, log2_e()), split_ln_2::<T>());
    let reduced = fma(times, -ln_2.1, fma(times, -ln_2.0, x));
    (exp_of_reduced(reduced), n)
}

/// `e^x`, which must be a normal number.
pub fn exp_of_normal<T: Float>(x: T) -> T {
    let (power, n) = exp_mantissa(x);
    add_to_exponent(power, n)
}

pub fn exp_of<T: Float>(x: T) -> T {
    let (power, n) = exp_mantissa(x);
    let mut result = add_to_exponent(power, n);
    let is_normal = x.abs() < by_width(87.0, 708.0);
    if !is_normal {
        let beyond = if x < T::ZERO {
            T::ZERO
        } else {
            x * T::INFINITY
        };
        result = if x.abs() < exp_limit() {
            scaled(power, nearest_to_product(x, log2_e()))
        } else {
            beyond
        };
    }
    result
}

pub fn exp2_of<T: Float>(x: T) -> T {
    let limit: T = by_width(160.0, 1100.0);
    let clamped = x.max(-limit).min(limit);
    let n = nearest_to_product(clamped, T::ONE);
    let r = (clamped - integer_as_real(n)) * ln_2();
    let result = scaled(exp_of_reduced(r), n);
    if x.is_nan() { x } else { result }
}

pub fn exp_m1_of<T: Float>(x: T) -> T {
    let (n, high, low) = exp_m1_parts(x.max(real(-40.0)).min(exp_limit()));
    let result = scaled((high + low).abs(), n).copysign(x);
    if x.abs() >= by_width(2.9e-8, 5.5e-17) {
        result
    } else {
        x
    }
}
