//! The hyperbolic functions and their inverses, from their definitions in double-word arithmetic.

use super::classes::{Float, width};
use super::encoding::{odd_result, power_of_two, real, scaled};
use super::exp::{exp_limit, exp_m1_parts, exp_parts};
use super::float_math::{fma, native_rsqrt};
use super::log::ln_of_pair;
use super::pairs::{exact_product, exact_sum, ordered_sum, pair_quotient, pair_root};
use super::polynomials::tanh_polynomial;

/// From here on, `sqrt(x^2 + 1)` and `sqrt(x^2 - 1)` are as good as `x`.
const FAR_FROM_ONE: f32 = 268_435_456.0;

/// `(e^|x| + sign e^-|x|) / 2`.
fn mean_of_exponentials<T: Float>(x: T, sign: T) -> T {
    let (n, r, tail) = exp_parts(x.abs().min(exp_limit()), T::ZERO);
    let (high, low) = ordered_sum(T::ONE, r);
    let rising = ordered_sum(high, low + tail);
    let falling = pair_quotient((sign * power_of_two(-2 * n.min(32)), T::ZERO), rising);
    scaled((rising.0 + falling.0) + (rising.1 + falling.1), n - 1)
}

pub fn sinh_of<T: Float>(x: T) -> T {
    odd_result(x, mean_of_exponentials(x, real(-1.0)))
}

pub fn cosh_of<T: Float>(x: T) -> T {
    let result = mean_of_exponentials(x, T::ONE);
    if x.is_nan() { x } else { result }
}

/// `sinh(x) / sqrt(1 + sinh(x)^2)`. The hardware's estimate of that root may be several last places
/// off, and is corrected by how far `tanh^2 + sech^2` is from 1.
fn single_tanh(x: f32) -> f32 {
    let square = x * x;
    let sinh = fma(x * square, tanh_polynomial(square), x);
    let sech = native_rsqrt(fma(sinh, sinh, 1.0));
    let rough = sinh * sech;
    let lack = fma(rough, -rough, fma(sech, -sech, 1.0));
    let result = fma(sinh, sech, rough * 0.5 * lack);
    let one = f32::from_bits((x.to_bits() & 0x8000_0000) | 0x3f80_0000);
    let result = if square < 81.0 { result } else { one };
    if square >= 5.8e-8 { result } else { x }
}

pub fn tanh_of<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        return real(single_tanh(x.to_f32()));
    }
    // tanh(x) = t / (t + 2), where t = e^2x - 1.
    let (n, high, low) = exp_m1_parts(x.abs().min(real(20.0)) * real(2.0));
    let t = ordered_sum(high, low);
    let (high, low) = exact_sum(t.0, power_of_two(1 - n));
    let (high, low) = pair_quotient(t, (high, low + t.1));
    odd_result(x, high + low)
}

/// `ln(x + sqrt(x^2 + one))`, for a finite `x` that is not negative.
fn area<T: Float>(x: T, one: T) -> T {
    let square = exact_product(x, x);
    let (high, low) = exact_sum(square.0, one);
    let root = pair_root(ordered_sum(high, low + square.1));
    let (high, low) = exact_sum(x, root.0);
    let (high, low, doublings) = if x < real(FAR_FROM_ONE) {
        (high, low + root.1, 0)
    } else {
        (x, T::ZERO, 1)
    };
    ln_of_pair(high, low, doublings)
}

pub fn asinh_of<T: Float>(x: T) -> T {
    let result = area(x.abs(), T::ONE);
    odd_result(x, if x.is_finite() { result } else { x })
}

pub fn acosh_of<T: Float>(x: T) -> T {
    let result = area(x, real(-1.0));
    let result = if x.is_finite() { result } else { x };
    if x >= T::ONE { result } else { T::NAN }
}

pub fn atanh_of<T: Float>(x: T) -> T {
    let a = x.abs();
    let (high, low) = pair_quotient(ordered_sum(T::ONE, a), ordered_sum(T::ONE, -a));
    let result = ln_of_pair(high, low, 0) * real(0.5);
    let outside = if a == T::ONE { T::INFINITY } else { T::NAN };
    odd_result(x, if a < T::ONE { result } else { outside })
}
