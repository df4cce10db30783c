//! Two products in one loop, with a softmax between them, whose keys and values are in pages.

use half::f16;
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::matrix::Placement::{OddRows, Rows};
use crate::matrix::{Matrix, Placed};

/// The keys in a page, and the size of a head.
#[device]
const SIZE: usize = 64;

/// Causal attention. The keys from `page * SIZE` on are at `keys[pages[page]]`, and the values likewise.
#[kernel(block = 2 * R, instances(R = [64, 128]))]
fn attend<const R: usize>(
    queries: Array<f16, 2>,
    keys: Array<f16, 3>,
    values: Array<f16, 3>,
    pages: &[u32],
    mut out: ArrayMut<f16, 2>,
) {
    let row = block_id().x * R;
    let queries = queries.tile::<R, SIZE>([row, 0]).load();
    let mut top = Tile::<f32, R, 1>::fill(f32::NEG_INFINITY);
    let mut total = Tile::<f32, R, 1>::zeros();
    let mut sum = Tile::<f32, R, SIZE>::zeros();
    for (page, place) in pages.iter().enumerate().take((row + R) / SIZE) {
        let origin = [*place as usize, 0, 0];
        let scores = Tile::product(queries, keys.tile::<SIZE, SIZE>(origin).t());
        let is_seen = |i: usize, j: usize| page * SIZE + j <= row + i;
        let scores =
            scores.map_indexed(|s, i, j| if is_seen(i, j) { s } else { f32::NEG_INFINITY });
        let new_top = top.zip(scores.reduce_rows(f32::max), f32::max);
        let decay = (top - new_top).map(f32::exp);
        let weights = scores.zip_rows(new_top, |s, top| (s - top).exp());
        total = total * decay + weights.reduce_rows(|a, b| a + b);
        sum = sum.zip_rows(decay, |s, decay| s * decay);
        sum.add_product(weights.cast::<f16>(), values.tile::<SIZE, SIZE>(origin));
        top = new_top;
    }
    out.store(
        [row, 0],
        sum.zip_rows(total, |s, total| f16::from_f32(s / total)),
    );
}

#[test]
fn attention_follows_a_page_table() {
    const TOKENS: usize = 333;
    let pages = [5u32, 0, 6, 2, 3, 1];
    let queries = Matrix::random::<f16>([TOKENS, SIZE], 1);
    let [keys, values] = [2, 3].map(|seed| Matrix::random::<f16>([7 * SIZE, SIZE], seed));
    let in_order = |cache: &Matrix| {
        let row = |i: usize| pages[i / SIZE] as usize * SIZE + i % SIZE;
        Matrix::from_fn([TOKENS, SIZE], |i, j| cache.at(row(i), j))
    };
    let scores = queries.times(&in_order(&keys).t());
    let weight = |i, j| if j <= i { scores.at(i, j).exp() } else { 0.0 };
    let weights = Matrix::from_fn(scores.shape, weight);
    let totals = weights.times(&Matrix::from_fn([TOKENS, 1], |_, _| 1.0));
    let sums = weights.times(&in_order(&values));
    let expected = Matrix::from_fn(sums.shape, |i, j| sums.at(i, j) / totals.at(i, 0));

    on_each_device(|gpu| {
        let pages = gpu.upload(&pages)?;
        for (rows, placement) in [(64, Rows), (64, OddRows), (128, Rows)] {
            let queries = queries.upload::<f16>(gpu, placement)?;
            let keys = keys.upload::<f16>(gpu, placement)?;
            let values = values.upload::<f16>(gpu, placement)?;
            let [k, v] = [&keys, &values].map(|cache| cache.array().reshape([7, SIZE, SIZE]));
            let (q, grid) = (queries.array(), Grid::blocks(TOKENS.div_ceil(rows)));
            let out = Placed::<f16>::output(gpu, expected.shape, placement)?;
            let found = out.after(|out| match rows {
                64 => attend::<64>::launch(gpu, grid, q, k, v, &pages, out),
                _ => attend::<128>::launch(gpu, grid, q, k, v, &pages, out),
            })?;
            found.assert_near(
                &expected,
                |_, _| 2e-3,
                &format!("{rows} rows, {placement:?}"),
            );
        }
        Ok(())
    });
}
