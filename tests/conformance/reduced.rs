//! Cases reduced from generated programs.

use sarek::prelude::*;

use crate::harness::{pairs, singles};

#[device]
struct Cursor<'a> {
    at: &'a u32,
    reads: u32,
}

agree! {
    for pairs([1, 2], [30, 40]) =>
    fn a_closure_keeps_the_target_that_a_reference_had(a: u32, b: u32) -> (u32, u32) {
        let mut r = &a;
        let first = || *r;
        r = &b;
        (first(), *r)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_writes_to_the_target_that_a_reference_had(a: u32, b: u32) -> (u32, u32) {
        let (mut a, mut b) = (a, b);
        let mut r = &mut a;
        let mut bump = || *r += 100;
        r = &mut b;
        bump();
        *r += 1;
        (a, b)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_borrows_one_field_and_looks_through_another(a: u32, b: u32) -> (u32, u32, u32) {
        let mut cursor = Cursor { at: &a, reads: 0 };
        let mut read = || {
            cursor.reads += 1;
            let Cursor { at: &value, .. } = cursor;
            value + (|| *cursor.at)()
        };
        cursor.at = &b;
        (read(), cursor.reads, *cursor.at)
    }

    for pairs([1, 2], [30, 40]) =>
    fn a_closure_may_point_a_reference_elsewhere(a: u32, b: u32) -> (u32, u32) {
        let mut rest = &[a, b, 7][..];
        let mut take = || {
            let first = rest[0];
            rest = &rest[1..];
            first
        };
        (take() + take(), rest[0])
    }
}

agree! {
    for singles([1u32, 9]) => fn a_receiver_is_settled_before_its_method_is_chosen(a: u32) -> Option<u32> {
        [a, 4].iter().filter(|each| **each > 3).last().copied()
    }

    for singles([1u32, 9]) => fn a_length_is_settled_before_a_pattern_needs_it(a: u32) -> [u32; 2] {
        let [_, rest @ ..] = [[a, 2, 3]].iter().map(|row| *row).last().unwrap();
        rest
    }

    for singles(0..5usize) => fn an_inner_closure_outlives_the_outer_ones_parameter(n: usize) -> Option<(usize, u8)> {
        [(n, 1), (7, 2)].iter().flat_map(|outer| (0..2).map(|at| (outer.0 + at, outer.1))).nth(n)
    }

    for singles([None, Some(5u32)]) => fn options_and_slice_ends_are_borrowed(a: Option<u32>) -> (u32, [Option<u32>; 3]) {
        let mut all = [a, Some(1), a];
        let (first, rest) = all.split_first_mut().unwrap();
        let (last, _) = rest.split_last_mut().unwrap();
        for (first, last) in first.iter_mut().zip(last) {
            (*first, *last) = (*last + 1, *first * 2);
        }
        (all.iter().flatten().sum(), all)
    }

    for pairs([0.1f64, 1e-30], [i64::MAX >> 3, (1 << 60) + (1 << 36) + 1]) =>
    fn each_cast_in_a_row_rounds(x: f64, n: i64) -> (f64, f64, f32, i64, i32) {
        (x as f32 as f64, n as f32 as f64, n as f64 as f32, n as f32 as i64, n as i32 as f32 as i32)
    }

    for singles([0.5f64, -0.75, 1.5, -2.5, 16777217.5, -688_000_000_000_000.4, 4503599627370495.5, 1e300]) =>
    fn a_large_f64_is_rounded_too(x: f64) -> [f64; 5] {
        [x.trunc(), x.floor(), x.ceil(), x.round(), x.round_ties_even()]
    }

    for singles([-0.5f64, -6e-8, 2.5]) => fn an_integer_has_no_negative_zero(x: f64) -> (f32, f64, f32) {
        (x as i32 as f32, x as i64 as f64, x as f32 as i32 as f32)
    }
}

/// Does what NVIDIA's Vulkan driver miscompiles in a shader that calls one of its own routines.
#[device]
fn idioms(a: u64, b: u64) -> [u64; 9] {
    let (x, y) = (a as u32, b as u32);
    let tiny = f32::from_bits(x & 0xff);
    [
        (a & 1) * b,
        [[1, 2, 3], [4, 5, 6]][a as usize % 2][y as usize % 3],
        x.cmp(&y) as u64,
        (x as u16).swap_bytes().into(),
        a.saturating_add(b),
        a.saturating_sub(b),
        (u32::MAX / (y | 1) < x).into(),
        (-tiny).to_bits().into(),
        (-f64::from_bits(a).abs()).to_bits(),
    ]
}

const WORDS: [u64; 6] = [0, 1, 6, 0xfffd, 0x710f_32ed_aefb_4a4b, u64::MAX];

agree! {
    for pairs(WORDS, WORDS) => fn idioms_survive_a_wide_division(a: u64, b: u64) -> ([u64; 9], [u64; 3], [i64; 3]) {
        let (x, y) = (a as i64, b as i64 | 1);
        (idioms(a, b), [a / (b | 1), a % (b | 1), a % 7], [x.wrapping_div(y), x / 8, x % -3])
    }

    for pairs(WORDS, WORDS) => fn idioms_survive_a_float_division(a: u64, b: u64) -> ([u64; 9], f32, f64) {
        (idioms(a, b), (a as f32).sqrt() / (b | 1) as f32, (a as f64).sqrt() / (b | 1) as f64)
    }

    for pairs(WORDS, WORDS) => fn idioms_survive_a_cast_from_f32(a: u64, b: u64) -> ([u64; 9], f64, u64, i64) {
        let x = a as i64 as f32 * 0.75;
        (idioms(a, b), x.into(), x as u64, x as i64)
    }

    for pairs([-128i8, -111, 2, 127], [-111i8, 0, 64]) => fn a_wide_sum_may_not_fit(a: i8, b: i8) -> [bool; 5] {
        let (x, y) = (i32::from(a), i32::from(b));
        let sum = i64::from(a) * 256 + i64::from(b) * 255;
        [
            (x + y + 128) as u32 > 255,
            !(-128..=127).contains(&(x + i32::from(!b))),
            i64::from(sum as i16) != sum,
            i32::from((y - 57) as i8) != y - 57,
            i8::try_from(i16::from(!a) + i16::from(b)).is_err(),
        ]
    }

    for pairs([3u32, 0x1_0000, u32::MAX], [(1u32, 2u8), (0x1_0000, 200)]) =>
    fn a_wide_product_may_not_fit(a: u32, b: (u32, u8)) -> [bool; 3] {
        [
            u64::from(a) * u64::from(b.0) > u64::from(u32::MAX),
            u32::try_from(u64::from(!a) * u64::from(b.0)).is_ok(),
            (u32::from(b.1) * u32::from(b.1)) >> 8 != 0,
        ]
    }

    for singles([-0x7b76_a131i32, 1]) => fn a_widened_number_is_shifted_by_31(a: i32) -> [i64; 4] {
        let mut mixed = 0;
        for count in 29..33 {
            mixed ^= i64::from(a ^ 5) << count;
        }
        [i64::from(a) << 31, i64::from(a << 31) << 31, i64::from(!a) * 65536 * 32768, mixed]
    }

    for singles([0.0f32, 3e9, 1e10, 1e15]) => fn a_cast_to_u64_is_cut_short_and_does_not_saturate(x: f32) -> u32 {
        if x > 0.0 && x < 1e19 { x as u64 as u32 ^ 5 } else { 1 }
    }

    for pairs([-8.25f32, f32::NAN], [0u64, 7]) => fn a_branch_chooses_a_negative_zero(x: f32, n: u64) -> u64 {
        let mut hash = 0;
        let value = if n != 0 {
            x
        } else {
            hash = u64::from(x.to_bits() | 0x7fff_ffff) << 32;
            -0.0
        };
        let value = if value == value { value } else { f32::from_bits(0x7fc0_0000) };
        hash ^ u64::from(value.to_bits())
    }

    for pairs([-8.25f64, 0.0], [0u64, 7]) => fn a_branch_chooses_a_wide_negative_zero(x: f64, n: u64) -> u64 {
        let mut hash = 0;
        let value = if n != 0 {
            x
        } else {
            hash = x.to_bits() >> 7;
            -0.0
        };
        hash ^ value.to_bits()
    }
}
