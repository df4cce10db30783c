//! Sweeps the library's source on the host.

use std::hint::black_box;

use super::cases::{cases, exact_cases};
use super::functions::Function;
use super::library::classes::{Float, width};
use super::library::{apply, powi_of};

/// Prints each function's greatest error, and fails if one is out of bounds.
fn sweep<T: Float>(count: usize) {
    let is_out_of_bounds = |function: &Function| {
        let mut worst = (0.0, 0.0, 0.0);
        for case in cases::<T>(*function, count).chain(exact_cases(*function)) {
            let error = case.error(apply(*function, case.x, case.y));
            if error > worst.0 || error.is_nan() {
                worst = (error, case.x.to_f64(), case.y.to_f64());
            }
        }
        let (error, x, y) = worst;
        println!(
            "f{} {function:?}: {error:.3} ULP at {x:e}, {y:e}",
            width::<T>()
        );
        error > function.bound() || error.is_nan()
    };
    let failed: Vec<_> = Function::ALL.into_iter().filter(is_out_of_bounds).collect();
    assert_eq!(failed, []);
}

#[test]
fn f32_is_within_bounds() {
    sweep::<f32>(10_000);
}

#[test]
fn f64_is_within_bounds() {
    sweep::<f64>(3_000);
}

#[test]
#[ignore = "takes minutes in a release build; gives the figures in docs/math.md"]
fn long_sweep() {
    sweep::<f32>(20_000_000);
    sweep::<f64>(2_000_000);
}

#[test]
fn powi_gives_the_bits_of_std() {
    for (x, n) in super::cases::integer_powers() {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        assert!(same(powi_of(x, n), x.powi(black_box(n))), "{x}^{n}");
        let x = x as f32;
        assert!(
            same(powi_of(x, n).into(), x.powi(black_box(n)).into()),
            "{x}^{n} in f32"
        );
    }
}
