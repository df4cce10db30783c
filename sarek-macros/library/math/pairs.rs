//! Double-word arithmetic: about twice the precision, on unevaluated sums `(high, low)`.
//!
//! Callers keep operands between `2^-100` and `2^100`, so there are no infinities or subnormals.
//! That lets Newton's method stand in for `/` and `sqrt`, which cost far more under Vulkan.

use super::classes::{Float, width};
use super::encoding::{from_high_word, high_word, real};
use super::float_math::fma;

pub fn exact_sum<T: Float>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// The same, where `a` is a multiple of `b`'s last place, as it is if `|a| >= |b|`.
pub fn ordered_sum<T: Float>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

pub fn exact_product<T: Float>(a: T, b: T) -> (T, T) {
    let product = a * b;
    (product, fma(a, b, -product))
}

pub fn pair_product<T: Float>(a: (T, T), b: (T, T)) -> (T, T) {
    let (high, low) = exact_product(a.0, b.0);
    (high, fma(a.0, b.1, fma(a.1, b.0, low)))
}

/// `1 / x`, to within one unit in the last place.
pub fn newton_reciprocal<T: Float>(x: T) -> T {
    // A float's bits are nearly its logarithm, so negating them is right to 5%.
    let origin: u32 = if width::<T>() == 32 {
        0x7ef3_126e
    } else {
        0x7fde_624d
    };
    let y: T = from_high_word(origin.wrapping_sub(high_word(x)));
    let error = fma(x, -y, T::ONE);
    let y = fma(y, fma(error, error, error), y);
    let y = fma(y, fma(x, -y, T::ONE), y);
    if width::<T>() == 32 {
        return y;
    }
    let error = fma(x, -y, T::ONE);
    fma(y, fma(error, error, error), y)
}

/// The low parts of `a` and `b` must be within a few last places of the high ones.
pub fn pair_quotient<T: Float>(a: (T, T), b: (T, T)) -> (T, T) {
    let reciprocal = newton_reciprocal(b.0);
    let quotient = a.0 * reciprocal;
    let remainder = fma(b.1, -quotient, fma(b.0, -quotient, a.0) + a.1);
    (quotient, remainder * reciprocal)
}

/// Brings `y` closer to `1 / sqrt(x)`, and cubes its relative error.
fn root_step<T: Float>(x: T, y: T) -> T {
    let error = fma(x * y, -y, T::ONE);
    fma(y * error, fma(error, real(0.375), real(0.5)), y)
}

/// `x` may be zero.
pub fn pair_root<T: Float>(x: (T, T)) -> (T, T) {
    let origin: u32 = if width::<T>() == 32 {
        0x5f37_5c28
    } else {
        0x5fe6_eb85
    };
    let y: T = from_high_word(origin.wrapping_sub(high_word(x.0) >> 1));
    let y = root_step(x.0, root_step(x.0, y));
    let y = if width::<T>() == 32 {
        y
    } else {
        root_step(x.0, y)
    };
    let root = x.0 * y;
    (root, (fma(root, -root, x.0) + x.1) * (y * real(0.5)))
}
