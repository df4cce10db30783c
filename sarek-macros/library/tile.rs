//! Tiles: what a thread does with its own entries, and products.
//!
//! To `irgen` a tile is an array, the thread's *fragment*, whose length follows from the block's
//! size. It lists the thread's entries row by row. Each loop over a fragment is unrolled for a GPU,
//! which then keeps the fragment in registers.

pub struct Tile<T, const R: usize, const C: usize>(PhantomData<T>);

impl<T, const R: usize, const C: usize> Copy for Tile<T, R, C> {}

impl<T, const R: usize, const C: usize> Clone for Tile<T, R, C> {
    fn clone(&self) -> Self {
        *self
    }
}

pub struct TransposedTile<T, const R: usize, const C: usize>(Tile<T, C, R>);

impl<T, const R: usize, const C: usize> Copy for TransposedTile<T, R, C> {}

impl<T, const R: usize, const C: usize> Clone for TransposedTile<T, R, C> {
    fn clone(&self) -> Self {
        *self
    }
}

pub trait TileFactor<T, const R: usize, const C: usize>: Copy {}

impl<T, const R: usize, const C: usize> TileFactor<T, R, C> for Tile<T, R, C> {}

impl<T, const R: usize, const C: usize> TileFactor<T, R, C> for TransposedTile<T, R, C> {}

impl<T, const R: usize, const C: usize> TileFactor<T, R, C> for TileView<T, R, C> {}

pub trait TileInput: Copy + Default {
    type Sum: Number;
}

impl TileInput for f16 {
    type Sum = f32;
}

impl TileInput for bf16 {
    type Sum = f32;
}

impl TileInput for f32 {
    type Sum = f32;
}

impl TileInput for f8e4m3 {
    type Sum = f32;
}

impl TileInput for f8e5m2 {
    type Sum = f32;
}

impl TileInput for i8 {
    type Sum = i32;
}

impl TileInput for u8 {
    type Sum = u32;
}

/// Makes it an error unless the block can hold such a tile, and all its threads get here.
fn tile_operation<const R: usize, const C: usize>();

/// How many rows, for axis 0, or columns the thread holds entries of.
fn tile_held<const R: usize, const C: usize>(axis: usize) -> usize;

/// The thread's `nth` row, for axis 0, or its `nth` column.
fn tile_position<const R: usize, const C: usize>(axis: usize, nth: usize) -> usize;

fn tile_fragment<T, const R: usize, const C: usize>(tile: &Tile<T, R, C>) -> &[T];

/// The tile whose every entry is `value`. It takes no storage.
fn tile_repeat<T, const R: usize, const C: usize>(value: T) -> Tile<T, R, C>;

/// The tile in a variable that will not change again, without a copy.
fn tile_frozen<T, const R: usize, const C: usize>(tile: &Tile<T, R, C>) -> Tile<T, R, C>;

/// `sum` is a `Tile`, and the factors' entries are `F`s.
fn tile_product<F, const K: usize, S, A, B>(sum: &S, a: A, b: B, accumulates: bool, is_tf32: bool);

/// The thread's entry in its `i`th row and its `j`th column.
fn held<T, const R: usize, const C: usize>(tile: &Tile<T, R, C>, i: usize, j: usize) -> &T {
    element(tile_fragment(tile), i * tile_held::<R, C>(1) + j)
}

/// The tile in which `entry(i, j)` is [`held`] at `i` and `j`.
fn dealt<T, const R: usize, const C: usize>(entry: impl Fn(usize, usize) -> T) -> Tile<T, R, C> {
    tile_operation::<R, C>();
    let mut tile: Tile<T, R, C> = uninitialized();
    #[unroll]
    for i in 0..tile_held::<R, C>(0) {
        #[unroll]
        for j in 0..tile_held::<R, C>(1) {
            *held(&tile, i, j) = entry(i, j);
        }
    }
    tile_frozen(&tile)
}

/// Like [`dealt`], and `entry` also gets the row and the column.
fn placed<T, const R: usize, const C: usize>(
    entry: impl Fn(usize, usize, usize, usize) -> T,
) -> Tile<T, R, C> {
    dealt(|i, j| {
        let (row, column) = (tile_position::<R, C>(0, i), tile_position::<R, C>(1, j));
        entry(i, j, row, column)
    })
}

impl<T, const R: usize, const C: usize> Tile<T, R, C> {
    pub fn zeros() -> Self
    where
        T: Default,
    {
        Self::fill(T::default())
    }

    pub fn fill(value: T) -> Self {
        tile_operation::<R, C>();
        tile_repeat(value)
    }

    pub fn from_fn(f: impl Fn(usize, usize) -> T) -> Self {
        placed(|_, _, row, column| f(row, column))
    }

    pub fn map<U>(&self, f: impl Fn(T) -> U) -> Tile<U, R, C> {
        dealt(|i, j| f(*held(self, i, j)))
    }

    pub fn map_indexed<U>(&self, f: impl Fn(T, usize, usize) -> U) -> Tile<U, R, C> {
        placed(|i, j, row, column| f(*held(self, i, j), row, column))
    }

    pub fn zip<U, V>(&self, other: Tile<U, R, C>, f: impl Fn(T, U) -> V) -> Tile<V, R, C> {
        dealt(|i, j| f(*held(self, i, j), *held(&other, i, j)))
    }

    pub fn zip_indexed<U, V>(
        &self,
        other: Tile<U, R, C>,
        f: impl Fn(T, U, usize, usize) -> V,
    ) -> Tile<V, R, C> {
        placed(|i, j, row, column| f(*held(self, i, j), *held(&other, i, j), row, column))
    }

    pub fn zip_rows<U, V>(&self, other: Tile<U, R, 1>, f: impl Fn(T, U) -> V) -> Tile<V, R, C> {
        dealt(|i, j| f(*held(self, i, j), *held(&other, i, 0)))
    }

    pub fn zip_columns<U, V>(&self, other: Tile<U, 1, C>, f: impl Fn(T, U) -> V) -> Tile<V, R, C> {
        dealt(|i, j| f(*held(self, i, j), *held(&other, 0, j)))
    }

    pub fn cast<U: Number>(&self) -> Tile<U, R, C>
    where
        T: Number,
    {
        self.map(converted::<T, U>)
    }

    pub fn t(self) -> TransposedTile<T, C, R> {
        TransposedTile(self)
    }

    pub fn product<F: TileInput<Sum = T>, const K: usize>(
        a: impl TileFactor<F, R, K>,
        b: impl TileFactor<F, K, C>,
    ) -> Self {
        let mut sum: Self = uninitialized();
        tile_product::<F, K, _, _, _>(&sum, a, b, false, false);
        tile_frozen(&sum)
    }

    pub fn add_product<F: TileInput<Sum = T>, const K: usize>(
        &mut self,
        a: impl TileFactor<F, R, K>,
        b: impl TileFactor<F, K, C>,
    ) {
        tile_product::<F, K, Self, _, _>(self, a, b, true, false);
    }
}

impl<const R: usize, const C: usize> Tile<f32, R, C> {
    pub fn product_tf32<const K: usize>(
        a: impl TileFactor<f32, R, K>,
        b: impl TileFactor<f32, K, C>,
    ) -> Self {
        let mut sum: Self = uninitialized();
        tile_product::<f32, K, _, _, _>(&sum, a, b, false, true);
        tile_frozen(&sum)
    }

    pub fn add_product_tf32<const K: usize>(
        &mut self,
        a: impl TileFactor<f32, R, K>,
        b: impl TileFactor<f32, K, C>,
    ) {
        tile_product::<f32, K, Self, _, _>(self, a, b, true, true);
    }
}

fn is_half<T>() -> bool {
    is_floating::<T>() && width::<T>() == 16
}

/// `value as U`. A half is converted by way of `f32`.
fn converted<T: Number, U: Number>(value: T) -> U {
    if is_half::<T>() || is_half::<U>() {
        U::from_f32(T::to_f32(value))
    } else {
        value as U
    }
}
