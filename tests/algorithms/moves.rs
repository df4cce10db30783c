//! Compaction and transposition, which move elements and change none.

use sarek::algorithms::{compact, transpose};
use sarek::{Device, Result};

use crate::devices::on_each_device;
use crate::inputs::{Case, Sample, assert_same, cases};
use crate::{for_each_scalar, refusal};

#[test]
fn compaction_is_a_filter() {
    fn check<T: Sample>(gpu: &Device, share: f32) -> Result<()> {
        for mut case in cases::<bool>(4096) {
            let (values, flags) = (case.draw(T::any), case.draw(|rng| rng.f32() < share));
            let src = case.place(gpu, &values, T::ONE)?;
            let set = case.place(gpu, &flags, true)?;
            let mut dst = case.room(gpu, T::MAX)?;
            let kept = compact(gpu, &src.view(), &set.view(), &mut dst.view_mut())?;
            let pairs = values.into_iter().zip(flags);
            let mut expected: Vec<_> = pairs
                .filter_map(|(value, set)| set.then_some(value))
                .collect();
            assert_eq!(kept, expected.len());
            expected.resize(case.len, T::MAX);
            assert_same(&dst.read()?, &expected);
        }
        Ok(())
    }
    on_each_device(|gpu| {
        check::<f32>(gpu, 0.5)?;
        check::<u32>(gpu, 0.0)?;
        check::<f64>(gpu, 1.0)?;
        check::<i64>(gpu, 0.001)
    });
}

#[test]
fn compaction_needs_room_for_just_what_it_keeps() {
    on_each_device(|gpu| {
        let src = gpu.upload(&[[1, 2, 3], [4, 5, 6], [7, 8, 9]])?;
        let flags = gpu.upload(&[true, false, true])?;
        let mut dst = gpu.zeros(2)?;
        assert_eq!(
            refusal(compact(gpu, &src, &flags, &mut dst.view_mut(1..)?)),
            "wrong arguments for `compact`: 2 flags are set, but `dst` has 1 elements"
        );
        assert_eq!(
            refusal(compact(gpu, &src, &flags.view(1..)?, &mut dst)),
            "wrong arguments for `compact`: `src` has 3 elements, but `flags` has 2"
        );
        assert_eq!(dst.to_vec()?, [[0; 3]; 2]);
        assert_eq!(compact(gpu, &src, &flags, &mut dst)?, 2);
        assert_eq!(dst.to_vec()?, [[1, 2, 3], [7, 8, 9]]);
        Ok(())
    });
}

#[test]
fn a_transpose_swaps_rows_and_columns() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        for (rows, columns) in [
            (0, 7),
            (7, 0),
            (1, 1),
            (1, 70),
            (70, 1),
            (32, 64),
            (33, 31),
            (65, 100),
        ] {
            let mut case = Case::new::<T>(rows * columns, rows % 2);
            let values = case.draw(T::any);
            let src = case.place(gpu, &values, T::ONE)?;
            let mut dst = case.room(gpu, T::MAX)?;
            transpose(gpu, (rows, columns), &src.view(), &mut dst.view_mut())?;
            let expected = (0..case.len).map(|at| values[at % rows * columns + at / rows]);
            assert_same(&dst.read()?, &Vec::from_iter(expected));
        }
        Ok(())
    }
    for_each_scalar!(check);
}

#[test]
fn a_matrix_must_have_its_shape() {
    on_each_device(|gpu| {
        let src = gpu.zeros::<f32>(6)?;
        let mut dst = gpu.zeros(5)?;
        assert_eq!(
            refusal(transpose(gpu, (2, 3), &src, &mut dst)),
            "wrong arguments for `transpose`: a 2 x 3 matrix has 6 elements, but `dst` has 5"
        );
        let wraps_to_six = ((1 << 63) + 3, 2);
        assert!(refusal(transpose(gpu, wraps_to_six, &src, &mut dst)).ends_with("`src` has 6"));
        Ok(())
    });
}
