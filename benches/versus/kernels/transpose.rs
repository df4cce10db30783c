//! A transpose through a padded tile of shared memory, four elements for each thread.

use sarek::prelude::*;

#[device]
pub const TILE: usize = 32;

/// The rows of a tile that a block moves at once.
#[device]
pub const ROWS: usize = 8;

/// `n` is a multiple of `TILE`, and each block moves one tile.
#[kernel(block = (TILE, ROWS))]
pub fn transpose(n: usize, src: &[f32], dst: &mut [f32]) {
    let tile = shared::<[[f32; TILE + 1]; TILE]>();
    let (t, b) = (thread_id(), block_id());
    for j in (0..TILE).step_by(ROWS) {
        tile[t.y + j][t.x] = src[(b.y * TILE + t.y + j) * n + b.x * TILE + t.x];
    }
    barrier();
    for j in (0..TILE).step_by(ROWS) {
        dst[(b.x * TILE + t.y + j) * n + b.y * TILE + t.x] = tile[t.x][t.y + j];
    }
}
