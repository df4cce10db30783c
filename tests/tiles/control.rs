//! Products inside loops and branches, and beside faults.

use half::f16;
use sarek::prelude::*;
use sarek::{Error, Result};

use crate::devices::on_each_device;
use crate::matrix::Placement::{Columns, Rows};
use crate::matrix::{Matrix, Placed};

/// Factors of small integers, whose sums are exact in any order.
fn factors([m, n, k]: [usize; 3]) -> [Matrix; 2] {
    let small = |shape, seed| Matrix::random::<f32>(shape, seed).map(|it| (it * 3.0).round());
    [small([m, k], 1), small([k, n], 2)]
}

fn multiply(
    gpu: &Device,
    [a, b]: &[Matrix; 2],
    launch: impl FnOnce(Array<f16, 2>, Array<f16, 2>, ArrayMut<f32, 2>) -> Result<()>,
) -> Result<Matrix> {
    let c = Placed::output(gpu, [a.shape[0], b.shape[1]], Rows)?;
    let (a, b) = (a.upload(gpu, Rows)?, b.upload(gpu, Columns)?);
    c.after(|c| launch(a.array(), b.array(), c))
}

/// Each block takes tiles in turn, and passes over those above the diagonal.
#[kernel(block = 128)]
fn persistent(a: Array<f16, 2>, b: Array<f16, 2>, mut c: ArrayMut<f32, 2>) {
    let across = c.extent(1).div_ceil(32);
    for tile in (block_id().x..across * c.extent(0).div_ceil(64)).step_by(grid_dim().x) {
        let (row, column) = (tile / across * 64, tile % across * 32);
        let mut sum = Tile::<f32, 64, 32>::zeros();
        if column > row {
            c.store([row, column], sum);
            continue;
        }
        for k in (0..a.extent(1)).step_by(64) {
            sum.add_product(a.tile::<64, 64>([row, k]), b.tile([k, column]));
        }
        c.store([row, column], sum);
    }
}

#[test]
fn a_block_loops_over_many_tiles() {
    let factors = factors([200, 150, 170]);
    let all = factors[0].times(&factors[1]);
    let kept = |i, j| {
        if j - j % 32 > i - i % 64 {
            0.0
        } else {
            all.at(i, j)
        }
    };
    let expected = Matrix::from_fn(all.shape, kept);
    on_each_device(|gpu| {
        for blocks in [1, 3, 32] {
            let grid = Grid::blocks(blocks);
            let found = multiply(gpu, &factors, |a, b, c| {
                persistent::launch(gpu, grid, a, b, c)
            })?;
            found.assert_is(&expected, &format!("{blocks} blocks"));
        }
        Ok(())
    });
}

/// `c = a * b * b`, by way of `between`, and then `c += c` in place.
#[kernel(block = 128)]
fn chained(
    a: Array<f16, 2>,
    b: Array<f16, 2>,
    mut between: ArrayMut<f16, 2>,
    mut c: ArrayMut<f32, 2>,
) {
    let right = b.tile::<32, 32>([0, 0]);
    let first = Tile::<f32, 64, 32>::product(a.tile([0, 0]), right);
    between.store([0, 0], first.cast::<f16>());
    barrier();
    let second = Tile::<f32, 64, 32>::product(between.tile([0, 0]), right);
    c.store([0, 0], second);
    c.store([0, 0], c.tile([0, 0]).load() + second);
}

#[test]
fn a_product_reads_what_the_block_has_stored() {
    let factors = factors([61, 32, 32]);
    let first = factors[0].times(&factors[1]);
    let expected = first.times(&factors[1]).map(|entry| 2.0 * entry);
    on_each_device(|gpu| {
        let between = Placed::output(gpu, first.shape, Rows)?.after(|between| {
            let found = multiply(gpu, &factors, |a, b, c| {
                chained::launch(gpu, Grid::blocks(1), a, b, between, c)
            })?;
            found.assert_is(&expected, "the second product");
            Ok(())
        })?;
        between.assert_is(&first, "the first product");
        Ok(())
    });
}

/// Stops adding once an entry has reached `limit`.
#[kernel(block = 128)]
fn until_large(limit: f32, a: Array<f16, 2>, b: Array<f16, 2>, mut c: ArrayMut<f32, 2>) {
    let mut sum = Tile::<f32, 64, 32>::zeros();
    for k in (0..a.extent(1)).step_by(32) {
        sum.add_product(a.tile::<64, 32>([0, k]), b.tile([k, 0]));
        if sum.reduce(f32::max) >= limit {
            break;
        }
    }
    c.store([0, 0], sum);
}

#[test]
fn a_loop_ends_on_the_values_of_a_tile() {
    let factors = factors([64, 32, 640]);
    let [a, b] = &factors;
    let up_to = |end| Matrix::from_fn(a.shape, |i, k| if k < end { a.at(i, k) } else { 0.0 });
    let partial_sums = Vec::from_iter((1..=20).map(|steps| up_to(32 * steps).times(b)));
    on_each_device(|gpu| {
        for limit in [0.0, 150.0, 1e9] {
            let reaches = |sum: &&Matrix| (0..64 * 32).any(|at| sum.at(at / 32, at % 32) >= limit);
            let expected = partial_sums
                .iter()
                .find(reaches)
                .unwrap_or(&partial_sums[19]);
            let found = multiply(gpu, &factors, |a, b, c| {
                until_large::launch(gpu, Grid::blocks(1), limit as f32, a, b, c)
            })?;
            found.assert_is(expected, &format!("up to {limit}"));
        }
        Ok(())
    });
}

/// In block 1, the threads in `culprits` fail at step `bad_step`. Every block fails where `starts`,
/// which says where each step reads, ends too soon.
#[kernel(block = 128)]
fn failing(
    culprits: (usize, usize),
    bad_step: usize,
    starts: &[u32],
    a: Array<f16, 2>,
    b: Array<f16, 2>,
    mut c: ArrayMut<f32, 2>,
) {
    let row = block_id().x * 64;
    let is_culprit = block_id().x == 1 && (culprits.0..culprits.1).contains(&thread_id().x);
    let mut sum = Tile::<f32, 64, 32>::zeros();
    for first in (0..a.extent(1)).step_by(64) {
        let step = first / 64;
        assert!(!is_culprit || step != bad_step, "failed at step {step}");
        let k = starts[step] as usize;
        sum.add_product(a.tile::<64, 64>([row, k]), b.tile([k, 0]));
    }
    c.store([row, 0], sum);
}

#[test]
fn a_fault_in_the_middle_of_a_product_loop_ends_the_launch() {
    let factors = factors([192, 32, 64 * 20]);
    let expected = factors[0].times(&factors[1]);
    let past_the_end = "index out of bounds: the len is 9 but the index is 9";
    let cases = [
        ((37, 38), 7, 20, "failed at step 7"),
        ((0, 1), 0, 20, "failed at step 0"),
        ((0, 128), 7, 20, "failed at step 7"),
        ((96, 128), 19, 20, "failed at step 19"),
        ((0, 0), 0, 9, past_the_end),
    ];
    on_each_device(|gpu| {
        let run = |culprits: (usize, usize), bad_step: usize, steps: u32| {
            let starts = gpu.upload(&Vec::from_iter((0..steps).map(|step| step * 64)))?;
            multiply(gpu, &factors, |a, b, c| {
                failing::launch(gpu, Grid::blocks(3), culprits, bad_step, &starts, a, b, c)
            })
        };
        for (culprits, bad_step, steps, wanted) in cases {
            match run(culprits, bad_step, steps) {
                Err(Error::Fault { message, .. }) => assert_eq!(message, wanted),
                other => panic!("{culprits:?} gave {:?}", other.map(|_| "no fault")),
            }
            run((0, 0), 0, 20)?.assert_is(&expected, "after a fault");
        }
        Ok(())
    });
}

#[kernel(block = 32)]
fn quotients(x: Array<i32, 2>, mut y: ArrayMut<i32, 2>) {
    let quotients = x.tile::<16, 16>([0, 0]).load_or(1).map(|x| 60 / x);
    y.store([0, 0], quotients.reduce_columns(|a, b| a + b));
}

#[test]
fn a_closure_faults_for_one_entry() {
    on_each_device(|gpu| {
        let run = |entries: [i32; 4]| {
            let (x, mut y) = (gpu.upload(&entries)?, gpu.zeros::<i32>(2)?);
            let (x, sums) = (Array::new(&x, [2, 2])?, ArrayMut::new(&mut y, [1, 2])?);
            quotients::launch(gpu, Grid::blocks(1), x, sums)?;
            y.to_vec()
        };
        assert_eq!(run([2, 3, 4, 5])?, [30 + 15 + 14 * 60, 20 + 12 + 14 * 60]);
        let Err(Error::Fault { message, .. }) = run([2, 3, 4, 0]) else {
            panic!("the division did not fault");
        };
        assert_eq!(message, "attempt to divide by zero");
        Ok(())
    });
}

/// `c = 2 * a * b * bᵀ`, with `a` held throughout a loop that needs many registers. Each thread has a check of
/// its own.
#[kernel(block = 256)]
fn there_and_back(limit: usize, a: Array<f16, 2>, b: Array<f16, 2>, mut c: ArrayMut<f32, 2>) {
    assert!(thread_id().x < limit);
    let doubled = a
        .tile::<128, 128>([0, 0])
        .load()
        .map(|entry| f16::from_f32(2.0 * entry.to_f32()));
    let mut sum = Tile::<f32, 128, 128>::zeros();
    for column in (0..b.extent(1)).step_by(128) {
        let strip = b.tile::<128, 128>([0, column]);
        let there = Tile::<f32, 128, 128>::product(doubled, strip);
        sum.add_product(there.cast::<f16>(), strip.t());
    }
    c.store([0, 0], sum);
}

#[test]
fn a_held_factor_lasts_through_a_loop() {
    on_each_device(|gpu| {
        let [a, b] = factors([24, 264, 16]);
        let expected = a.times(&b).times(&b.t()).map(|entry| 2.0 * entry);
        let c = Placed::output(gpu, [24, 16], Rows)?;
        let (a, b) = (a.upload(gpu, Rows)?, b.upload(gpu, Rows)?);
        let c = c.after(|c| {
            there_and_back::launch(gpu, Grid::blocks(1), 256, a.array(), b.array(), c)
        })?;
        c.assert_is(&expected, gpu.name());
        Ok(())
    });
}

#[device]
#[derive(Clone, Copy)]
enum Mode {
    Keep,
    Double,
    Square,
}

#[device]
fn switched(x: f32, negates: bool, mode: Mode, shift: Option<f32>, gain: f32) -> f32 {
    let x = match mode {
        Mode::Keep => x,
        Mode::Double => x + x,
        Mode::Square => x * x,
    };
    let x = if negates { -x } else { x } + shift.unwrap_or(0.5);
    if gain == 1.0 {
        9.0 - x
    } else if gain != 0.0 {
        x * gain.min(4.0)
    } else {
        x
    }
}

#[kernel(block = 32)]
fn switch(negates: bool, mode: Mode, shift: Option<f32>, gain: f32, mut x: ArrayMut<f32, 2>) {
    let tile = x.tile::<16, 16>([0, 0]).load();
    x.store(
        [0, 0],
        tile.map(|x| switched(x, negates, mode, shift, gain)),
    );
}

/// There are 36 settings, which is more than get a variant.
#[test]
fn each_setting_of_the_switches_has_its_own_result() {
    on_each_device(|gpu| {
        for nth in 0..48 {
            let (negates, shift) = (nth % 2 == 1, (nth / 2 % 2 == 1).then_some(7.0));
            let mode = [Mode::Keep, Mode::Double, Mode::Square][nth / 4 % 3];
            let gain = [-0.0, 1.0, f32::NAN, 2.0][nth / 12];
            let mut x = gpu.upload(&[3.0f32])?;
            let array = ArrayMut::new(&mut x, [1, 1])?;
            switch::launch(gpu, Grid::blocks(1), negates, mode, shift, gain, array)?;
            assert_eq!(
                x.to_vec()?,
                [switched(3.0, negates, mode, shift, gain)],
                "{nth}"
            );
        }
        Ok(())
    });
}
