//! Faults in many threads, many times, and in loops that nothing else would end.

use sarek::prelude::*;
use sarek::{Error, Result};

use crate::harness::{assert_usable, on_each_device};

#[track_caller]
fn expect_fault(gpu: &Device, ending: &str) -> Result<()> {
    let error = gpu.sync().unwrap_err();
    let is_expected = error.to_string().ends_with(ending);
    assert!(
        matches!(error, Error::Fault { .. }) && is_expected,
        "{error}"
    );
    assert_usable(gpu)
}

#[test]
fn a_walk_that_leaves_its_list_ends() {
    // A thread that read zero in place of the missing node would go round for ever.
    #[kernel]
    fn walk(links: &[usize], #[each] steps: &mut u32) {
        let mut at = 0;
        while at != usize::MAX {
            at = links[at];
            *steps += 1;
        }
    }
    on_each_device(|gpu| {
        walk::launch(gpu, &gpu.upload(&[2, 7, 1])?, &mut gpu.zeros(100_000)?)?;
        expect_fault(gpu, "the len is 3 but the index is 7")
    });
}

#[test]
fn a_counted_loop_that_is_too_long_to_finish_ends() {
    #[kernel(block = 64)]
    fn plain(iterations: usize, y: &mut [u32]) {
        for i in 0..iterations {
            y[i * 64 + thread_id().x] += 1;
        }
    }
    #[kernel(block = 64)]
    fn with_barriers(iterations: usize, y: &mut [u32]) {
        for i in 0..iterations {
            if thread_id().x == 37 {
                y[2 * i + 1] += 1;
            }
            barrier();
        }
    }
    #[kernel(block = 64)]
    fn nested(iterations: u32, y: &mut [u32]) {
        for i in 0..iterations {
            for j in 0..iterations {
                if thread_id().x == 37 {
                    y[(i + j) as usize] += 1;
                }
                barrier();
            }
        }
    }
    on_each_device(|gpu| {
        let block = Grid::blocks(1);
        let mut y = gpu.zeros(127)?;
        plain::launch(gpu, block, usize::MAX, &mut y)?;
        assert!(matches!(gpu.sync(), Err(Error::Fault { .. })));
        with_barriers::launch(gpu, block, usize::MAX, &mut y)?;
        expect_fault(gpu, "the len is 127 but the index is 127")?;
        nested::launch(gpu, block, u32::MAX, &mut y)?;
        expect_fault(gpu, "the len is 127 but the index is 127")
    });
}

#[test]
fn a_vote_that_waits_for_a_faulted_thread_ends() {
    #[kernel(block = 96)]
    fn in_a_block(x: &[u32], y: &mut [u32]) {
        let mut left = 5;
        while block::any(left > 0) {
            left = x[thread_id().x].min(left);
        }
        y[global_id().x] = block::sum(left);
    }
    #[kernel(block = 96)]
    fn in_a_subgroup(x: &[u32], y: &mut [u32]) {
        let mut left = 5;
        while subgroup::sum(left) > 0 {
            left = x[thread_id().x].min(left);
        }
        barrier();
        y[global_id().x] = left;
    }
    on_each_device(|gpu| {
        let grid = Grid::blocks(500);
        let x = gpu.zeros(95)?;
        let mut y = gpu.zeros(96 * 500)?;
        in_a_block::launch(gpu, grid, &x, &mut y)?;
        expect_fault(gpu, "the len is 95 but the index is 95")?;
        in_a_subgroup::launch(gpu, grid, &x, &mut y)?;
        expect_fault(gpu, "the len is 95 but the index is 95")
    });
}

#[kernel]
fn refuse(round: usize, #[each] y: &mut usize) {
    let i = global_id().x;
    assert!(*y > 0, "{} {} {}", round, i, round + 2 * i);
}

/// The numbers in the next fault's message.
fn numbers(gpu: &Device) -> Vec<usize> {
    let Err(Error::Fault { message, .. }) = gpu.sync() else {
        panic!("a fault was expected");
    };
    message.split(' ').map(|n| n.parse().unwrap()).collect()
}

#[test]
fn when_every_thread_faults_the_report_is_one_threads() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1 << 14)?;
        for round in 0..100 {
            refuse::launch(gpu, round, &mut y)?;
            let said = numbers(gpu);
            assert_eq!(said, [round, said[1], round + 2 * said[1]]);
        }
        Ok(())
    });
}

#[test]
fn a_thousand_queued_faults_are_reported_as_the_first() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1)?;
        (7..1007).try_for_each(|round| refuse::launch(gpu, round, &mut y))?;
        assert_eq!(numbers(gpu), [7, 0, 7]);
        gpu.sync()
    });
}
