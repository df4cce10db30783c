//! The tiled transpose: a block reads 32 x 32 elements into shared memory by rows and takes them out by
//! columns, so that its global loads and stores are both coalesced.

use super::scalar::by_width;
use super::tile::{get_or, put};
use super::{Scalar, require_matrix};
use crate::__private::{reinterpret, reinterpret_mut};
use crate::prelude::*;
use crate::{Result, Slice};

#[device]
const SIDE: usize = 32;

/// The rows of a tile that a block moves at once.
#[device]
const ROWS: usize = 8;

/// Queues a transpose of the `rows` x `columns` matrix `src` into `dst`. Both are row-major.
pub fn transpose<T: Scalar>(
    gpu: &Device,
    (rows, columns): (usize, usize),
    src: &Slice<T>,
    dst: &mut Slice<T>,
) -> Result<()> {
    require_matrix("transpose", ("src", src.len()), (rows, columns))?;
    require_matrix("transpose", ("dst", dst.len()), (rows, columns))?;
    if src.is_empty() {
        return Ok(());
    }
    let grid = Grid::blocks((columns.div_ceil(SIDE), rows.div_ceil(SIDE)));
    let (rows, columns) = (rows as u32, columns as u32);
    by_width!(T, W => {
        let src = reinterpret(src)?;
        let mut dst = reinterpret_mut(dst)?;
        transpose_tiles::<W>::launch(gpu, grid, rows, columns, &src, &mut dst)
    })
}

#[kernel(block = (SIDE, ROWS), instances(W = [u32, u64]))]
fn transpose_tiles<W: Integer>(rows: u32, columns: u32, src: &[W], dst: &mut [W]) {
    // One column of padding avoids bank conflicts when the tile is read by columns.
    let (tile, t) = (shared::<[[W; SIDE + 1]; SIDE]>(), thread_id());
    let (top, left) = ((block_id().y * SIDE) as u32, (block_id().x * SIDE) as u32);
    // Whatever is read from outside the matrix is not written.
    let loaded: [W; SIDE / ROWS] = std::array::from_fn(|k| {
        let (row, column) = (top + (k * ROWS + t.y) as u32, left + t.x as u32);
        get_or(
            src,
            row.wrapping_mul(columns).wrapping_add(column) as usize,
            W::ZERO,
        )
    });
    for k in 0..SIDE / ROWS {
        tile[k * ROWS + t.y][t.x] = loaded[k];
    }
    barrier();
    for k in 0..SIDE / ROWS {
        let (row, column) = (top + t.x as u32, left + (k * ROWS + t.y) as u32);
        let value = tile[t.x][k * ROWS + t.y];
        if (row < rows) & (column < columns) {
            put(dst, (column * rows + row) as usize, value);
        }
    }
}
