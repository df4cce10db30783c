//! Running sums. The module's own test covers blocks that run out of order.

use sarek::algorithms::{exclusive_scan, inclusive_scan};
use sarek::{Device, Result};

use crate::devices::on_each_device;
use crate::inputs::{Case, Sample, assert_same, cases};
use crate::{for_each_scalar, refusal};

const TILE_BYTES: usize = 32 << 10;

/// Zero, and then each running sum.
fn running_sums<T: Sample>(values: &[T]) -> Vec<T> {
    let mut sums = vec![T::ZERO];
    for (at, value) in values.iter().enumerate() {
        sums.push(sums[at].plus(*value));
    }
    sums
}

#[test]
fn scans_are_running_sums() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        for mut case in cases::<T>(TILE_BYTES) {
            let values = case.draw(T::summand);
            let src = case.place(gpu, &values, T::ONE)?;
            let sums = running_sums(&values);
            let mut dst = case.room(gpu, T::MAX)?;
            inclusive_scan(gpu, &src.view(), &mut dst.view_mut())?;
            assert_same(&dst.read()?, &sums[1..]);
            exclusive_scan(gpu, &src.view(), &mut dst.view_mut())?;
            assert_same(&dst.read()?, &sums[..case.len]);
        }
        Ok(())
    }
    for_each_scalar!(check);
}

#[test]
fn sums_carry_from_one_group_of_tiles_to_the_next() {
    on_each_device(|gpu| {
        let values = Case::new::<u64>(515 * TILE_BYTES / 8 + 3, 0).draw(|rng| rng.u64(..));
        let mut dst = gpu.zeros(values.len())?;
        inclusive_scan(gpu, &gpu.upload(&values)?, &mut dst)?;
        assert_same(&dst.to_vec()?, &running_sums(&values)[1..]);
        Ok(())
    });
}

#[test]
fn a_float_scan_has_the_same_bits_each_time_and_for_each_prefix() {
    on_each_device(|gpu| {
        let values = Case::new::<f32>(200_000, 0).draw(|rng| rng.f32() - 0.5);
        let src = gpu.upload(&values)?;
        let scan = |len: usize| {
            let mut dst = gpu.zeros(len)?;
            inclusive_scan(gpu, &src.view(..len)?, &mut dst)?;
            dst.to_vec()
        };
        let first = scan(values.len())?;
        for len in [values.len(), values.len(), 123_457] {
            assert_same(&scan(len)?, &first[..len]);
        }
        Ok(())
    });
}

#[test]
fn a_special_float_affects_only_what_follows_it() {
    on_each_device(|gpu| {
        let src = gpu.upload(&[-0.0, 1.0, f32::INFINITY, 1.0, f32::NAN, 1.0])?;
        let mut dst = gpu.zeros(6)?;
        inclusive_scan(gpu, &src, &mut dst)?;
        assert_eq!(
            format!("{:?}", dst.to_vec()?),
            "[-0.0, 1.0, inf, inf, NaN, NaN]"
        );
        exclusive_scan(gpu, &src, &mut dst)?;
        assert_eq!(
            format!("{:?}", dst.to_vec()?),
            "[0.0, 0.0, 1.0, inf, inf, NaN]"
        );
        Ok(())
    });
}

#[test]
fn a_scan_needs_equal_lengths() {
    on_each_device(|gpu| {
        let src = gpu.zeros::<i32>(3)?;
        let mut dst = gpu.zeros(4)?;
        assert_eq!(
            refusal(inclusive_scan(gpu, &src, &mut dst)),
            "wrong arguments for `inclusive_scan`: `src` has 3 elements, but `dst` has 4"
        );
        assert!(refusal(exclusive_scan(gpu, &src, &mut dst)).contains("`exclusive_scan`"));
        Ok(())
    });
}
