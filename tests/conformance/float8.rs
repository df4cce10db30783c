//! `f8e4m3` and `f8e5m2`, against the definitions in the OCP's FP8 specification.

use sarek::prelude::*;

use crate::harness::*;

/// What each of the 128 patterns without a sign means.
fn magnitudes(fraction: u32, bias: i32, special: fn(u32, u32) -> Option<f64>) -> Vec<f64> {
    let value = |bits: u32| {
        let (exponent, low) = (bits >> fraction, bits % (1 << fraction));
        let share = f64::from(low) / f64::from(1 << fraction);
        special(exponent, low).unwrap_or(match exponent {
            0 => 2f64.powi(1 - bias) * share,
            _ => 2f64.powi(exponent as i32 - bias) * (1.0 + share),
        })
    };
    (0..128).map(value).collect()
}

/// The pattern of the nearest finite value, and at a tie the even pattern.
fn nearest(magnitudes: &[f64], value: f32) -> u8 {
    if value.is_nan() {
        return 0x7f;
    }
    let target = f64::from(value.abs()).min(1e6);
    let finite = (0..128u8).filter(|&bits| magnitudes[bits as usize].is_finite());
    let key = |bits: &u8| ((magnitudes[*bits as usize] - target).abs(), bits % 2);
    let best = finite.min_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
    best.unwrap() | u8::from(value.is_sign_negative()) << 7
}

/// Every `f32` whose low half is zero, which includes each value and each tie, and both its neighbours.
fn inputs() -> Vec<f32> {
    let around = |high: u32| [high << 16, (high << 16) + 1, (high << 16) | 0xffff];
    (0..1 << 16).flat_map(around).map(f32::from_bits).collect()
}

macro_rules! formats {
    ($($name:ident $ty:ident: $magnitudes:expr, $constants:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn narrow(#[each] x: f32, #[each] y: &mut $ty) {
                *y = $ty::from_f32(x);
            }

            #[device]
            fn facts(x: $ty) -> (u32, u8, [bool; 5], [$ty; 7]) {
                let same = $ty::from_bits(x.to_bits());
                let tests = [x.is_nan(), x == same, x == $ty::ZERO, x < $ty::ONE, x >= $ty::MIN];
                let constants = [$ty::default(), $ty::ZERO, $ty::ONE, $ty::MAX, $ty::MIN, $ty::MIN_POSITIVE, $ty::NAN];
                (f32::from(x).to_bits(), same.to_bits(), tests, constants)
            }

            #[kernel]
            fn widen(#[each] x: $ty, #[each] y: &mut (u32, u8, [bool; 5], [$ty; 7])) {
                *y = facts(x);
            }

            let magnitudes = $magnitudes;
            let all = Vec::from_iter((0..=255).map($ty::from_bits));
            for value in &all {
                let sign = if value.to_bits() < 128 { 1.0 } else { -1.0 };
                let expected = sign * magnitudes[value.to_bits() as usize % 128];
                assert_eq!(format!("{:?}", f64::from(value.to_f32())), format!("{expected:?}"));
                assert_eq!(value.is_nan(), expected.is_nan());
            }
            assert_eq!(facts($ty::ONE).3.map($ty::to_f32)[..6], $constants);
            let inputs = inputs();
            let expected = Vec::from_iter(inputs.iter().map(|x| nearest(&magnitudes, *x)));
            let check = |found: Vec<$ty>| {
                for ((x, found), expected) in inputs.iter().zip(found).zip(&expected) {
                    assert_eq!(found.to_bits(), *expected, "for {x:e}");
                }
            };
            check(inputs.iter().copied().map($ty::from_f32).collect());
            on_each_device(|gpu| {
                let mut narrowed = gpu.zeros(inputs.len())?;
                narrow::launch(gpu, &gpu.upload(&inputs)?, &mut narrowed)?;
                check(narrowed.to_vec()?);
                agree(gpu, &all, facts, widen::launch)
            });
        }
    )*};
}

formats! {
    e4m3_follows_the_specification f8e4m3:
        magnitudes(3, 7, |exponent, low| (exponent == 15 && low == 7).then_some(f64::NAN)),
        [0.0, 0.0, 1.0, 448.0, -448.0, 1.0 / 64.0];
    e5m2_follows_the_specification f8e5m2:
        magnitudes(2, 15, |exponent, low| {
            (exponent == 31).then_some(if low == 0 { f64::INFINITY } else { f64::NAN })
        }),
        [0.0, 0.0, 1.0, 57344.0, -57344.0, 1.0 / 16384.0];
}

#[test]
fn they_are_fields_arguments_and_shared_elements() {
    #[kernel(block = 2)]
    fn swap(gain: sarek::f8e5m2, #[soa] pairs: &mut [(f8e4m3, f32)]) {
        let staged = shared::<[f8e4m3; 2]>();
        let t = thread_id().x;
        staged[t] = pairs[t].0;
        barrier();
        pairs[t].1 = staged[1 - t].to_f32() * gain.to_f32();
    }

    on_each_device(|gpu| {
        let mut pairs = gpu.upload_soa(&[1.5, -3.0].map(|x| (f8e4m3::from_f32(x), 0f32)))?;
        swap::launch(gpu, Grid::blocks(1), f8e5m2::from_f32(2.0), &mut pairs)?;
        let products = Vec::from_iter(pairs.to_vec()?.iter().map(|pair| pair.1));
        assert_eq!(products, [-6.0, 3.0]);
        Ok(())
    });
}
