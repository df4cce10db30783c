//! Matrix products (GEMM): picks a kernel for the element type, the size and the device.
//!
//! Every kernel is block-tiled. A block computes one tile of `c`, and walks along k in *steps*, each of
//! which brings a strip of `a` and of `b` through shared memory. Sums stay in registers throughout.
//!
//! | Module | Types | Design |
//! |---|---|---|
//! | `plain` | 32- and 64-bit numbers | 64 x 64 tiles; any size and alignment |
//! | `medium` | `f32` | 128 x 128 tiles; 16-byte accesses |
//! | `large` | `f32` | 128 x 256 tiles; double-buffered |
//! | `tensor` | `f16`, `bf16`, `i8` | tensor cores; a multi-stage pipeline of asynchronous copies |
//!
//! All but `plain` take whole tiles, which `padding` provides. `instances` lists the candidates, and a
//! [`Tuner`] times them. No kernel splits a sum between blocks, so the winner does not affect the result.

#![expect(
    clippy::needless_range_loop,
    reason = "an index into a thread's registers is a row or a column too"
)]

mod instances;
mod large;
mod medium;
mod padding;
mod plain;
mod tensor;

use half::{bf16, f16};

use super::require_matrix;
use crate::__private::{reinterpret, reinterpret_mut, scratch};
use crate::prelude::*;
use crate::{CooperativeMatrices, Element, Result, Slice, Tuner};
use instances::Instance;
use padding::in_tiles;

/// An entry of the matrices that [`matmul`] multiplies: a [`Scalar`](super::Scalar), `f16`, `bf16` or `i8`.
pub trait Factor: Element + Multiplied<Self::Product> {
    /// An entry of the product: `f32` for `f16` and `bf16`, `i32` for `i8`, and else the type itself.
    type Product: Number;
}

/// m, n and k, none of which is zero.
type Size = [usize; 3];

/// Seals [`Factor`], since it cannot be named outside `algorithms`, and dispatches on the type.
pub trait Multiplied<P>: Sized {
    fn multiply(
        gpu: &Device,
        size: Size,
        factors: (&Slice<Self>, &Slice<Self>),
        c: &mut Slice<P>,
    ) -> Result<()>;
}

/// Queues the product `c = a * b`, where `a` is m x k and `b` is k x n. All three are
/// row-major.
///
/// Integers wrap. `f32` and `f64` add their terms in order with `mul_add`. `f16`, `bf16` and `i8` run on
/// tensor cores where there are any, which add floats in an order of their own. The first product of
/// each type and rough size on a device may wait for the device, to [time](Tuner) the tiles.
pub fn matmul<T: Factor>(
    gpu: &Device,
    (m, n, k): (usize, usize, usize),
    a: &Slice<T>,
    b: &Slice<T>,
    c: &mut Slice<T::Product>,
) -> Result<()> {
    require_matrix("matmul", ("a", a.len()), (m, k))?;
    require_matrix("matmul", ("b", b.len()), (k, n))?;
    require_matrix("matmul", ("c", c.len()), (m, n))?;
    if c.is_empty() || k == 0 {
        return c.fill(Number::ZERO);
    }
    T::multiply(gpu, [m, n, k], (a, b), c)
}

/// The tuning key: the logarithms of m, n and k, and whether the matrices are whole tiles.
type Class = ([u32; 3], bool);

fn class(size: Size) -> Class {
    (
        size.map(usize::ilog2),
        size.iter().all(|side| side.is_multiple_of(256)),
    )
}

fn plain_grid([m, n, _]: Size) -> Grid {
    Grid::blocks((n.div_ceil(plain::SIDE), m.div_ceil(plain::SIDE)))
}

/// Types that have only the plain kernel, each with the type whose bits it shares.
macro_rules! plain_factors {
    ($($ty:ident $word:ident),*) => {$(
        impl Factor for $ty {
            type Product = Self;
        }

        impl Multiplied<Self> for $ty {
            #[inline]
            fn multiply(gpu: &Device, size: Size, (a, b): (&Slice<Self>, &Slice<Self>), c: &mut Slice<Self>) -> Result<()> {
                let (a, b, mut c) = (reinterpret(a)?, reinterpret(b)?, reinterpret_mut(c)?);
                plain::multiply::<$word>::launch(gpu, plain_grid(size), size.map(|side| side as u32), &a, &b, &mut c)
            }
        }
    )*};
}

plain_factors!(u32 u32, i32 u32, u64 u64, i64 u64, f64 f64);

impl Factor for f32 {
    type Product = Self;
}

impl Multiplied<Self> for f32 {
    #[inline]
    fn multiply(
        gpu: &Device,
        size: Size,
        (a, b): (&Slice<Self>, &Slice<Self>),
        c: &mut Slice<Self>,
    ) -> Result<()> {
        static TUNER: Tuner<Class> = Tuner::new();
        // A thin matrix would be mostly padding.
        let is_thin = size[0].min(size[1]) < medium::TILE[0];
        let tiled = if is_thin { &[][..] } else { &instances::F32 };
        let launch = |at| match tiled.get(at) {
            Some(&instance) => in_tiles(gpu, instance, size, (a, b), c),
            None => plain::multiply::<Self>::launch(
                gpu,
                plain_grid(size),
                size.map(|side| side as u32),
                a,
                b,
                c,
            ),
        };
        TUNER
            .run(gpu, class(size), tiled.len() + 1, launch)
            .map(drop)
    }
}

/// Multiplies on tensor cores. Returns `false`, with nothing written, if no instance suits the device
/// or the size.
fn on_tensor_cores<T: MatrixInput>(
    gpu: &Device,
    (tuner, instances): (&Tuner<Class>, &[Instance<T, T::Sum>]),
    size: Size,
    factors: (&Slice<T>, &Slice<T>),
    c: &mut Slice<T::Sum>,
) -> Result<bool> {
    let has_any = matches!(&gpu.info().cooperative_matrices, CooperativeMatrices::Known(all) if !all.is_empty());
    // A product smaller than one fragment would be mostly padding, and n becomes a fragment's stride.
    let fits = size[0].max(size[1]) >= tensor::SIDE && size[1] <= tensor::MAX_COLUMNS;
    if !has_any || !fits || gpu.info().subgroup_size.threads != tensor::LANES as u32 {
        return Ok(false);
    }
    let launch = |at: usize| in_tiles(gpu, instances[at], size, factors, c);
    match tuner.run(gpu, class(size), instances.len(), launch) {
        Err(error) if crate::tuner::is_refusal(&error) => Ok(false),
        other => other.map(|_| true),
    }
}

/// Types that tensor cores take. Elsewhere they are widened to their product's type, which is exact.
macro_rules! narrow_factors {
    ($($ty:ident $product:ident $instances:ident $widen:ident,)*) => {$(
        #[kernel]
        #[inline]
        fn $widen(#[each] narrow: $ty, #[each] wide: &mut $product) {
            *wide = $product::from(narrow);
        }

        impl Factor for $ty {
            type Product = $product;
        }

        impl Multiplied<$product> for $ty {
            #[inline]
            fn multiply(gpu: &Device, size: Size, (a, b): (&Slice<Self>, &Slice<Self>), c: &mut Slice<$product>) -> Result<()> {
                static TUNER: Tuner<Class> = Tuner::new();
                if on_tensor_cores(gpu, (&TUNER, &instances::$instances), size, (a, b), c)? {
                    return Ok(());
                }
                let (mut wide_a, mut wide_b) = (scratch(gpu, a.len())?, scratch(gpu, b.len())?);
                $widen::launch(gpu, a, &mut wide_a)?;
                $widen::launch(gpu, b, &mut wide_b)?;
                $product::multiply(gpu, size, (&wide_a, &wide_b), c)
            }
        }
    )*};
}

narrow_factors! {
    f16 f32 F16 widen_f16,
    bf16 f32 BF16 widen_bf16,
    i8 i32 I8 widen_i8,
}
