//! Types that the source leaves to inference. Each result shows which type was chosen.

use crate::harness::singles;

agree! {
    for singles([3u32]) => fn an_associated_type_names_a_struct(a: u32) -> u32 {
        struct Pair {
            low: u32,
            high: u32,
        }
        impl std::ops::Not for Pair {
            type Output = Pair;
            fn not(self) -> Pair {
                let Self::Output { low, high } = self;
                Self::Output { low: high, high: low }
            }
        }
        let high;
        (high, (..)) = ((!Pair { low: a, high: 7 }).high, (1, 2));
        high
    }

    for singles([3u8, 250]) => fn a_later_use_decides(a: u8) -> (u8, u64, f32) {
        let (mut small, big, third) = (200, 1 << 40, 1.0 / 3.0);
        small += 100;
        (small + a, big, third)
    }

    for singles([1u32]) => fn literals_fall_back(a: u32) -> (u64, f64, i64) {
        let wraps = 0x7fff_ffff;
        let tenth = 0.1;
        ((wraps + a as i32) as u64, (tenth * 3.0) as f32 as f64, (1 << (30 + a)) as i64)
    }

    for singles([true]) => fn a_cast_hints_only_at_a_literal(a: bool) -> [u64; 6] {
        let through_a_variable = !0 / 2;
        [3_000_000_000 as u64, { 5_000_000_000 } as u64, (!0 as u8) as u64, through_a_variable as u64, (if a { 1 << 31 } else { 0 }) as u64, (16_777_217.0 as f64) as u64]
    }

    for singles([false, true]) => fn a_cast_hints_through_labels_and_associated_types(a: bool) -> [u64; 3] {
        fn item<I: Iterator<Item = u64>>(_: I) -> u64 {
            3_000_000_000 as I::Item
        }
        let labelled = 'found: {
            if a {
                break 'found 1 << 32;
            }
            3_000_000_000
        } as u64;
        [labelled, item(0..1), 3_000_000_000 as <u64 as std::ops::Add>::Output]
    }

    for singles([0u32, 31, 40]) => fn a_question_mark_converts_its_error(a: u32) -> (Option<i64>, Option<u8>, u32) {
        struct TooBig(u32);
        struct Problem(u32);
        impl From<TooBig> for Problem {
            fn from(error: TooBig) -> Self {
                Self(error.0 + 1000)
            }
        }
        // `i64` is `From` several integers, so the literal falls back to `i32`. `u8` is from one.
        fn falls_back(a: u32) -> Result<u32, i64> {
            Ok(a.checked_sub(32).ok_or(1 << a)? + 1)
        }
        fn has_one_source(a: u32) -> Result<u32, u8> {
            Ok(a.checked_sub(32).ok_or(!0 / 2)? + 1)
        }
        fn converts(a: u32) -> Result<u32, Problem> {
            let small = if a < 32 { Ok(a) } else { Err(TooBig(a)) };
            Ok(small? * 2)
        }
        (falls_back(a).err(), has_one_source(a).err(), converts(a).unwrap_or_else(|problem| problem.0))
    }

    for singles([2usize]) => fn an_index_makes_a_usize(a: usize) -> usize {
        let (table, mut at) = ([4, 5, 6], 0);
        at -= 1;
        table[a] + table[at + 1] + at / 2
    }

    for singles([0u16, 7]) => fn arms_and_breaks_agree(a: u16) -> (u16, i8) {
        let picked = match a {
            0 => 65_535,
            n if n > 100 => return (1, 1),
            n => n,
        };
        let mut tries = 0;
        let found = loop {
            tries += 50;
            if tries < 0 {
                break tries;
            }
        };
        (picked + 1, found)
    }

    for singles([9i64]) => fn declared_before_it_is_set(a: i64) -> (i64, Option<u8>) {
        let late;
        let mut best = None;
        if a > 3 {
            late = a * 1_000_000_000;
            best = Some(255 + a as u8);
        } else {
            late = 0;
        }
        (late, best)
    }

    for singles([1.5f32]) => fn through_references_and_operators(a: f32) -> (f32, f32, u8) {
        let (scale, step) = (&0.1, &200);
        let sum = [1, 2, 3].iter().map(|n| n * step).fold(0, |total, n| total + n);
        (scale * a, -&a + &a * scale, sum)
    }

    for singles([4u32]) => fn from_what_is_expected(a: u32) -> (u64, [i16; 2], f64) {
        (a.into(), Default::default(), (1..a).map(f64::from).sum())
    }

    for singles([5u8]) => fn from_the_bounds_of_a_generic_number(a: u8) -> u8 {
        fn three<N: sarek::Number>() -> N {
            N::from_usize(3)
        }
        fn mix<T: sarek::Integer>(mut a: T) -> T {
            a += three();
            a * three() << three()
        }
        mix(a)
    }

    for singles([900u32]) => fn a_generic_shift_counts_in_u32(a: u32) -> (u32, u32) {
        fn small_counts<T: sarek::Integer>(mut value: T) -> (T, u32) {
            let mut small = 0;
            for count in 0..3 {
                value = value >> count;
                small += u32::from(count - 1 < 1);
            }
            for count in 0..3 {
                value <<= count;
                small += u32::from(count - 2 < 1);
            }
            (value, small)
        }
        small_counts(a)
    }

    for singles([1u32]) => fn a_bound_without_parameters_infers_nothing(a: u32) -> i64 {
        fn doubled() -> i64 where i64: From<u8> {
            let value = 200;
            i64::from(value) + (value + value) as i64
        }
        doubled() + i64::from(a)
    }

    for singles([1u32]) => fn a_bound_on_a_generic_count_types_the_shifted(a: u32) -> i64 {
        fn mask<T: sarek::Integer>(count: T) -> i64 where u64: std::ops::Shl<T> {
            let one = 1;
            let _shifted = one << count;
            (!one >> 1) as i64
        }
        mask(a)
    }

    for singles([1u32]) => fn an_expected_result_coerces_the_arguments(a: u32) -> (usize, usize) {
        trait Cut {
            fn cut(self) -> Self;
        }
        impl Cut for &[u32] {
            fn cut(self) -> Self {
                &self[1..]
            }
        }
        impl<const N: usize> Cut for &[u32; N] {
            fn cut(self) -> Self {
                self
            }
        }
        let array = [a, 2, 3];
        let cut: &[u32] = Cut::cut(&array);
        let greater: &[u32] = std::cmp::max(&array, &[1, 3]);
        (cut.len(), greater.len())
    }

    for singles([1u8]) => fn an_expected_type_reaches_a_unary_operand(a: u8) -> u8 {
        struct Boxed<T>(T);
        impl std::ops::Not for Boxed<i32> {
            type Output = Boxed<u8>;
            fn not(self) -> Boxed<u8> {
                Boxed(10)
            }
        }
        impl std::ops::Not for Boxed<u8> {
            type Output = Boxed<u8>;
            fn not(self) -> Boxed<u8> {
                Boxed(20)
            }
        }
        let result: Boxed<u8> = !Boxed(1);
        result.0 + a
    }

    for singles([1u32]) => fn self_has_the_associated_type_of_its_own_impl(a: u32) -> u64 {
        trait Wide {
            type Word;
        }
        impl Wide for u32 {
            type Word = u64;
        }
        trait Narrow {
            type Word;
            fn size() -> usize where Self: Wide;
        }
        impl<T> Narrow for T {
            type Word = u8;
            fn size() -> usize where T: Wide {
                size_of::<Self::Word>()
            }
        }
        <u32 as Narrow>::size() as u64 + u64::from(a)
    }
}
