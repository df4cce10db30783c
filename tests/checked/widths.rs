//! Results that depend on the width of a subgroup.

use sarek::prelude::*;

use crate::{is_quiet, report_on, reports};

const ADVICE: &str = "; take the width from `subgroup::size()`, or assert it";

#[kernel(block = 64, instances(T = [u32, f32]))]
fn warp_sums<T: Number>(x: &[T], y: &mut [T]) {
    let mut sum = x[thread_id().x];
    for distance in [16, 8, 4, 2, 1] {
        sum += subgroup::shuffle_down(sum, distance); // @shuffle
    }
    if thread_id().x.is_multiple_of(32) {
        y[thread_id().x / 32] = sum;
    }
}

#[test]
fn a_kernel_that_assumes_32_is_found_out() {
    let start = "kernel `warp_sums` faulted at @shuffle: the result depends on the subgroup width";
    reports(
        |gpu| {
            warp_sums::launch(
                gpu,
                Grid::blocks(1),
                &gpu.upload(&Vec::from_iter(0..64u32))?,
                &mut gpu.zeros(2)?,
            )
        },
        &format!(
            "{start}: `y[0]` has 496 with subgroups of 32, and 48 with subgroups of 4{ADVICE}"
        ),
    );
    let floats = |gpu: &Device| {
        let x = gpu.upload(&Vec::from_iter((0..64u8).map(f32::from)))?;
        warp_sums::launch(gpu, Grid::blocks(1), &x, &mut gpu.zeros(2)?)
    };
    reports(
        floats,
        &format!(
            "{start}: `y[0]` has 496.0 with subgroups of 32, and 48.0 with subgroups of 4{ADVICE}"
        ),
    );
    assert_eq!(report_on("checked:4", floats), None);
}

#[test]
fn a_ballot_may_need_64_bits() {
    #[kernel(block = 64)]
    fn count(total: &[Atomic<u32>]) {
        let votes = subgroup::ballot(true) as u32; // @ballot
        if subgroup::lane() == 0 {
            total[0].fetch_add(votes.count_ones());
        }
    }
    reports(
        |gpu| count::launch(gpu, Grid::blocks(1), &mut gpu.zeros(1)?),
        &format!(
            "kernel `count` faulted at @ballot: the result depends on the subgroup width: \
             `total[0]` has 64 with subgroups of 32, and 32 with subgroups of 64{ADVICE}"
        ),
    );
}

#[test]
fn a_fault_or_an_endless_loop_at_another_width_is_an_error() {
    #[kernel(block = 32)]
    fn narrow(spins: bool, y: &mut [u32]) {
        while spins && subgroup::sum(1u32) < 32 {} // @first
        if subgroup::lane() == 0 {
            y[subgroup::id()] = 1; // @store
        }
    }
    let start = "kernel `narrow` faulted at @first: the result depends on the subgroup width";
    reports(
        |gpu| narrow::launch(gpu, Grid::blocks(1), false, &mut gpu.zeros(1)?),
        &format!(
            "{start}: it ends well with subgroups of 32, and with subgroups of 4 faults at @store: \
             index out of bounds: the len is 1 but the index is 1{ADVICE}"
        ),
    );
    reports(
        |gpu| narrow::launch(gpu, Grid::blocks(1), true, &mut gpu.zeros(1)?),
        &format!("{start}: it ends with subgroups of 32, and not with subgroups of 4{ADVICE}"),
    );
}

#[test]
fn a_kernel_may_fit_itself_to_the_width_of_each_device() {
    #[kernel(block = 64)]
    fn asks(y: &mut [usize]) {
        y[thread_id().x / subgroup::size() * subgroup::size() + subgroup::lane()] =
            subgroup::sum(1);
    }
    #[kernel(block = 64)]
    fn is_told(width: usize, y: &mut [usize]) {
        let sum = subgroup::sum(1);
        if subgroup::lane() == 0 {
            y[thread_id().x / width] = sum;
        }
    }
    for (at, width) in [32, 4, 8, 16, 32, 64].into_iter().enumerate() {
        let report = report_on(&format!("checked:{at}"), |gpu| {
            assert_eq!(gpu.info().subgroup_size.threads as usize, width);
            let mut all = gpu.zeros(64)?;
            let mut few = gpu.zeros(64 / width)?;
            asks::launch(gpu, Grid::blocks(1), &mut all)?;
            is_told::launch(gpu, Grid::blocks(1), width, &mut few)?;
            assert_eq!(
                (all.to_vec()?, few.to_vec()?),
                (vec![width; 64], vec![width; 64 / width])
            );
            Ok(())
        });
        assert_eq!(report, None);
    }
}

#[test]
fn rounding_and_the_order_of_atomics_may_differ() {
    #[kernel(block = 128)]
    fn gather(
        x: &[f32],
        total: &[Atomic<f32>],
        bits: &mut [u32],
        next: &[Atomic<u32>],
        order: &mut [usize],
    ) {
        let t = thread_id().x;
        let mut first = 0;
        let part = subgroup::sum(x[t]);
        let whole = block::sum(x[t]);
        bits[t] = whole.to_bits();
        let takers = subgroup::sum(1u32);
        if subgroup::lane() == 0 {
            total[0].fetch_add(part);
            first = next[0].fetch_add(takers);
        }
        order[(subgroup::shuffle(first, 0) + takers - 1) as usize - subgroup::lane()] = t;
    }
    // The halves cancel, so that nothing is left but what rounding adds.
    let half = (1..=64).map(|at| (at as f32).sqrt() * 1e3);
    let x = Vec::from_iter(half.clone().chain(half.rev().map(|it| -it)));
    let mut seen = Vec::new();
    for name in ["checked", "checked:1"] {
        let report = report_on(name, |gpu| {
            let mut total = gpu.zeros(1)?;
            let mut bits = gpu.zeros(128)?;
            let x = gpu.upload(&x)?;
            let mut next = gpu.zeros(1)?;
            let mut order = gpu.zeros(128)?;
            gather::launch(
                gpu,
                Grid::blocks(1),
                &x,
                &mut total,
                &mut bits,
                &mut next,
                &mut order,
            )?;
            seen.push((total.to_vec()?[0], bits.to_vec()?[0], order.to_vec()?));
            Ok(())
        });
        assert_eq!(report, None);
    }
    let a = &seen[0];
    let b = &seen[1];
    assert!(a.0 != b.0 && a.1 != b.1 && a.2 != b.2, "{seen:?}");
}

#[test]
fn only_the_first_run_leaves_results() {
    #[kernel(block = 64)]
    fn tally(total: &[Atomic<u32>]) {
        let sum = subgroup::sum(2u32);
        if subgroup::lane() == 0 {
            total[0].fetch_add(sum);
        }
    }
    is_quiet(|gpu| {
        let mut total = gpu.upload(&[5])?;
        tally::launch(gpu, Grid::blocks(2), &mut total)?;
        assert_eq!(total.to_vec()?, [261]);
        Ok(())
    });
}
