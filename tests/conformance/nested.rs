//! Arrays seen as something else: flattened, as references, or in reverse order.

use std::cmp::Reverse;

use sarek::prelude::*;

use crate::harness::{on_each_device, singles};

#[device]
const TABLE: [[u8; 3]; 2] = [[1, 2, 3], [9; 3]];

agree! {
    for singles(0..8usize) => fn a_flattened_array_is_the_same_memory(at: usize) -> ([[(u8, [u32; 2]); 2]; 3], usize) {
        let mut grid = [[(1, [2, 3]); 2]; 3];
        grid[1][1].1[0] = 7;
        let flat = grid[1..].as_flattened_mut();
        flat[at].1[1] += flat[1].1[0];
        let len = flat.len();
        (grid, len)
    }

    for singles(0..8usize) => fn constants_and_cubes_flatten(at: usize) -> (u8, i16, usize, u32) {
        let cubes: [[[[usize; 2]; 2]; 2]; 2] = std::array::from_fn(|i| [[[i, 2], [3, at]], [[5, 6], [7, 8]]]);
        let (a, b) = (1, 2);
        let references = [[&a, &b], [&b, &b]];
        (
            TABLE.as_flattened()[at],
            [[4, -5]; 4].as_flattened()[at],
            cubes[at % 2].as_flattened().as_flattened()[at],
            references.as_flattened().iter().copied().sum(),
        )
    }

    for singles(0..4usize) => fn each_element_has_a_reference(at: usize) -> (u32, [u32; 3]) {
        let mut values = [10, 20, 30];
        let [first, .., last] = values.each_mut();
        std::mem::swap(first, last);
        *values.each_mut()[at] += 1;
        (*values.each_ref()[2 - at], values.each_ref().map(|value| value * 2))
    }

    for singles([0.5f32, 2.0, f32::NAN]) => fn reverse_swaps_every_comparison(x: f32) -> ([u8; 4], [bool; 4], u8) {
        let mut values = [3, 9, x as u8, 4];
        values.sort_by_key(|value| Reverse(*value));
        let (a, b) = (Reverse(x), Reverse(2.0));
        let Reverse(least) = Reverse(x as u8).max(Reverse(1));
        (values, [a < b, a <= b, a > b, a >= b], least)
    }
}

#[test]
fn buffers_and_shared_memory_flatten() {
    #[kernel(block = 12)]
    fn mirror(rows: &mut [[(u8, f32); 3]]) {
        let (tile, t) = (shared::<[[(u8, f32); 4]; 3]>(), thread_id().x);
        let flat = rows.as_flattened_mut();
        tile[t / 4][t % 4] = flat[t];
        barrier();
        flat[t] = tile.as_flattened()[flat.len() - 1 - t];
    }
    let cell = |at: usize| (at as u8, at as f32 / 2.0);
    let rows: [[_; 3]; 4] = std::array::from_fn(|row| [0, 1, 2].map(|at| cell(3 * row + at)));
    on_each_device(|gpu| {
        let mut buffer = gpu.upload(&rows)?;
        mirror::launch(gpu, Grid::blocks(1), &mut buffer)?;
        assert!(
            buffer
                .to_vec()?
                .into_iter()
                .flatten()
                .eq((0..12).rev().map(cell))
        );
        Ok(())
    });
}
