//! Products of tiles, and what can be a factor.

use half::{bf16, f16};

use super::{Tile, TileView};
use crate::thread::only_in_a_kernel;
use crate::{Element, Number, f8e4m3, f8e5m2};

mod sealed {
    pub trait Input {}
    pub trait Factor {}
}

/// The entries of a product's factors: `f16`, `bf16`, `f32`, `f8e4m3`, `f8e5m2`, `i8` or `u8`.
#[diagnostic::on_unimplemented(
    message = "tiles of `{Self}` cannot be multiplied",
    note = "a factor holds `f16`, `bf16`, `f32`, `f8e4m3`, `f8e5m2`, `i8` or `u8`"
)]
pub trait TileInput: Element + Copy + Default + sealed::Input {
    /// The entries of the product: `i32` for `i8`, `u32` for `u8`, and `f32` for the floats.
    type Sum: Number;
}

macro_rules! inputs {
    ($($input:ty => $sum:ty),*) => {$(
        impl sealed::Input for $input {}

        impl TileInput for $input {
            type Sum = $sum;
        }
    )*};
}

inputs!(f16 => f32, bf16 => f32, f32 => f32, f8e4m3 => f32, f8e5m2 => f32, i8 => i32, u8 => u32);

/// A factor of `R` rows and `C` columns: a [`TileView`], a [`Tile`] or a [`TransposedTile`].
///
/// A view is fastest, since the product then reads memory in the way that suits the device.
#[diagnostic::on_unimplemented(
    message = "this product needs a factor of `{T}` with {R} rows and {C} columns",
    label = "this is a `{Self}`",
    note = "the factors of an m x n sum are m x k and k x n, and `.t()` transposes a factor"
)]
pub trait TileFactor<T, const R: usize, const C: usize>: Copy + sealed::Factor {}

/// A [`Tile`] with its rows and columns exchanged, as a [factor](TileFactor) of `R` rows and `C` columns.
#[derive(Clone, Copy)]
pub struct TransposedTile<T, const R: usize, const C: usize>(Tile<T, C, R>);

macro_rules! factors {
    ($($factor:ty),*) => {$(
        impl<T, const R: usize, const C: usize> sealed::Factor for $factor {}

        impl<T: Copy, const R: usize, const C: usize> TileFactor<T, R, C> for $factor {}
    )*};
}

factors!(Tile<T, R, C>, TransposedTile<T, R, C>, TileView<'_, T, R, C>);

impl<T: Copy, const R: usize, const C: usize> Tile<T, R, C> {
    /// The transpose, as a factor of a product.
    pub fn t(self) -> TransposedTile<T, C, R> {
        TransposedTile(self)
    }

    /// The matrix product `a * b`. See [`add_product`](Self::add_product).
    #[track_caller]
    pub fn product<F: TileInput<Sum = T>, const K: usize>(
        a: impl TileFactor<F, R, K>,
        b: impl TileFactor<F, K, C>,
    ) -> Self {
        let _ = (a, b);
        only_in_a_kernel("product")
    }

    /// Adds the matrix product `a * b` to the tile, on the tensor cores if the device has them.
    ///
    /// `R` and `C` are more than 1. `K` is at most 1024, and `K` entries take a multiple of 32 bytes.
    ///
    /// Integers are exact, and wrap. With `f32` factors, each term is added by one `mul_add`, in order,
    /// on every device. For narrower floats, the order and the rounding of the sum are the hardware's.
    #[track_caller]
    pub fn add_product<F: TileInput<Sum = T>, const K: usize>(
        &mut self,
        a: impl TileFactor<F, R, K>,
        b: impl TileFactor<F, K, C>,
    ) {
        let _ = (a, b);
        only_in_a_kernel("add_product")
    }
}

impl<const R: usize, const C: usize> Tile<f32, R, C> {
    /// [`product`](Self::product) in TF32. See [`add_product_tf32`](Self::add_product_tf32).
    #[track_caller]
    pub fn product_tf32<const K: usize>(
        a: impl TileFactor<f32, R, K>,
        b: impl TileFactor<f32, K, C>,
    ) -> Self {
        let _ = (a, b);
        only_in_a_kernel("product_tf32")
    }

    /// [`add_product`](Self::add_product) in TF32, which tensor cores take: the low 13 bits of each
    /// factor's entries count as zero, and the order and the rounding of the sum are the hardware's.
    #[track_caller]
    pub fn add_product_tf32<const K: usize>(
        &mut self,
        a: impl TileFactor<f32, R, K>,
        b: impl TileFactor<f32, K, C>,
    ) {
        let _ = (a, b);
        only_in_a_kernel("add_product_tf32")
    }
}
