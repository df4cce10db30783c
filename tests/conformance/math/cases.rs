//! Arguments for each function, what it must give for them, and how far off a result is.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};

use super::double::{Double, exponent, ldexp};
use super::functions::{Function, apply};
use super::library::classes::{Float, width};
use super::reference::{Scaled, true_value};

/// The bits of fraction, and the greatest exponent.
fn format<T>() -> (i32, i32) {
    if width::<T>() == 32 {
        (23, 127)
    } else {
        (52, 1023)
    }
}

#[derive(Clone, Copy, Debug)]
enum Expected {
    Exactly(f64),
    Near(Scaled),
}

#[derive(Clone, Copy, Debug)]
pub struct Case<T> {
    pub x: T,
    pub y: T,
    expected: Expected,
}

impl<T: Float> Case<T> {
    pub fn new(function: Function, x: f64, y: f64) -> Self {
        let (x, y) = (
            T::from_f64(x),
            T::from_f64(if function.is_binary() { y } else { 2.0 }),
        );
        let (a, b) = (x.to_f64(), y.to_f64());
        let std = apply(function, a, b);
        let is_special = |x: f64| x == 0.0 || !x.is_finite();
        let is_pole = match function {
            Function::Atanh => a.abs() == 1.0,
            Function::Ln1p => a == -1.0,
            Function::Log => b == 1.0,
            _ => false,
        };
        let mut expected = Expected::Exactly(T::from_f64(std).to_f64());
        if !(is_special(a) || is_special(b) || is_pole || std.is_nan()) {
            let value = if width::<T>() == 32 {
                (std.into(), 0)
            } else {
                true_value(function, a, b)
            };
            if !is_special(value.0.0) {
                expected = Expected::Near(value);
            }
        }
        Self { x, y, expected }
    }

    /// How far `result` is from the true value, in units in that value's last place.
    pub fn error(&self, result: T) -> f64 {
        let (result, (fraction, greatest)) = (result.to_f64(), format::<T>());
        let (value, scale) = match self.expected {
            Expected::Exactly(value) => {
                let is_same =
                    value.to_bits() == result.to_bits() || value.is_nan() && result.is_nan();
                return if is_same { 0.0 } else { f64::INFINITY };
            }
            Expected::Near(value) => value,
        };
        if result.is_nan() || result.signum() != value.0.signum() {
            return f64::INFINITY;
        }
        // The high part may have been rounded up to a power of two.
        let is_below = value.1 * value.0.signum() < 0.0;
        let binade = exponent(if is_below {
            value.0.abs().next_down()
        } else {
            value.0
        }) + scale;
        let place = binade.clamp(1 - greatest, greatest) - fraction;
        // An infinity counts as the first power of two out of range, and so does anything beyond it.
        let overflow = ldexp(value.0.signum(), greatest + 1 - place);
        let value = if binade > greatest {
            Double::from(overflow)
        } else {
            value.ldexp(scale - place)
        };
        (value
            - if result.is_infinite() {
                overflow
            } else {
                ldexp(result, -place)
            })
        .0
        .abs()
    }
}

/// Zeros, infinities, NaN and the ends of each range.
fn special_values<T: Float>() -> Vec<f64> {
    let (fraction, greatest) = format::<T>();
    let (epsilon, least) = (ldexp(1.0, -fraction), ldexp(1.0, 1 - greatest));
    let magnitudes = [
        0.0,
        least * epsilon,
        least * (1.0 - epsilon),
        least,
        0.5,
        1.0 - epsilon / 2.0,
        1.0,
        1.0 + epsilon,
        2.0,
        2.5,
        3.0,
        2.0 / epsilon - 1.0,
        2.0 / epsilon,
        ldexp(2.0 - epsilon, greatest),
        f64::INFINITY,
        f64::NAN,
    ];
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

/// Both sides of the places where an algorithm or a result changes its form.
fn thresholds<T: Float>() -> Vec<f64> {
    let (fraction, greatest) = format::<T>();
    let exponents = [
        fraction,
        greatest - 1,
        greatest + 1,
        greatest + 2,
        greatest + fraction - 1,
        greatest + fraction,
    ];
    let range_ends = exponents
        .into_iter()
        .flat_map(|n| [f64::from(n), f64::from(n) * LN_2]);
    let powers = [-54, -27, -25, -12, -1, 17, 28, 30].map(|n| ldexp(1.0, n));
    let others = [
        FRAC_1_SQRT_2,
        SQRT_2,
        SQRT_2 - 1.0,
        LN_2 / 2.0,
        FRAC_PI_4,
        FRAC_PI_2,
        PI,
        20.0,
        40.0,
    ];
    // The closest that each width comes to a multiple of pi/2.
    let closest = [
        ldexp(16_367_173.0, 72),
        ldexp(6_381_956_970_095_103.0, 797),
        252.898_208_618_164_06,
    ];
    let centres = range_ends.chain(powers).chain(others).chain(closest);
    let around = |x: f64| [-1.0, 0.0, 1.0].map(|step| x + ldexp(step, exponent(x) - fraction));
    centres.flat_map(around).flat_map(|x| [x, -x]).collect()
}

/// One argument, from one of several strata.
fn draw<T: Float>(rng: &mut fastrand::Rng) -> f64 {
    let (fraction, greatest) = format::<T>();
    let (sign, uniform) = (if rng.bool() { 1.0 } else { -1.0 }, rng.f64());
    // `f64()` leaves the lowest bits of a small number clear, and the product fills them.
    let uniform = uniform * (1.0 - rng.f64() * 1e-9);
    sign * match rng.u32(0..8) {
        0 => ldexp(1.0 + uniform, rng.i32(1 - greatest - fraction..=greatest)),
        1 => ldexp(1.0 + uniform, rng.i32(-fraction - 4..34)),
        2 | 3 => uniform,
        4 => uniform * 4.0,
        5 => {
            uniform
                * f64::from(if rng.bool() {
                    fraction
                } else {
                    greatest + fraction
                })
        }
        6 => 1.0 + ldexp(uniform - 0.5, -rng.i32(0..fraction)),
        _ => ldexp(1.0 + uniform, rng.i32(0..34)).round() * FRAC_PI_2,
    }
}

fn draw_arguments<T: Float>(function: Function, rng: &mut fastrand::Rng) -> (f64, f64) {
    use Function::*;
    let (x, y) = (T::from_f64(draw::<T>(rng)).to_f64(), draw::<T>(rng));
    let (fraction, greatest) = format::<T>();
    match function {
        _ if rng.u32(0..8) == 0 => (x, y),
        Asin | Acos | Atanh if x.abs() > 1.0 => (1.0 / x, y),
        Acosh if x.abs() < 1.0 => (1.0 / x.abs(), y),
        Ln1p if x < -1.0 => (-x, y),
        Acosh | Ln | Log2 | Log10 | Log => (x.abs(), y.abs()),
        Atan2 | Hypot => (x, x * y),
        Powf => {
            // An exponent that puts the result anywhere in range.
            let y = (2.0 * rng.f64() - 1.0) * f64::from(greatest + fraction) / x.abs().log2();
            if rng.u32(0..4) == 0 {
                (x, y.round())
            } else {
                (x.abs(), y)
            }
        }
        _ => (x, y),
    }
}

/// The hard cases, and then `count` seeded ones.
pub fn cases<T: Float>(function: Function, count: usize) -> impl Iterator<Item = Case<T>> {
    let special = special_values::<T>();
    let hard: Vec<_> = match function.is_binary() {
        true => special
            .iter()
            .flat_map(|x| special.iter().map(|y| (*x, *y)))
            .collect(),
        false => special
            .into_iter()
            .chain(thresholds::<T>())
            .map(|x| (x, x))
            .collect(),
    };
    let mut rng = fastrand::Rng::with_seed(function as u64);
    let drawn = (0..count).map(move |_| draw_arguments::<T>(function, &mut rng));
    hard.into_iter()
        .chain(drawn)
        .map(move |(x, y)| Case::new(function, x, y))
}

/// Arguments for which a programmer counts on the exact result.
pub fn exact_cases<T: Float>(function: Function) -> Vec<Case<T>> {
    let (fraction, greatest) = format::<T>();
    let fits = |n: &u64| (n >> n.trailing_zeros()) >> (fraction + 1) == 0;
    let powers = |base: u64| {
        let powers = std::iter::successors(Some(base), move |power| power.checked_mul(base));
        powers
            .take_while(fits)
            .zip(1..)
            .map(|(power, n)| (power as f64, f64::from(n)))
    };
    let twos = (1 - greatest - fraction..=greatest).map(|n| (ldexp(1.0, n), f64::from(n)));
    let bases =
        || (2..300).flat_map(|base| powers(base).map(move |(power, n)| (base as f64, n, power)));
    let triples: Vec<(f64, f64, f64)> = match function {
        Function::Exp2 => twos.map(|(power, n)| (n, 0.0, power)).collect(),
        Function::Log2 => twos.map(|(power, n)| (power, 0.0, n)).collect(),
        Function::Log10 => powers(5)
            .map(|(power, n)| (ldexp(power, n as i32), 0.0, n))
            .collect(),
        Function::Log => bases().map(|(base, n, power)| (power, base, n)).collect(),
        Function::Powf => {
            let signed = bases()
                .map(|(base, n, power)| (-base, n, if n % 2.0 == 0.0 { power } else { -power }));
            let roots = (1..300).map(f64::from).map(|root| (root * root, 0.5, root));
            signed
                .chain(roots)
                .chain(twos.map(|(power, n)| (2.0, n, power)))
                .collect()
        }
        Function::Atan => vec![(1.0, 0.0, T::from_f64(FRAC_PI_4).to_f64())],
        Function::Cbrt => (-255..256)
            .map(f64::from)
            .map(|root| (root * root * root, 0.0, root))
            .collect(),
        Function::Hypot => (2..500)
            .map(f64::from)
            .map(|n| (n * n - 1.0, 2.0 * n, n * n + 1.0))
            .collect(),
        _ => Vec::new(),
    };
    let case = |(x, y, result)| Case {
        x: T::from_f64(x),
        y: T::from_f64(y),
        expected: Expected::Exactly(result),
    };
    triples.into_iter().map(case).collect()
}

/// Arguments for `powi`.
pub fn integer_powers() -> Vec<(f64, i32)> {
    let bases = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        1.000_001,
        0.999,
        -1.1,
        0.3,
        7.7,
        f64::INFINITY,
        f64::NAN,
    ];
    let exponents = (-40..=40).chain([1000, -12_345, 1 << 20, i32::MAX, i32::MIN]);
    exponents.flat_map(|n| bases.map(|x| (x, n))).collect()
}
