//! Takes floats of either width apart and puts them together. Subnormals are handled as bits, since
//! some drivers flush them.
//!
//! Every file in this directory is also plain Rust, which `tests/conformance/math` compiles for the
//! host. None of them does `f64` arithmetic for an `f32`.

use super::classes::{Float, width};
use super::float_math::fma;

/// The exponent that [`unpacked`] gives an infinity or a NaN. A zero has its negative.
pub const BEYOND_EXPONENTS: i32 = 6000;

/// An `f32` sum with this has no bits for a fraction, and its lowest 22 bits start as zeros.
const NO_FRACTION: f32 = 12_582_912.0;

/// A constant whose value depends on the width.
pub fn by_width<T: Float>(single: f32, double: f64) -> T {
    if width::<T>() == 32 {
        T::from_f32(single)
    } else {
        T::from_f64(double)
    }
}

/// A constant that an `f32` holds exactly, or that need not be precise.
pub fn real<T: Float>(x: f32) -> T {
    T::from_f32(x)
}

pub fn integer_as_real<T: Float>(n: i32) -> T {
    if width::<T>() == 32 {
        T::from_f32(n as f32)
    } else {
        T::from_f64(n as f64)
    }
}

pub fn fraction_bits<T: Float>() -> u32 {
    if width::<T>() == 32 { 23 } else { 52 }
}

pub fn exponent_bias<T: Float>() -> i32 {
    if width::<T>() == 32 { 127 } else { 1023 }
}

/// Where the exponent starts in the [`high_word`].
pub fn exponent_shift<T: Float>() -> u32 {
    fraction_bits::<T>() % 32
}

pub fn high_word<T: Float>(x: T) -> u32 {
    if width::<T>() == 32 {
        x.to_f32().to_bits()
    } else {
        (x.to_f64().to_bits() >> 32) as u32
    }
}

pub fn from_high_word<T: Float>(word: u32) -> T {
    if width::<T>() == 32 {
        T::from_f32(f32::from_bits(word))
    } else {
        T::from_f64(f64::from_bits((word as u64) << 32))
    }
}

pub fn magnitude_bits<T: Float>(x: T) -> u64 {
    if width::<T>() == 32 {
        (x.to_f32().to_bits() & 0x7fff_ffff) as u64
    } else {
        x.to_f64().to_bits() & 0x7fff_ffff_ffff_ffff
    }
}

/// `2^n`, which must be normal.
pub fn power_of_two<T: Float>(n: i32) -> T {
    from_high_word(((n + exponent_bias::<T>()) as u32) << exponent_shift::<T>())
}

/// `x * 2^n`, where both `x` and the result are normal.
pub fn add_to_exponent<T: Float>(x: T, n: i32) -> T {
    if width::<T>() == 32 {
        T::from_f32(f32::from_bits(
            x.to_f32().to_bits().wrapping_add((n as u32) << 23),
        ))
    } else {
        T::from_f64(f64::from_bits(
            x.to_f64().to_bits().wrapping_add((n as u64) << 52),
        ))
    }
}

/// The integer nearest to `a * b`, which must be below `2^22` for `f32` and `2^31` for `f64`.
pub fn nearest_to_product<T: Float>(a: T, b: T) -> i32 {
    // The sum has no bits for a fraction, so its lowest bits are the integer.
    if width::<T>() == 32 {
        let sum = fma(a.to_f32(), b.to_f32(), NO_FRACTION);
        sum.to_bits().wrapping_sub(0x4b40_0000) as i32
    } else {
        fma(a.to_f64(), b.to_f64(), 6_755_399_441_055_744.0).to_bits() as i32
    }
}

/// An integer with the same lowest 22 bits as [`nearest_to_product`], and that one as a float. For
/// `f32` this must not run under `fast_math`, where a driver may cancel the subtraction.
pub fn nearest_and_real<T: Float>(a: T, b: T) -> (i32, T) {
    if width::<T>() == 32 {
        let sum = fma(a.to_f32(), b.to_f32(), NO_FRACTION);
        return (sum.to_bits() as i32, real(sum - NO_FRACTION));
    }
    let n = nearest_to_product(a, b);
    (n, integer_as_real(n))
}

/// The bits above the fraction, the sign among them.
fn exponent_field<T: Float>(x: T) -> i32 {
    (high_word(x) >> exponent_shift::<T>()) as i32
}

fn is_normal_field<T: Float>(field: i32) -> bool {
    ((field - 1) as u32) < 2 * exponent_bias::<T>() as u32
}

pub fn is_positive_normal<T: Float>(x: T) -> bool {
    is_normal_field::<T>(exponent_field(x))
}

/// `(m, e)` such that `|x| = m * 2^e` and `1 <= m < 2`. See also [`BEYOND_EXPONENTS`].
pub fn unpacked<T: Float>(x: T) -> (T, i32) {
    let field = exponent_field(x.abs());
    if is_normal_field::<T>(field) {
        return unpacked_normal(x.abs());
    }
    if field != 0 || magnitude_bits(x) == 0 {
        return (
            T::ONE,
            if field == 0 {
                -BEYOND_EXPONENTS
            } else {
                BEYOND_EXPONENTS
            },
        );
    }
    let (units, exponent) = in_least_units(x.abs());
    let (mantissa, more) = unpacked_normal(units);
    (mantissa, exponent + more)
}

fn unpacked_normal<T: Float>(x: T) -> (T, i32) {
    let exponent = exponent_field(x) - exponent_bias::<T>();
    (add_to_exponent(x, -exponent), exponent)
}

/// `(m, e)` such that a positive subnormal `x` is `m * 2^e`, and `m` is a whole number.
pub fn in_least_units<T: Float>(x: T) -> (T, i32) {
    let (bias, bits) = (exponent_bias::<T>(), fraction_bits::<T>() as i32);
    let whole = add_to_exponent(x, bias + bits) - power_of_two(bits);
    (whole, 1 - bias - bits)
}

/// `x * 2^n` for a positive normal `x`, which may overflow or underflow.
pub fn scaled<T: Float>(x: T, n: i32) -> T {
    let field = exponent_field(x) + n;
    if is_normal_field::<T>(field) {
        return add_to_exponent(x, n);
    }
    // Adding 1 rounds the result, as a fraction of the least normal number, to a subnormal's bits.
    let bias = exponent_bias::<T>();
    let fraction = add_to_exponent(x, field.max(-60) + bias - 1 - exponent_field(x));
    let subnormal = add_to_exponent(fraction + T::ONE, -bias);
    if field > 0 { T::INFINITY } else { subnormal }
}

/// `x` where it is too small for its cube to count, and otherwise `|y|` with the sign of `x`.
/// A NaN counts as small.
pub fn odd_result<T: Float>(x: T, y: T) -> T {
    if x.abs() >= by_width(2.4e-4, 7.4e-9) {
        y.copysign(x)
    } else {
        x
    }
}
