//! Sums, and the least and greatest elements.

use std::cmp::Ordering;

use sarek::algorithms::{argmax, argmin, max, min, sum, sum_into};
use sarek::{Device, Result};

use crate::devices::on_each_device;
use crate::inputs::{Case, Sample, assert_same, cases};
use crate::{for_each_scalar, refusal};

const TILE_BYTES: usize = 16 << 10;

#[test]
fn a_sum_is_that_of_std() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        for mut case in cases::<T>(TILE_BYTES) {
            let values = case.draw(T::summand);
            let expected = values.iter().copied().fold([].iter().sum(), T::plus);
            let found = sum(gpu, &case.place(gpu, &values, T::ONE)?.view())?;
            assert_same(&[found], &[expected]);
        }
        Ok(())
    }
    for_each_scalar!(check);
}

#[test]
fn blocks_take_several_tiles_of_a_long_input() {
    on_each_device(|gpu| {
        let len = 2049 * TILE_BYTES / 8 + 5;
        let mut values = gpu.zeros::<u64>(len)?;
        values.fill(3)?;
        values.view_mut(len - 9..len - 7)?.fill(10)?;
        assert_eq!(sum(gpu, &values)?, 3 * len as u64 + 14);
        assert_eq!(argmax(gpu, &values)?, Some((len - 9, 10)));
        Ok(())
    });
}

#[test]
fn a_float_sum_is_accurate_and_has_the_same_bits_wherever_its_view_starts() {
    on_each_device(|gpu| {
        let values = Case::new::<f32>(100_003, 0).draw(|rng| rng.f32());
        let exact: f64 = values.iter().copied().map(f64::from).sum();
        let first = sum(gpu, &gpu.upload(&values)?)?;
        assert!(
            (f64::from(first) / exact - 1.0).abs() < 3e-7,
            "{first} is not {exact}"
        );
        for offset in 0..4 {
            let placed = Case::new::<f32>(0, offset).place(gpu, &values, 1.0)?;
            assert_same(&[sum(gpu, &placed.view())?], &[first]);
        }
        Ok(())
    });
}

#[test]
fn a_float_sum_keeps_negative_zero_infinity_and_nan() {
    on_each_device(|gpu| {
        let total = |values: &[f32]| sum(gpu, &gpu.upload(values)?);
        assert_same(&[total(&[-0.0; 5000])?, total(&[-0.0, 0.0])?], &[-0.0, 0.0]);
        assert_eq!(total(&[1.0, f32::INFINITY])?, f32::INFINITY);
        assert!(total(&[f32::INFINITY, f32::NEG_INFINITY])?.is_nan());
        assert!(total(&[1.0, f32::NAN])?.is_nan());
        Ok(())
    });
}

/// Compares both extremes with the host's. Numbers beat NaNs, and earlier elements beat equal ones.
fn check_extremes<T: Sample>(gpu: &Device, case: &Case, values: &[T]) -> Result<()> {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    let check = |found: Option<(usize, T)>, direction: fn(Ordering) -> Ordering| {
        let numbers = values.iter().enumerate().filter(|entry| !is_nan(entry.1));
        assert_eq!(found.is_none(), values.is_empty());
        if let Some((at, value)) = found {
            assert_same(&[value], &[values[at]]);
            let best = numbers.min_by(|a, b| direction(a.1.order(b.1)));
            assert_eq!(best.map(|best| best.0), (!is_nan(&value)).then_some(at));
        }
    };
    let placed = case.place(gpu, values, T::MAX)?;
    check(argmin(gpu, &placed.view())?, |order| order);
    check(argmax(gpu, &placed.view())?, Ordering::reverse);
    Ok(())
}

#[test]
fn extremes_are_the_first_of_their_kind() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        for mut case in cases::<T>(TILE_BYTES) {
            for values in [
                case.draw(T::any),
                case.draw(|rng| T::from_bits(rng.u64(..))),
            ] {
                check_extremes(gpu, &case, &values)?;
            }
        }
        let case = Case::new::<T>(3, 0);
        for pair in T::SPECIAL.windows(2) {
            check_extremes(gpu, &case, &[pair[0], pair[1], pair[0]])?;
            check_extremes(gpu, &case, &[pair[1]; 3])?;
        }
        Ok(())
    }
    for_each_scalar!(check);
}

#[test]
fn min_and_max_give_the_value_alone() {
    on_each_device(|gpu| {
        let values = gpu.upload(&[f32::NAN, 2.0, -f32::NAN, -3.0])?;
        assert_eq!(
            (min(gpu, &values)?, max(gpu, &values)?),
            (Some(-3.0), Some(2.0))
        );
        assert_eq!(min(gpu, &values.view(..0)?)?, None);
        Ok(())
    });
}

#[test]
fn a_total_has_one_element() {
    on_each_device(|gpu| {
        assert_eq!(
            refusal(sum_into::<u32>(gpu, &gpu.zeros(3)?, &mut gpu.zeros(2)?)),
            "wrong arguments for `sum_into`: `total` has 2 elements, and must have 1"
        );
        Ok(())
    });
}
