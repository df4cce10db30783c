//! Finds each timestamp's place among sorted ones, by binary search.

use crate::prelude::*;

#[kernel]
fn lower_bound(sorted: &[i64], queries: &[i64], places: &mut [u32]) {
    let i = global_id().x;
    if i < queries.len() {
        let query = queries[i];
        let mut low = 0;
        let mut high = sorted.len();
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < query {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        places[i] = low as u32;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (len, n) = scale.pick((100, 400), (10_000, 5_000_000));
    Draft::threads(lower_bound::compiled(), n)
        .indexed(len, |i, rng| 1_000_000 * i as i64 + rng.i64(0..1_000_000))
        .len_for_cpp(len)
        .input(n, |rng| rng.i64(0..1_000_000 * len as i64))
        .len_for_cpp(n)
        .output::<u32>(n)
}
