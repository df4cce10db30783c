//! Sine, cosine and tangent: argument reduction by multiples of `pi / 2`, and then a minimax
//! polynomial.

use super::classes::{Float, width};
use super::encoding::{
    by_width, exponent_bias, fraction_bits, magnitude_bits, nearest_and_real, power_of_two, real,
};
use super::float_math::fma;
use super::pairs::{exact_product, ordered_sum, pair_product, pair_quotient};
use super::polynomials::{cos_polynomial, sin_polynomial};

/// The bits of `2 / pi`, starting with a word for its integer part.
const TWO_OVER_PI: [u32; 38] = [
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
];

pub fn quarter_turn<T: Float>() -> (T, T) {
    (
        by_width(1.5707964, 1.5707963267948966),
        by_width(-4.371139e-8, 6.123233995736766e-17),
    )
}

/// Testing the index here keeps a bounds check, and the means to report one, out of the kernel.
fn table_word(index: u32) -> u64 {
    let index = index as usize;
    if index < 38 {
        TWO_OVER_PI[index] as u64
    } else {
        0
    }
}

fn wide_as_real<T: Float>(n: u64) -> T {
    if width::<T>() == 32 {
        T::from_f32(n as f32)
    } else {
        T::from_f64(n as f64)
    }
}

/// Payne and Hanek's reduction of a large finite `x`: multiplies the mantissa by just those bits
/// of `2 / pi` that give neither whole turns nor too little to matter.
fn reduce_large<T: Float>(x: T) -> (i32, (T, T)) {
    let (bits, fraction) = (magnitude_bits(x), fraction_bits::<T>());
    let mantissa = (bits & ((1 << fraction) - 1)) | (1 << fraction);
    let first_bit = (bits >> fraction) as u32 + 30 - fraction - exponent_bias::<T>() as u32;
    let (first, shift) = (first_bit / 32, 32 - first_bit % 32);

    // `upper` and `lower` end as the product's top 128 bits, of which two count quarter turns.
    let (mut upper, mut lower, mut carry) = (0u64, 0u64, 0u64);
    let (last, mut taken) = (first + 3 * width::<T>() / 32, 0);
    let mut words = table_word(last) << 32;
    while taken < 3 * width::<T>() / 32 {
        taken += 1;
        words = (table_word(last - taken) << 32) | (words >> 32);
        let word = (words >> shift) & 0xffff_ffff;
        let sum = (mantissa & 0xffff_ffff) * word + (carry & 0xffff_ffff);
        carry = (mantissa >> 32) * word + (carry >> 32) + (sum >> 32);
        lower = (upper << 32) | (lower >> 32);
        upper = (sum << 32) | (upper >> 32);
    }
    let quarters = (upper.wrapping_add(1 << 61) >> 62) as i32;
    let flip = ((upper << 2) as i64 >> 63) as u64;
    let (upper, lower) = (((upper << 2) | (lower >> 62)) ^ flip, (lower << 2) ^ flip);

    // No float is within 2^-62 of a whole number of quarter turns, so `upper` is not zero.
    let zeros = upper.leading_zeros();
    let top = (upper << zeros) | (lower >> (64 - zeros));
    let rest = top & (u64::MAX >> (fraction + 1));
    let is_negative = x.is_sign_negative();
    let scale = power_of_two::<T>(-64 - zeros as i32)
        * real(if (flip != 0) == is_negative {
            1.0
        } else {
            -1.0
        });
    let turns = (
        wide_as_real::<T>(top - rest) * scale,
        wide_as_real::<T>(rest) * scale,
    );
    let (high, low) = pair_product(turns, quarter_turn());
    (
        if is_negative { -quarters } else { quarters },
        ordered_sum(high, low),
    )
}

/// `(n, r)` such that `x = n pi/2 + r`, whole turns aside, and `|r|` is at most about `pi/4`. An
/// `f32` does without the low part of `r`.
fn reduce<T: Float>(x: T) -> (i32, (T, T)) {
    // An infinity leaves a NaN in one of the parts.
    let (mut n, times) = nearest_and_real(x, by_width(6.3661975e-1, 6.366197723675814e-1));
    let (times, quarter) = (-times, quarter_turn::<T>());
    let third = by_width(-1.7151245e-15, -1.4973849048591698e-33);
    let first = fma(times, quarter.0, x);
    let mut r = if width::<T>() == 32 {
        (fma(times, third, fma(times, quarter.1, first)), T::ZERO)
    } else {
        let second = exact_product(times, quarter.1);
        let (high, low) = ordered_sum(first, second.0);
        (high, fma(times, third, low + second.1))
    };
    if x.abs() >= by_width(131_072.0, 1_073_741_824.0) {
        let large = reduce_large(x);
        if x.is_finite() {
            (n, r) = large;
        }
    }
    (n, r)
}

pub fn sin_cos_of<T: Float>(x: T) -> (T, T) {
    let (n, (r, low)) = reduce(x);
    let square = r * r;
    let (cube, odd) = (r * square, sin_polynomial(square));
    let even = fma(cos_polynomial(square), square, real(-0.5));
    let (sin, cos) = if width::<T>() == 32 {
        (fma(cube, odd, r), fma(even, square, T::ONE))
    } else {
        (
            r + fma(cube, odd, low),
            fma(even, square, -r * low) + T::ONE,
        )
    };
    let (sin, cos) = if n & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let (sin, cos) = (turned(sin, n), turned(cos, n.wrapping_add(1)));
    (if x.abs() < real(1e-10) { x } else { sin }, cos)
}

/// `y`, negated if these quarter turns hold an odd number of half turns.
fn turned<T: Float>(y: T, quarters: i32) -> T {
    if quarters & 2 == 0 { y } else { -y }
}

pub fn tan_of<T: Float>(x: T) -> T {
    let (sin, cos) = sin_cos_of(x);
    let (high, low) = pair_quotient((sin, T::ZERO), (cos, T::ZERO));
    if x.abs() < real(1e-10) { x } else { high + low }
}
