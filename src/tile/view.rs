//! The windows of shaped arrays that tiles are loaded from and stored to.

use std::marker::PhantomData;

use super::Tile;
use crate::thread::only_in_a_kernel;
use crate::{Array, ArrayMut};

/// A window of `R` rows and `C` columns of an [`Array`], which may reach past the array's edges.
///
/// It reads nothing until it is [loaded](Self::load) or is a [factor](super::TileFactor). The array is in
/// a buffer or in shared memory, and holds numbers. Every thread of the block must be shown to use the
/// same window.
#[derive(Clone, Copy)]
pub struct TileView<'a, T, const R: usize, const C: usize>(PhantomData<&'a T>);

impl<'a, T: Copy, const R: usize, const C: usize> TileView<'a, T, R, C> {
    /// The same window, with its rows and columns exchanged.
    pub fn t(self) -> TileView<'a, T, C, R> {
        TileView(PhantomData)
    }

    /// Reads the window, with zeros past the array's edges.
    #[track_caller]
    pub fn load(self) -> Tile<T, R, C>
    where
        T: Default,
    {
        only_in_a_kernel("load")
    }

    /// Reads the window, with `fill` past the array's edges.
    #[track_caller]
    pub fn load_or(self, fill: T) -> Tile<T, R, C> {
        let _ = fill;
        only_in_a_kernel("load_or")
    }
}

impl<'a, T: Copy, const N: usize> Array<'a, T, N> {
    /// The window whose first entry is at `origin`. No origin is a fault: what the array lacks is past
    /// its edge. Only a kernel can call it.
    ///
    /// The window spans the last two axes, and any earlier indices choose the matrix. In an array with
    /// one axis, it is one row or one column.
    #[track_caller]
    pub fn tile<const R: usize, const C: usize>(self, origin: [usize; N]) -> TileView<'a, T, R, C> {
        let _ = origin;
        only_in_a_kernel("tile")
    }
}

impl<T: Copy, const N: usize> ArrayMut<'_, T, N> {
    /// As [`Array::tile`].
    #[track_caller]
    pub fn tile<const R: usize, const C: usize>(
        &self,
        origin: [usize; N],
    ) -> TileView<'_, T, R, C> {
        self.view().tile(origin)
    }

    /// Writes a tile to the [window](Array::tile) at `origin`, and leaves out the entries that are past
    /// the array's edges. Other threads see them after the next [`barrier`](crate::barrier). Only a
    /// kernel can call it.
    #[track_caller]
    pub fn store<const R: usize, const C: usize>(
        &mut self,
        origin: [usize; N],
        tile: Tile<T, R, C>,
    ) {
        let _ = (origin, tile);
        only_in_a_kernel("store")
    }
}
