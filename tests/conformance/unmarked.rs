//! Constants and `static`s that have no `#[device]`.

use std::f32::consts::PI;

use sarek::prelude::*;

use crate::harness::singles;

type Word = u32;

const ROWS: usize = 3;
const CELLS: usize = ROWS * limits::COLUMNS;
const TURN: f32 = 2.0 * PI;
const MIXED: (i8, [bool; 2], &[f64]) = (i8::MIN, [true; 2], &[-0.0, f64::INFINITY]);
static CRC: [Word; 16] = table(POLYNOMIAL);
const POLYNOMIAL: Word = 0xedb8_8320;

const fn table(polynomial: Word) -> [Word; 16] {
    let (mut table, mut at) = ([0; 16], 0);
    while at < table.len() {
        table[at] = (at as Word).wrapping_mul(polynomial);
        at += 1;
    }
    table
}

mod limits {
    const ROWS: usize = 2;
    pub const COLUMNS: usize = ROWS + super::ROWS;
}

#[device]
mod by_import {
    use super::{ROWS, limits::COLUMNS};

    pub fn size(of: [u8; ROWS]) -> usize {
        of.len() * COLUMNS
    }
}

#[test]
fn a_functions_constant_shapes_a_block() {
    const ROWS: usize = 4;

    #[kernel(block = ROWS)]
    fn sizes(y: &mut [usize]) {
        y[thread_id().x] = block_dim().x * ROWS;
    }

    crate::harness::on_each_device(|gpu| {
        let mut y = gpu.zeros(ROWS)?;
        sizes::launch(gpu, Grid::blocks(1), &mut y)?;
        assert_eq!(y.to_vec()?, [16; ROWS]);
        Ok(())
    });
}

agree! {
    for singles(0..17) => fn constants_need_no_mark(at: usize) -> (u32, usize, f32) {
        let size = match at {
            ROWS => by_import::size([0; ROWS]),
            _ => [0u8; CELLS].len() + limits::COLUMNS,
        };
        (CRC[at], size, TURN)
    }

    for singles(0..2) => fn a_constant_holds_tuples_and_slices(at: usize) -> (i8, bool, f64) {
        (MIXED.0, MIXED.1[at], MIXED.2[at])
    }
}
