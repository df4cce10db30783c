//! Products in every format, of every kind of factor, in blocks of several sizes.

use half::{bf16, f16};
use sarek::Result;
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::matrix::Placement::{self, Columns, OddRows, Rows, Scattered};
use crate::matrix::{Entry, Matrix, Placed};

/// The block's tile of `c = a * b`.
#[device]
fn multiply<T: TileInput, const M: usize, const N: usize, const K: usize>(
    a: Array<T, 2>,
    b: Array<T, 2>,
    mut c: ArrayMut<T::Sum, 2>,
) {
    let (row, column) = (block_id().y * M, block_id().x * N);
    let mut sum = Tile::<T::Sum, M, N>::zeros();
    for k in (0..a.extent(1)).step_by(K) {
        sum.add_product(a.tile::<M, K>([row, k]), b.tile([k, column]));
    }
    c.store([row, column], sum);
}

#[kernel(block = 32)]
fn in_one_warp(a: Array<f16, 2>, b: Array<f16, 2>, c: ArrayMut<f32, 2>) {
    multiply::<f16, 32, 16, 16>(a, b, c);
}

#[kernel(block = 128, instances(T = [f16, bf16, f32, i8, u8, f8e4m3, f8e5m2]))]
fn in_format<T: TileInput>(a: Array<T, 2>, b: Array<T, 2>, c: ArrayMut<T::Sum, 2>) {
    multiply::<T, 64, 32, 64>(a, b, c);
}

#[kernel(block = 128)]
fn in_two_bands(a: Array<bf16, 2>, b: Array<bf16, 2>, c: ArrayMut<f32, 2>) {
    multiply::<bf16, 128, 48, 32>(a, b, c);
}

#[kernel(block = 256)]
fn in_the_widest_tile(a: Array<f16, 2>, b: Array<f16, 2>, c: ArrayMut<f32, 2>) {
    multiply::<f16, 128, 256, 64>(a, b, c);
}

#[kernel(block = 128)]
fn in_tf32(a: Array<f32, 2>, b: Array<f32, 2>, mut c: ArrayMut<f32, 2>) {
    let (row, column) = (block_id().y * 64, block_id().x * 32);
    let mut sum = Tile::product_tf32(a.tile::<64, 32>([row, 0]).load(), b.tile([0, column]));
    for k in (32..a.extent(1)).step_by(32) {
        sum.add_product_tf32(a.tile([row, k]), b.tile::<32, 32>([k, column]));
    }
    c.store([row, column], sum);
}

/// A factor of kind 1 is a transposed window, of kind 2 a tile, and of kind 3 a transposed tile.
#[kernel(block = 128, instances(LEFT = [1, 2, 3], RIGHT = [1, 2, 3]))]
fn of_kinds<const LEFT: usize, const RIGHT: usize>(
    a: Array<f16, 2>,
    b: Array<f16, 2>,
    mut c: ArrayMut<f32, 2>,
) {
    fn add<const RIGHT: usize>(
        sum: &mut Tile<f32, 64, 64>,
        left: impl TileFactor<f16, 64, 64>,
        b: Array<f16, 2>,
        [k, column]: [usize; 2],
    ) {
        let transposed = b.t().tile([column, k]);
        match RIGHT {
            1 => sum.add_product(left, transposed.t()),
            2 => sum.add_product(left, b.tile([k, column]).load()),
            _ => sum.add_product(left, transposed.load().t()),
        }
    }
    let (row, column) = (block_id().y * 64, block_id().x * 64);
    let mut sum = Tile::zeros();
    for k in (0..a.extent(1)).step_by(64) {
        let transposed = a.t().tile([k, row]);
        match LEFT {
            1 => add::<RIGHT>(&mut sum, transposed.t(), b, [k, column]),
            2 => add::<RIGHT>(&mut sum, a.tile([row, k]).load(), b, [k, column]),
            _ => add::<RIGHT>(&mut sum, transposed.load().t(), b, [k, column]),
        }
    }
    c.store([row, column], sum);
}

#[kernel(block = 128, instances(T = [bf16, f32, i8, f8e4m3]))]
fn with_a_held_factor<T: TileInput>(a: Array<T, 2>, b: Array<T, 2>, mut c: ArrayMut<T::Sum, 2>) {
    let (row, column) = (block_id().y * 64, block_id().x * 32);
    let mut sum = Tile::<T::Sum, 64, 32>::zeros();
    for k in (0..a.extent(1)).step_by(32) {
        sum.add_product(a.tile::<64, 32>([row, k]).load(), b.tile([k, column]));
    }
    c.store([row, column], sum);
}

/// Multiplies slices of the arrays, whose other entries must count as zeros.
#[kernel(block = 128)]
fn of_slices(margin: usize, a: Array<f16, 2>, b: Array<f16, 2>, c: ArrayMut<f32, 2>) {
    let (m, k, n) = (a.extent(0), a.extent(1), b.extent(1));
    let a = a.slice(0, margin..m - margin).slice(1, margin..k - margin);
    let b = b.slice(0, margin..k - margin).slice(1, margin..n - margin);
    multiply::<f16, 64, 32, 64>(a, b, c);
}

/// Keeps a sum for the even steps and one for the odd, and multiplies by a constant tile.
#[kernel(block = 32)]
fn with_chosen_sums(a: Array<f16, 2>, b: Array<f16, 2>, mut c: ArrayMut<f32, 2>) {
    let (row, column) = (block_id().y * 16, block_id().x * 16);
    let mut sums = [Tile::<f32, 16, 16>::fill(-16.0), Tile::zeros()];
    for step in 0..a.extent(1).div_ceil(16) {
        let k = step * 16;
        sums[step % 2].add_product(a.tile::<16, 16>([row, k]), b.tile([k, column]));
    }
    let ones = Tile::<f16, 16, 16>::fill(f16::ONE);
    sums[1].add_product(ones, ones.t());
    c.store([row, column], sums[0] + sums[1]);
}

/// The left factor passes through shared memory, where ordinary code transposes it.
#[kernel(block = 128)]
fn from_shared_memory(a: Array<f16, 2>, b: Array<f16, 2>, mut c: ArrayMut<f32, 2>) {
    let (row, column) = (block_id().y * 64, block_id().x * 32);
    let mut staged = ArrayMut::from_slice(shared::<[f16; 32 * 64]>(), [32, 64]);
    let mut sum = Tile::<f32, 64, 32>::zeros();
    for k in (0..a.extent(1)).step_by(32) {
        for at in (thread_id().x..32 * 64).step_by(128) {
            let (i, j) = (at / 32, at % 32);
            staged[[j, i]] = *a.get([row + i, k + j]).unwrap_or(&f16::ZERO);
        }
        barrier();
        sum.add_product(staged.tile::<32, 64>([0, 0]).t(), b.tile([k, column]));
        barrier();
    }
    c.store([row, column], sum);
}

/// How far a sum may be from the exact one, as a share of its terms' magnitudes.
const EXACT: f64 = 0.0;
const ROUNDED: f64 = 1e-5;
/// Hopper adds 8-bit floats with about 14 bits.
const COARSE: f64 = 2e-3;

/// One product: its m, n and k, the placements of a, b and c, and a block's rows and columns.
#[derive(Clone, Copy, Debug)]
struct Case {
    size: [usize; 3],
    placements: [Placement; 3],
    tile: [usize; 2],
}

/// No size is a multiple of any tile's, and k takes more steps than a pipeline has stages.
const ODD: [usize; 3] = [131, 77, 523];

impl Case {
    fn new(tile: [usize; 2], placements: [Placement; 3]) -> Self {
        Self {
            size: ODD,
            placements,
            tile,
        }
    }

    fn factors<T: Entry>(self) -> [Matrix; 2] {
        let [m, n, k] = self.size;
        [
            Matrix::random::<T>([m, k], 1),
            Matrix::random::<T>([k, n], 2),
        ]
    }

    fn run<T: Entry, S: Entry>(
        self,
        gpu: &Device,
        [a, b]: &[Matrix; 2],
        launch: impl Launch<T, S>,
    ) -> Result<Matrix> {
        let [m, n, _] = self.size;
        let a = a.upload::<T>(gpu, self.placements[0])?;
        let b = b.upload::<T>(gpu, self.placements[1])?;
        let grid = Grid::blocks((n.div_ceil(self.tile[1]), m.div_ceil(self.tile[0])));
        let c = Placed::output(gpu, [m, n], self.placements[2])?;
        c.after(|c| launch(gpu, grid, a.array(), b.array(), c))
    }

    fn compare(self, found: &Matrix, [a, b]: &[Matrix; 2], share: f64) {
        let magnitudes = a.map(f64::abs).times(&b.map(f64::abs));
        let tolerance = |i, j| share * magnitudes.at(i, j);
        found.assert_near(&a.times(b), tolerance, &format!("{self:?}"));
    }

    fn check<T: Entry, S: Entry>(
        self,
        gpu: &Device,
        share: f64,
        launch: impl Launch<T, S>,
    ) -> Result<()> {
        let factors = self.factors::<T>();
        self.compare(&self.run(gpu, &factors, launch)?, &factors, share);
        Ok(())
    }
}

trait Launch<T, S>: Fn(&Device, Grid, Array<T, 2>, Array<T, 2>, ArrayMut<S, 2>) -> Result<()> {}

impl<T, S, F> Launch<T, S> for F where
    F: Fn(&Device, Grid, Array<T, 2>, Array<T, 2>, ArrayMut<S, 2>) -> Result<()>
{
}

/// A kernel's `launch`, as a [`Launch`].
macro_rules! launch {
    ($kernel:ty, $input:ty => $sum:ty) => {
        |gpu: &Device,
         grid: Grid,
         a: Array<$input, 2>,
         b: Array<$input, 2>,
         c: ArrayMut<$sum, 2>| { <$kernel>::launch(gpu, grid, a, b, c) }
    };
}

/// Both factors have `k` along their lines, which is what every tensor core takes.
const USUAL: [Placement; 3] = [Rows, Columns, Rows];

macro_rules! formats {
    ($($test:ident: $input:ty => $sum:ty, $share:ident;)*) => {$(
        #[test]
        fn $test() {
            on_each_device(|gpu| {
                for placements in [USUAL, [Columns, Rows, Columns], [OddRows, Scattered, OddRows]] {
                    let launch = launch!(in_format<$input>, $input => $sum);
                    Case::new([64, 32], placements).check(gpu, $share, launch)?;
                }
                Ok(())
            });
        }
    )*};
}

formats! {
    f16_products: f16 => f32, ROUNDED;
    bf16_products: bf16 => f32, ROUNDED;
    i8_products: i8 => i32, EXACT;
    u8_products: u8 => u32, EXACT;
    e4m3_products: f8e4m3 => f32, COARSE;
    e5m2_products: f8e5m2 => f32, COARSE;
}

#[test]
fn f32_products_add_each_term_in_order_with_one_rounding() {
    let [a, b] = &Case::new([64, 32], USUAL).factors::<f32>();
    let expected = Matrix::from_fn([ODD[0], ODD[1]], |i, j| {
        let term = |sum, k| (a.at(i, k) as f32).mul_add(b.at(k, j) as f32, sum);
        (0..ODD[2]).fold(0.0, term).into()
    });
    on_each_device(|gpu| {
        let factors = [a.clone(), b.clone()];
        for placements in [USUAL, [Rows; 3], [Columns, Rows, Columns], [OddRows; 3]] {
            let case = Case::new([64, 32], placements);
            let found = case.run(gpu, &factors, launch!(in_format<f32>, f32 => f32))?;
            found.assert_is(&expected, &format!("{case:?}"));
        }
        let launch = launch!(with_a_held_factor<f32>, f32 => f32);
        let found = Case::new([64, 32], USUAL).run(gpu, &factors, launch)?;
        found.assert_is(&expected, "a held factor");
        Ok(())
    });
}

#[test]
fn tf32_products_ignore_the_low_13_bits() {
    let cut = |value: f64| f32::from_bits((value as f32).to_bits() & !0x1fff).into();
    on_each_device(|gpu| {
        for placements in [USUAL, [Rows; 3]] {
            let case = Case::new([64, 32], placements);
            let factors = case.factors::<f32>();
            let found = case.run(gpu, &factors, launch!(in_tf32, f32 => f32))?;
            case.compare(&found, &factors.map(|factor| factor.map(cut)), ROUNDED);
        }
        Ok(())
    });
}

#[test]
fn one_warp_takes_each_placement_and_the_smallest_sizes() {
    on_each_device(|gpu| {
        let launch = launch!(in_one_warp, f16 => f32);
        for placement in [Rows, Columns, OddRows, Scattered] {
            for size in [[33, 17, 49], [1, 1, 1], [64, 32, 32], [5, 3, 0]] {
                let case = Case::new([32, 16], [placement; 3]);
                Case { size, ..case }.check(gpu, ROUNDED, launch)?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_warp_holds_two_bands_of_rows() {
    on_each_device(|gpu| {
        let launch = launch!(in_two_bands, bf16 => f32);
        Case::new([128, 48], USUAL).check(gpu, ROUNDED, launch)?;
        Case::new([128, 48], [Rows; 3]).check(gpu, ROUNDED, launch)
    });
}

#[test]
fn a_block_of_256_holds_128_by_256() {
    on_each_device(|gpu| {
        for (size, placements) in [([131, 300, 523], USUAL), ([256, 256, 128], [Rows; 3])] {
            let case = Case::new([128, 256], placements);
            Case { size, ..case }.check(gpu, ROUNDED, launch!(in_the_widest_tile, f16 => f32))?;
        }
        Ok(())
    });
}

#[test]
fn each_kind_of_factor_works_on_either_side() {
    macro_rules! check {
        ($gpu:ident: $($left:literal $right:literal),*) => {$(
            let launch = launch!(of_kinds<$left, $right>, f16 => f32);
            Case::new([64, 64], USUAL).check($gpu, ROUNDED, launch)?;
        )*};
    }
    on_each_device(|gpu| {
        check!(gpu: 1 1, 1 2, 1 3, 2 1, 2 2, 2 3, 3 1, 3 2, 3 3);
        Ok(())
    });
}

#[test]
fn held_factors_of_each_width() {
    on_each_device(|gpu| {
        let case = Case::new([64, 32], USUAL);
        case.check(gpu, ROUNDED, launch!(with_a_held_factor<bf16>, bf16 => f32))?;
        case.check(gpu, EXACT, launch!(with_a_held_factor<i8>, i8 => i32))?;
        case.check(
            gpu,
            COARSE,
            launch!(with_a_held_factor<f8e4m3>, f8e4m3 => f32),
        )
    });
}

#[test]
fn a_slice_made_in_the_kernel_ends_inside_a_tile() {
    on_each_device(|gpu| {
        // With a margin of 8, the slices' starts stay aligned.
        for margin in [0, 3, 8] {
            let whole = Case::new([64, 32], USUAL).factors::<f16>();
            let inner = whole.each_ref().map(|factor| {
                let shape = factor.shape.map(|size| size - 2 * margin);
                Matrix::from_fn(shape, |i, j| factor.at(i + margin, j + margin))
            });
            let size = ODD.map(|size| size - 2 * margin);
            let case = Case::new([64, 32], USUAL);
            let case = Case { size, ..case };
            let launch = |gpu: &Device,
                          grid: Grid,
                          a: Array<f16, 2>,
                          b: Array<f16, 2>,
                          c: ArrayMut<f32, 2>| {
                of_slices::launch(gpu, grid, margin, a, b, c)
            };
            case.compare(&case.run(gpu, &whole, launch)?, &inner, ROUNDED);
        }
        Ok(())
    });
}

#[test]
fn an_index_chooses_the_sum_at_run_time() {
    let launch = launch!(with_chosen_sums, f16 => f32);
    on_each_device(|gpu| Case::new([16, 16], USUAL).check(gpu, ROUNDED, launch));
}

#[test]
fn a_factor_is_in_shared_memory() {
    let launch = launch!(from_shared_memory, f16 => f32);
    on_each_device(|gpu| Case::new([64, 32], USUAL).check(gpu, ROUNDED, launch));
}
