//! Softmax and layer normalisation of a matrix's rows.
//!
//! A block takes one row, and passes over it three times: twice to reduce it, and once to write the
//! result. The later passes read the row from the cache.

use std::iter::zip;

use half::{bf16, f16};

use super::runs::{RUN, read_run, write_run};
use super::{Real, require_shape};
use crate::Result;
use crate::prelude::*;

#[device]
const BLOCK: usize = 128;

/// Queues `y[i][j] = exp(x[i][j]) / sum(exp(x[i]))`.
///
/// The row's maximum is subtracted first, so nothing overflows. An entry of negative infinity gets zero,
/// unless the whole row is so, which gives NaNs.
pub fn softmax<T: Real>(gpu: &Device, x: Array<T, 2>, y: ArrayMut<T, 2>) -> Result<()> {
    require_shape("softmax", ("y", &y.shape()), &x.shape())?;
    T::softmax(gpu, x, y)
}

/// Queues `y[i][j] = (x[i][j] - mean) / sqrt(variance + epsilon) * weight[j] + bias[j]`, with the mean
/// and the population variance of row `i`.
pub fn layer_norm<T: Real>(
    gpu: &Device,
    x: Array<T, 2>,
    (weight, bias): (Array<T, 1>, Array<T, 1>),
    epsilon: f32,
    y: ArrayMut<T, 2>,
) -> Result<()> {
    require_shape("layer_norm", ("y", &y.shape()), &x.shape())?;
    require_shape("layer_norm", ("weight", &weight.shape()), &[x.extent(1)])?;
    require_shape("layer_norm", ("bias", &bias.shape()), &[x.extent(1)])?;
    T::layer_norm(gpu, x, [weight, bias], epsilon, y)
}

/// Launches a type's instance of each kernel.
pub trait RowKernels: Sized {
    fn softmax(gpu: &Device, x: Array<Self, 2>, y: ArrayMut<Self, 2>) -> Result<()>;

    fn layer_norm(
        gpu: &Device,
        x: Array<Self, 2>,
        affine: [Array<Self, 1>; 2],
        epsilon: f32,
        y: ArrayMut<Self, 2>,
    ) -> Result<()>;
}

macro_rules! row_kernels {
    ($($ty:ident)*) => {$(
        impl RowKernels for $ty {
            #[inline]
            fn softmax(gpu: &Device, x: Array<Self, 2>, y: ArrayMut<Self, 2>) -> Result<()> {
                softmax_rows::<Self>::launch(gpu, Grid::blocks(x.extent(0)), x, y)
            }

            #[inline]
            fn layer_norm(gpu: &Device, x: Array<Self, 2>, [weight, bias]: [Array<Self, 1>; 2], epsilon: f32, y: ArrayMut<Self, 2>) -> Result<()> {
                normalize_rows::<Self>::launch(gpu, Grid::blocks(x.extent(0)), x, weight, bias, epsilon, y)
            }
        }
    )*};
}

row_kernels!(f32 f16 bf16);

/// Calls `visit` with the start of each of this thread's runs in a row.
#[device]
fn for_each_run(len: usize, mut visit: impl FnMut(usize)) {
    #[unroll(1)]
    for run in (thread_id().x..len.div_ceil(RUN)).step_by(BLOCK) {
        visit(run * RUN);
    }
}

#[kernel(block = BLOCK, instances(T = [f32, f16, bf16]))]
fn softmax_rows<T: Float>(x: Array<T, 2>, y: ArrayMut<T, 2>) {
    let x = x.at(0, block_id().x);
    let mut y = y.at(0, block_id().x);
    let read = |start| read_run(x, start, f32::NEG_INFINITY);

    let mut max = f32::NEG_INFINITY;
    for_each_run(x.extent(0), |start| {
        max = read(start).into_iter().fold(max, f32::max);
    });
    let max = block::max(max);
    let weights = |start| read(start).map(|entry| (entry - max).exp());

    let mut total = 0.0f32;
    for_each_run(x.extent(0), |start| {
        total += weights(start).into_iter().sum::<f32>();
    });
    let scale = block::sum(total).recip();

    for_each_run(x.extent(0), |start| {
        write_run(&mut y, start, weights(start).map(|weight| weight * scale));
    });
}

#[kernel(block = BLOCK, instances(T = [f32, f16, bf16]))]
fn normalize_rows<T: Float>(
    x: Array<T, 2>,
    weight: Array<T, 1>,
    bias: Array<T, 1>,
    epsilon: f32,
    y: ArrayMut<T, 2>,
) {
    let x = x.at(0, block_id().x);
    let mut y = y.at(0, block_id().x);
    let len = x.extent(0);

    let mut sum = 0.0f32;
    for_each_run(len, |start| {
        sum += read_run(x, start, 0.0).into_iter().sum::<f32>();
    });
    let mean = block::sum(sum) / len as f32;
    let deviations = |start| read_run(x, start, mean).map(|entry| entry - mean);

    let mut squares = 0.0f32;
    for_each_run(len, |start| {
        for deviation in deviations(start) {
            squares += deviation * deviation;
        }
    });
    let scale = (block::sum(squares) / len as f32 + epsilon).sqrt().recip();

    for_each_run(len, |start| {
        let mut values = deviations(start);
        let affine = zip(read_run(weight, start, 0.0), read_run(bias, start, 0.0));
        for (value, (weight, bias)) in zip(&mut values, affine) {
            *value = *value * scale * weight + bias;
        }
        write_run(&mut y, start, values);
    });
}
