//! `f16` and `bf16` give the bits that the `half` crate gives.

/// NaNs that come out of arithmetic have unspecified payloads.
fn is_same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

macro_rules! suite {
    ($module:ident, $half:ident, $from_f64:expr) => {
        mod $module {
            use half::$half;
            use sarek::prelude::*;

            use super::is_same;
            use crate::harness::on_each_device;

            #[kernel]
            fn widen(#[each] x: $half, #[each] single: &mut f32, #[each] double: &mut f64) {
                (*single, *double) = (x.to_f32(), f64::from(x));
            }

            #[kernel]
            fn narrow(#[each] single: f32, #[each] double: f64, #[each] out: &mut [$half; 3]) {
                *out = [
                    $half::from_f32(single),
                    $half::from_f64(double),
                    $half::from_f64_const(double),
                ];
            }

            #[test]
            fn every_value_widens() {
                let all: Vec<_> = (0..=u16::MAX).map($half::from_bits).collect();
                on_each_device(|device| {
                    let (mut single, mut double) =
                        (device.zeros(all.len())?, device.zeros(all.len())?);
                    widen::launch(device, &device.upload(&all)?, &mut single, &mut double)?;
                    for ((x, single), double) in
                        all.iter().zip(single.to_vec()?).zip(double.to_vec()?)
                    {
                        let is_right = double.to_bits() == x.to_f64().to_bits()
                            || double.is_nan() && x.is_nan();
                        assert!(
                            is_right && single.to_bits() == x.to_f32().to_bits(),
                            "{}: {x:#06x}",
                            device.name()
                        );
                    }
                    Ok(())
                });
            }

            #[test]
            fn every_value_and_every_tie_narrows() {
                let mut doubles = vec![
                    f64::MAX,
                    f64::MIN,
                    1e39,
                    1e5,
                    65_519.999,
                    65_520.0,
                    1e-42,
                    1e-60,
                    -5e-324,
                ];
                let mut singles: Vec<_> = doubles.iter().map(|x| *x as f32).collect();
                for bits in 0..u16::MAX {
                    let (x, next) = ($half::from_bits(bits), $half::from_bits(bits + 1));
                    let tie = (x.to_f64() + next.to_f64()) / 2.0;
                    // Offsets that an `f32` holds, and ones that it loses.
                    let offset = [1e-6, 1e-7, 1e-12][bits as usize % 3];
                    doubles.extend([x.to_f64(), tie, tie * (1.0 + offset), tie * (1.0 - offset)]);
                    singles.extend([
                        x.to_f32(),
                        tie as f32,
                        (tie as f32).next_up(),
                        (tie as f32).next_down(),
                    ]);
                }
                on_each_device(|device| {
                    let mut out = device.zeros(singles.len())?;
                    narrow::launch(
                        device,
                        &device.upload(&singles)?,
                        &device.upload(&doubles)?,
                        &mut out,
                    )?;
                    for ((&single, &double), got) in singles.iter().zip(&doubles).zip(out.to_vec()?)
                    {
                        let name = device.name();
                        assert_eq!(
                            got[0].to_bits(),
                            $half::from_f32(single).to_bits(),
                            "{name}: {single:e}"
                        );
                        assert!(
                            is_same(got[1].to_f32(), $from_f64(double).to_f32()),
                            "{name}: {double:e}"
                        );
                        assert_eq!(
                            got[2].to_bits(),
                            $half::from_f64_const(double).to_bits(),
                            "{name}: {double:e}"
                        );
                    }
                    Ok(())
                });
            }

            /// Each result but the last is one instruction for two elements, where a device has that.
            #[device]
            fn arithmetic(a: $half, b: $half) -> [$half; 6] {
                let scaled = $half::from_f32(a.to_f32() * 0.1 + b.to_f32());
                [a + b, a - b, a * b, a * b + $half::PI * a, scaled, a / b]
            }

            #[kernel]
            fn compute(
                #[each] a: [$half; 2],
                #[each] b: [$half; 2],
                #[each] out: &mut [[$half; 2]; 6],
            ) {
                let (low, high) = (arithmetic(a[0], b[0]), arithmetic(a[1], b[1]));
                *out = std::array::from_fn(|at| [low[at], high[at]]);
            }

            #[test]
            fn every_value_is_an_operand_on_each_side_of_a_pair() {
                let mut rng = fastrand::Rng::with_seed(2);
                // A partner of about the same size makes ties, cancellations and subnormals likely.
                let mut partners = |bits: u16| [bits ^ rng.u16(..) & 0x8fff, rng.u16(..)];
                let a: Vec<_> = (0..=u16::MAX).map(|x| [$half::from_bits(x); 2]).collect();
                let b: Vec<_> = (0..=u16::MAX)
                    .map(|x| partners(x).map($half::from_bits))
                    .collect();
                let expected = |side: usize| -> Vec<_> {
                    let pairs = a.iter().zip(&b);
                    pairs.map(|(a, b)| arithmetic(a[side], b[side])).collect()
                };
                let expected = [expected(0), expected(1)];
                on_each_device(|device| {
                    let mut out = device.zeros(a.len())?;
                    compute::launch(device, &device.upload(&a)?, &device.upload(&b)?, &mut out)?;
                    for (at, got) in out.to_vec()?.into_iter().enumerate() {
                        for side in 0..2 {
                            for (got, expected) in got.iter().zip(expected[side][at]) {
                                let got = got[side];
                                assert!(
                                    got.to_bits() == expected.to_bits()
                                        || got.is_nan() && expected.is_nan(),
                                    "{device}: {}, {} gave {got}, not {expected}",
                                    a[at][side],
                                    b[at][side]
                                );
                            }
                        }
                    }
                    Ok(())
                });
            }

            #[device]
            fn values(a: $half, b: $half) -> [$half; 22] {
                let (mut assigned, three) = (a, [a, b, $half::PI]);
                assigned += b;
                assigned *= &b;
                assigned -= $half::ONE;
                let (sum, product) = (
                    three.iter().sum::<$half>(),
                    three.into_iter().product::<$half>(),
                );
                let byte = b.to_le_bytes()[1];
                [
                    a + b,
                    a - b,
                    a * b,
                    a / b,
                    a % b,
                    -a,
                    &a + b,
                    a - &b,
                    &a * &b,
                    -&b,
                    assigned,
                    sum,
                    product,
                    a.min(b),
                    a.max(b),
                    a.copysign(b),
                    a.signum(),
                    a.clamp($half::NEG_ONE, $half::E),
                    $half::from(byte),
                    $half::from(byte as i8),
                    $half::default(),
                    $half::from_be_bytes(a.to_ne_bytes()),
                ]
            }

            #[device]
            fn facts(a: $half, b: $half) -> [bool; 15] {
                let (order, total) = (a.partial_cmp(&b), a.total_cmp(&b));
                [
                    a == b,
                    a != b,
                    a < b,
                    a <= b,
                    a > b,
                    a >= b,
                    order.is_none(),
                    order == Some(total),
                    total.is_lt(),
                    a.is_nan(),
                    a.is_infinite(),
                    a.is_finite(),
                    a.is_normal(),
                    a.is_sign_positive(),
                    a.is_sign_negative(),
                ]
            }

            #[kernel]
            fn operate(#[each] pair: [$half; 2], #[each] out: &mut ([$half; 22], [bool; 15])) {
                *out = (values(pair[0], pair[1]), facts(pair[0], pair[1]));
            }

            #[test]
            fn operators_and_methods_agree() {
                let edges = [
                    $half::ZERO,
                    $half::MIN_POSITIVE_SUBNORMAL,
                    $half::MIN_POSITIVE,
                    $half::ONE,
                    $half::MAX,
                    $half::INFINITY,
                    $half::NAN,
                ];
                let mut rng = fastrand::Rng::with_seed(16);
                let drawn = (0..40).map(|_| $half::from_bits(rng.u16(..0x8000)));
                let operands: Vec<_> = edges
                    .into_iter()
                    .chain(drawn)
                    .flat_map(|x| [x, -x])
                    .collect();
                let pairs: Vec<_> = operands
                    .iter()
                    .flat_map(|a| operands.iter().map(|b| [*a, *b]))
                    .collect();
                on_each_device(|device| {
                    let mut out = device.zeros(pairs.len())?;
                    operate::launch(device, &device.upload(&pairs)?, &mut out)?;
                    for (&[a, b], got) in pairs.iter().zip(out.to_vec()?) {
                        assert_eq!(got.1, facts(a, b), "{}: {a}, {b}", device.name());
                        let expected = values(a, b);
                        let mut results = got.0.iter().zip(expected);
                        let agrees =
                            results.all(|(got, expected)| is_same(got.to_f32(), expected.to_f32()));
                        assert!(
                            agrees,
                            "{}: {a}, {b} gave {:?}, not {expected:?}",
                            device.name(),
                            got.0
                        );
                    }
                    Ok(())
                });
            }

            #[device]
            fn constants() -> ([$half; 31], [i32; 7]) {
                let numbers = [
                    $half::EPSILON,
                    $half::INFINITY,
                    $half::MAX,
                    $half::MIN,
                    $half::MIN_POSITIVE,
                    $half::NAN,
                    $half::NEG_INFINITY,
                    $half::MIN_POSITIVE_SUBNORMAL,
                    $half::MAX_SUBNORMAL,
                    $half::ONE,
                    $half::ZERO,
                    $half::NEG_ZERO,
                    $half::NEG_ONE,
                    $half::E,
                    $half::PI,
                    $half::FRAC_1_PI,
                    $half::FRAC_1_SQRT_2,
                    $half::FRAC_2_PI,
                    $half::FRAC_2_SQRT_PI,
                    $half::FRAC_PI_2,
                    $half::FRAC_PI_3,
                    $half::FRAC_PI_4,
                    $half::FRAC_PI_6,
                    $half::FRAC_PI_8,
                    $half::LN_10,
                    $half::LN_2,
                    $half::LOG10_E,
                    $half::LOG10_2,
                    $half::LOG2_E,
                    $half::LOG2_10,
                    $half::SQRT_2,
                ];
                let sizes = [
                    $half::DIGITS as i32,
                    $half::MANTISSA_DIGITS as i32,
                    $half::RADIX as i32,
                    $half::MAX_10_EXP,
                    $half::MAX_EXP,
                    $half::MIN_10_EXP,
                    $half::MIN_EXP,
                ];
                (numbers, sizes)
            }

            #[kernel]
            fn list(#[each] out: &mut ([$half; 31], [i32; 7])) {
                *out = constants();
            }

            #[test]
            fn constants_agree() {
                let bits = |(numbers, sizes): ([$half; 31], [i32; 7])| {
                    (numbers.map($half::to_bits), sizes)
                };
                on_each_device(|device| {
                    let mut out = device.zeros(1)?;
                    list::launch(device, &mut out)?;
                    assert_eq!(
                        bits(out.to_vec()?[0]),
                        bits(constants()),
                        "{}",
                        device.name()
                    );
                    Ok(())
                });
            }
        }
    };
}

// What `f16::from_f64` gives on the host depends on the processor. Kernels follow x86 with F16C.
suite!(binary16, f16, |x: f64| f16::from_f32(x as f32));
suite!(bfloat16, bf16, bf16::from_f64);

agree! {
    for [(1.5f32,), (0.1,)] => fn halves_are_formatted_as_on_the_host(x: f32) -> u32 {
        let (half, brain) = (half::f16::from_f32(x), half::bf16::from_f32(x));
        panic!("{half:x} {brain:#b} {half:6.1e} {brain:o} {half:8.2} {brain:?}")
    }
}
