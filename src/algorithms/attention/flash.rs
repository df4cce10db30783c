//! The body of every attention kernel: FlashAttention-2's forward pass (Dao, 2023), written on tiles.
//!
//! A block holds a tile of one head's queries, and walks over that head's keys. It never stores the scores.
//! For each row it keeps the greatest score so far, the total of the weights `2^(score - greatest)`, and
//! the sum of the values under those weights. When the greatest score rises, the other two shrink to match.

use crate::algorithms::schedule::{div_rem, grouped_cell};
use crate::prelude::*;

/// The heads whose blocks run together. Their keys and values stay in the L2 cache, and within the group
/// the last queries go first, since under a causal mask they take longest.
#[device]
const GROUP_HEADS: u32 = 16;

/// Stands for the greatest score of a row that has seen no key. Infinity would give NaNs when subtracted.
#[device]
pub const NO_SCORE: f32 = -1e30;

/// What attention reads. The arrays are as [`attention`](super::attention()) takes them.
#[device]
#[derive(Clone, Copy)]
pub struct Inputs<'a, T> {
    pub q: Array<'a, T, 4>,
    pub k: Array<'a, T, 4>,
    pub v: Array<'a, T, 4>,
    pub lengths: Option<Array<'a, u32, 1>>,
    pub pages: Option<Array<'a, u32, 2>>,
    /// The scale of the scores, times `LOG2_E`.
    pub scale: f32,
    pub causal: bool,
}

/// The results for each part of the keys, where blocks share the keys. Part `p` of sequence `s` has the
/// index `s * grid_dim().y + p` along the first axis.
#[device]
pub struct Parts<'a> {
    /// The results, as if the part's keys were all.
    pub values: ArrayMut<'a, f32, 4>,
    /// The binary logarithm of the sum of `2^score`, in one column.
    pub log_totals: ArrayMut<'a, f32, 4>,
}

/// The rows before `bottom` of each matrix.
#[device]
fn above<T>(array: ArrayMut<'_, T, 4>, bottom: usize) -> ArrayMut<'_, T, 4> {
    let rows = array.extent(2).min(bottom);
    array.slice(2, ..rows)
}

/// Attends with `R` queries, to `C` keys at each step. `D` is at least the size of a head.
///
/// The grid's x counts the tiles of all heads' queries, and its y the parts of the keys. The results go to
/// `parts` if it is given, and else to `out`.
#[device]
pub fn attend<T: TileInput<Sum = f32> + Number, const R: usize, const C: usize, const D: usize>(
    inputs: Inputs<'_, T>,
    out: ArrayMut<T, 4>,
    parts: Option<Parts<'_>>,
) {
    let [sequences, heads, queries, _] = inputs.q.shape();
    let row_tiles = queries.div_ceil(R);
    let cells = [(sequences * heads) as u32, row_tiles as u32];
    let [pair, nth_last] = grouped_cell(block_id().x as u32, cells, GROUP_HEADS);
    let (sequence, head) = div_rem(pair as u32, heads as u32);
    let (key_head, _) = div_rem(head, div_rem(heads as u32, inputs.k.extent(1) as u32).0);
    let [sequence, head, key_head] = [sequence, head, key_head].map(|index| index as usize);
    // The ragged tile is the first, which under a causal mask has the least work.
    let bottom = queries - nth_last * R;
    let top = bottom.saturating_sub(R);

    // Without a table, each sequence is one page. The host has checked that positions fit an `i32`.
    let page_len = (inputs.k.extent(2) as u32).max(1);
    let capacity = (inputs.k.extent(2) * inputs.pages.map_or(1, |pages| pages.extent(1))) as u32;
    let stated_len = inputs.lengths.and_then(|lengths| lengths.get([sequence]));
    let stated_len = stated_len.map_or(capacity, |&len| len);
    let len = stated_len.min(capacity);
    // The keys that the tile's first row sees. Under a causal mask, each later row sees one more.
    let hidden = if inputs.causal { queries - 1 - top } else { 0 };
    let first_sees = len as i32 - hidden as i32;
    let seen = len.min((first_sees + (bottom - top) as i32 - 1).max(0) as u32);
    let part_len = seen.div_ceil((grid_dim().y as u32 * C as u32).max(1)) * C as u32;
    let mut key = block_id().y as u32 * part_len;
    let part_end = len.min(key + part_len);

    let q = inputs.q.tile::<R, D>([sequence, head, top, 0]).load();
    let mut greatest = Tile::<f32, R, 1>::fill(NO_SCORE);
    let mut total = Tile::<f32, R, 1>::zeros();
    let mut sum = Tile::<f32, R, D>::zeros();
    let (mut nth_page, mut offset) = div_rem(key, page_len);
    while key < part_end.min(seen) {
        let count = (C as u32).min(page_len - offset).min(part_end - key);
        let entry = [sequence, nth_page as usize];
        let page = inputs.pages.and_then(|pages| pages.get(entry));
        let page = page.map_or(sequence, |&page| page as usize);
        let origin = [page, key_head, offset as usize, 0];
        // What lies past a sequence's end may be anything, and a weight of zero would not hide a NaN.
        let rows = inputs.v.extent(2).min((offset + count) as usize);
        let v = inputs.v.slice(2, ..rows);

        let mut scores = Tile::<f32, R, C>::product(q, inputs.k.tile::<C, D>(origin).t());
        let visible = first_sees - key as i32;
        if visible.min(count as i32) < C as i32 {
            scores = scores.map_indexed(|score, row, column| {
                let is_seen = (column as i32) < (visible + row as i32).min(count as i32);
                if is_seen { score } else { f32::NEG_INFINITY }
            });
        }
        let step_greatest = scores.reduce_rows(f32::max);
        let risen = greatest.zip(step_greatest, |old, new| old.max(new * inputs.scale));
        let weights = scores.zip_rows(risen, |score, max| score.mul_add(inputs.scale, -max).exp2());
        let shrink = greatest.zip(risen, |old, new| (old - new).exp2());
        greatest = risen;
        total = total * shrink + weights.reduce_rows(|a, b| a + b);
        sum = sum.zip_rows(shrink, |sum, shrink| sum * shrink);
        sum.add_product(weights.cast::<T>(), v.tile::<C, D>(origin));

        key += count;
        offset += count;
        if offset == page_len {
            (nth_page, offset) = (nth_page + 1, 0);
        }
    }

    let inverse = total.map(|total| if total == 0.0 { 0.0 } else { total.recip() });
    let result = sum.zip_rows(inverse, |sum, inverse| sum * inverse);
    if let Some(parts) = parts {
        let origin = [sequence * grid_dim().y + block_id().y, head, top, 0];
        let log_total = |max: f32, total: f32| {
            if total == 0.0 {
                NO_SCORE
            } else {
                max + total.log2()
            }
        };
        above(parts.values, bottom).store(origin, result);
        above(parts.log_totals, bottom).store(origin, greatest.zip(total, log_total));
    } else {
        above(out, bottom).store([sequence, head, top, 0], result.cast::<T>());
    }

    // Windows are clipped, so a wrong length or page has done no harm. These checks would slow the loop.
    assert!(
        stated_len == len,
        "a sequence has {stated_len} keys, but room for {capacity}"
    );
    if let Some(table) = inputs.pages {
        let pages = inputs.k.extent(0);
        for nth in (thread_id().x..len.div_ceil(page_len) as usize).step_by(block_dim().x) {
            let page = table[[sequence, nth]] as usize;
            assert!(
                page < pages,
                "the table lists page {page}, but there are {pages}"
            );
        }
    }
}
