//! The hyperbolic functions and their inverses, from their definitions in pairs.

use super::classes::{Float, width};
use super::encoding::{
    add_to_exponent, integer_as_real, nearest_to_product, odd_result, power_of_two, real, scaled,
};
use super::exp::{exp_limit, exp_m1_parts, exp_of_reduced, exp_parts, ln_2, log2_e};
use super::log::ln_of_pair;
use super::pairs::{exact_product, exact_sum, ordered_sum, pair_quotient, pair_root};
use super::polynomials::{ratio_polynomial, tanh_polynomial};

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

/// `tanh(x)` to the precision of `f32`.
fn single_tanh<T: Float>(x: T) -> T {
    let (a, square) = (x.abs(), x * x);
    let near = (x * square).mul_add(tanh_polynomial(square), x);
    // tanh(a) = (1 - u) / (1 + u), where u = e^-2a. It matters less as its own error grows.
    let y = (a * real(-2.0)).max(real(-20.0));
    let n = nearest_to_product(y, log2_e());
    let r = integer_as_real::<T>(n).mul_add(-ln_2::<T>(), y);
    let u = add_to_exponent(exp_of_reduced(r), n);
    let far = u.mul_add(ratio_polynomial(u), T::ONE);
    let result = if a < real(0.625) {
        near
    } else {
        far.copysign(x)
    };
    if a >= real(2.4e-4) { result } else { x }
}

pub fn tanh_of<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        return single_tanh(x);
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
