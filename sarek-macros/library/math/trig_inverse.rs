//! The inverse trigonometric functions. Each finds a small angle, and adds quarter turns to it.

use super::classes::Float;
use super::encoding::{BEYOND_EXPONENTS, odd_result, power_of_two, real, scaled, unpacked};
use super::float_math::fma;
use super::pairs::{ordered_sum, pair_quotient, pair_root};
use super::polynomials::{asin_polynomial, atan_polynomial};
use super::trig::quarter_turn;

/// `quarters * pi/2 + factor * angle`, for 0, 1 or 2 quarters and a factor that is a power of two.
fn turned<T: Float>(quarters: f32, factor: f32, angle: (T, T)) -> T {
    let (quarters, factor, quarter) = (real::<T>(quarters), real::<T>(factor), quarter_turn::<T>());
    let (high, low) = ordered_sum(quarters * quarter.0, factor * angle.0);
    high + (low + fma(factor, angle.1, quarters * quarter.1))
}

/// Whether `a` is at most a half, and then `asin(a)`. Otherwise it gives `acos(a) / 2`.
fn small_arcsine<T: Float>(a: T) -> (bool, (T, T)) {
    let is_small = a <= real(0.5);
    let square = if is_small {
        a * a
    } else {
        fma(a, real(-0.5), real(0.5))
    };
    let root = pair_root((square, T::ZERO));
    let (s, low) = if is_small { (a, T::ZERO) } else { root };
    (is_small, (s, fma(s * square, asin_polynomial(square), low)))
}

pub fn asin_of<T: Float>(x: T) -> T {
    let (is_small, angle) = small_arcsine(x.abs());
    let (quarters, factor) = if is_small { (0.0, 1.0) } else { (1.0, -2.0) };
    let result = turned(quarters, factor, angle);
    odd_result(x, if x.abs() <= T::ONE { result } else { T::NAN })
}

pub fn acos_of<T: Float>(x: T) -> T {
    let (is_small, angle) = small_arcsine(x.abs());
    let (quarters, sign): (f32, f32) = if x.is_sign_negative() {
        (2.0, -1.0)
    } else {
        (0.0, 1.0)
    };
    let (quarters, factor) = if is_small {
        (1.0, -sign)
    } else {
        (quarters, 2.0 * sign)
    };
    let result = turned(quarters, factor, angle);
    if x.abs() <= T::ONE { result } else { T::NAN }
}

/// The arctangent of a pair between 0 and 1.
fn small_arctangent<T: Float>(s: (T, T)) -> (T, T) {
    // The low part counts divided by 1 + s^2, for which a chord is enough.
    let square = s.0 * s.0;
    let low = s.1 * fma(square, real(-0.5), T::ONE);
    let angle = (s.0, fma(s.0 * square, atan_polynomial(square), low));
    // Diagonals, the infinite ones among them, give the nearest float to a multiple of pi/4.
    let (quarter, half) = (quarter_turn::<T>(), real::<T>(0.5));
    if s.0 + s.1 == T::ONE {
        (quarter.0 * half, quarter.1 * half)
    } else {
        angle
    }
}

pub fn atan_of<T: Float>(x: T) -> T {
    let a = x.abs().min(real(1e20));
    let inverse = pair_quotient((T::ONE, T::ZERO), (a, T::ZERO));
    let (quarters, factor, s) = if a <= T::ONE {
        (0.0, 1.0, (a, T::ZERO))
    } else {
        (1.0, -1.0, inverse)
    };
    odd_result(x, turned(quarters, factor, small_arctangent(s)))
}

pub fn atan2_of<T: Float>(y: T, x: T) -> T {
    let (rise, run) = (unpacked(y), unpacked(x));
    let is_steep = rise.1 > run.1 || (rise.1 == run.1 && rise.0 > run.0);
    let (less, more) = if is_steep { (run, rise) } else { (rise, run) };
    let ratio = pair_quotient((less.0, T::ZERO), (more.0, T::ZERO));
    // Two zeros make a ratio of zero.
    let exponent = if more.1 == -BEYOND_EXPONENTS {
        more.1
    } else {
        less.1 - more.1
    };
    let scale = power_of_two::<T>(exponent.max(-64));
    let angle = small_arctangent((ratio.0 * scale, ratio.1 * scale));

    let (quarters, sign): (f32, f32) = if x.is_sign_negative() {
        (2.0, -1.0)
    } else {
        (0.0, 1.0)
    };
    let (quarters, factor) = if is_steep {
        (1.0, -sign)
    } else {
        (quarters, sign)
    };
    let result = if exponent < -64 && quarters == 0.0 {
        scaled(ratio.0 + ratio.1, exponent)
    } else {
        turned(quarters, factor, angle)
    };
    if x.is_nan() || y.is_nan() {
        T::NAN
    } else {
        result.copysign(y)
    }
}
