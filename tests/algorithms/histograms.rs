//! Histograms of bytes, and of numbers in equal bins.

use std::ops::Range;

use sarek::algorithms::{byte_histogram, histogram};
use sarek::{Device, Result};

use crate::devices::on_each_device;
use crate::inputs::{Case, Sample, assert_same, cases};
use crate::refusal;

fn tally(bins: usize, found: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    found.for_each(|bin| counts[bin] += 1);
    counts
}

#[test]
fn bytes_are_counted() {
    on_each_device(|gpu| {
        let mut counts = Case::new::<u32>(256, 1).room(gpu, 9)?;
        for mut case in cases::<u8>(16 << 10) {
            for bytes in [case.draw(|rng| rng.u8(..)), vec![255; case.len]] {
                byte_histogram(
                    gpu,
                    &case.place(gpu, &bytes, 7)?.view(),
                    &mut counts.view_mut(),
                )?;
                assert_same(
                    &counts.read()?,
                    &tally(256, bytes.into_iter().map(usize::from)),
                );
            }
        }
        Ok(())
    });
}

fn count<T: Sample>(gpu: &Device, values: &[T], range: Range<T>, bins: usize) -> Result<Vec<u32>> {
    let case = Case::new::<u32>(bins, 1);
    let values = case.place(gpu, values, range.start)?;
    let mut counts = case.room(gpu, 9)?;
    histogram(gpu, &values.view(), range, &mut counts.view_mut())?;
    counts.read()
}

#[test]
fn integers_are_binned_exactly() {
    fn check<T: Sample + Into<i128>>(gpu: &Device) -> Result<()> {
        let near = T::from_f64(-9.0)..T::from_usize(91);
        let shapes = [
            (T::MIN..T::MAX, 7),
            (near.clone(), 1),
            (T::ONE..T::MAX, 5000),
            (near, 333),
        ];
        for (mut case, (range, bins)) in cases::<T>(16 << 10).zip(shapes.into_iter().cycle()) {
            let values = case.draw(|rng| {
                if rng.bool() {
                    T::any(rng)
                } else {
                    T::from_f64(rng.i8(..).into())
                }
            });
            let (start, end) = (range.start.into(), range.end.into());
            let inside = values.iter().filter(|value| range.contains(value));
            let bin = |&value: &T| ((value.into() - start) * bins as i128 / (end - start)) as usize;
            let expected = tally(bins, inside.map(bin));
            assert_same(&count(gpu, &values, range, bins)?, &expected);
        }
        Ok(())
    }
    on_each_device(|gpu| {
        check::<u32>(gpu)?;
        check::<i32>(gpu)?;
        check::<u64>(gpu)?;
        check::<i64>(gpu)
    });
}

#[test]
fn floats_fall_on_the_right_side_of_each_edge() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        let mut values =
            Case::new::<T>(5000, 0).draw(|rng| T::from_f64(f64::from(rng.i8(..)) / 8.0));
        values.extend(T::SPECIAL);
        for (start, end) in [(-8.0, 8.0), (0.0, 5.0), (-3.0, 0.0), (-3.0, -0.0)] {
            let range = T::from_f64(start)..T::from_f64(end);
            let inside = values.iter().filter(|value| range.contains(value));
            let bins = (end - start) as usize;
            let expected = tally(
                bins,
                inside.map(|value| (value.to_f64().floor() - start) as usize),
            );
            assert_same(&count(gpu, &values, range, bins)?, &expected);
        }
        let largest = [T::ZERO, T::MAX / T::from_f64(1.1), T::MAX];
        assert_eq!(count(gpu, &largest, T::ZERO..T::MAX, 4)?, [1, 0, 0, 1]);
        Ok(())
    }
    on_each_device(|gpu| check::<f32>(gpu).and_then(|()| check::<f64>(gpu)));
}

#[test]
fn bins_must_make_sense() {
    on_each_device(|gpu| {
        let problem = |range, bins| {
            let text = refusal(count(gpu, &[1.0], range, bins));
            text.replace("wrong arguments for `histogram`: ", "")
        };
        assert_eq!(
            problem(0.0..1.0, 0),
            "`counts` is empty, so there are no bins"
        );
        assert_eq!(problem(1.0..1.0, 4), "the range 1.0..1.0 is empty");
        assert_eq!(problem(0.0..f64::NAN, 4), "the range 0.0..NaN is empty");
        assert_eq!(
            problem(0.0..f64::INFINITY, 4),
            "the width of 0.0..inf is not finite"
        );
        assert_eq!(
            refusal(byte_histogram(gpu, &gpu.zeros(1)?, &mut gpu.zeros(255)?)),
            "wrong arguments for `byte_histogram`: `counts` has 255 elements, and must have 256"
        );
        Ok(())
    });
}
