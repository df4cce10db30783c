//! Every operator, cast and method of every integer type, on values at the edges.

use crate::harness::pairs;

macro_rules! edges {
    ($ty:ident) => {{
        let near = |value: $ty| [value.wrapping_sub(1), value, value.wrapping_add(1)];
        let half = 1 << ($ty::BITS / 2);
        let others = [
            3,
            10,
            100,
            (0 as $ty).wrapping_sub(7),
            0x5a3c_96e1_77f0_1b4d_u64 as $ty,
        ];
        [0, $ty::MAX, $ty::MAX / 2, half]
            .into_iter()
            .flat_map(near)
            .chain(others)
            .collect::<Vec<$ty>>()
    }};
}

macro_rules! any_integer {
    ($($module:ident: $ty:ident, $unsigned:ident { $($own:tt)* })*) => {$(
        mod $module {
            use super::*;

            fn two() -> Vec<($ty, $ty)> {
                pairs(edges!($ty), edges!($ty))
            }

            fn counted() -> Vec<($ty, u32)> {
                pairs(edges!($ty), [0, 1, 2, 3, 7, 8, 15, 31, 32, 33, 63, 64, 65, u32::MAX])
            }

            agree! {
                for two() => fn operators(a: $ty, b: $ty) -> ([$ty; 12], [bool; 6], [u32; 6], $unsigned) {
                    let values = [a + b, a - b, a * b, a & b, a | b, a ^ b, !a, a << b, a >> b, a.min(b), a.max(b), a.midpoint(b)];
                    let counts = [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones(), a.trailing_ones()];
                    (values, [a == b, a != b, a < b, a <= b, a > b, a >= b], counts, a.abs_diff(b))
                }

                for two() => fn division(a: $ty, b: $ty) -> [$ty; 4] {
                    [a / b, a % b, a.div_euclid(b), a.rem_euclid(b)]
                }

                for two() => fn overflow(a: $ty, b: $ty) -> ([Option<$ty>; 9], [($ty, bool); 7], [$ty; 7]) {
                    let divisor = if b == 0 { 1 } else { b };
                    (
                        [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_neg(), a.checked_div_euclid(b), a.checked_rem_euclid(b), (b <= a).then(|| (a / 2).clamp(b, a))],
                        [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg(), a.overflowing_div(divisor), a.overflowing_rem(divisor), a.overflowing_div_euclid(divisor)],
                        [a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_div(divisor), a.wrapping_rem_euclid(divisor), a.reverse_bits(), a.swap_bytes()],
                    )
                }

                // A driver may take each of these for one instruction of its own.
                for two() => fn idioms(a: $ty, b: $ty) -> ([$ty; 15], [u16; 3]) {
                    let (low, sum) = (a as u16, a + b);
                    (
                        [
                            if a > b { a - b } else { 0 },
                            if a > 9 { a - 9 } else { 0 },
                            if b > 9 { b + !8 } else { 0 },
                            if a != 0 { a - 1 } else { 0 },
                            a.max(b) - b,
                            b - b.min(a),
                            if sum < a { $ty::MAX } else { sum },
                            if a > !b { !0 } else { b + a },
                            a.min(!b) + b,
                            if a < $ty::MAX - 5 { a + 5 } else { $ty::MAX },
                            a.checked_add(b).unwrap_or($ty::MAX),
                            a.checked_sub(b).unwrap_or(0),
                            if a < b { b - a } else { a - b },
                            a << 3 | b >> ($ty::BITS - 3),
                            a.checked_mul(b).unwrap_or($ty::MAX),
                        ],
                        [low << 8 | low >> 8, low % 256 * 256 + low / 256, (b as u16).rotate_left(8)],
                    )
                }

                for counted() => fn with_a_count(a: $ty, n: u32) -> ([$ty; 9], [Option<$ty>; 3], [Option<u32>; 2], ($ty, bool)) {
                    (
                        [a.rotate_left(n), a.rotate_right(n), a.wrapping_shl(n), a.unbounded_shl(n), a.unbounded_shr(n), a.wrapping_pow(n), a.saturating_pow(n), (a & $ty::MAX).isqrt(), $ty::from_le_bytes(a.to_be_bytes())],
                        [a.checked_shl(n), a.checked_shr(n), a.checked_pow(n)],
                        [a.checked_ilog2(), a.checked_ilog10()],
                        a.overflowing_pow(n),
                    )
                }

                for crate::harness::singles(edges!($ty)) => fn casts(a: $ty) -> ((u8, i8, u16, i16, u32, i32, u64, i64, usize, isize), (f32, f64), (Option<u8>, Option<i32>, Option<u64>)) {
                    (
                        (a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize, a as isize),
                        (a as f32, a as f64),
                        (u8::try_from(a).ok(), i32::try_from(a).ok(), a.try_into().ok()),
                    )
                }
            }

            $($own)*
        }
    )*};
}

macro_rules! signed_and_unsigned {
    ($($signed_module:ident $signed:ident $unsigned_module:ident $unsigned:ident;)*) => {$(
        any_integer! {
            $signed_module: $signed, $unsigned {
                agree! {
                    for pairs(edges!($signed), edges!($unsigned)) => fn signed(a: $signed, b: $unsigned) -> ([$signed; 7], [Option<$signed>; 3], $unsigned, [bool; 2]) {
                        (
                            [-a, a.wrapping_abs(), a.signum(), a.saturating_neg(), a.saturating_abs(), a.saturating_add_unsigned(b), a.saturating_sub_unsigned(b)],
                            [a.checked_abs(), a.checked_add_unsigned(b), a.checked_sub_unsigned(b)],
                            a.unsigned_abs(),
                            [a.is_positive(), a.is_negative()],
                        )
                    }
                }
            }
            $unsigned_module: $unsigned, $unsigned {
                agree! {
                    for two() => fn unsigned(a: $unsigned, b: $unsigned) -> ([$unsigned; 4], [Option<$unsigned>; 3], [bool; 2]) {
                        (
                            [a.div_ceil(b), (a / 2).next_power_of_two(), (a / 2).next_multiple_of(b / 2 + 1), a.saturating_add_signed(b as $signed)],
                            [a.checked_next_power_of_two(), a.checked_next_multiple_of(b), a.checked_add_signed(b as $signed)],
                            [a.is_power_of_two(), a.is_multiple_of(b)],
                        )
                    }
                }
            }
        }
    )*};
}

signed_and_unsigned! {
    of_i8 i8 of_u8 u8;
    of_i16 i16 of_u16 u16;
    of_i32 i32 of_u32 u32;
    of_i64 i64 of_u64 u64;
    of_isize isize of_usize usize;
}

agree! {
    for pairs([false, true], [false, true]) => fn booleans(a: bool, b: bool) -> ([bool; 9], (u8, i64, f32), std::cmp::Ordering) {
        ([a & b, a | b, a ^ b, !a, a == b, a < b, a >= b, a.max(b), bool::default()], (a as u8, i64::from(b), f32::from(a)), a.cmp(&b))
    }

    for pairs([0u8, 200], [-3i16, 9]) => fn lossless_conversions(a: u8, b: i16) -> (u32, i64, f32, f64, usize, isize) {
        (a.into(), i64::from(b), f32::from(a), b.into(), usize::from(a), isize::from(b))
    }

    for pairs([5u32, 0], [2u32, 9]) => fn clamp_checks_its_bounds(a: u32, b: u32) -> u32 {
        7u32.clamp(a, b)
    }
}

agree! {
    for pairs(edges!(u32), edges!(u32)) => fn bytes_have_dot_products(a: u32, b: u32) -> (u32, i32) {
        let signed = sarek::dp4a(a as i32, b as i32, i32::MAX - 99);
        (sarek::dp4a(a, 0x01ff_8002, sarek::dp4a(a, b, b)), signed)
    }
}
