//! Every method of the integers. The library has one generic body for all
//! widths, so these have 8, 64 and 128 bits; `tests/conformance` runs every width on the devices.

use super::Group;
use super::harness::{compare_with_std, pairs};
use super::inputs::wide;
use super::probes::*;

/// Values at the edges of the types of this many bits, and of their shift counts.
fn edges(bits: u32) -> Vec<u64> {
    let sign: u64 = 1 << (bits - 1);
    let small = [0, 1, 2, 3, 10, 100, bits - 1, bits].map(u64::from);
    [
        &small[..],
        &[sign - 1, sign, sign + 1, u64::MAX - 6, u64::MAX],
    ]
    .concat()
}

/// Every pair of edges. For 128 bits, a sample of them with upper halves, which [`wide`] adds.
fn edge_pairs(bits: u32) -> Vec<[u64; 3]> {
    if bits < 128 {
        return pairs(edges(bits), edges(bits));
    }
    let mut random = fastrand::Rng::with_seed(128);
    let lows = [edges(64), vec![127, 128, 0x9e37_79b9_7f4a_7c15]].concat();
    let mut low = || lows[random.usize(..lows.len())];
    let sample = (0..128).map(|uppers| [low(), low(), uppers]);
    let (min, max, minus_one) = (3, 2, 4);
    let ends = [
        [0, u64::MAX, min | minus_one << 3],
        [u64::MAX, 1, max],
        [u64::MAX, 1, minus_one],
        [u64::MAX, u64::MAX, minus_one | minus_one << 3],
    ];
    sample
        .chain(ends)
        .chain(pairs([0, 1, 3], [0, 2, 80, 127, 128]))
        .collect()
}

/// Cases in which `$a` and `$b` have any integer types.
macro_rules! with_integers {
    ($inputs:expr, |$a:ident: $A:ident, $b:ident: $B:ident| [$($case:expr),* $(,)?]) => {
        cases!($inputs, |a: u64, b: u64, c: u64| [$({
            let ($a, $b) = (wide(a, c) as $A, wide(b, c >> 3) as $B);
            $case
        }),*])
    };
}

/// A case for each of the methods, which get `a`, and `b` as a `$second` if that is given.
macro_rules! methods {
    ($ty:ident: $($method:ident)*) => {
        methods!(@cases $ty, $ty, |a, b| $($method())*)
    };
    ($ty:ident, $second:ident: $($method:ident)*) => {
        methods!(@cases $ty, $second, |a, b| $($method(b))*)
    };
    (@cases $ty:ident, $second:ident, |$a:ident, $b:ident| $($method:ident $args:tt)*) => {
        with_integers!(edge_pairs($ty::BITS), |$a: $ty, $b: $second| [$($a.$method $args),*])
    };
}

macro_rules! any_integer {
    ($ty:ident) => {
        [
            methods!($ty: count_ones count_zeros leading_zeros leading_ones trailing_zeros
                trailing_ones reverse_bits swap_bytes to_le to_be wrapping_neg overflowing_neg
                checked_neg ilog2 ilog10 checked_ilog2 checked_ilog10 isqrt to_le_bytes to_be_bytes
                to_ne_bytes strict_neg),
            methods!($ty, $ty: min max abs_diff midpoint ilog checked_ilog div_euclid rem_euclid
                wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_div_euclid
                wrapping_rem_euclid overflowing_add overflowing_sub overflowing_mul overflowing_div
                overflowing_rem overflowing_div_euclid overflowing_rem_euclid checked_add
                checked_sub checked_mul checked_div checked_rem checked_div_euclid
                checked_rem_euclid saturating_add saturating_sub saturating_mul saturating_div
                strict_add strict_sub strict_mul strict_div strict_rem strict_div_euclid
                strict_rem_euclid),
            methods!($ty, u32: rotate_left rotate_right wrapping_shl wrapping_shr unbounded_shl
                unbounded_shr overflowing_shl overflowing_shr checked_shl checked_shr pow
                wrapping_pow overflowing_pow checked_pow saturating_pow strict_shl strict_shr
                strict_pow),
            with_integers!(edge_pairs($ty::BITS), |a: $ty, b: $ty| [
                unsafe { [(a >> 1).unchecked_add(1), (a | 1).unchecked_sub(1), (a >> 2).unchecked_mul(3), a.unchecked_shl(2), a.unchecked_shr(2)] },
                $ty::clamp(10, a, b),
                [$ty::min_value(), $ty::max_value(), $ty::from_le(a), $ty::from_be(a)],
                [$ty::from_le_bytes(a.to_be_bytes()), $ty::from_be_bytes(a.to_le_bytes()), $ty::from_ne_bytes(a.to_le_bytes())],
            ]),
        ]
        .concat()
    };
}

macro_rules! signed_and_unsigned {
    ($signed:ident, $unsigned:ident) => {
        [
            any_integer!($signed),
            any_integer!($unsigned),
            methods!($signed: abs wrapping_abs overflowing_abs checked_abs saturating_abs
                unsigned_abs saturating_neg signum is_positive is_negative cast_unsigned
                checked_isqrt strict_abs),
            with_integers!(edge_pairs($signed::BITS), |a: $signed, b: $signed| [-a, unsafe { (a | 1).unchecked_neg() }]),
            methods!($signed, $unsigned: wrapping_add_unsigned wrapping_sub_unsigned
                overflowing_add_unsigned overflowing_sub_unsigned checked_add_unsigned
                checked_sub_unsigned saturating_add_unsigned saturating_sub_unsigned
                strict_add_unsigned strict_sub_unsigned),
            methods!($unsigned: cast_signed is_power_of_two next_power_of_two
                checked_next_power_of_two),
            methods!($unsigned, $unsigned: is_multiple_of div_ceil next_multiple_of
                checked_next_multiple_of checked_signed_diff),
            with_integers!(edge_pairs($unsigned::BITS), |a: $unsigned, b: $unsigned| [
                [a.carrying_add(b, false), a.carrying_add(b, true), a.borrowing_sub(b, false), a.borrowing_sub(b, true)],
                [a.carrying_mul(b, a), a.carrying_mul_add(b, !a, b), a.carrying_mul_add(b, a, b)],
            ]),
            methods!($unsigned, $signed: wrapping_add_signed overflowing_add_signed
                checked_add_signed saturating_add_signed wrapping_sub_signed overflowing_sub_signed
                checked_sub_signed saturating_sub_signed strict_add_signed strict_sub_signed),
        ]
        .concat()
    };
}

/// What `irgen` does for a 128-bit type: operators, casts, patterns and messages.
macro_rules! wide_operators {
    ($ty:ident) => {
        with_integers!(edge_pairs(128), |a: $ty, b: $ty| [
            a + b,
            a - b,
            a * b,
            a as u64 as $ty * b as u64 as $ty,
            a / b,
            a % b,
            a / (b >> 20),
            a / (b >> 70),
            [a & b, a | b, &a ^ &b, !a],
            a << b,
            a >> b,
            (a as u64) << b,
            changed(a, |a| *a += b),
            changed(a, |a| *a >>= b as u8),
            orders(a, b),
            (
                a as u8,
                [
                    a as i8 as $ty,
                    a as u32 as $ty,
                    (a < b) as $ty,
                    a.cmp(&b) as $ty
                ]
            ),
            (
                (a as f32).to_bits(),
                ((a >> (b as u32 % 128)) as f64).to_bits()
            ),
            [a as f32 as $ty, -(a as f64) as $ty, (a as f64 * 2.0) as $ty],
            [
                f32::from_bits((a >> 96) as u32) as $ty,
                (a as u32 as f64 / b as u8 as f64) as $ty
            ],
            (
                u64::try_from(a).ok(),
                (i128::try_from(a).ok(), $ty::from(b as u32))
            ),
            match a {
                0 | $ty::MAX => 0u32,
                1..0x1_0000_0000_0000_0002 => 1,
                0x7fff_ffff_ffff_ffff_0000_0000_0000_0000.. => 2,
                _ => 3,
            },
            println!("{a} {b:+44?}"),
            println!("{a:#x} {b:032X} {:#0100b} {:030}", a, b),
            ((a..b).size_hint(), (a..=b).size_hint()),
            (a..b).count(),
            [
                (a..b).nth(usize::MAX),
                (a..=b).nth_back(usize::MAX),
                (a..b).step_by(usize::MAX).nth(2)
            ],
        ])
    };
}

/// The tests that `u8` and `char` share.
macro_rules! ascii {
    ($from_code:expr) => {
        cases!(pairs((0..256).chain([0x141]), [0x61]), |a: u32, b: u32| [{
            let (a, b) = (($from_code)(a), ($from_code)(b));
            (
                [
                    a.is_ascii(),
                    a.is_ascii_digit(),
                    a.is_ascii_hexdigit(),
                    a.is_ascii_lowercase(),
                    a.is_ascii_uppercase(),
                    a.is_ascii_alphabetic(),
                    a.is_ascii_alphanumeric(),
                    a.is_ascii_whitespace(),
                    a.is_ascii_control(),
                    a.is_ascii_graphic(),
                    a.is_ascii_punctuation(),
                    a.eq_ignore_ascii_case(&b),
                ],
                [
                    changed(a, |a| a.make_ascii_lowercase()).1 as u32,
                    changed(a, |a| a.make_ascii_uppercase()).1 as u32,
                ],
            )
        }])
    };
}

#[test]
fn integers_agree_with_std() {
    let cases = [
        signed_and_unsigned!(i8, u8),
        signed_and_unsigned!(i64, u64),
        super::wrappers::cases(),
        signed_and_unsigned!(i128, u128),
        wide_operators!(u128),
        wide_operators!(i128),
        ascii!(|code: u32| code as u8),
        ascii!(|code: u32| char::from_u32(code).unwrap()),
        super::text::cases(),
    ];
    compare_with_std(Group::Integers, &cases);
}
