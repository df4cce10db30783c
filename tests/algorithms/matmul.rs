//! Matrix products, beside the host's three loops.

use fastrand::Rng;
use half::{bf16, f16};
use sarek::algorithms::{Factor, matmul};
use sarek::{Device, Number, Result};

use crate::devices::on_each_device;
use crate::refusal;

/// Empty, thin, at the edges of tiles, and whole tiles.
const SIZES: [(usize, usize, usize); 9] = [
    (0, 5, 3),
    (4, 0, 3),
    (3, 5, 0),
    (1, 1, 1),
    (1, 200, 17),
    (65, 63, 16),
    (64, 1, 33),
    (128, 256, 64),
    (129, 131, 35),
];

/// Every other case starts its views one element into their buffers, whose other elements must stay.
fn check<T: Factor + Copy>(
    gpu: &Device,
    entry: impl Fn(&mut Rng) -> T,
    mul_add: impl Fn(T, T, T::Product) -> T::Product,
) -> Result<()> {
    let random = &mut Rng::with_seed(7);
    let marker = T::Product::from_usize(77);
    for ((m, n, k), skipped) in SIZES
        .into_iter()
        .chain([SIZES[7]])
        .zip([1, 0].into_iter().cycle().take(9).chain([1]))
    {
        let [a, b] =
            [m * k, k * n].map(|len| Vec::from_iter((0..skipped + len).map(|_| entry(random))));
        let mut expected = vec![marker; skipped + m * n + 1];
        let (on_a, on_b, mut c) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.upload(&expected)?);
        let (on_a, on_b) = (on_a.view(skipped..)?, on_b.view(skipped..)?);
        matmul(
            gpu,
            (m, n, k),
            &on_a,
            &on_b,
            &mut *c.view_mut(skipped..skipped + m * n)?,
        )?;
        for at in 0..m * n {
            let term = |sum, term| {
                mul_add(
                    a[skipped + at / n * k + term],
                    b[skipped + term * n + at % n],
                    sum,
                )
            };
            expected[skipped + at] = (0..k).fold(Number::ZERO, term);
        }
        assert!(
            c.to_vec()? == expected,
            "{m} x {n} x {k} of {} on {gpu}",
            std::any::type_name::<T>()
        );
    }
    Ok(())
}

#[test]
fn integers_wrap() {
    on_each_device(|gpu| {
        check(gpu, |random| random.u32(..), |a, b, sum| a * b + sum)?;
        check(gpu, |random| random.i32(..), |a, b, sum| a * b + sum)?;
        check(gpu, |random| random.u64(..), |a, b, sum| a * b + sum)?;
        check(gpu, |random| random.i64(..), |a, b, sum| a * b + sum)?;
        check(
            gpu,
            |random| random.i8(..),
            |a, b, sum| i32::from(a) * i32::from(b) + sum,
        )
    });
}

#[test]
fn floats_add_their_terms_in_order() {
    on_each_device(|gpu| {
        check(gpu, |random| random.f32() - 0.5, f32::mul_add)?;
        check(gpu, |random| random.f64() - 0.5, f64::mul_add)
    });
}

#[test]
fn a_sum_that_underflows_keeps_its_sign() {
    on_each_device(|gpu| {
        let (a, b) = (gpu.upload(&[1e-30f32; 3])?, gpu.upload(&[-1e-30f32; 3])?);
        let mut c = gpu.zeros(1)?;
        matmul(gpu, (1, 1, 3), &a, &b, &mut c)?;
        let expected = (0..3).fold(0.0, |sum, _| 1e-30f32.mul_add(-1e-30, sum));
        assert_eq!(c.to_vec()?[0].to_bits(), expected.to_bits(), "on {gpu}");
        Ok(())
    });
}

#[test]
fn halves_are_summed_as_f32() {
    // The sums are exact in any order, and most are no `f16`.
    let entry = |random: &mut Rng| f32::from(random.i8(..)) / 4.0;
    on_each_device(|gpu| {
        check(
            gpu,
            |random| f16::from_f32(entry(random)),
            |a, b, sum| a.to_f32() * b.to_f32() + sum,
        )?;
        check(
            gpu,
            |random| bf16::from_f32(entry(random)),
            |a, b, sum| a.to_f32() * b.to_f32() + sum,
        )
    });
}

#[test]
fn a_product_can_be_recorded_before_it_is_tuned() {
    on_each_device(|gpu| {
        let (m, n, k) = (130, 130, 3);
        let mut a = gpu.zeros::<f16>(m * k)?;
        let b = gpu.upload(&vec![f16::ONE; k * n])?;
        let mut c = gpu.zeros(m * n)?;
        let graph = gpu.record(|| matmul(gpu, (m, n, k), &a, &b, &mut c))?;
        for value in [1.0, 2.5] {
            a.fill(f16::from_f32(value))?;
            graph.replay()?;
            assert!(c.to_vec()?.iter().all(|entry| *entry == 3.0 * value));
        }
        Ok(())
    });
}

#[test]
fn lengths_must_fit_the_size() {
    on_each_device(|gpu| {
        let (a, mut c) = (gpu.zeros::<f32>(6)?, gpu.zeros::<f32>(4)?);
        assert_eq!(
            refusal(matmul(gpu, (2, 3, 3), &a, &a, &mut c)),
            "wrong arguments for `matmul`: a 3 x 3 matrix has 9 elements, but `b` has 6"
        );
        assert!(
            refusal(matmul(gpu, (usize::MAX, 2, usize::MAX), &a, &a, &mut c)).contains("`a` has 6")
        );
        Ok(())
    });
}
