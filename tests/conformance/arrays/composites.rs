//! Parameters that are `Option`s and structs of slices and arrays.

use sarek::prelude::*;
use sarek::{Args, OnHost};

use crate::harness::*;

#[test]
fn each_option_may_be_none() {
    #[kernel(block = 1)]
    fn count<'a>(
        slice: Option<&'a [u32]>,
        nested: Option<Option<Array<'a, u32, 2>>>,
        copy: Option<&mut [u32]>,
        mut y: ArrayMut<'_, u32, 1>,
    ) {
        y[0] = slice.map_or(0, |slice| slice[1]);
        y[1] = match nested {
            None => 10,
            Some(None) => 20,
            Some(Some(array)) => array[[1, 0]],
        };
        if let Some(copy) = copy {
            copy[0] = y[0] + y[1];
        }
    }

    on_each_device(|gpu| {
        let x = gpu.upload(&[1, 2, 3, 4])?;
        let (mut copy, mut y) = (gpu.zeros(1)?, gpu.zeros(2)?);
        let mut y = ArrayMut::new(&mut y, [2])?;
        let (one, array) = (Grid::blocks(1), Array::new(&x, [2, 2])?);
        count::launch(gpu, one, None, None, None, y.view_mut())?;
        assert_eq!(y.to_vec()?, [0, 10]);
        count::launch(
            gpu,
            one,
            Some(&x),
            Some(None),
            Some(&mut copy),
            y.view_mut(),
        )?;
        assert_eq!((y.to_vec()?, copy.to_vec()?), (vec![2, 20], vec![22]));

        let mut args = Args::new();
        args.set(3, y.view_mut())
            .set(1, Some(Some(array)))
            .set(0, Some(&x));
        args.set(2, None::<&mut Buffer<u32>>)
            .set(1, Some(Some(array.t())));
        count::compiled().launch(gpu, one, &args)?;
        assert_eq!(y.to_vec()?, [2, 2]);
        Ok(())
    });
}

#[device]
#[allow(dead_code)]
mod model {
    use sarek::prelude::*;

    /// Only arrays and data, so the host passes this very type.
    #[derive(Clone, Copy)]
    pub struct Affine<'a, T: Number = i32> {
        pub gains: Array<'a, T, 1>,
        pub offset: T,
    }

    impl<T: Number> Affine<'_, T> {
        pub fn apply(&self, at: usize, x: T) -> T {
            self.gains[at] * x + self.offset
        }
    }

    pub struct Layers<'a> {
        pub first: Affine<'a>,
        pub second: Option<Affine<'a>>,
    }

    pub struct Sparse<'a> {
        pub starts: &'a [u32],
        pub values: &'a [i32],
    }

    pub struct Outputs<'a>(pub &'a mut [i32], pub Option<&'a [Atomic<i32>]>);

    /// It holds slices only through a field.
    pub struct Problem<'a> {
        pub matrix: Sparse<'a>,
        pub layers: Layers<'a>,
    }

    struct Hidden<'a>(&'a [i32]);

    struct Label<'a>(&'a str);

    /// This and the next two can be no parameter, and are no error either.
    pub struct Local<'a, F> {
        hidden: Hidden<'a>,
        each: F,
    }

    pub struct Awkward<'a, 'b: 'a, T: Number, const N: usize>
    where
        T: Copy,
    {
        near: Affine<'a, T>,
        far: Affine<'b, T>,
        label: Label<'b>,
        rows: &'a [[T; N]],
    }

    pub struct Titled<'a>(&'a [u8], Label<'static>);
}
use model::{Affine, Layers, Outputs, Problem, Sparse};

#[test]
fn structs_nest_and_hold_slices() {
    #[kernel(block = 2)]
    fn row_sums(problem: Problem<'_>, Outputs(sums, total): Outputs<'_>) {
        let row = thread_id().x;
        let Sparse { starts, values } = problem.matrix;
        let sum = values[starts[row] as usize..starts[row + 1] as usize]
            .iter()
            .sum();
        let Layers { first, second } = problem.layers;
        let sum = first.apply(row, sum);
        sums[row] = second.map_or(sum, |second| second.apply(row, sum));
        if let Some(total) = total {
            total[0].fetch_add(sums[row]);
        }
    }

    on_each_device(|gpu| {
        let (starts, values) = (gpu.upload(&[0, 1, 3])?, gpu.upload(&[5, 6, 7])?);
        let gains = Array::new(&values, [3])?.slice(0, 1..);
        let first = Affine { gains, offset: 1 };
        let (mut sums, mut total) = (gpu.zeros(2)?, gpu.zeros(1)?);
        for (second, expected) in [(None, [31, 92]), (Some(first), [187, 645])] {
            let problem = OnHost::<Problem> {
                matrix: OnHost::<Sparse> {
                    starts: &starts,
                    values: &values,
                },
                layers: Layers { first, second },
            };
            let outputs = OnHost::<Outputs> {
                0: &mut sums,
                1: Some(&mut total),
            };
            row_sums::launch(gpu, Grid::blocks(1), problem, outputs)?;
            assert_eq!(sums.to_vec()?, expected);
        }
        assert_eq!(total.to_vec()?, [31 + 92 + 187 + 645]);
        Ok(())
    });
}

#[test]
fn a_generic_struct_serves_an_each_kernel() {
    #[kernel(instances(T = [i32, f32]))]
    fn apply<T: Number>(affine: Affine<'_, T>, #[each] x: &mut T) {
        *x = affine.apply(global_id().x, *x);
    }

    on_each_device(|gpu| {
        let (gain, mut x) = (gpu.upload(&[2f32])?, gpu.upload(&[1f32, 2.0, 3.0])?);
        let gains = Array::new(&gain, [1])?.broadcast([3]);
        apply::launch(gpu, Affine { gains, offset: 0.5 }, &mut x)?;
        assert_eq!(x.to_vec()?, [2.5, 4.5, 6.5]);
        Ok(())
    });
}

#[test]
fn an_array_holds_atomics_and_structs() {
    #[kernel]
    fn tally(cells: Array<(u8, usize), 1>, counts: Array<Atomic<u32>, 2>) {
        if let Some(&(row, column)) = cells.get([global_id().x]) {
            counts[[row.into(), column]].fetch_add(1);
        }
    }

    on_each_device(|gpu| {
        let (cells, mut counts) = (
            gpu.upload(&[(0, 1), (9, 9), (1, 1), (9, 9), (0, 1)])?,
            gpu.zeros(4)?,
        );
        let cells = Array::new(&cells, [5])?.step_by(0, 2);
        tally::launch(
            gpu,
            Grid::blocks(1),
            cells,
            ArrayMut::new(&mut counts, [2, 2])?.t(),
        )?;
        assert_eq!(counts.to_vec()?, [0, 0, 2, 1]);
        Ok(())
    });
}
