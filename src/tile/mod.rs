//! Tiles: matrices that a whole block loads, multiplies, maps and stores together.
//!
//! These declarations let rustc type-check a kernel's body, and panic on the host. In a kernel, the
//! macro compiles each call from the kernel library's `tile.rs`.

mod ops;
mod product;
mod view;

use std::marker::PhantomData;

pub use product::{TileFactor, TileInput, TransposedTile};
pub use view::TileView;

use crate::Number;
use crate::thread::only_in_a_kernel;

/// A matrix of `R` rows and `C` columns that the threads of a block hold together, in registers.
///
/// Every thread of the block must be shown to reach each operation. On the host, each one panics.
///
/// | Limit | |
/// |---|---|
/// | the block | one axis, and a multiple of 32 threads |
/// | `R` | 1, or a multiple of half the block's threads |
/// | `C` | 1, or a multiple of 16 |
/// | entries for each thread | at most 256 |
///
/// A closure runs in the threads that hold the entry, in no stated order. For a tile with one row or
/// one column, several threads hold each entry.
///
/// ```
/// use sarek::prelude::*;
///
/// /// Subtracts each row's greatest entry from the row.
/// #[kernel(block = 32)]
/// fn shift(x: Array<f32, 2>, mut y: ArrayMut<f32, 2>) {
///     let origin = [block_id().x * 16, 0];
///     let rows = x.tile::<16, 64>(origin).load_or(f32::NEG_INFINITY);
///     y.store(origin, rows.zip_rows(rows.reduce_rows(f32::max), |x, top| x - top));
/// }
///
/// let gpu = Device::best()?;
/// let x = gpu.upload(&[1.0f32, 3.0, 2.0, -4.0, -5.0, -6.0])?;
/// let mut y = gpu.zeros::<f32>(6)?;
/// shift::launch(&gpu, Grid::blocks(1), Array::new(&x, [2, 3])?, ArrayMut::new(&mut y, [2, 3])?)?;
/// assert_eq!(y.to_vec()?, [-2.0, 0.0, -1.0, 0.0, -1.0, -2.0]);
/// # Ok::<(), sarek::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Tile<T, const R: usize, const C: usize>(PhantomData<T>);

impl<T: Copy, const R: usize, const C: usize> Tile<T, R, C> {
    /// The tile whose every entry is `T::default()`.
    #[track_caller]
    pub fn zeros() -> Self
    where
        T: Default,
    {
        only_in_a_kernel("zeros")
    }

    /// The tile whose every entry is `value`.
    #[track_caller]
    pub fn fill(value: T) -> Self {
        let _ = value;
        only_in_a_kernel("fill")
    }

    /// The tile of `f(row, column)`, where both count from the tile's own corner.
    #[track_caller]
    pub fn from_fn(f: impl Fn(usize, usize) -> T) -> Self {
        let _ = f;
        only_in_a_kernel("from_fn")
    }

    /// The tile of `f(entry)`.
    #[track_caller]
    pub fn map<U: Copy>(&self, f: impl Fn(T) -> U) -> Tile<U, R, C> {
        let _ = f;
        only_in_a_kernel("map")
    }

    /// The tile of `f(entry, row, column)`.
    #[track_caller]
    pub fn map_indexed<U: Copy>(&self, f: impl Fn(T, usize, usize) -> U) -> Tile<U, R, C> {
        let _ = f;
        only_in_a_kernel("map_indexed")
    }

    /// The tile of `f(entry, other's entry)`.
    #[track_caller]
    pub fn zip<U: Copy, V: Copy>(
        &self,
        other: Tile<U, R, C>,
        f: impl Fn(T, U) -> V,
    ) -> Tile<V, R, C> {
        let _ = (other, f);
        only_in_a_kernel("zip")
    }

    /// The tile of `f(entry, other's entry, row, column)`.
    #[track_caller]
    pub fn zip_indexed<U: Copy, V: Copy>(
        &self,
        other: Tile<U, R, C>,
        f: impl Fn(T, U, usize, usize) -> V,
    ) -> Tile<V, R, C> {
        let _ = (other, f);
        only_in_a_kernel("zip_indexed")
    }

    /// The tile of `f(entry, value)`, where `other` has one value for each row.
    #[track_caller]
    pub fn zip_rows<U: Copy, V: Copy>(
        &self,
        other: Tile<U, R, 1>,
        f: impl Fn(T, U) -> V,
    ) -> Tile<V, R, C> {
        let _ = (other, f);
        only_in_a_kernel("zip_rows")
    }

    /// The tile of `f(entry, value)`, where `other` has one value for each column.
    #[track_caller]
    pub fn zip_columns<U: Copy, V: Copy>(
        &self,
        other: Tile<U, 1, C>,
        f: impl Fn(T, U) -> V,
    ) -> Tile<V, R, C> {
        let _ = (other, f);
        only_in_a_kernel("zip_columns")
    }

    /// The tile of `entry as U`. A cast to or from `f16` or `bf16` goes by way of `f32`.
    #[track_caller]
    pub fn cast<U: Number>(&self) -> Tile<U, R, C>
    where
        T: Number,
    {
        only_in_a_kernel("cast")
    }

    /// Combines each row into one value.
    ///
    /// The order is the same on every device, and it is not from left to right. Part `p`, from 0 to 3,
    /// folds the columns whose `column / 2 % 4` is `p`, in order. The result is
    /// `f(f(part0, part1), f(part2, part3))`.
    #[track_caller]
    pub fn reduce_rows(&self, f: impl Fn(T, T) -> T) -> Tile<T, R, 1> {
        let _ = f;
        only_in_a_kernel("reduce_rows")
    }

    /// Combines each column into one value. It takes shared memory and barriers, so it is slower than
    /// [`reduce_rows`](Self::reduce_rows).
    ///
    /// The order is the same on every device. With `bands` as the block's threads over 32, a part folds
    /// the rows that have one `row / 16 % bands` and one `row % 8`, in order. Each band's eight parts
    /// are combined as a balanced binary tree, and then the bands in order.
    #[track_caller]
    pub fn reduce_columns(&self, f: impl Fn(T, T) -> T) -> Tile<T, 1, C> {
        let _ = f;
        only_in_a_kernel("reduce_columns")
    }

    /// Combines all entries: each row, and then the rows. Every thread gets the same value, so it may
    /// decide whether the block reaches a barrier or another tile operation.
    #[track_caller]
    pub fn reduce(&self, f: impl Fn(T, T) -> T) -> T {
        let _ = f;
        only_in_a_kernel("reduce")
    }
}
