//! `gemm` on each of its paths, beside sums in `f64`.

use half::{bf16, f16};
use sarek::Result;
use sarek::algorithms::{Activation, Epilogue, GemmInput, gemm, gemm_tf32};
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::strided::Order::{self, ColumnMajor, RowMajor, Scattered};
use crate::strided::{Entry, Strided};
use crate::{affordable, builds_slowly, refusal};

#[derive(Clone, Copy, Debug)]
struct Case {
    batch: [usize; 2],
    /// m, n and k.
    size: [usize; 3],
    /// Of `a`, `b` and `c`.
    orders: [Order; 3],
    /// With an activation come a bias, an alpha and a beta.
    activation: Option<Activation>,
}

const fn case(size: [usize; 3], orders: [Order; 3], activation: Option<Activation>) -> Case {
    Case {
        batch: [1, 1],
        size,
        orders,
        activation,
    }
}

const GELU: Option<Activation> = Some(Activation::Gelu);
const RELU: Option<Activation> = Some(Activation::Relu);
const SILU: Option<Activation> = Some(Activation::Silu);
const LINEAR: Option<Activation> = Some(Activation::Identity);

const TILED: [Case; 6] = [
    case([70, 72, 80], [RowMajor, ColumnMajor, RowMajor], GELU),
    case([67, 9, 71], [Scattered; 3], SILU),
    case([40, 136, 24], [ColumnMajor, RowMajor, ColumnMajor], None),
    case([0, 5, 3], [RowMajor; 3], GELU),
    case([3, 5, 0], [RowMajor; 3], RELU),
    Case {
        batch: [2, 3],
        ..case([5, 16, 16], [RowMajor; 3], LINEAR)
    },
];

const SPLIT: [Case; 2] = [
    case([7, 24, 2200], [RowMajor, ColumnMajor, RowMajor], GELU),
    Case {
        batch: [2, 1],
        ..case([3, 5, 2049], [Scattered; 3], RELU)
    },
];

const VECTORS: [Case; 6] = [
    case([1, 37, 1100], [RowMajor, ColumnMajor, RowMajor], GELU),
    case([1, 40, 131], [RowMajor; 3], SILU),
    case([37, 1, 75], [RowMajor; 3], RELU),
    case([1, 1, 0], [RowMajor; 3], LINEAR),
    Case {
        batch: [2, 3],
        ..case([21, 1, 70], [ColumnMajor, Scattered, Scattered], LINEAR)
    },
    Case {
        batch: [3, 2],
        ..case([1, 9, 19], [Scattered; 3], None)
    },
];

fn activated(activation: Activation, x: f64) -> f64 {
    let scale = std::f64::consts::FRAC_2_PI.sqrt();
    match activation {
        Activation::Identity => x,
        Activation::Relu => x.max(0.0),
        Activation::Gelu => x / 2.0 * (1.0 + (scale * (x + 0.044715 * x.powi(3))).tanh()),
        Activation::Silu => x / (1.0 + (-x).exp()),
    }
}

type Multiply<T, S, O> =
    fn(&Device, Array<T, 4>, Array<T, 4>, ArrayMut<O, 4>, Epilogue<S>) -> Result<()>;

/// Entries are at most `bound`. A sum may be off by `error` for each of its terms.
fn check_with<T: Entry, S: Entry + Number, O: Entry>(
    gpu: &Device,
    multiply: Multiply<T, S, O>,
    case: Case,
    (bound, error): (f64, f64),
) -> Result<()> {
    let Case {
        batch: [outer, inner],
        size: [m, n, k],
        orders,
        activation,
    } = case;
    let a = Strided::<T, 4>::random(gpu, [outer, inner, m, k], orders[0], bound, 1)?;
    // The matrices of one outer index share their `b`.
    let b = Strided::<T, 4>::random(gpu, [outer, 1, k, n], orders[1], bound, 2)?;
    let mut c = Strided::<O, 4>::random(gpu, [outer, inner, m, n], orders[2], bound, 3)?;
    let bias = Strided::<S, 1>::random(gpu, [n], orders[2], bound, 4)?;
    let (on_a, on_b, on_bias) = (a.view()?, b.view()?, bias.view()?);
    let epilogue = match activation {
        Some(activation) => Epilogue {
            alpha: S::rounded(2.0),
            beta: S::rounded(3.0),
            bias: Some(on_bias.array()?),
            activation,
        },
        None => {
            c.replace(|_| Some(f64::NAN))?;
            Epilogue::default()
        }
    };
    let (on_a, on_b) = (on_a.array()?, on_b.array()?.broadcast([outer, inner, k, n]));
    let expected = |[i, j, row, column]: [usize; 4], old: f64| {
        let sum = (0..k)
            .map(|term| a.at([i, j, row, term]) * b.at([i, 0, term, column]))
            .sum();
        let finished =
            |activation| activated(activation, 2.0 * sum + 3.0 * old + bias.at([column]));
        activation.map_or(sum, finished)
    };
    let write = |c: ArrayMut<O, 4>| multiply(gpu, on_a, on_b, c, epilogue);
    c.check(
        &format!("{case:?}"),
        write,
        error * (k + 10) as f64,
        expected,
    )
}

fn check<T: Entry + GemmInput<O, Sum = f32>, O: Entry>(gpu: &Device, cases: &[Case]) -> Result<()> {
    (cases.iter()).try_for_each(|&case| check_with::<T, f32, O>(gpu, gemm, case, (1.0, 5e-7)))
}

fn check_floats(cases: &[Case], few: usize) {
    on_each_device(|gpu| {
        check::<f16, f16>(gpu, affordable(gpu, cases, few))?;
        if builds_slowly(gpu) {
            return Ok(());
        }
        check::<f32, f32>(gpu, cases)?;
        check::<bf16, f32>(gpu, cases)
    });
}

#[test]
fn tiles_take_any_strides_batch_and_epilogue() {
    check_floats(&TILED, 2);
}

#[test]
fn thin_products_are_split() {
    check_floats(&SPLIT, 1);
}

#[test]
fn a_factor_may_be_a_vector() {
    check_floats(&VECTORS, VECTORS.len());
}

#[test]
fn bytes_multiply_exactly() {
    on_each_device(|gpu| {
        for case in affordable(gpu, &TILED[..3], 1) {
            let case = Case {
                activation: case.activation.and(RELU),
                ..*case
            };
            check_with::<i8, i32, i32>(gpu, gemm, case, (128.0, 0.0))?;
            check_with::<u8, u32, u32>(gpu, gemm, case, (200.0, 0.0))?;
        }
        Ok(())
    });
}

#[test]
fn narrow_formats_stay_within_their_precision() {
    on_each_device(|gpu| {
        for &case in affordable(gpu, &[TILED[0], TILED[2], SPLIT[0]], 1) {
            check_with::<f32, f32, f32>(gpu, gemm_tf32, case, (1.0, 3e-4))?;
            // Hopper adds products of 8-bit floats with about 14 bits.
            check_with::<f8e4m3, f32, bf16>(gpu, gemm, case, (1.0, 3e-4))?;
            check_with::<f8e5m2, f32, f32>(gpu, gemm, case, (1.0, 3e-4))?;
        }
        Ok(())
    });
}

/// On a GPU these are tuned, and the trials must not add to `c`.
#[test]
fn large_products_are_tuned() {
    let large = case([776, 776, 8], [RowMajor, ColumnMajor, RowMajor], GELU);
    on_each_device(|gpu| match gpu.info().multiprocessors {
        Some(_) => check::<f16, f16>(gpu, &[large]).and(check::<f32, f32>(gpu, &[large])),
        None => Ok(()),
    });
}

#[test]
fn shapes_must_agree() {
    on_each_device(|gpu| {
        let (x, mut y) = (gpu.zeros::<i8>(6)?, gpu.zeros::<i32>(4)?);
        let (x, bias) = (Array::new(&x, [2, 3])?, gpu.zeros::<i32>(3)?);
        let mut y = ArrayMut::new(&mut y, [2, 2])?;
        let plain = Epilogue::default();
        assert_eq!(
            refusal(gemm(gpu, x, x, y.view_mut(), plain)),
            "wrong arguments for `gemm`: `b` has the shape [2, 3], and should have [3, 3]"
        );
        assert!(
            refusal(gemm(gpu, x.t(), x, y.view_mut(), plain)).contains("`c` has the shape [2, 2]")
        );
        let bias = Some(Array::new(&bias, [3])?);
        let biased = Epilogue { bias, ..plain };
        assert!(refusal(gemm(gpu, x, x.t(), y.view_mut(), biased)).contains("`bias`"));
        let activation = Activation::Gelu;
        let gated = Epilogue {
            activation,
            ..plain
        };
        assert!(refusal(gemm(gpu, x, x.t(), y, gated)).ends_with("`Gelu` needs floats"));
        Ok(())
    });
}

#[test]
fn an_epilogue_keeps_subnormals() {
    on_each_device(|gpu| {
        let (ones, mut c) = (gpu.upload(&[bf16::ONE; 4])?, gpu.zeros::<f32>(4)?);
        let factor = Array::new(&ones, [2, 2])?;
        let epilogue = Epilogue {
            alpha: 1e-40,
            activation: Activation::Silu,
            ..Epilogue::default()
        };
        gemm(
            gpu,
            factor,
            factor,
            ArrayMut::new(&mut c, [2, 2])?,
            epilogue,
        )?;
        assert!(c.to_vec()?.iter().all(|x| (x / 1e-40 - 1.0).abs() < 1e-3));
        Ok(())
    });
}
