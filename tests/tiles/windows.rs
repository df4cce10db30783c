//! Loads and stores: what they fill, what they clip, and where they reach.

use half::f16;
use sarek::Result;
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::matrix::Placement::{Columns, OddRows, Rows, Scattered};
use crate::matrix::{Entry, Matrix, Placed};

#[kernel(block = 64, instances(T = [u8, f16, f32, f64]))]
fn copy<T: Number>(from: [usize; 2], to: [usize; 2], x: Array<T, 2>, mut y: ArrayMut<T, 2>) {
    y.store(to, x.tile::<32, 32>(from).load_or(T::ONE));
}

fn check_copies<T: Entry>(
    launch: impl Fn(&Device, [usize; 2], [usize; 2], Array<T, 2>, ArrayMut<T, 2>) -> Result<()>,
) {
    const FAR: usize = usize::MAX;
    let origins = [
        ([0, 0], [0, 0]),
        ([8, 16], [16, 8]),
        ([21, 35], [3, 5]),
        ([1, 2], [30, 29]),
        ([37, 0], [0, 0]),
        ([1 << 32, 1 << 32], [0, 0]),
        ([FAR, FAR - 3], [0, 0]),
        ([0, 0], [FAR - 5, 0]),
        ([0, 0], [0, 1 << 32]),
    ];
    let (x, y) = (
        Matrix::random::<T>([37, 48], 1),
        Matrix::random::<T>([41, 40], 2),
    );
    on_each_device(|gpu| {
        for placements in [[Rows, Rows], [Columns, OddRows], [Scattered, Columns]] {
            let source = x.upload::<T>(gpu, placements[0])?;
            for (from, to) in origins {
                let expected = Matrix::from_fn(y.shape, |i, j| {
                    let within = |at: usize, start| at.checked_sub(start).filter(|it| *it < 32);
                    let Some((down, across)) = within(i, to[0]).zip(within(j, to[1])) else {
                        return y.at(i, j);
                    };
                    let entry = x.get(from[0].saturating_add(down), from[1].saturating_add(across));
                    entry.unwrap_or(1.0)
                });
                let target = y.upload::<T>(gpu, placements[1])?;
                let found = target.after(|y| launch(gpu, from, to, source.array(), y))?;
                found.assert_is(&expected, &format!("{placements:?}, {from:?} to {to:?}"));
            }
        }
        Ok(())
    });
}

macro_rules! copies {
    ($($test:ident: $entry:ty),*) => {$(
        #[test]
        fn $test() {
            check_copies::<$entry>(|gpu, from, to, x, y| {
                copy::launch(gpu, Grid::blocks(1), from, to, x, y)
            });
        }
    )*};
}

copies!(bytes_are_clipped: u8, halves_are_clipped: f16, words_are_clipped: f32, doubles_are_clipped: f64);

/// `y` is the outer sum of two vectors, which are also copied.
#[kernel(block = 64)]
fn outer_sum(
    down: Array<i16, 1>,
    across: Array<i16, 1>,
    mut y: ArrayMut<i32, 2>,
    mut copies: ArrayMut<i16, 2>,
) {
    let (row, column) = (block_id().y * 32, block_id().x * 16);
    let (left, top) = (down.tile([row]).load(), across.tile([column]).load());
    let sums = Tile::<i32, 32, 16>::zeros().zip_rows(left, |_, left| i32::from(left));
    y.store(
        [row, column],
        sums.zip_columns(top, |sum, top| sum + i32::from(top)),
    );
    if column == 0 {
        copies.view_mut().at(1, 0).store([row], left);
    }
    if row == 0 {
        copies.at(1, 1).store([column], top);
    }
}

#[test]
fn an_array_with_one_axis_gives_a_row_or_a_column() {
    let vectors = Matrix::random::<i16>([45, 2], 1);
    let expected = Matrix::from_fn([45, 45], |i, j| vectors.at(i, 0) + vectors.at(j, 1));
    on_each_device(|gpu| {
        for placement in [Columns, OddRows] {
            let x = vectors.upload::<i16>(gpu, placement)?;
            let (down, across) = (x.array().at(1, 0), x.array().at(1, 1));
            let copies = Placed::output(gpu, [45, 2], placement)?.after(|copies| {
                let launch = |y: ArrayMut<i32, 2>| {
                    outer_sum::launch(gpu, Grid::blocks((3, 2)), down, across, y, copies)
                };
                let found = Placed::output(gpu, [45, 45], Rows)?.after(launch)?;
                found.assert_is(&expected, "the sums");
                Ok(())
            })?;
            copies.assert_is(&vectors, "the copies");
        }
        Ok(())
    });
}

#[kernel(block = 32)]
fn transpose_one_of(batch: usize, head: usize, x: Array<f32, 4>, mut y: ArrayMut<f32, 3>) {
    let matrix = x.tile::<16, 16>([batch, head, 0, 0]).t().load_or(-1.0);
    y.store([1, 0, 0], matrix);
    y.store([2, 0, 0], Tile::<f32, 16, 16>::fill(-2.0));
}

#[test]
fn earlier_indices_choose_the_matrix_and_are_clipped_too() {
    on_each_device(|gpu| {
        let x = gpu.upload(&Vec::from_iter((0..36u8).map(f32::from)))?;
        let x = Array::new(&x, [2, 3, 2, 3])?;
        let chosen = [30.0, 33.0, 31.0, 34.0, 32.0, 35.0];
        let absent = [-1.0; 6];
        for (batch, head, expected) in [(1, 2, chosen), (0, 3, absent), (usize::MAX, 0, absent)] {
            let mut y = gpu.zeros::<f32>(18)?;
            let first_two = ArrayMut::new(&mut y, [3, 3, 2])?.slice(0, ..2);
            transpose_one_of::launch(gpu, Grid::blocks(1), batch, head, x, first_two)?;
            assert_eq!(y.to_vec()?, [[0.0; 6], expected, [0.0; 6]].concat());
        }
        Ok(())
    });
}

/// Stores to one of two shared arrays, changes an entry there with ordinary code, and loads it back.
#[kernel(block = 32)]
fn through_shared_memory(first: bool, mut y: ArrayMut<f32, 2>) {
    let arrays = (shared::<[f32; 256]>(), shared::<[f32; 256]>());
    let mut staged = ArrayMut::from_slice(if first { arrays.0 } else { arrays.1 }, [16, 16]);
    staged.store([0, 0], y.tile::<16, 16>([0, 0]).load());
    barrier();
    if thread_id().x == 31 {
        staged[[2, 5]] = 7.0;
    }
    barrier();
    y.store([0, 0], staged.tile::<16, 16>([0, 0]).t().load());
}

#[test]
fn a_window_is_in_whichever_shared_array_is_chosen() {
    let x = Matrix::random::<f32>([16, 16], 1);
    let changed = Matrix::from_fn(
        x.shape,
        |i, j| if (i, j) == (2, 5) { 7.0 } else { x.at(i, j) },
    );
    on_each_device(|gpu| {
        for first in [false, true] {
            let y = x.upload::<f32>(gpu, Rows)?;
            let found =
                y.after(|y| through_shared_memory::launch(gpu, Grid::blocks(1), first, y))?;
            found.assert_is(&changed.t(), "the transpose");
        }
        Ok(())
    });
}

#[kernel(block = 32)]
fn transpose_in_place(waits: bool, mut y: ArrayMut<f32, 2>) {
    let transposed = y.tile::<16, 16>([0, 0]).t().load();
    let top = transposed.reduce(f32::max);
    if waits {
        barrier();
    }
    y.store([0, 0], transposed - top);
}

#[test]
fn a_reduction_is_no_barrier_for_other_memory() -> Result<()> {
    let checked = Device::named("checked")?;
    let run = |waits: bool| {
        let y = Matrix::from_fn([16, 16], |i, _| i as f64).upload::<f32>(&checked, Rows)?;
        y.after(|y| transpose_in_place::launch(&checked, Grid::blocks(1), waits, y))
    };
    let expected = Matrix::from_fn([16, 16], |_, j| j as f64 - 15.0);
    run(true)?.assert_is(&expected, "with a barrier");
    let error = run(false).expect_err("the store races").to_string();
    assert!(error.contains("race"), "{error}");
    Ok(())
}
