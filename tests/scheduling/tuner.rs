//! The tuner times each candidate once for each device and class.

use std::cell::RefCell;

use sarek::prelude::*;
use sarek::{Error, Tuner};

use crate::on_each_device;

#[kernel]
fn spin(iterations: u32, #[each] y: &mut u32) {
    *y = (0..iterations).fold(iterations, |y, _| y * y + 1);
}

#[kernel]
fn greedy(#[shared] held: &mut [u32], y: &mut [u32]) {
    y[0] = held[y[1] as usize];
}

#[test]
fn the_fastest_that_the_device_accepts_runs_last_and_is_remembered() {
    let tuner = Tuner::new();
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(4096)?;
        let calls = RefCell::new(Vec::new());
        let mut launch = |at: usize| {
            calls.borrow_mut().push(at);
            match at {
                0 => greedy::launch(gpu, Grid::blocks(1), 1 << 30, &mut y),
                2 => spin::launch(gpu, 1, &mut y),
                _ => (0..10).try_for_each(|_| spin::launch(gpu, 3000, &mut y)),
            }
        };
        drop(gpu.record(|| tuner.run(gpu, 'a', 4, &mut launch).map(drop))?);
        assert_eq!(calls.take(), [0, 1]);
        for class in ['a', 'b'] {
            assert_eq!(tuner.run(gpu, class, 4, &mut launch)?, 2);
            assert!(calls.take().ends_with(&[3, 3, 2]));
            assert_eq!(
                (tuner.run(gpu, class, 4, &mut launch)?, calls.take()),
                (2, vec![2])
            );
        }
        let short_of_memory = |at| match at {
            0..3 => Err(Error::OutOfMemory { bytes: 1 }),
            _ => Ok(()),
        };
        assert_eq!(tuner.run(gpu, 'a', 4, short_of_memory)?, 3);
        let only_one_builds = |at| match (at, "tile".into(), "no".into()) {
            (1, ..) => Ok(()),
            (_, kernel, log) => Err(Error::Build { kernel, log }),
        };
        for class in ['a', 'd'] {
            assert_eq!(tuner.run(gpu, class, 4, only_one_builds)?, 1);
        }
        assert_eq!(tuner.run(gpu, 'a', 4, &mut launch)?, 2);
        assert!(matches!(
            tuner.run(gpu, 'c', 1, &mut launch),
            Err(Error::Limit { .. })
        ));
        assert_eq!(y.to_vec()?, [2; 4096]);
        Ok(())
    });
}
