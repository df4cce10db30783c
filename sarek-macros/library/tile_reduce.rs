// Reductions of tiles. It is appended to `tile.rs`.
//
// A thread first folds its own entries. Four neighbouring threads, a *quad*, hold the same rows, and
// the eight quads of each 32 threads, a *band*, hold the same columns. Quads and bands are then joined
// in one order, whatever the width of a subgroup is.

impl<T, const R: usize, const C: usize> Tile<T, R, C> {
    pub fn reduce_rows(&self, f: impl Fn(T, T) -> T) -> Tile<T, R, 1> {
        dealt(|i, _| {
            let own = fold_held(tile_held::<R, C>(1), |j| *held(self, i, j), &f);
            if C == 1 {
                own
            } else {
                join_lanes(join_lanes(own, 1, &f), 2, &f)
            }
        })
    }

    pub fn reduce_columns(&self, f: impl Fn(T, T) -> T) -> Tile<T, 1, C> {
        let own = dealt(|_, j| fold_held(tile_held::<R, C>(0), |i| *held(self, i, j), &f));
        if R == 1 { own } else { join_quads(own, f) }
    }

    pub fn reduce(&self, f: impl Fn(T, T) -> T) -> T {
        let total = *held(&self.reduce_rows(&f).reduce_columns(&f), 0, 0);
        // A closure that captures a thread's own value could leave threads with different totals.
        if R == 1 {
            block_broadcast(total, 0)
        } else {
            same_in_block(total)
        }
    }
}

fn fold_held<T>(count: usize, entry: impl Fn(usize) -> T, f: impl Fn(T, T) -> T) -> T {
    let mut total = entry(0);
    #[unroll]
    for nth in 1..count {
        total = f(total, entry(nth));
    }
    total
}

/// Gives two threads that are `distance` apart the same result, with the lower one's value first.
fn join_lanes<T>(own: T, distance: u32, f: impl Fn(T, T) -> T) -> T {
    let other = from_xor(own, distance);
    let is_upper = thread_id().x as u32 & distance != 0;
    let (low, high) = if is_upper { (other, own) } else { (own, other) };
    f(low, high)
}

/// Calls `step` with each of the thread's entries of a row, and with its column.
fn each_column<T, const C: usize>(row: &Tile<T, 1, C>, step: impl Fn(&T, usize)) {
    #[unroll]
    for j in 0..tile_held::<1, C>(1) {
        step(held(row, 0, j), tile_position::<1, C>(1, j));
    }
}

/// Combines the rows that the quads hold: as a binary tree within each band, then band by band.
fn join_quads<T, const C: usize>(mut row: Tile<T, 1, C>, f: impl Fn(T, T) -> T) -> Tile<T, 1, C> {
    let (thread, bands) = (thread_id().x as u32, block_threads() / 32);
    let slots = scratch::<T>(bands * C as u32);
    let slot = |band: u32, column: usize| element(slots, band as usize * C + column);
    let (band, quad) = (thread / 32, thread & 28);
    // With one column, the threads of a quad all hold it.
    let is_quad = |first: u32| (quad == first) & (C > 1 || thread & 3 == 0);

    let mut distance = 4;
    while distance < lane_count().min(32) {
        each_column(&row, |own, _| {
            let other = from_xor(*own, distance);
            if quad & (2 * distance - 1) == 0 {
                *own = f(*own, other);
            }
        });
        distance *= 2;
    }
    await_readers();
    // Quads in different subgroups take turns to pass their rows through the band's slots.
    while distance < 32 {
        #[unroll(1)]
        for pair in 0..16 / distance {
            let lower = pair * 2 * distance;
            if is_quad(lower + distance) {
                each_column(&row, |own, column| *slot(band, column) = *own);
            }
            barrier();
            if is_quad(lower) {
                each_column(&row, |own, column| *own = f(*own, *slot(band, column)));
            }
            barrier();
        }
        distance *= 2;
    }

    if is_quad(0) {
        each_column(&row, |own, column| *slot(band, column) = *own);
    }
    barrier();
    if bands > 1 {
        for column in (thread as usize..C).step_by(block_threads() as usize) {
            *slot(0, column) = fold_held(bands as usize, |band| *slot(band as u32, column), &f);
        }
        barrier();
    }
    each_column(&row, |own, column| *own = *slot(0, column));
    tile_frozen(&row)
}
