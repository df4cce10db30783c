//! First drafts of kernels on arrays give the host's values, and keep no check.

use half::f16;
use sarek::Compiled;
use sarek::prelude::*;

use crate::harness::*;

#[device]
fn dot(row: Array<i32, 1>, column: Array<i32, 1>) -> i32 {
    (0..row.len()).map(|k| row[k] * column[k]).sum()
}

#[kernel(block = (8, 8))]
fn matmul(a: Array<i32, 2>, b: Array<i32, 2>, bias: Option<&[i32]>, mut c: ArrayMut<i32, 2>) {
    let (i, j) = (global_id().y, global_id().x);
    if i < c.extent(0) && j < c.extent(1) {
        c[[i, j]] = dot(a.at(0, i), b.at(1, j)) + bias.map_or(0, |bias| bias[j]);
    }
}

#[kernel(block = (8, 8))]
fn stencil(x: Array<i32, 2>, mut y: ArrayMut<i32, 2>) {
    let [rows, columns] = x.shape();
    let (i, j) = (global_id().y, global_id().x);
    if i > 0 && j > 0 && i + 1 < rows && j + 1 < columns {
        y[[i, j]] = x[[i - 1, j]] + x[[i + 1, j]] + x[[i, j - 1]] + x[[i, j + 1]];
    }
}

#[kernel(block = (8, 8), instances(T = [i32, f16]))]
fn transpose<T: Number>(x: Array<T, 2>, mut y: ArrayMut<T, 2>) {
    let mut tile = ArrayMut::from_slice_with_strides(shared::<[T; 72]>(), [8, 8], [9, 1]);
    let (t, b) = (thread_id(), block_id());
    if let Some(&value) = x.get([b.y * 8 + t.y, b.x * 8 + t.x]) {
        tile[[t.y, t.x]] = value;
    }
    barrier();
    let (i, j) = (b.x * 8 + t.y, b.y * 8 + t.x);
    if i < x.extent(1) && j < x.extent(0) {
        y[[i, j]] = tile.t()[[t.y, t.x]];
    }
}

#[track_caller]
fn assert_unchecked(gpu: &Device, kernel: &Compiled) {
    let explanation = kernel.explain();
    assert!(explanation.contains("No check remains"), "{explanation}");
    let is_checked = gpu.backend() == sarek::Backend::Checked;
    assert!(
        is_checked || kernel.last_launch_was_proven(),
        "{explanation}"
    );
}

fn numbers(len: i32) -> Vec<i32> {
    (0..len).map(|n| n * n % 23 - 11).collect()
}

#[test]
fn a_product_takes_any_strides_and_an_optional_bias() {
    on_each_device(|gpu| {
        let (data, bias) = (numbers(130), numbers(9));
        let (buffer, bias_buffer) = (gpu.upload(&data)?, gpu.upload(&bias)?);
        let factors = |all: Array<'static, i32, 2>| (all.slice(0, 2..), all.slice(0, ..9).t());
        let (a, b) = factors(Array::from_slice(data.leak(), [13, 10]));
        let all = Array::new(&buffer, [13, 10])?;
        for has_bias in [false, true] {
            let mut c = gpu.zeros(99)?;
            let mut c = ArrayMut::new(&mut c, [9, 11])?.t();
            let (x, w) = (all.slice(0, 2..), all.slice(0, ..9).t());
            let given = if has_bias { Some(&*bias_buffer) } else { None };
            matmul::launch(gpu, Grid::threads((9, 11)), x, w, given, c.view_mut())?;
            let entry = |(i, j)| dot(a.at(0, i), b.at(1, j)) + i32::from(has_bias) * bias[j];
            assert_eq!(
                c.to_vec()?,
                Vec::from_iter(pairs(0..11, 0..9).into_iter().map(entry))
            );
            assert_unchecked(gpu, matmul::compiled());
        }
        Ok(())
    });
}

#[test]
fn a_stencil_reads_one_half_of_a_matrix_and_writes_the_other() {
    on_each_device(|gpu| {
        let mut expected = numbers(200);
        let mut buffer = gpu.upload(&expected)?;
        let (left, right) = ArrayMut::new(&mut buffer, [10, 20])?.split_at(1, 10);
        stencil::launch(gpu, Grid::threads((10, 10)), left.view(), right)?;
        for (i, j) in pairs(1..9, 1..9) {
            let at = i * 20 + j;
            expected[at + 10] = [at - 20, at + 20, at - 1, at + 1]
                .map(|at| expected[at])
                .iter()
                .sum();
        }
        assert_eq!(buffer.to_vec()?, expected);
        assert_unchecked(gpu, stencil::compiled());
        Ok(())
    });
}

#[test]
fn a_generic_transpose_goes_through_a_shared_array() {
    on_each_device(|gpu| {
        let values = Vec::from_iter((0..130u8).map(f16::from));
        let (x, mut y) = (gpu.upload(&values)?, gpu.zeros(130)?);
        let x = Array::new(&x, [10, 13])?;
        transpose::launch(
            gpu,
            Grid::threads((13, 10)),
            x,
            ArrayMut::new(&mut y, [13, 10])?,
        )?;
        assert_eq!(
            y.to_vec()?,
            Array::from_slice(&values, [10, 13]).t().to_vec()?
        );
        assert_unchecked(gpu, transpose::<f16>::compiled());
        Ok(())
    });
}

#[test]
fn interleaved_bytes_are_written_together() {
    #[kernel(block = 16)]
    fn exchange(mut even: ArrayMut<u8, 1>, mut odd: ArrayMut<u8, 1>) {
        let i = global_id().x;
        std::mem::swap(&mut even[i], &mut odd[i]);
    }

    on_each_device(|gpu| {
        let mut buffer = gpu.upload(&Vec::from_iter(0..64u8))?;
        let (even, odd) = ArrayMut::new(&mut buffer, [32, 2])?.split_at(1, 1);
        exchange::launch(gpu, Grid::threads(32), even.at(1, 0), odd.at(1, 0))?;
        assert_eq!(buffer.to_vec()?, Vec::from_iter((0..64).map(|n| n ^ 1)));
        Ok(())
    });
}

#[test]
fn huge_strides_and_extents_reach_no_further_than_their_elements() {
    #[kernel]
    fn pick(x: Array<u32, 3>, #[each] index: [usize; 3], #[each] y: &mut u32) {
        *y = x[index];
    }

    on_each_device(|gpu| {
        let (max, data) = (u32::MAX as usize, [5, 6, 7]);
        let buffer = gpu.upload(&data)?;
        let indices = [
            [0, max - 1, 2],
            [0, 0, 1],
            [1, 0, 0],
            [0, max, 0],
            [0, 0, 3],
            [0, 1 << 32, 0],
        ];
        for shape in [[1, max, 3], [1, max, 0]] {
            let strides = [usize::MAX, 0, 1];
            let x = Array::with_strides(&buffer, shape, strides)?;
            let on_host = Array::from_slice_with_strides(&data, shape, strides);
            agree(
                gpu,
                &indices,
                |index| on_host[index],
                |gpu, indices, y| pick::launch(gpu, x, indices, y),
            )?;
        }
        Ok(())
    });
}

mod own {
    #[sarek::device]
    pub struct Array<T>(pub T);
}

mod reexports {
    pub use sarek::ArrayMut;

    pub use super::own::Array;
}

mod user {
    use super::reexports::{Array, ArrayMut};

    #[sarek::kernel(block = 1)]
    pub fn unwrap(x: Array<u32>, mut y: ArrayMut<u32, 1>) {
        y[0] = x.0;
    }
}

#[test]
fn a_program_may_have_its_own_array() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1)?;
        user::unwrap::launch(
            gpu,
            Grid::blocks(1),
            own::Array(7),
            ArrayMut::new(&mut y, [1])?,
        )?;
        assert_eq!(y.to_vec()?, [7]);
        Ok(())
    });
}
