//! [`matmul`]: products of row-major slices, whose terms are added in a documented order.
//!
//! The types that tiles multiply go to `gemm`'s tiled kernels, and no sum is split between blocks.
//! `packing` first copies a factor that they would read slowly. The other 32- and 64-bit numbers go to `plain`.

mod packing;
mod plain;

use half::{bf16, f16};

use super::gemm::{Epilogue, Factors, Format, in_tiles};
use super::require_matrix;
use crate::__private::{reinterpret, reinterpret_mut};
use crate::prelude::*;
use crate::{Element, Result, Slice};
use packing::Packed;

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
/// each type and rough size on a device may wait for the device, to [time](crate::Tuner) the tiles.
///
/// [`gemm`](super::gemm()) is more general, and faster for thin products.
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

/// Types that have only the plain kernel, each with the type whose bits it shares.
macro_rules! plain_factors {
    ($($ty:ident $word:ident),*) => {$(
        impl Factor for $ty {
            type Product = Self;
        }

        impl Multiplied<Self> for $ty {
            #[inline]
            fn multiply(gpu: &Device, size @ [m, n, _]: Size, (a, b): (&Slice<Self>, &Slice<Self>), c: &mut Slice<Self>) -> Result<()> {
                let grid = Grid::blocks((n.div_ceil(plain::SIDE), m.div_ceil(plain::SIDE)));
                let (a, b, mut c) = (reinterpret(a)?, reinterpret(b)?, reinterpret_mut(c)?);
                plain::multiply::<$word>::launch(gpu, grid, size.map(|side| side as u32), &a, &b, &mut c)
            }
        }
    )*};
}

plain_factors!(u32 u32, i32 u32, u64 u64, i64 u64, f64 f64);

/// Types that tiles multiply, each with its product's type.
macro_rules! tiled_factors {
    ($($ty:ident $product:ident),*) => {$(
        impl Factor for $ty {
            type Product = $product;
        }

        impl Multiplied<$product> for $ty {
            #[inline]
            fn multiply(gpu: &Device, [m, n, k]: Size, (a, b): (&Slice<Self>, &Slice<Self>), c: &mut Slice<$product>) -> Result<()> {
                let a = Packed::new(gpu, a, [m, k], n, false)?;
                // Tensor cores cannot transpose bytes.
                let b = Packed::new(gpu, b, [k, n], m, size_of::<Self>() == 1)?;
                let factors = Factors::whole(a.array()?, b.array()?);
                let c = ArrayMut::new(c, [1, 1, m, n])?;
                in_tiles(gpu, <Self as Format<$product>>::CANDIDATES, factors, Epilogue::default(), c)
            }
        }
    )*};
}

tiled_factors!(f32 f32, f16 f32, bf16 f32, i8 i32);
