//! Runs the library in kernels.

use std::hint::black_box;

use sarek::Slice;
use sarek::prelude::*;

use super::cases::{Case, cases, exact_cases, integer_powers};
use super::functions::{Function, apply};
use crate::harness::on_each_device;

#[kernel(instances(T = [f32, f64]))]
fn evaluate<T: Float>(function: Function, #[each] x: T, #[each] y: T, #[each] out: &mut T) {
    *out = apply(function, x, y);
}

#[kernel(fast_math, instances(T = [f32, f64]))]
fn approximate<T: Float>(function: Function, #[each] x: T, #[each] y: T, #[each] out: &mut T) {
    *out = apply(function, x, y);
}

type Launch<T> = fn(&Device, Function, &Slice<T>, &Slice<T>, &mut Slice<T>) -> sarek::Result<()>;

fn results<T: Float>(
    device: &Device,
    launch: Launch<T>,
    function: Function,
    cases: &[Case<T>],
) -> Vec<T> {
    let (x, y): (Vec<T>, Vec<T>) = cases.iter().map(|case| (case.x, case.y)).unzip();
    let (x, y) = (device.upload(&x).unwrap(), device.upload(&y).unwrap());
    let mut out = device.zeros(cases.len()).unwrap();
    launch(device, function, &x, &y, &mut out).unwrap();
    out.to_vec().unwrap()
}

fn check_bounds<T: Float>(launch: Launch<T>) {
    let all: [Vec<_>; Function::ALL.len()] = Function::ALL.map(|function| {
        cases::<T>(function, 4_000)
            .chain(exact_cases(function))
            .collect()
    });
    on_each_device(|device| {
        let mut failures = Vec::new();
        for (function, cases) in Function::ALL.into_iter().zip(&all) {
            let results = cases.iter().zip(results(device, launch, function, cases));
            let wrong = results.filter(|(case, result)| !(case.error(*result) <= function.bound()));
            failures.extend(
                wrong
                    .take(3)
                    .map(|(case, result)| format!("{function:?} gave {result:?} for {case:?}")),
            );
        }
        assert!(failures.is_empty(), "on {device}:\n{}", failures.join("\n"));
        Ok(())
    });
}

#[test]
fn f32_is_within_bounds() {
    check_bounds::<f32>(evaluate::launch);
}

#[test]
fn f64_is_within_bounds() {
    check_bounds::<f64>(evaluate::launch);
}

/// Errors are relative for results above 1, and otherwise absolute.
fn check_approximations<T: Float>(launch: Launch<T>, tolerance: f64) {
    for function in Function::ALL {
        // The steps keep clear of the poles of `tan`, and the whole exponents suit a negative base.
        let arguments = (-12..=12).map(|n| (f64::from(n) * 0.26 + 0.13, f64::from(2 + (n & 1))));
        let cases: Vec<_> = arguments
            .map(|(x, y)| Case::<T>::new(function, x, y))
            .collect();
        on_each_device(|device| {
            for (case, result) in cases.iter().zip(results(device, launch, function, &cases)) {
                let expected = apply(function, case.x.to_f64(), case.y.to_f64());
                let is_close =
                    (result.to_f64() - expected).abs() <= tolerance * expected.abs().max(1.0);
                assert!(
                    is_close || !expected.is_finite(),
                    "{}: {function:?} gave {result:?} for {case:?}",
                    device.name()
                );
            }
            Ok(())
        });
    }
}

#[test]
fn fast_math_stays_close() {
    // Vulkan allows `sin` an absolute error of 2^-11, and `tan` is a quotient.
    check_approximations::<f32>(approximate::launch, 5e-3);
    check_approximations::<f64>(approximate::launch, 1e-13);
}

#[test]
fn only_fast_math_on_f32_uses_the_hardware() {
    for instruction in ["sin.approx", "cos.approx", "ex2.approx", "lg2.approx"] {
        assert!(approximate::<f32>::compiled().ptx().contains(instruction));
        assert!(!approximate::<f64>::compiled().ptx().contains(instruction));
        assert!(!evaluate::<f32>::compiled().ptx().contains(instruction));
    }
}

#[device]
fn natives(x: f32) -> [f32; 6] {
    let tiny = x * 1e-40;
    [
        native_sin(x),
        native_cos(x),
        native_exp2(x),
        native_log2(x),
        native_rsqrt(x),
        tiny,
    ]
}

#[kernel]
fn call_natives(#[each] x: f32, #[each] out: &mut [f32; 6]) {
    *out = natives(x);
}

#[test]
fn native_functions_stay_close_and_leave_other_arithmetic_exact() {
    assert!(call_natives::compiled().ptx().contains("ex2.approx"));
    on_each_device(|device| {
        let (x, mut out) = ([0.3f32, 1.0, 2.5], device.zeros(3)?);
        call_natives::launch(device, &device.upload(&x)?, &mut out)?;
        for (found, expected) in out.to_vec()?.into_iter().zip(x.map(natives)) {
            let is_close = (0..5).all(|at| (found[at] - expected[at]).abs() < 1e-3);
            assert!(
                is_close && found[5] == expected[5],
                "{found:?} for {expected:?}"
            );
        }
        Ok(())
    });
}

#[kernel(fast_math)]
fn normalise(#[each] x: f32, #[each] out: &mut [f32; 2]) {
    *out = [x.sqrt().recip(), 3.0 / (x + 5.0).sqrt()];
}

#[kernel]
fn normalise_exactly(#[each] x: &mut f32) {
    *x = x.sqrt().recip();
}

#[test]
fn only_fast_math_divides_by_a_root_in_one_step() {
    let (fast, exact) = (normalise::compiled(), normalise_exactly::compiled());
    assert!(fast.ptx().contains("rsqrt.approx") && fast.glsl().contains("inversesqrt"));
    assert!(
        ["div.", "rcp.", " sqrt."]
            .iter()
            .all(|op| !fast.ptx().contains(op))
    );
    assert!(exact.ptx().contains("sqrt.rn") && exact.ptx().contains("rcp.rn"));
    on_each_device(|device| {
        let (x, mut out) = ([0.25f32, 4.0, 7.5, 1e30], device.zeros(4)?);
        normalise::launch(device, &device.upload(&x)?, &mut out)?;
        for (x, found) in x.into_iter().zip(out.to_vec()?) {
            let ratios = [found[0] * x.sqrt(), found[1] * (x + 5.0).sqrt() / 3.0];
            assert!(
                ratios.iter().all(|ratio| (ratio - 1.0).abs() < 1e-6),
                "{found:?} for {x}"
            );
        }
        Ok(())
    });
}

#[kernel]
fn others(#[each] x: f64, #[each] n: i32, #[each] out: &mut [f64; 7]) {
    let (single, (sin, cos)) = (x as f32, x.sin_cos());
    *out = [
        x.powi(n),
        single.powi(n) as f64,
        x.powi(2),
        x.powi(-3),
        x.powi(21),
        sin,
        cos,
    ];
}

#[test]
fn powi_gives_the_bits_of_std_and_sin_cos_gives_both() {
    let (x, n): (Vec<_>, Vec<_>) = integer_powers().into_iter().unzip();
    on_each_device(|device| {
        let mut out = device.zeros(x.len())?;
        others::launch(device, &device.upload(&x)?, &device.upload(&n)?, &mut out)?;
        for ((&x, &n), [powers @ .., sin, cos]) in x.iter().zip(&n).zip(out.to_vec()?) {
            let power = |n| x.powi(black_box(n));
            let expected = [
                power(n),
                (x as f32).powi(black_box(n)).into(),
                power(2),
                power(-3),
                power(21),
            ];
            assert_eq!(
                format!("{powers:?}"),
                format!("{expected:?}"),
                "{}: {x}^{n}",
                device.name()
            );
            assert!(
                Case::new(Function::Sin, x, x).error(sin) <= 2.0,
                "{}: sin({x})",
                device.name()
            );
            assert!(
                Case::new(Function::Cos, x, x).error(cos) <= 2.0,
                "{}: cos({x})",
                device.name()
            );
        }
        Ok(())
    });
}

#[kernel]
fn only_exp(x: &mut [f32]) {
    x[0] = x[0].exp();
}

#[kernel]
fn only_square(x: &mut [f32]) {
    x[0] = x[0].powi(2);
}

#[test]
fn a_kernel_embeds_only_what_it_uses() {
    let count = |ptx: &str, instruction| ptx.matches(instruction).count();
    let (exp, square) = (only_exp::compiled().ptx(), only_square::compiled().ptx());
    assert!((1..=10).contains(&count(exp, "fma.")), "{exp}");
    assert_eq!((count(exp, "table"), count(exp, "div.")), (0, 0), "{exp}");
    assert_eq!(
        (count(square, "mul.rn.f32"), count(square, "div.")),
        (1, 0),
        "{square}"
    );

    let everything = evaluate::<f32>::compiled();
    assert_ne!(count(everything.ptx(), "table"), 0);
    assert_eq!(count(everything.ptx(), ".f64"), 0);
    assert!(!everything.ir().contains("index out of bounds"));
}
