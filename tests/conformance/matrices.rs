//! Cooperative matrices. Each GPU runs the shapes that it has, and refuses the rest.

use half::{bf16, f16};
use sarek::prelude::*;
use sarek::{Backend, Compiled, CooperativeMatrices, Error, Result, Slice};

use crate::devices::{on_each_device, skip};

/// `c += a * b`, where `b` is stored by columns and `c` has a margin. Each subgroup takes tiles of `c`
/// in turn.
#[device]
fn multiply<T: MatrixInput, const M: usize, const N: usize, const K: usize>(
    [m, n, k]: [usize; 3],
    a: &[T],
    b: &[T],
    c: &mut [T::Sum],
) {
    let (across, stride) = (n / N, n + MARGIN);
    for tile in (subgroup::id()..m / M * across).step_by(subgroup::count()) {
        let (row, column) = (tile / across * M, tile % across * N);
        let mut sum =
            MatrixC::<T::Sum, M, N, K>::load_row_major(&c[row * stride + column..], stride);
        for step in (0..k).step_by(K) {
            let left = MatrixA::<T, M, N, K>::load_row_major(&a[row * k + step..], k);
            sum = left.mul_add(MatrixB::load_column_major(&b[column * k + step..], k), sum);
        }
        sum.store_row_major(&mut c[row * stride + column..], stride);
    }
}

#[device]
const MARGIN: usize = 4;

/// An entry of a test, and the host's arithmetic on it.
trait Case: MatrixInput<Sum: PartialEq> {
    /// Floats are small multiples of a quarter, whose sums are exact in any order.
    fn random(random: &mut fastrand::Rng) -> Self;
    fn start(random: &mut fastrand::Rng) -> Self::Sum;
    fn mul_add(self, other: Self, sum: Self::Sum) -> Self::Sum;
}

macro_rules! cases {
    ($($float:ident),*; $($int:ident $sum:ident),*) => {
        $(impl Case for $float {
            fn random(random: &mut fastrand::Rng) -> Self {
                Self::from_f32(random.i32(-20..20) as f32 / 4.0)
            }
            fn start(random: &mut fastrand::Rng) -> f32 {
                random.i32(-99..99) as f32
            }
            fn mul_add(self, other: Self, sum: f32) -> f32 {
                self.to_f32() * other.to_f32() + sum
            }
        })*
        $(impl Case for $int {
            fn random(random: &mut fastrand::Rng) -> Self {
                random.$int(..)
            }
            /// Some sums wrap.
            fn start(random: &mut fastrand::Rng) -> $sum {
                $sum::MAX - random.$sum(0..500_000)
            }
            fn mul_add(self, other: Self, sum: $sum) -> $sum {
                sum.wrapping_add($sum::from(self) * $sum::from(other))
            }
        })*
    };
}

cases!(f16, bf16; i8 i32, u8 u32);

type Launch<T> = fn(
    &Device,
    Grid,
    [usize; 3],
    &Slice<T>,
    &Slice<T>,
    &mut Slice<<T as MatrixInput>::Sum>,
) -> Result<()>;

/// Whether a launch ran. A GPU may refuse it, and must then list what it has.
fn ran(gpu: &Device, outcome: Result<()>) -> Result<bool> {
    match (outcome, &gpu.info().cooperative_matrices) {
        (Err(Error::Matrices { why, .. }), CooperativeMatrices::Known(all)) => {
            assert!(
                all.iter().all(|config| why.contains(&config.to_string())),
                "{why}"
            );
            Ok(false)
        }
        (outcome, _) => outcome.map(|()| true),
    }
}

/// Checks that at least one of a test's shapes ran, if the device has any matrices.
fn on_matrices(test: impl Fn(&Device) -> Result<Vec<bool>>) {
    on_each_device(|gpu| {
        let ran = test(gpu)?;
        match &gpu.info().cooperative_matrices {
            CooperativeMatrices::Known(all) if all.is_empty() => {
                skip(format!("{gpu} has no cooperative matrices"))
            }
            _ => assert!(ran.contains(&true), "on {gpu}"),
        }
        Ok(())
    });
}

fn check_product<T: Case>(gpu: &Device, launch: Launch<T>) -> Result<bool> {
    let ([m, n, k], random) = ([64, 32, 96], &mut fastrand::Rng::with_seed(1));
    let [a, b] = [m * k, n * k].map(|len| Vec::from_iter((0..len).map(|_| T::random(random))));
    let mut expected = Vec::from_iter((0..m * (n + MARGIN)).map(|_| T::start(random)));
    let mut c = gpu.upload(&expected)?;
    let outcome = launch(
        gpu,
        Grid::blocks(1),
        [m, n, k],
        &*gpu.upload(&a)?,
        &*gpu.upload(&b)?,
        &mut c,
    );
    if !ran(gpu, outcome)? {
        return Ok(false);
    }
    for (row, column) in (0..m).flat_map(|row| (0..n).map(move |column| (row, column))) {
        let sum = &mut expected[row * (n + MARGIN) + column];
        *sum = (0..k).fold(*sum, |sum, at| {
            a[row * k + at].mul_add(b[column * k + at], sum)
        });
    }
    assert!(
        c.to_vec()? == expected,
        "{} on {gpu}",
        std::any::type_name::<T>()
    );
    Ok(true)
}

macro_rules! products {
    ($($name:ident $shape:tt $($input:ident)*;)*) => {
        $(products!(@kernel $name $shape $($input)*);)*

        #[test]
        fn products_are_exact() {
            on_matrices(|gpu| Ok(vec![$($(check_product::<$input>(gpu, $name::<$input>::launch)?,)*)*]));
        }
    };
    (@kernel $name:ident ($m:literal, $n:literal, $k:literal) $($input:ident)*) => {
        #[kernel(block = 128, instances(T = [$($input),*]))]
        fn $name<T: MatrixInput>(size: [usize; 3], a: &[T], b: &[T], c: &mut [T::Sum]) {
            multiply::<T, $m, $n, $k>(size, a, b, c);
        }
    };
}

products! {
    smallest (8, 8, 8) f16 i8 u8;
    square (16, 16, 16) f16 bf16 i8;
    tall (32, 8, 16) bf16 u8;
    deep (16, 16, 32) i8 u8;
}

#[test]
fn a_launch_chooses_the_unchecked_variant() {
    #[kernel(block = 64, instances(S = [8, 16]))]
    fn fill<const S: usize>(c: &mut [f32]) {
        if subgroup::id() == 0 {
            MatrixC::<f32, S, S, S>::fill(0.5).store_row_major(c, S);
        }
    }
    on_matrices(|gpu| {
        let check =
            |side: usize, launch: fn(&Device, Grid, &mut Slice<f32>) -> _, kernel: &Compiled| {
                let mut c = gpu.zeros(side * side)?;
                if !ran(gpu, launch(gpu, Grid::blocks(1), &mut c))? {
                    return Ok(false);
                }
                assert_eq!(c.to_vec()?, vec![0.5; side * side]);
                let optimises = gpu.backend() != Backend::Checked;
                assert_eq!(kernel.last_launch_was_proven(), optimises);
                Ok::<_, Error>(true)
            };
        Ok(vec![
            check(8, fill::<8>::launch, fill::<8>::compiled())?,
            check(16, fill::<16>::launch, fill::<16>::compiled())?,
        ])
    });
}

/// Stages `a` and `b` through shared memory, and keeps several sums in an array. The result is stored
/// by columns, and comes back through shared memory.
#[kernel(block = 64, instances(S = [8, 16]))]
fn staged<const S: usize>(steps: usize, flip: bool, a: &[f16], b: &[f16], c: &mut [f32]) {
    let (left, right) = (shared::<[[f16; 512]; 2]>(), shared::<[f16; 512]>());
    let (out, t) = (shared::<[[f32; 256]; 2]>(), thread_id().x);
    let mut sums = [MatrixC::<f32, S, S, S>::fill(0.5); 2];
    copy_async(&mut right[8 * t..][..8], &b[8 * t..][..8]);
    copy_async(&mut left[0][8 * t..][..8], &a[8 * t..][..8]);
    commit_copies();
    for step in 0..steps {
        let next = (step + 1) % steps;
        copy_async(
            &mut left[(step + 1) % 2][8 * t..][..8],
            &a[512 * next + 8 * t..][..8],
        );
        commit_copies();
        wait_copies(1);
        barrier();
        if subgroup::id() == 0 {
            let ones = MatrixB::fill(f16::ONE);
            let factor = if flip {
                ones
            } else {
                MatrixB::load_row_major(&right[..], 32)
            };
            let tile = MatrixA::<f16, S, S, S>::load_column_major(&left[step % 2], 32);
            sums[step % 2] = tile.mul_add(factor, sums[step % 2]);
        }
        barrier();
    }
    wait_copies(0);
    if subgroup::id() == 0 {
        for (sum, out) in sums.into_iter().zip(out.iter_mut()) {
            sum.store_column_major(out, S);
        }
    }
    barrier();
    for at in (t..2 * S * S).step_by(64) {
        c[at] = out[at / (S * S)][at % (S * S)];
    }
}

#[test]
fn matrices_move_through_arrays_and_branches_and_shared_memory() {
    on_matrices(|gpu| {
        let (steps, random) = (5, &mut fastrand::Rng::with_seed(2));
        let [a, b] =
            [512 * steps, 512].map(|len| Vec::from_iter((0..len).map(|_| f16::random(random))));
        let (on_a, on_b, mut all) = (gpu.upload(&a)?, gpu.upload(&b)?, Vec::new());
        for (side, flip) in [(8, false), (8, true), (16, false), (16, true)] {
            let mut c = gpu.zeros(2 * side * side)?;
            let launch = if side == 8 {
                staged::<8>::launch
            } else {
                staged::<16>::launch
            };
            all.push(ran(
                gpu,
                launch(gpu, Grid::blocks(1), steps, flip, &on_a, &on_b, &mut c),
            )?);
            let entry = |at: usize| {
                let (which, column, row) = (at / (side * side), at / side % side, at % side);
                let terms = (which..steps)
                    .step_by(2)
                    .flat_map(|step| (0..side).map(move |k| (step, k)));
                terms.fold(0.5, |sum, (step, k)| {
                    let factor = if flip { f16::ONE } else { b[32 * k + column] };
                    Case::mul_add(a[512 * step + 32 * k + row], factor, sum)
                })
            };
            if all.last() == Some(&true) {
                assert_eq!(
                    c.to_vec()?,
                    Vec::from_iter((0..c.len()).map(entry)),
                    "{side} on {gpu}"
                );
            }
        }
        Ok(all)
    });
}

/// Each row of the result is a sum of one entry of `a` and zeros.
#[kernel(block = 32, instances(S = [8, 16]))]
fn widen<const S: usize>(a: &[f16], identity: &[f16], c: &mut [f32]) {
    if subgroup::id() == 0 {
        let left = MatrixA::<f16, S, S, S>::load_row_major(a, 16);
        let sum = left.mul_add(MatrixB::load_row_major(identity, 16), MatrixC::fill(0.0));
        sum.store_row_major(c, 16);
    }
}

#[test]
fn the_extremes_of_a_half_survive_a_product() {
    on_matrices(|gpu| {
        let values = [
            f16::MAX,
            f16::MIN,
            f16::MIN_POSITIVE,
            f16::EPSILON,
            f16::INFINITY,
            f16::NEG_INFINITY,
            f16::NAN,
        ];
        let values = values.into_iter().chain([-f16::MAX_SUBNORMAL]);
        let (mut a, mut identity) = (vec![f16::ZERO; 256], vec![f16::ZERO; 256]);
        identity[0] = f16::ONE;
        (0..)
            .step_by(16)
            .zip(values.clone())
            .for_each(|(at, value)| a[at] = value);
        let (a, identity) = (gpu.upload(&a)?, gpu.upload(&identity)?);
        let each = [widen::<8>::launch, widen::<16>::launch]
            .into_iter()
            .map(|launch| {
                let mut c = gpu.zeros(256)?;
                let did_run = ran(gpu, launch(gpu, Grid::blocks(1), &a, &identity, &mut c))?;
                for (found, value) in c.to_vec()?.into_iter().step_by(16).zip(values.clone()) {
                    assert!(
                        !did_run || format!("{found}") == format!("{}", value.to_f32()),
                        "{found} on {gpu}"
                    );
                }
                Ok(did_run)
            });
        each.collect()
    });
}

/// Thread 5 alone faults if `lone` is out of bounds, and then every subgroup moves a matrix.
#[kernel(block = 64, instances(S = [8, 16]))]
fn shift<const S: usize>(lone: usize, start: usize, stride: usize, from: &[f32], to: &mut [f32]) {
    if thread_id().x == 5 {
        to[lone] = 0.0;
    }
    barrier();
    let matrix = MatrixC::<f32, S, S, S>::load_row_major(&from[start..], stride);
    matrix.store_row_major(&mut to[subgroup::id() * S * S..], S);
}

#[test]
fn a_bad_access_is_a_fault_and_the_next_launch_works() {
    on_matrices(|gpu| {
        let from = gpu.upload(&Vec::from_iter((0..1000).map(|at| at as f32)))?;
        let each = [
            (8, shift::<8>::launch as fn(_, _, _, _, _, _, &mut _) -> _),
            (16, shift::<16>::launch),
        ]
        .into_iter()
        .map(|(side, launch)| {
            let mut to = gpu.zeros::<f32>(16 * side * side)?;
            let mut run = |lone, start, stride| {
                launch(gpu, Grid::blocks(1), lone, start, stride, &*from, &mut *to)
            };
            if !ran(gpu, run(0, 0, side))? {
                return Ok(false);
            }
            let needed = (side - 1) * 20 + side;
            let faults = [
                ((9999, 0, side), "index out of bounds".into()),
                (
                    (0, 900, 20),
                    format!("the len is 100 but the matrix needs {needed}"),
                ),
                (
                    (0, 0, 4),
                    format!("stride is 4, and must be from {side} to 16777216"),
                ),
                ((0, 0, usize::MAX / 3), "and must be from".into()),
                (
                    (0, 0, 18),
                    "stride is 72 bytes, and must be a multiple of 16".into(),
                ),
                (
                    (0, 2, 20),
                    "starts at byte 8, which is not a multiple of 16".into(),
                ),
            ];
            for ((lone, start, stride), text) in faults {
                run(lone, start, stride)?;
                let fault = gpu.sync().unwrap_err().to_string();
                assert!(fault.contains(&text) && fault.contains(file!()), "{fault}");
            }
            run(0, 4, 20)?;
            let expected = (0..side * side).map(|at| (4 + at / side * 20 + at % side) as f32);
            assert_eq!(to.view(..side * side)?.to_vec()?, Vec::from_iter(expected));
            Ok(true)
        });
        each.collect()
    });
}

#[test]
fn each_target_gets_its_own_instructions() {
    let kernel = staged::<16>::compiled();
    for instruction in [
        "wmma.mma.sync.aligned.col.row.m16n16k16.f32.f32",
        "cp.async.wait_group 1",
        "cp.async.wait_all",
        ".target sm_80",
    ] {
        assert!(kernel.ptx().contains(instruction), "{instruction}");
    }
    assert!(kernel.glsl().contains("coopMatMulAdd") && kernel.glsl().contains("shared uvec4"));
    assert!(!smallest::<f16>::compiled().ptx().contains("wmma"));
}
