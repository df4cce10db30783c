//! Small programs of the kinds that other GPU compilers have got wrong, with Rust's answers.
//!
//! Each runs with its inputs in a buffer, and with them written as literals, because constant
//! folding is a path of its own.
#![allow(non_snake_case)]

use sarek::prelude::*;

use crate::harness::{on_device, on_each_device, on_host};

// Evaluation order

#[device]
fn or_skips_its_right_side(a: u32, b: u32) -> u32 {
    let mut n = 0;
    if a == 0 || {
        n += 10;
        b / a > 1
    } {
        n += 1;
    }
    n
}
#[device]
fn and_guards_an_index(a: u32, b: u32) -> u32 {
    let t = [3, 5, 7];
    let mut i = a as usize;
    while i < 3 && t[i] != b {
        i += 1;
    }
    i as u32
}
#[device]
fn add_assign_takes_the_right_side_first(a: i32, b: i32) -> i32 {
    let mut x = a;
    x += {
        x = b;
        1
    };
    x
}
#[device]
fn add_takes_the_left_side_first(a: i32, b: i32) -> i32 {
    let mut x = a;
    x + {
        x = b;
        1
    }
}

// Names, copies and places

#[device]
fn shadowing_ends_with_its_block(a: i32, b: i32) -> i32 {
    let v = a;
    if b > 0 {
        let v = v * 2;
        if v > 99 {
            return v;
        }
    }
    let v = v + 1;
    v
}
#[device]
fn names_reserved_by_a_target(a: i32, b: i32) -> i32 {
    let (min, gl_x, out, a__b) = (a, b, 2, 3);
    min.min(gl_x) * out + a__b
}
#[device]
fn mut_parameter_is_a_copy(a: u32, b: u32) -> (u32, u32) {
    fn bump(mut x: u32, y: u32) -> u32 {
        x += y;
        x
    }
    (bump(a, b), a)
}
#[device]
fn arrays_copy(a: u32, b: u32) -> (u32, u32) {
    let mut t = [a, a];
    let u = t;
    t[0] = b;
    (u[0], t[0])
}
#[device]
fn swap_in_a_loop(a: u32, b: u32) -> (u32, u32) {
    let (mut x, mut y) = (a, b);
    for _ in 0..a {
        (x, y) = (y, x);
    }
    (x, y)
}

// Control flow

#[device]
fn literal_arms(a: u32, b: u32) -> u32 {
    let k = if a < b { 7 } else { 9 };
    let mut m = 64 / 4;
    while m > a {
        m /= 2;
    }
    k * 100 + m
}
#[device]
fn local_is_fresh_each_trip(a: u32, b: u32) -> u32 {
    let mut s = 0;
    for i in 0..a {
        let mut t = [0; 2];
        t[(i % 2) as usize] += b;
        s += t[0] + t[1];
    }
    s
}
#[device]
fn loop_exits_inside_match(a: u32, b: u32) -> u32 {
    let mut s = 0;
    for i in 0..a {
        match i {
            1 => continue,
            n if n == b => break,
            _ => s += 10,
        }
        s += 1;
    }
    s
}
#[device]
fn return_from_nested_loops(a: u32, b: u32) -> u32 {
    'outer: for i in 1..a {
        for j in 1..a {
            if j > i {
                continue 'outer;
            }
            if i * j == b {
                return i * 10 + j;
            }
        }
    }
    0
}
#[device]
fn inclusive_range_to_the_maximum(a: u8, b: u8) -> u32 {
    let mut n = 0;
    for _ in a..=b {
        n += 1;
    }
    n
}
#[device]
fn bound_is_read_once(a: u32, b: u32) -> u32 {
    let (mut end, mut n) = (a, 0);
    for _ in 0..end {
        end -= b;
        n += 1;
    }
    n
}
#[device]
fn long_loop(a: u32, b: u32) -> u32 {
    let mut x = b;
    for _ in 0..a {
        x = x.wrapping_mul(5).wrapping_add(1);
    }
    x
}

// Integers

#[device]
fn signed_remainder(a: i32, b: i32) -> (i32, i32, i32) {
    (a % b, a / b, a.rem_euclid(b))
}
#[device]
fn smallest_integer(a: i32, b: i32) -> (i32, i32, Option<i32>) {
    (a.wrapping_div(b), a.wrapping_rem(b), a.checked_neg())
}
#[device]
fn narrow_casts(a: u32, b: i8) -> (i32, u32, bool) {
    (a as u8 as i32, b as u32, (a as u8) < 100)
}
#[device]
fn shifts(a: u8, b: u32) -> (u32, i16, u32) {
    let mut s = -(a as i16);
    s >>= b;
    ((a << b) as u32, s, 1u32.wrapping_shl(b + 32))
}
#[device]
fn bit_counts(a: u64, b: u8) -> (u32, u32, u32) {
    (a.count_ones(), a.trailing_zeros(), b.leading_zeros())
}
#[device]
fn usize_is_as_wide_as_on_the_host(a: u64, b: usize) -> usize {
    a as usize % b
}

// Floats

#[device]
fn casts_saturate(a: f32, b: f64) -> (u32, u8, i32, i64) {
    (a as u32, a as u8, b as i32, b as i64)
}
#[device]
fn nan_compares(a: f32, b: f32) -> (bool, bool, bool, f32) {
    (a != b, !(a < b), a >= b, a.max(b))
}
#[device]
fn no_silent_fma(a: f32, b: f32) -> (f32, f32) {
    (a * a - b, a.mul_add(a, -b))
}
#[device]
fn float_remainder(a: f32, b: f32) -> f32 {
    a % b
}
#[device]
fn sign_of_zero(a: f64, b: f64) -> f64 {
    a.copysign(b)
}
#[device]
fn folding_rounds_each_step(a: f32) -> f32 {
    a + ((16777216.0f32 + 1.0) - 16777216.0)
}
#[device]
fn awkward_literals(a: f32, b: i32) -> (f32, f64, i32) {
    (f32::NEG_INFINITY.max(a), 1f64 / 4f64, b - -(-3))
}

// Layout and panics

#[device]
#[derive(Clone, Copy)]
struct Padded {
    flag: bool,
    wide: u64,
    short: i16,
    floats: [f32; 3],
}
#[device]
const TABLE: [Padded; 2] = [
    Padded {
        flag: false,
        wide: 1,
        short: 2,
        floats: [0.0; 3],
    },
    Padded {
        flag: true,
        wide: 1 << 40,
        short: -3,
        floats: [1.0, 2.0, 3.0],
    },
];
#[device]
fn padded_fields(a: usize) -> (bool, u64, i16, f32) {
    let s = TABLE[a];
    (s.flag, s.wide, s.short, s.floats[2])
}
#[device]
fn checks_survive_optimisation(a: usize, b: u32) -> u32 {
    [4, 6, 8][a] / b
}

macro_rules! cases {
    ($($name:ident($($arg:ident: $input:ty),*) -> $output:ty { $(($($literal:expr),*) => $answer:literal;)* })*) => {$(
        mod $name {
            use super::*;

            #[kernel]
            fn from_buffer(#[each] input: ($($input,)*), #[each] output: &mut $output) {
                let ($($arg,)*) = input;
                *output = super::$name($($arg),*);
            }

            #[kernel]
            fn from_literals(case: usize, #[each] output: &mut $output) {
                let mut cases = 0..;
                $(if cases.next() == Some(case) {
                    *output = super::$name($($literal),*);
                })*
            }

            #[test]
            fn has_rusts_answers() {
                let cases: &[(($($input,)*), &str)] = &[$((($($literal,)*), $answer)),*];
                on_each_device(|gpu| {
                    let is_cut = stringify!($name) == "long_loop" && gpu.quirks()?.loop_limit.is_some();
                    for (case, &(input @ ($($arg,)*), answer)) in cases.iter().enumerate() {
                        let expected = on_host(|| super::$name($($arg),*));
                        assert_eq!(expected.as_deref().unwrap_or("panic"), answer);
                        let buffer = gpu.upload(&[input])?;
                        let loaded = on_device(gpu, 1, |output| from_buffer::launch(gpu, &buffer, output))?;
                        let written = on_device(gpu, 1, |output| from_literals::launch(gpu, case, output))?;
                        for found in [&loaded[0], &written[0]] {
                            if !(is_cut && crate::loops::is_cut_short(found)) {
                                assert_eq!(*found, expected);
                            }
                        }
                    }
                    Ok(())
                });
            }
        }
    )*};
}

cases! {
    or_skips_its_right_side(a: u32, b: u32) -> u32 {
        (0, 8) => "1";
        (2, 8) => "11";
    }
    and_guards_an_index(a: u32, b: u32) -> u32 {
        (0, 9) => "3";
    }
    add_assign_takes_the_right_side_first(a: i32, b: i32) -> i32 {
        (5, 40) => "41";
    }
    add_takes_the_left_side_first(a: i32, b: i32) -> i32 {
        (5, 40) => "6";
    }
    shadowing_ends_with_its_block(a: i32, b: i32) -> i32 {
        (5, 1) => "6";
        (60, 1) => "120";
    }
    names_reserved_by_a_target(a: i32, b: i32) -> i32 {
        (4, -5) => "-7";
    }
    mut_parameter_is_a_copy(a: u32, b: u32) -> (u32, u32) {
        (3, 4) => "(7, 3)";
    }
    arrays_copy(a: u32, b: u32) -> (u32, u32) {
        (3, 4) => "(3, 4)";
    }
    swap_in_a_loop(a: u32, b: u32) -> (u32, u32) {
        (3, 8) => "(8, 3)";
    }
    literal_arms(a: u32, b: u32) -> u32 {
        (3, 5) => "702";
        (5, 3) => "904";
    }
    local_is_fresh_each_trip(a: u32, b: u32) -> u32 {
        (4, 5) => "20";
    }
    loop_exits_inside_match(a: u32, b: u32) -> u32 {
        (9, 3) => "22";
    }
    return_from_nested_loops(a: u32, b: u32) -> u32 {
        (5, 6) => "32";
        (5, 7) => "0";
    }
    inclusive_range_to_the_maximum(a: u8, b: u8) -> u32 {
        (0, 255) => "256";
    }
    bound_is_read_once(a: u32, b: u32) -> u32 {
        (4, 1) => "4";
    }
    long_loop(a: u32, b: u32) -> u32 {
        (100_000, 1) => "4293925601";
    }
    signed_remainder(a: i32, b: i32) -> (i32, i32, i32) {
        (-7, 3) => "(-1, -2, 2)";
        (7, -3) => "(1, -2, 1)";
        (i32::MIN, -1) => "panic";
    }
    smallest_integer(a: i32, b: i32) -> (i32, i32, Option<i32>) {
        (i32::MIN, -1) => "(-2147483648, 0, None)";
    }
    narrow_casts(a: u32, b: i8) -> (i32, u32, bool) {
        (0x1c8, -2) => "(200, 4294967294, false)";
    }
    shifts(a: u8, b: u32) -> (u32, i16, u32) {
        (201, 1) => "(146, -101, 2)";
    }
    bit_counts(a: u64, b: u8) -> (u32, u32, u32) {
        (0xff << 40, 1) => "(8, 40, 7)";
        (0, 0) => "(0, 64, 8)";
    }
    usize_is_as_wide_as_on_the_host(a: u64, b: usize) -> usize {
        (1 << 40, 1000) => "776";
    }
    casts_saturate(a: f32, b: f64) -> (u32, u8, i32, i64) {
        (-1.5, f64::NAN) => "(0, 0, 0, 0)";
        (5e9, -1e30) => "(4294967295, 255, -2147483648, -9223372036854775808)";
        (300.0, 2.9) => "(300, 255, 2, 2)";
    }
    nan_compares(a: f32, b: f32) -> (bool, bool, bool, f32) {
        (f32::NAN, 1.0) => "(true, true, false, 1.0)";
    }
    no_silent_fma(a: f32, b: f32) -> (f32, f32) {
        (4097.0, 16785408.0) => "(0.0, 1.0)";
    }
    float_remainder(a: f32, b: f32) -> f32 {
        (-5.0, 3.0) => "-2.0";
        (2.5, f32::INFINITY) => "2.5";
        (1e30, 7.0) => "1.0";
    }
    sign_of_zero(a: f64, b: f64) -> f64 {
        (3.0, -0.0) => "-3.0";
    }
    folding_rounds_each_step(a: f32) -> f32 {
        (0.0) => "0.0";
    }
    awkward_literals(a: f32, b: i32) -> (f32, f64, i32) {
        (-3e38, 10) => "(-3e38, 0.25, 7)";
    }
    padded_fields(a: usize) -> (bool, u64, i16, f32) {
        (1) => "(true, 1099511627776, -3, 3.0)";
    }
    checks_survive_optimisation(a: usize, b: u32) -> u32 {
        (2, 2) => "4";
        (3, 1) => "panic";
        (0, 0) => "panic";
    }
}
