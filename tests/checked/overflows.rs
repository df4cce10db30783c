//! Integer overflow, beside what std's `checked_` methods say of the same operands.

use std::num::Wrapping;
use std::ops::Add;

use sarek::prelude::*;

use crate::{is_quiet, report_on, reports};

/// A kernel with one arm for each operation, and a test of it on every pair of some values.
macro_rules! operations {
    ($test:ident $ty:ident |$a:ident, $b:ident| $($at:literal $verb:literal: $op:expr => $oracle:expr,)*) => {
        #[test]
        fn $test() {
            #[kernel(block = 1)]
            fn apply(which: u32, $a: $ty, $b: $ty, y: &mut [$ty]) {
                y[0] = match which { $($at => $op,)* _ => 0 };
            }
            let root = 1 << ($ty::BITS / 2);
            let minus_one = !0;
            let values = [0, 1, 2, $ty::BITS as $ty - 1, $ty::BITS as $ty, root - 1, root, minus_one - 1, minus_one, $ty::MAX / 2 + 1, $ty::MAX, $ty::MIN];
            for ($a, $b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {$(
                let expected: Option<$ty> = $oracle;
                let report = report_on("checked", |gpu| {
                    let mut y = gpu.zeros(1)?;
                    apply::launch(gpu, Grid::blocks(1), $at, $a, $b, &mut y)?;
                    assert_eq!(Some(y.to_vec()?[0]), expected, "{} of {} and {}", stringify!($op), $a, $b);
                    Ok(())
                });
                let message = report.as_ref().map(|report| report.rsplit(": ").next().unwrap());
                let panic = concat!("attempt to ", $verb, " with overflow");
                assert_eq!(message, expected.is_none().then_some(panic), "{} of {} and {}", stringify!($op), $a, $b);
            )*}
        }
    };
}

operations! { signed_operations i8 |a, b|
    0 "add": a + b => a.checked_add(b),
    1 "subtract": a - b => a.checked_sub(b),
    2 "multiply": a * b => a.checked_mul(b),
    3 "negate": -a => a.checked_neg(),
    4 "shift left": a << b => a.checked_shl(b as u32),
    5 "shift right": a >> b => a.checked_shr(b as u32),
    6 "negate": a.abs() => a.checked_abs(),
    7 "multiply": a.pow(b as u8 as u32) => a.checked_pow(b as u8 as u32),
    8 "add": [a, b].iter().sum() => a.checked_add(b),
    9 "multiply": [a, b].into_iter().product() => a.checked_mul(b),
    10 "add": [b].into_iter().fold(a, Add::add) => a.checked_add(b),
    11 "add": (a..).nth(b as u8 as usize).unwrap() => a.checked_add_unsigned(b as u8).filter(|it| *it < i8::MAX),
}

operations! { unsigned_operations u64 |a, b|
    0 "add": { let mut sum = a; sum += &b; sum } => a.checked_add(b),
    1 "subtract": a - b => a.checked_sub(b),
    2 "multiply": a * b => a.checked_mul(b),
    3 "shift left": a << b => a.checked_shl(b.min(64) as u32),
    4 "add": a.next_power_of_two() => a.checked_next_power_of_two(),
    5 "add": a.next_multiple_of(b.max(1)) => a.checked_next_multiple_of(b.max(1)),
}

#[device]
fn add(a: u8, b: u8) -> u8 {
    a + b // @helper
}

#[test]
fn an_overflow_that_an_optimiser_would_drop_is_found_at_its_line() {
    #[kernel(block = 1)]
    fn folded(which: u8, y: &mut [u8]) {
        let _unused = 254 + which; // @unused
        y[0] = match which {
            0 => add(200, 100),
            _ => y[0].wrapping_add(
                which - 2 + 2, // @cancelled
            ),
        };
    }
    for (which, expected) in [
        (0, "@helper: attempt to add"),
        (1, "@cancelled: attempt to subtract"),
        (2, "@unused: attempt to add"),
    ] {
        reports(
            |gpu| folded::launch(gpu, Grid::blocks(1), which, &mut gpu.zeros(1)?),
            &format!("kernel `folded` faulted at {expected} with overflow"),
        );
    }
}

#[test]
fn arithmetic_that_rust_would_skip_raises_nothing() {
    #[kernel(block = 1)]
    fn guarded(a: u32, b: u32, y: &mut [bool]) {
        assert!(a <= b, "{} too many", a - b); // @assert
        y[0] = a > 0 && (b == 0 || a - 1 < b - 1);
        y[1] = a == 0 || a - 1 < 5;
        y[2] = matches!(a, n if n > 0 && n - 1 == b);
        y[3] = b > 0 && a - 1 == 0; // @reached
    }
    let launch =
        |a, b| move |gpu: &Device| guarded::launch(gpu, Grid::blocks(1), a, b, &mut gpu.zeros(4)?);
    is_quiet(launch(0, 0));
    is_quiet(launch(1, 2));
    reports(
        launch(0, 1),
        "kernel `guarded` faulted at @reached: attempt to subtract with overflow",
    );
    reports(
        launch(3, 1),
        "kernel `guarded` faulted at @assert: 2 too many",
    );
}

#[test]
fn what_wraps_in_debug_rust_raises_nothing() {
    #[device]
    fn wrap(a: i32, b: i32) -> [i32; 12] {
        let mut wrapping = -Wrapping(a) * Wrapping(b) - Wrapping(b);
        wrapping <<= 40usize;
        [
            a.wrapping_add(b)
                .wrapping_mul(a)
                .wrapping_sub(b)
                .wrapping_shl(99),
            a.wrapping_neg() ^ a.wrapping_abs() ^ a.wrapping_pow(5),
            a.unsigned_abs() as i32 ^ a.abs_diff(b) as i32,
            a.checked_abs().or(a.checked_pow(3)).unwrap_or(-2147483648),
            a.saturating_mul(b) ^ a.saturating_abs() ^ a.overflowing_sub(b).0,
            (a as u32).checked_next_power_of_two().is_some() as i32,
            a.rotate_left(0) ^ a.midpoint(b),
            a as i8 as i32 ^ (b as f32 * 4.0) as i32,
            (i32::MAX - 2..=i32::MAX).count() as i32,
            (0..=255u8).step_by(100).fold(0, u8::max).into(),
            matches!(a, -2147483648..=-1) as i32,
            wrapping.0,
        ]
    }
    #[kernel(block = 64)]
    fn wrapped(a: i32, b: i32, y: &mut [[i32; 12]], total: &[Atomic<i32>]) {
        total[0].fetch_add(block::sum(a));
        y[thread_id().x] = wrap(a, b);
    }
    for (a, b) in [(i32::MIN, i32::MAX), (i32::MAX, i32::MIN), (-1, i32::MIN)] {
        is_quiet(|gpu| {
            let mut y = gpu.zeros(64)?;
            wrapped::launch(gpu, Grid::blocks(1), a, b, &mut y, &mut gpu.zeros(1)?)?;
            assert_eq!(y.to_vec()?[63], wrap(a, b));
            Ok(())
        });
    }
}
