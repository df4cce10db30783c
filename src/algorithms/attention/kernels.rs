//! The instances of the attention kernel, and the kernel that joins the results for parts of the keys.

use half::{bf16, f16};

use super::flash::{Inputs, NO_SCORE, Parts, attend};
use crate::Result;
use crate::prelude::*;

type Attend<T> = fn(&Device, Grid, Inputs<T>, ArrayMut<T, 4>, Option<Parts>) -> Result<()>;
type Join<T> = fn(&Device, Grid, Array<f32, 4>, Array<f32, 4>, ArrayMut<T, 4>) -> Result<()>;

/// A kernel, and the shape of its tiles.
pub struct Instance<T> {
    pub queries: usize,
    pub keys: usize,
    /// The largest head that it takes.
    pub head_size: usize,
    pub launch: Attend<T>,
}

/// A type's kernels.
pub trait AttentionKernels: Sized + 'static {
    /// From the smallest head to the largest, and for each from the largest tile to the smallest.
    const INSTANCES: &'static [Instance<Self>];
    const JOIN: Join<Self>;
}

/// Writes a kernel for each `name: [queries, keys, head size] in threads`, and the type's list of them.
macro_rules! attention_kernels {
    ($ty:ident, { $($name:ident: [$r:literal, $c:literal, $d:literal] in $threads:literal,)* }) => {
        $(#[kernel(block = $threads, fast_math)]
        #[inline]
        fn $name(inputs: Inputs<'_, $ty>, out: ArrayMut<$ty, 4>, parts: Option<Parts<'_>>) {
            attend::<$ty, $r, $c, $d>(inputs, out, parts);
        })*

        impl AttentionKernels for $ty {
            const INSTANCES: &'static [Instance<Self>] = &[$(Instance {
                queries: $r,
                keys: $c,
                head_size: $d,
                launch: |gpu, grid, inputs, out, parts| $name::launch(gpu, grid, inputs, out, parts),
            }),*];
            const JOIN: Join<Self> =
                |gpu, grid, values, log_totals, out| join_parts::<Self>::launch(gpu, grid, values, log_totals, out);
        }
    };
}

attention_kernels!(f16, {
    attend_f16_64_large: [192, 128, 64] in 384,
    attend_f16_64: [64, 128, 64] in 128,
    attend_f16_128: [64, 128, 128] in 128,
});
attention_kernels!(bf16, {
    attend_bf16_64_large: [192, 128, 64] in 384,
    attend_bf16_64: [64, 128, 64] in 128,
    attend_bf16_128: [64, 128, 128] in 128,
});
attention_kernels!(f32, {
    attend_f32_64: [64, 32, 64] in 128,
    attend_f32_128: [64, 32, 128] in 128,
});

/// Averages the parts' results in order, each weighted by its total. A thread for each entry of `out`.
#[kernel(block = 64, instances(T = [f32, f16, bf16]))]
fn join_parts<T: Float>(values: Array<f32, 4>, log_totals: Array<f32, 4>, mut out: ArrayMut<T, 4>) {
    let (id, size) = (global_id(), out.extent(3).max(1));
    let (row, column) = (id.x / size, id.x % size);
    if row >= out.extent(2) {
        return;
    }
    let count = values.extent(0) / out.extent(0).max(1);
    let log_total = |part: usize| log_totals[[id.z * count + part, id.y, row, 0]];
    let greatest = (0..count).map(log_total).fold(NO_SCORE, f32::max);
    let (mut sum, mut total) = (0.0f32, 0.0f32);
    for part in 0..count {
        let weight = (log_total(part) - greatest).exp2();
        sum += weight * values[[id.z * count + part, id.y, row, column]];
        total += weight;
    }
    out[[id.z, id.y, row, column]] = T::from_f32(sum / total);
}
