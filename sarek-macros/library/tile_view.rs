// The windows of shaped arrays that tiles are loaded from and stored to. It is appended to `shaped.rs`.

/// `irgen` reads these fields by position, as an `ir::Window`.
pub struct TileView<T, const R: usize, const C: usize> {
    /// Starts at the entry in row 0 and column 0.
    data: &[T],
    extent: (u32, u32),
    stride: (u32, u32),
}

impl<T, const R: usize, const C: usize> Copy for TileView<T, R, C> {}

impl<T, const R: usize, const C: usize> Clone for TileView<T, R, C> {
    fn clone(&self) -> Self {
        *self
    }
}

fn tile_load<T, const R: usize, const C: usize>(from: TileView<T, R, C>, fill: T) -> Tile<T, R, C>;
fn tile_store<T, const R: usize, const C: usize>(to: TileView<T, R, C>, tile: Tile<T, R, C>);

impl<T, const R: usize, const C: usize> TileView<T, R, C> {
    pub fn t(self) -> TileView<T, C, R> {
        TileView {
            data: self.data,
            extent: (self.extent.1, self.extent.0),
            stride: (self.stride.1, self.stride.0),
        }
    }

    pub fn load(self) -> Tile<T, R, C>
    where
        T: Default,
    {
        tile_load(self, T::default())
    }

    pub fn load_or(self, fill: T) -> Tile<T, R, C> {
        tile_load(self, fill)
    }
}

/// How many of the `most` indices from `start` on are within an axis.
fn clipped(axis: ArrayAxis, start: usize, most: usize) -> u32 {
    (axis.extent - start.min(axis.extent)).min(most) as u32
}

/// Makes it an error unless a tile of this shape is a row or a column.
fn tile_is_line<const R: usize, const C: usize>();

impl<T, const N: usize> Array<T, N> {
    pub fn tile<const R: usize, const C: usize>(self, origin: [usize; N]) -> TileView<T, R, C> {
        let axes = self.axes;
        let offset = sum_axes::<N>(|k| origin[k] * nth(axes, k).stride);
        let data = window(self.data, offset, 0);
        let along = |k: usize, most: usize| {
            let axis = nth(axes, k);
            (clipped(axis, origin[k], most), axis.stride as u32)
        };
        let (rows, columns) = if N > 1 {
            (along(N - 2, R), along(N - 1, C))
        } else if C == 1 {
            (along(0, R), (1, 0))
        } else {
            tile_is_line::<R, C>();
            ((1, 0), along(0, C))
        };
        let has_matrix = all_axes::<N>(|k| k + 2 >= N || origin[k] < nth(axes, k).extent);
        TileView {
            data,
            extent: (if has_matrix { rows.0 } else { 0 }, columns.0),
            stride: (rows.1, columns.1),
        }
    }
}

impl<T, const N: usize> ArrayMut<T, N> {
    pub fn tile<const R: usize, const C: usize>(&self, origin: [usize; N]) -> TileView<T, R, C> {
        self.0.tile(origin)
    }

    pub fn store<const R: usize, const C: usize>(
        &mut self,
        origin: [usize; N],
        tile: Tile<T, R, C>,
    ) {
        tile_store(self.0.tile(origin), tile)
    }
}
