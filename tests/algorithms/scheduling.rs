//! The algorithms in graphs and on streams.

use sarek::algorithms::{self, exclusive_scan, inclusive_scan, sort, sum, sum_into};
use sarek::{Error, Result};

use crate::devices::on_each_device;
use crate::inputs::{Case, assert_same};

#[test]
fn what_returns_no_value_can_be_recorded_and_replayed() {
    const SHAPE: (usize, usize) = (100, 90);
    on_each_device(|gpu| {
        let mut case = Case::new::<u32>(SHAPE.0 * SHAPE.1, 0);
        let zeros = |len| gpu.zeros::<u32>(len);
        let (mut src, mut keys, mut sums) = (zeros(case.len)?, zeros(case.len)?, zeros(case.len)?);
        let (mut total, mut halves, mut ones) = (zeros(1)?, zeros(2)?, zeros(256)?);
        let bytes = gpu.upload(&[1; 5])?;
        let graph = gpu.record(|| {
            algorithms::transpose(gpu, SHAPE, &src, &mut keys)?;
            sort(gpu, &mut keys)?;
            inclusive_scan(gpu, &keys, &mut sums)?;
            sum_into(gpu, &keys, &mut total)?;
            algorithms::histogram(gpu, &keys, 0..1000, &mut halves)?;
            algorithms::byte_histogram(gpu, &bytes, &mut ones)
        })?;
        for _ in 0..2 {
            let mut values = case.draw(|rng| rng.u32(..1000));
            src.write(&values)?;
            graph.replay()?;
            values.sort_unstable();
            assert_same(&keys.to_vec()?, &values);
            let whole = values.iter().sum();
            let low = values.partition_point(|value| *value < 500);
            assert_eq!(
                [total.to_vec()?[0], sums.to_vec()?[case.len - 1]],
                [whole; 2]
            );
            assert_eq!(halves.to_vec()?, [low as u32, (case.len - low) as u32]);
            assert_eq!(ones.to_vec()?[..3], [0, 5, 0]);
        }
        let waits = gpu.record(|| sum(gpu, &src).map(drop));
        assert!(matches!(waits, Err(Error::Recording(_))));
        Ok(())
    });
}

#[test]
fn streams_take_turns_with_one_buffer() {
    on_each_device(|gpu| {
        let (first, second) = (gpu.stream()?, gpu.stream()?);
        let mut values = gpu.upload(&Vec::from_iter((0..5000u64).rev()))?;
        let mut sums = gpu.zeros(5000)?;
        sort(&first, &mut values)?;
        exclusive_scan(&second, &values, &mut sums)?;
        assert_eq!(algorithms::max(&first, &sums)?, Some(4998 * 4999 / 2));
        Ok(())
    });
}

/// The launch window fuses independent kernels that keep coming.
#[test]
fn repeated_small_calls_keep_their_results() {
    on_each_device(|gpu| {
        let src = gpu.upload(&[1u32; 9000])?;
        let mut outputs = [gpu.zeros(1)?, gpu.zeros(1)?];
        for len in 1..40 {
            let [a, b] = &mut outputs;
            sum_into(gpu, &src.view(..len)?, a)?;
            sum_into(gpu, &src.view(len..)?, b)?;
            let found: Result<Vec<_>> = outputs.iter().map(|total| total.to_vec()).collect();
            assert_eq!(found?.concat(), [len as u32, 9000 - len as u32]);
        }
        Ok(())
    });
}
