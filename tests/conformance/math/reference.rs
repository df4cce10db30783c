//! True values to about 70 bits, from Taylor series and Newton's method. It shares no constants or
//! tables with the library, so that a mistake in one shows.

use std::f64::consts::{FRAC_PI_4, LN_2, SQRT_2};
use std::sync::LazyLock;

use num_bigint::BigInt;

use super::double::{Double, exponent, ldexp};
use super::functions::Function;

/// A number and the power of two that multiplies it.
pub type Scaled = (Double, i32);

const ONE: Double = Double(1.0, 0.0);

/// Bits after the point in [`QUARTER_TURN`].
const POINT: i32 = 1300;

/// `pi / 2`, by Machin's formula.
static QUARTER_TURN: LazyLock<BigInt> = LazyLock::new(|| {
    let arccotangent = |n: i32| -> BigInt {
        let powers = std::iter::successors(Some((BigInt::from(1) << POINT) / n), |power| {
            Some(power / (-n * n))
        });
        powers
            .zip(0..POINT / 4)
            .map(|(power, k)| power / (2 * k + 1))
            .sum()
    };
    arccotangent(5) * 8 - arccotangent(239) * 2
});

static LOG_2: LazyLock<Double> = LazyLock::new(|| ln_1p(Double::from(2.0).sqrt() - 1.0) * 2.0);
static LOG_10: LazyLock<Double> = LazyLock::new(|| ln(10.0.into()));

/// The sum of `x^k / (first + k step)!` times `first!`, to `terms` terms.
fn series(x: Double, first: u32, step: u32, terms: u32) -> Double {
    (0..terms).rev().fold(ONE, |sum, k| {
        let divisor: u32 = (1..=step).map(|i| first + k * step + i).product();
        sum * x / f64::from(divisor) + 1.0
    })
}

/// For `|x|` up to a half.
fn exp_m1(x: Double) -> Double {
    x * series(x, 1, 1, 20)
}

fn exp(x: Double) -> Scaled {
    let x = if x.0.abs() < 2000.0 {
        x
    } else {
        2000f64.copysign(x.0).into()
    };
    let n = (x.0 / LN_2).round();
    (exp_m1(x - *LOG_2 * n) + 1.0, n as i32)
}

/// For `|x|` up to a half.
fn ln_1p(x: Double) -> Double {
    let guess = Double::from(x.0.ln_1p());
    guess + (x + exp_m1(-guess) * (x + 1.0))
}

fn ln(x: Double) -> Double {
    let n = exponent(x.0) + i32::from(ldexp(x.0, -exponent(x.0)) > SQRT_2);
    ln_1p(x.ldexp(-n) - 1.0) + *LOG_2 * f64::from(n)
}

fn sin_cos(x: f64) -> (Double, Double) {
    let (quarters, r) = if x.abs() < FRAC_PI_4 {
        (0, x.into())
    } else {
        let scale = exponent(x) - 52;
        let fixed = BigInt::from(ldexp(x.abs(), -scale) as u64) << (POINT + scale);
        let quarters: BigInt = (&fixed + (&*QUARTER_TURN >> 1)) / &*QUARTER_TURN;
        let rest: BigInt = (fixed - &quarters * &*QUARTER_TURN) >> (POINT - 200);
        let dropped = rest.bits() as i32 - 100;
        let top = i128::try_from(rest >> dropped).unwrap();
        let r = Double(top as f64, (top - top as f64 as i128) as f64).ldexp(dropped - 200);
        (
            i32::try_from(quarters % 4u32).unwrap() * x.signum() as i32,
            r * x.signum(),
        )
    };
    let (sin, cos) = (r * series(-r * r, 1, 2, 11), series(-r * r, 0, 2, 11));
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters as usize & 3]
}

fn atan2(y: Double, x: Double) -> Double {
    let guess = y.0.atan2(x.0);
    let (sin, cos) = sin_cos(guess);
    (y * cos - x * sin) / (x * cos + y * sin) + guess
}

/// `sinh(x)` and `cosh(x)`, and the power of two that multiplies both.
fn sinh_cosh(x: f64) -> (Double, Double, i32) {
    let (rising, n) = exp(x.abs().into());
    let falling = (ONE / rising).ldexp(-2 * n);
    ((rising - falling) * x.signum(), rising + falling, n - 1)
}

/// `ln(|x| + sqrt(x^2 + one))`.
fn area(x: f64, one: f64) -> Double {
    let a = Double::from(x.abs());
    if a.0 > 1e30 {
        ln(a) + *LOG_2
    } else {
        ln(a + (a * a + one).sqrt())
    }
}

/// The series `erf(x) = 2/sqrt(pi) e^(-x^2) x (1 + 2x^2/3 + (2x^2)^2/15 + ...)`, which cancels nothing.
fn erf(x: f64) -> Scaled {
    let x = x.clamp(-7.0, 7.0);
    let square = Double::from(x) * x;
    let sum = (1..200).rev().fold(ONE, |sum, k| {
        sum * square * 2.0 / f64::from(2 * k + 1) + 1.0
    });
    let (falling, n) = exp(-square);
    let half_root_pi = atan2(ONE, ONE).sqrt();
    let mantissa = ldexp(x, -exponent(x));
    (sum * falling * mantissa / half_root_pi, n + exponent(x))
}

/// The function's value, for finite arguments other than zero that are inside its domain.
pub fn true_value(function: Function, x: f64, y: f64) -> Scaled {
    use Function::*;
    let a = Double::from(x);
    // Both arguments, with the larger brought near 1.
    let larger = exponent(x).max(exponent(y));
    let (small_x, small_y) = (a.ldexp(-larger), Double::from(y).ldexp(-larger));
    let value = match function {
        Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh if x.abs() < 1e-10 => a,
        ExpM1 | Ln1p if x.abs() < 1e-22 => a,
        Sin => sin_cos(x).0,
        Cos => sin_cos(x).1,
        Tan => {
            let (sin, cos) = sin_cos(x);
            sin / cos
        }
        Asin => atan2(a, ((ONE - a) * (ONE + a)).sqrt()),
        Acos => atan2(((ONE - a) * (ONE + a)).sqrt(), a),
        Atan => atan2(x.clamp(-1e40, 1e40).into(), ONE),
        Atan2 if y > 0.0 && exponent(x) < larger - 100 => {
            return (a.ldexp(-exponent(x)) / small_y, exponent(x) - larger);
        }
        Atan2 => atan2(small_x, small_y),
        Sinh | Cosh | Tanh => {
            return match (function, sinh_cosh(x)) {
                (Sinh, (sinh, _, n)) => (sinh, n),
                (Cosh, (_, cosh, n)) => (cosh, n),
                (_, (sinh, cosh, _)) => (sinh / cosh, 0),
            };
        }
        Asinh => area(x, 1.0) * x.signum(),
        Acosh => area(x, -1.0),
        Atanh => (ln(ONE + a) - ln(ONE - a)) * 0.5,
        Exp => return exp(a),
        Exp2 => return exp(*LOG_2 * x.clamp(-1e4, 1e4)),
        ExpM1 if x.abs() < 0.5 => exp_m1(a),
        ExpM1 if x > 100.0 => return exp(a),
        ExpM1 => {
            let (value, n) = exp(a);
            value.ldexp(n) - 1.0
        }
        Ln => ln(a),
        Log2 => ln(a) / *LOG_2,
        Log10 => ln(a) / *LOG_10,
        Log => ln(a) / ln(y.into()),
        Ln1p if x.abs() < 0.5 => ln_1p(a),
        Ln1p => ln(a + 1.0),
        Powf => {
            let (value, n) = exp(ln(x.abs().into()) * y.clamp(-1e30, 1e30));
            return (
                if x < 0.0 && y % 2.0 != 0.0 {
                    -value
                } else {
                    value
                },
                n,
            );
        }
        Cbrt => {
            let third = exponent(x) / 3;
            let cube = a.ldexp(-3 * third);
            let root = Double::from(cube.0.cbrt());
            return (root + (cube / (root * root) - root) / 3.0, third);
        }
        Erf => return erf(x),
        Hypot => return ((small_x * small_x + small_y * small_y).sqrt(), larger),
    };
    (value, 0)
}
