//! Softmax and layer normalisation, beside their formulas in `f64`.

use half::{bf16, f16};
use sarek::Result;
use sarek::algorithms::{Real, layer_norm, softmax};
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::refusal;
use crate::strided::Order::{self, ColumnMajor, RowMajor, Scattered};
use crate::strided::{Entry, Strided};

const CASES: [([usize; 2], Order); 6] = [
    ([0, 8], RowMajor),
    ([2, 0], RowMajor),
    ([2, 1], RowMajor),
    ([3, 768], RowMajor),
    ([2, 1037], Scattered),
    ([5, 13], ColumnMajor),
];

fn row_of<T: Entry>(x: &Strided<T, 2>, row: usize, len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |column| x.at([row, column]))
}

fn check_softmax<T: Real + Entry>(gpu: &Device) -> Result<()> {
    for (shape @ [rows, len], order) in CASES {
        // An `f32` cannot hold `exp(100)`.
        let mut x = Strided::<T, 2>::random(gpu, shape, order, 100.0, 1)?;
        x.replace(|[_, column]| (column % 5 == 3).then_some(f64::NEG_INFINITY))?;
        let total = |row| row_of(&x, row, len).map(f64::exp).sum::<f64>();
        let totals = Vec::from_iter((0..rows).map(total));
        Strided::<T, 2>::random(gpu, shape, order, 1.0, 2)?.check(
            &format!("softmax of {shape:?}"),
            |y| softmax(gpu, x.view()?.array()?, y),
            1e-6,
            |index, _| x.at(index).exp() / totals[index[0]],
        )?;
    }
    Ok(())
}

#[test]
fn softmax_takes_large_and_masked_entries() {
    on_each_device(|gpu| {
        check_softmax::<f32>(gpu)?;
        check_softmax::<f16>(gpu)?;
        check_softmax::<bf16>(gpu)
    });
}

fn check_layer_norm<T: Real + Entry>(gpu: &Device) -> Result<()> {
    for (shape @ [rows, len], order) in CASES {
        // With so large a mean, a variance from the sum of squares would lose its digits.
        let noise = Strided::<T, 2>::random(gpu, shape, order, 4.0, 1)?;
        let mut x = Strided::<T, 2>::random(gpu, shape, order, 1.0, 2)?;
        x.replace(|index| Some(200.0 + noise.at(index)))?;
        let weight = Strided::<T, 1>::random(gpu, [len], order, 2.0, 3)?;
        let bias = Strided::<T, 1>::random(gpu, [len], order, 2.0, 4)?;
        let moments = |row| {
            let mean = row_of(&x, row, len).sum::<f64>() / len as f64;
            let squares: f64 = row_of(&x, row, len).map(|x| (x - mean).powi(2)).sum();
            (mean, (squares / len as f64 + 0.25).sqrt())
        };
        let moments = Vec::from_iter((0..rows).map(moments));
        let views = (weight.view()?, bias.view()?);
        let affine = (views.0.array()?, views.1.array()?);
        Strided::<T, 2>::random(gpu, shape, order, 1.0, 5)?.check(
            &format!("layer norm of {shape:?}"),
            |y| layer_norm(gpu, x.view()?.array()?, affine, 0.25, y),
            1e-4,
            |index @ [row, column], _| {
                let (mean, deviation) = moments[row];
                (x.at(index) - mean) / deviation * weight.at([column]) + bias.at([column])
            },
        )?;
    }
    Ok(())
}

#[test]
fn layer_norm_takes_a_large_mean() {
    on_each_device(|gpu| {
        check_layer_norm::<f32>(gpu)?;
        check_layer_norm::<f16>(gpu)?;
        check_layer_norm::<bf16>(gpu)
    });
}

#[test]
fn shapes_must_agree() {
    on_each_device(|gpu| {
        let (x, mut y) = (gpu.zeros::<f32>(6)?, gpu.zeros::<f32>(6)?);
        let (x, mut y) = (Array::new(&x, [2, 3])?, ArrayMut::new(&mut y, [2, 3])?);
        assert_eq!(
            refusal(softmax(gpu, x.t(), y.view_mut())),
            "wrong arguments for `softmax`: `y` has the shape [2, 3], and should have [3, 2]"
        );
        let affine = (x.at(0, 0), x.at(1, 0));
        assert!(refusal(layer_norm(gpu, x, affine, 0.0, y)).contains("`bias` has the shape [2]"));
        Ok(())
    });
}
