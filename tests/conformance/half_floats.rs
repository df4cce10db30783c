//! `f16` and `bf16` in code that is generic over `Float` and `Number`.

// A glob's `f16` is ambiguous with Rust's unstable primitive type in a `use`, but not in a type.
use half::*;
use sarek::prelude::*;

use crate::harness::on_each_device;

/// Results that are exact in `f32`, and so have the host's bits.
#[device]
fn exact<T: Float>(a: T, b: T) -> [T; 30] {
    let flags = [
        a.is_nan(),
        a.is_finite(),
        a.is_infinite(),
        a.is_sign_negative(),
        a.is_sign_positive(),
        a < b,
        a == b,
    ];
    let flags = flags.iter().fold(0, |all, &flag| 2 * all + u8::from(flag));
    let mut assigned = a;
    assigned *= b;
    assigned -= T::ONE;
    [
        a + b * a,
        -a / b,
        a % b,
        assigned,
        a.abs(),
        a.sqrt(),
        a.floor() + b.ceil(),
        a.trunc(),
        a.round(),
        a.round_ties_even(),
        a.fract(),
        a.recip(),
        a.signum(),
        a.to_degrees() - b.to_radians(),
        a.copysign(b),
        a.min(b) + T::ZERO,
        Float::max(a, b) + T::default(),
        a.clamp(T::MIN_POSITIVE, T::MAX),
        a.mul_add(b, T::EPSILON),
        a.div_euclid(b),
        a.rem_euclid(b),
        a.powi(2),
        T::from(flags),
        T::from(-3i8) * T::from_f32(0.1) + T::from_f64(b.to_f64()),
        T::from_usize(a.to_usize() / size_of::<T>()),
        [a, b, T::ONE].iter().sum(),
        [a, b].into_iter().product(),
        T::MIN.max(T::NEG_INFINITY),
        T::INFINITY,
        T::NAN,
    ]
}

#[device]
fn transcendental<T: Float>(a: T, b: T) -> [T; 26] {
    let (sin, cos) = a.sin_cos();
    [
        sin,
        cos,
        a.sin(),
        a.cos(),
        a.tan(),
        a.asin(),
        a.acos(),
        a.atan(),
        a.sinh(),
        a.cosh(),
        a.tanh(),
        a.asinh(),
        a.acosh(),
        a.atanh(),
        a.exp(),
        a.exp2(),
        a.exp_m1(),
        a.ln(),
        a.log2(),
        a.log10(),
        a.ln_1p(),
        a.cbrt(),
        a.atan2(b).hypot(T::ZERO),
        a.log(b),
        a.powf(b),
        erf(a),
    ]
}

#[kernel(instances(T = [f16, bf16]))]
fn apply<T: Float>(#[each] pair: [T; 2], #[each] out: &mut ([T; 30], [T; 26])) {
    *out = (exact(pair[0], pair[1]), transcendental(pair[0], pair[1]));
}

macro_rules! members_agree {
    ($($name:ident: $half:ident,)*) => {$(
        #[test]
        fn $name() {
            let numbers = [0.0, -0.0, 6e-8, 0.3, -0.75, 1.0, 2.5, -3.5, 11.0, 6e4, f32::INFINITY, f32::NAN];
            let numbers = numbers.map($half::from_f32);
            let pairs = Vec::from_iter(numbers.iter().flat_map(|a| numbers.map(|b| [*a, b])));
            let agree = |got: &[$half], expected: &[$half], places: u16| {
                got.iter().zip(expected).all(|(a, b)| {
                    a.to_bits().abs_diff(b.to_bits()) <= places || a.is_nan() && b.is_nan()
                })
            };
            on_each_device(|device| {
                let mut out = device.zeros(pairs.len())?;
                apply::<$half>::launch(device, &device.upload(&pairs)?, &mut out)?;
                for (&[a, b], got) in pairs.iter().zip(out.to_vec()?) {
                    let expected = (exact(a, b), transcendental(a, b));
                    assert!(
                        agree(&got.0, &expected.0, 0) && agree(&got.1, &expected.1, 1),
                        "{device}: {a}, {b} gave {got:?}, not {expected:?}"
                    );
                }
                Ok(())
            });
        }
    )*};
}

members_agree! {
    f16_has_every_member: f16,
    bf16_has_every_member: bf16,
}

agree! {
    for [(2.25f32,), (-0.1,)] => fn a_half_has_the_traits_members_beside_its_own(x: f32) -> ([f16; 4], bf16, usize) {
        let (half, brain) = (f16::from_f32(x), <bf16 as Number>::from_f32(x));
        let halves = [half.abs().sqrt(), half.max(f16::ONE), f16::floor(half), <f16 as Float>::EPSILON];
        (halves, Float::min(brain, <bf16 as Number>::ZERO).recip(), half.to_usize())
    }
}

#[kernel(block = 64)]
fn fold(x: &[f16], out: &mut [[f16; 5]]) {
    let (t, own) = (thread_id().x, x[thread_id().x]);
    out[t] = [
        block::sum(own),
        block::min(own),
        block::max(own),
        block::inclusive_sum(own),
        block::exclusive_sum(own),
    ];
}

#[test]
fn a_block_folds_halves() {
    // Every partial sum is a small integer, so their order does not matter.
    let x = Vec::from_iter((0..64).map(|i| f16::from(i % 7 - 2i8)));
    let sum = |end: usize| x[..end].iter().sum::<f16>();
    let expected = |t| [sum(64), f16::from(-2i8), f16::from(4i8), sum(t + 1), sum(t)];
    on_each_device(|device| {
        let mut out = device.zeros(64)?;
        fold::launch(device, Grid::blocks(1), &device.upload(&x)?, &mut out)?;
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((0..64).map(expected)),
            "{device}"
        );
        Ok(())
    });
}
