//! What threads do with their own entries: maps, zips, arithmetic and reductions.

use half::{bf16, f16};
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::matrix::Placement::Rows;
use crate::matrix::{Matrix, Placed};

/// Neither commutative nor associative, so it shows the order of a reduction.
#[device]
fn mix(a: u32, b: u32) -> u32 {
    (a.rotate_left(5) ^ b).wrapping_mul(0x9e37_79b9)
}

/// Each entry of `y` depends on what its own thread holds of all three reductions.
#[device]
fn spread<const R: usize, const C: usize>(x: Array<u32, 2>, mut y: ArrayMut<u32, 2>) {
    let tile = x.tile::<R, C>([0, 0]).load();
    let all = tile.reduce(mix);
    let rows = tile.zip_rows(tile.reduce_rows(mix), mix);
    y.store(
        [0, 0],
        rows.zip_columns(tile.reduce_columns(mix), |a, b| mix(mix(a, b), all)),
    );
}

#[kernel(block = 32, instances(R = [1, 32], C = [1, 32]))]
fn in_one_warp<const R: usize, const C: usize>(x: Array<u32, 2>, y: ArrayMut<u32, 2>) {
    spread::<R, C>(x, y);
}

#[kernel(block = 64)]
fn wider_than_the_block(x: Array<u32, 2>, y: ArrayMut<u32, 2>) {
    spread::<32, 80>(x, y);
}

/// Reduces in a loop, which reuses the reduction's shared memory.
#[kernel(block = 256)]
fn in_eight_warps(x: Array<u32, 2>, mut y: ArrayMut<u32, 2>) {
    for column in (0..x.extent(1)).step_by(16) {
        spread::<256, 16>(x.slice(1, column..), y.view_mut().slice(1, column..));
    }
}

fn fold(values: impl Iterator<Item = u32>) -> u32 {
    values.reduce(mix).expect("there is a value")
}

fn tree(values: &[u32]) -> u32 {
    match values.split_at(values.len() / 2) {
        ([], only) => only[0],
        (low, high) => mix(tree(low), tree(high)),
    }
}

/// A row's values in the documented order.
fn across(len: usize, value: impl Fn(usize) -> u32) -> u32 {
    let part = |part| fold((0..len).filter(|at| at / 2 % 4 == part).map(&value));
    if len == 1 {
        value(0)
    } else {
        tree(&[0, 1, 2, 3].map(part))
    }
}

/// A column's values in the documented order.
fn down(len: usize, threads: usize, value: impl Fn(usize) -> u32) -> u32 {
    let bands = threads / 32;
    let part = |part| {
        fold(
            (0..len)
                .filter(|at| (at / 16 % bands, at % 8) == part)
                .map(&value),
        )
    };
    let band = |band| tree(&std::array::from_fn::<_, 8, _>(|quad| part((band, quad))));
    if len == 1 {
        value(0)
    } else {
        fold((0..bands).map(band))
    }
}

/// What [`spread`] makes of each tile of `x` that is `width` wide.
fn spread_on_host(x: &Matrix, width: usize, threads: usize) -> Matrix {
    let [rows, columns] = x.shape;
    let at = |i, j| x.at(i, j) as u32;
    let of_row = |i, first| across(width, |j| at(i, first + j));
    let firsts = (0..columns).step_by(width);
    let all = Vec::from_iter(firsts.map(|first| down(rows, threads, |i| of_row(i, first))));
    let of_columns = Vec::from_iter((0..columns).map(|j| down(rows, threads, |i| at(i, j))));
    Matrix::from_fn(x.shape, |i, j| {
        let row = mix(at(i, j), of_row(i, j - j % width));
        mix(mix(row, of_columns[j]), all[j / width]).into()
    })
}

#[test]
fn reductions_have_the_documented_order_in_every_thread() {
    macro_rules! check {
        ($gpu:ident, $kernel:ty, $shape:expr, $width:literal, $threads:literal) => {
            let x = Matrix::random::<i32>($shape, 1).map(f64::abs);
            let input = x.upload::<u32>($gpu, Rows)?;
            let y = Placed::<u32>::output($gpu, x.shape, Rows)?;
            let found = y.after(|y| <$kernel>::launch($gpu, Grid::blocks(1), input.array(), y))?;
            found.assert_is(&spread_on_host(&x, $width, $threads), stringify!($kernel));
        };
    }
    on_each_device(|gpu| {
        check!(gpu, in_one_warp<1, 1>, [1, 1], 1, 32);
        check!(gpu, in_one_warp<1, 32>, [1, 32], 32, 32);
        check!(gpu, in_one_warp<32, 1>, [32, 1], 1, 32);
        check!(gpu, in_one_warp<32, 32>, [32, 32], 32, 32);
        check!(gpu, wider_than_the_block, [32, 80], 80, 64);
        check!(gpu, in_eight_warps, [256, 48], 16, 256);
        Ok(())
    });
}

#[kernel(block = 64)]
fn arithmetic(a: Array<f32, 2>, b: Array<f32, 2>, mut y: ArrayMut<f32, 2>) {
    let (a, b) = (a.tile::<64, 16>([0, 0]).load(), b.tile([0, 0]).load());
    let mut tile = -((a + b) * 3.0 - a * b + 0.5) / (b - 2.0) / 7.0;
    let before = tile;
    tile += a;
    tile *= 1.5;
    tile -= b;
    tile /= b + 3.0;
    tile -= 0.25;
    tile *= tile;
    tile += 1.0;
    tile /= 3.0;
    let places = Tile::from_fn(|row, column| (row * 16 + column) as f32);
    let tile = tile.zip_indexed(places, |v, place, row, _| v + place / (row + 1) as f32);
    let tile = tile.map_indexed(|v, row, column| if row < column { -v } else { v });
    y.store([0, 0], tile.zip(before, f32::max) - before);
}

#[test]
fn arithmetic_and_positions_are_those_of_each_entry() {
    let [a, b] = [1, 2].map(|seed| Matrix::random::<f32>([64, 16], seed));
    let expected = Matrix::from_fn(a.shape, |i, j| {
        let (a, b) = (a.at(i, j) as f32, b.at(i, j) as f32);
        let before = -((a + b) * 3.0 - a * b + 0.5) / (b - 2.0) / 7.0;
        let v = ((before + a) * 1.5 - b) / (b + 3.0) - 0.25;
        let v = (v * v + 1.0) / 3.0 + (i * 16 + j) as f32 / (i + 1) as f32;
        (before.max(if i < j { -v } else { v }) - before).into()
    });
    on_each_device(|gpu| {
        let (a, b) = (a.upload(gpu, Rows)?, b.upload(gpu, Rows)?);
        let y = Placed::<f32>::output(gpu, [64, 16], Rows)?;
        let found =
            y.after(|y| arithmetic::launch(gpu, Grid::blocks(1), a.array(), b.array(), y))?;
        found.assert_is(&expected, "the result");
        Ok(())
    });
}

#[kernel(block = 32)]
fn casts(x: Array<f32, 2>, mut y: ArrayMut<i32, 2>) {
    let tile = (x.tile::<16, 16>([0, 0]).load() * 300.0).cast::<f16>();
    let doubled = (tile + tile).cast::<bf16>();
    let wrapped = doubled.cast::<i16>().cast::<i8>().cast::<i32>();
    let saturated = doubled.cast::<f32>().cast::<u8>().cast::<i32>();
    y.store([0, 0], wrapped * 1000 + saturated);
}

#[test]
fn a_cast_converts_each_entry() {
    let x = Matrix::random::<f32>([16, 16], 1);
    let expected = x.map(|x| {
        let half = f16::from_f32(x as f32 * 300.0);
        let doubled = bf16::from_f32((half + half).to_f32()).to_f32();
        f64::from(doubled as i16 as i8) * 1000.0 + f64::from(doubled as u8)
    });
    on_each_device(|gpu| {
        let x = x.upload(gpu, Rows)?;
        let y = Placed::<i32>::output(gpu, [16, 16], Rows)?;
        let found = y.after(|y| casts::launch(gpu, Grid::blocks(1), x.array(), y))?;
        found.assert_is(&expected, "the casts");
        Ok(())
    });
}

#[device]
mod running {
    use sarek::prelude::*;

    /// The greatest entry of each row so far, with its column.
    #[derive(Clone, Copy)]
    pub struct Best<const R: usize>(pub Tile<(f32, u32), R, 1>);

    fn better(a: (f32, u32), b: (f32, u32)) -> (f32, u32) {
        if b.0 > a.0 { b } else { a }
    }

    impl<const R: usize> Best<R> {
        pub fn see(&mut self, tile: Tile<f32, R, 16>, first: usize) {
            let placed = tile.map_indexed(|value, _, column| (value, (first + column) as u32));
            self.0 = self.0.zip(placed.reduce_rows(better), better);
        }
    }
}

#[kernel(block = 32)]
fn argmax(x: Array<f32, 2>, mut y: ArrayMut<u32, 2>) {
    let mut best = running::Best::<32>(Tile::fill((f32::NEG_INFINITY, 0)));
    for column in (0..x.extent(1)).step_by(16) {
        best.see(x.tile([0, column]).load_or(f32::NEG_INFINITY), column);
    }
    y.store([0, 0], best.0.map(|(_, column)| column));
}

#[test]
fn a_tile_holds_tuples_and_lives_in_a_struct() {
    let x = Matrix::random::<f32>([29, 71], 1);
    let expected = Matrix::from_fn([29, 1], |i, _| {
        let best = (0..71).max_by(|a, b| x.at(i, *a).total_cmp(&x.at(i, *b)));
        best.expect("a row has entries") as f64
    });
    on_each_device(|gpu| {
        let x = x.upload(gpu, Rows)?;
        let y = Placed::<u32>::output(gpu, [29, 1], Rows)?;
        let found = y.after(|y| argmax::launch(gpu, Grid::blocks(1), x.array(), y))?;
        found.assert_is(&expected, "the columns");
        Ok(())
    });
}

#[test]
fn maps_and_reductions_stay_in_registers_with_no_checks() {
    for kernel in [
        arithmetic::compiled(),
        wider_than_the_block::compiled(),
        argmax::compiled(),
    ] {
        let (name, ptx) = (&kernel.signature().name, kernel.ptx());
        assert!(ptx.contains(".entry") && !ptx.contains(".local"), "{name}");
        assert!(!kernel.ir().contains(" check "), "{name}");
        assert!(
            !kernel.spirv().is_empty() && !kernel.glsl().is_empty(),
            "{name}"
        );
    }
}

mod own {
    #[sarek::device]
    pub struct Tile(pub u32);
}

mod user {
    use super::own::*;

    #[sarek::kernel]
    pub fn unwrap(x: Tile, #[each] y: &mut u32) {
        *y = x.0;
    }
}

#[test]
fn a_program_may_have_its_own_tile() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1)?;
        user::unwrap::launch(gpu, own::Tile(7), &mut y)?;
        assert_eq!(y.to_vec()?, [7]);
        Ok(())
    });
}
