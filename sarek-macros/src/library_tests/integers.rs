//! Every method of the integers and of `Wrapping`. The library has one generic body for all widths,
//! so these are the narrowest and the widest; `tests/conformance` runs every width on the devices.

use super::Group;
use super::harness::{compare_with_std, pairs};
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

fn edge_pairs(bits: u32) -> Vec<[u64; 3]> {
    pairs(edges(bits), edges(bits))
}

/// A case for each of the methods, which get `a`, and `b` cast to `$second` if that is given.
macro_rules! methods {
    ($ty:ident: $($method:ident)*) => {
        cases!(pairs(edges($ty::BITS), [0]), |a: $ty, b: $ty| [$(a.$method()),*])
    };
    ($ty:ident, $second:ident: $($method:ident)*) => {
        cases!(edge_pairs($ty::BITS), |a: $ty, b: $second| [$(a.$method(b)),*])
    };
}

macro_rules! any_integer {
    ($ty:ident) => {
        [
            methods!($ty: count_ones count_zeros leading_zeros leading_ones trailing_zeros
                trailing_ones reverse_bits swap_bytes to_le to_be wrapping_neg overflowing_neg
                checked_neg ilog2 ilog10 checked_ilog2 checked_ilog10 isqrt to_le_bytes to_be_bytes
                to_ne_bytes),
            methods!($ty, $ty: min max abs_diff midpoint ilog checked_ilog div_euclid rem_euclid
                wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_div_euclid
                wrapping_rem_euclid overflowing_add overflowing_sub overflowing_mul overflowing_div
                overflowing_rem overflowing_div_euclid overflowing_rem_euclid checked_add
                checked_sub checked_mul checked_div checked_rem checked_div_euclid
                checked_rem_euclid saturating_add saturating_sub saturating_mul saturating_div),
            methods!($ty, u32: rotate_left rotate_right wrapping_shl wrapping_shr unbounded_shl
                unbounded_shr overflowing_shl overflowing_shr checked_shl checked_shr pow
                wrapping_pow overflowing_pow checked_pow saturating_pow),
            cases!(edge_pairs($ty::BITS), |a: $ty, b: $ty| [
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
                checked_isqrt),
            methods!($signed, $unsigned: wrapping_add_unsigned wrapping_sub_unsigned
                overflowing_add_unsigned overflowing_sub_unsigned checked_add_unsigned
                checked_sub_unsigned saturating_add_unsigned saturating_sub_unsigned),
            methods!($unsigned: cast_signed is_power_of_two next_power_of_two
                checked_next_power_of_two),
            methods!($unsigned, $unsigned: is_multiple_of div_ceil next_multiple_of
                checked_next_multiple_of),
            methods!($unsigned, $signed: wrapping_add_signed overflowing_add_signed
                checked_add_signed saturating_add_signed),
        ]
        .concat()
    };
}

macro_rules! wrapping {
    ($($op:tt $assign:tt)*) => {
        cases!(edge_pairs(8), |a: i8, b: i8| [
            $(Wrapping(a) $op Wrapping(b), changed(Wrapping(a), |x| *x $assign Wrapping(b)),)*
            $(changed(Wrapping(a), |x| *x $assign b),)*
            [-Wrapping(a), !Wrapping(a), Wrapping(a) << b as usize, Wrapping(a) >> b as usize],
            (changed(Wrapping(a), |x| *x <<= b as usize), changed(Wrapping(a), |x| *x >>= b as usize)),
        ])
    };
}

#[test]
fn integers_agree_with_std() {
    let ascii = cases!(pairs(0..256, [0]), |a: u8, b: u8| [
        [
            a.is_ascii(),
            a.is_ascii_digit(),
            a.is_ascii_lowercase(),
            a.is_ascii_uppercase()
        ],
        [
            a.is_ascii_alphabetic(),
            a.is_ascii_alphanumeric(),
            a.is_ascii_whitespace()
        ],
        [a.to_ascii_lowercase(), a.to_ascii_uppercase()],
    ]);
    let cases = [
        signed_and_unsigned!(i8, u8),
        signed_and_unsigned!(i64, u64),
        wrapping!(+ += - -= * *= / /= % %= & &= | |= ^ ^=),
        ascii,
    ];
    compare_with_std(Group::Integers, &cases);
}
