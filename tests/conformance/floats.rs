//! The operators, casts and exact methods of floats, on values at the edges.

use crate::harness::{pairs, singles};

macro_rules! floats {
    ($($module:ident: $ty:ident, $bits:ident;)*) => {$(
        mod $module {
            use super::*;

            fn edges() -> Vec<$ty> {
                let magnitudes = [0.0, 0.1, 0.5, (0.5 as $ty).next_down(), 1.0, 1.5, 2.5, 3.0, 7.0, 255.9, 4097.0, 8388609.0, 4294967296.0, 1e-9, 9.3e18, 1e25, $ty::INFINITY];
                let least = $ty::MIN_POSITIVE;
                let tiny = [$ty::from_bits(1), $ty::from_bits(7), least / 3.0, least.next_down(), least, least * 1.5, least.sqrt() / 5.0, 1e-42];
                magnitudes.into_iter().chain(tiny).flat_map(|value: $ty| [value, -value]).chain([$ty::NAN]).collect()
            }

            agree! {
                for pairs(edges(), edges()) => fn operators(a: $ty, b: $ty) -> ([$ty; 12], [bool; 6], Option<std::cmp::Ordering>) {
                    // Rust leaves the sign of a NaN, and of the least of two zeros, unspecified.
                    let sign = if b.is_nan() { 1.0 } else { b };
                    let values = [a + b, a - b, a * b, a / b, a % b, a * b + a, a.mul_add(b, a), a.min(b) + 0.0, a.max(b) + 0.0, a.copysign(sign), a.rem_euclid(b), a.div_euclid(b)];
                    (values, [a == b, a != b, a < b, a <= b, a > b, a >= b], a.partial_cmp(&b))
                }

                for singles(edges()) => fn methods(a: $ty) -> ([$ty; 14], [bool; 6], $bits) {
                    (
                        [-a, a.abs(), a.sqrt(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(), a.recip(), a.signum(), a.to_degrees(), a.to_radians(), a.clamp(-1.0, 2.0)],
                        [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(), a.is_sign_negative()],
                        $ty::from_bits(a.to_bits()).to_bits(),
                    )
                }

                for singles(edges()) => fn casts(a: $ty) -> ((u8, i8, u16, i16, u32, i32, u64, i64, usize, isize), f32, f64) {
                    ((a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize, a as isize), a as f32, a as f64)
                }

                for pairs([1, 5, 0x7f_ffff, 0x1234_5678, $ty::MAX.to_bits(), (1.0 as $ty).to_bits()], [1, 3, 0x40_0001, 0x0123_4567, (0.3 as $ty).to_bits()]) =>
                fn at_the_ends_of_the_range(a: $bits, b: $bits) -> ([$bits; 3], bool, std::cmp::Ordering) {
                    let (x, y) = ($ty::from_bits(a), $ty::from_bits(b));
                    ([(x % y).to_bits(), x.next_up().to_bits(), x.next_down().to_bits()], x.is_subnormal(), (-x).total_cmp(&-y))
                }

                for [(0,)] => fn constants(_unused: u8) -> ([$ty; 9], [i32; 4]) {
                    (
                        [$ty::MIN, $ty::MAX, $ty::EPSILON, $ty::MIN_POSITIVE, $ty::NAN, $ty::NEG_INFINITY, std::$ty::consts::PI, core::$ty::consts::LN_2, 0.1],
                        [$ty::MIN_EXP, $ty::MAX_EXP, $ty::MIN_10_EXP, $ty::MANTISSA_DIGITS as i32],
                    )
                }

                for [(1.0, 2.0), (2.0, 1.0), ($ty::NAN, 1.0)] => fn clamp_checks_its_bounds(a: $ty, b: $ty) -> $ty {
                    (5.0 as $ty).clamp(a, b)
                }
            }
        }
    )*};
}

floats! {
    of_f32: f32, u32;
    of_f64: f64, u64;
}
