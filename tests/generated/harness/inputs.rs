//! Arguments for generated functions: small numbers, edge values and random bits.

use sarek_core::testing::Rng;

const EDGES: [f64; 14] = [
    0.0,
    0.5,
    1.0,
    1.5,
    2.5,
    127.5,
    256.0,
    65536.0,
    2147483648.0,
    4294967296.0,
    9223372036854775808.0,
    3.0e38,
    f64::INFINITY,
    f64::NAN,
];

/// The bits of a value of the number type that is called `ty`.
pub fn argument(rng: &mut Rng, ty: &str) -> u64 {
    match ty {
        "f32" => (float(rng, 30, 1e-40) as f32).to_bits().into(),
        "f64" => float(rng, 70, 1e-310).to_bits(),
        _ => int(rng, ty[1..].parse().unwrap_or(64)),
    }
}

fn int(rng: &mut Rng, bits: usize) -> u64 {
    let small = rng.below(8) as u64;
    match rng.below(8) {
        0..=2 => small,
        3 => !(small / 2),
        4 => (1 << (bits - 1)) - small % 2,
        5 => (1 << rng.below(bits)) - small % 2,
        _ => rng.bits(),
    }
}

/// Most are within `scale` powers of two of 1.
fn float(rng: &mut Rng, scale: usize, subnormal: f64) -> f64 {
    let magnitude = match rng.below(40) {
        0 => subnormal,
        1..=12 => rng.pick(&EDGES),
        13..=24 => rng.below(40) as f64 / 4.0,
        _ => {
            f64::from_bits(((1023 - scale + rng.below(2 * scale)) as u64) << 52 | rng.bits() >> 12)
        }
    };
    if rng.one_in(3) && !magnitude.is_nan() {
        -magnitude
    } else {
        magnitude
    }
}
