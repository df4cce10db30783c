//! Sorts, with and without values.

use sarek::algorithms::{sort, sort_by_key};
use sarek::{Backend, Device, Element, Result};

use crate::devices::{on_each_device, skip};
use crate::inputs::{Case, Sample, assert_same, cases};
use crate::{for_each_scalar, refusal};

const TILE_BYTES: usize = 16 << 10;

fn check_sort<T: Sample>(gpu: &Device, case: &Case, mut values: Vec<T>) -> Result<()> {
    let mut placed = case.place(gpu, &values, T::ONE)?;
    sort(gpu, &mut placed.view_mut())?;
    values.sort_unstable_by(T::order);
    assert_same(&placed.read()?, &values);
    Ok(())
}

#[test]
fn a_sort_is_that_of_std() {
    fn check<T: Sample>(gpu: &Device) -> Result<()> {
        cases::<T>(TILE_BYTES).try_for_each(|mut case| {
            let values = case.draw(T::any);
            check_sort(gpu, &case, values)
        })
    }
    for_each_scalar!(check);
}

#[test]
fn equal_sorted_and_reversed_keys_are_sorted() {
    on_each_device(|gpu| {
        let case = Case::new::<u32>(5000, 0);
        check_sort(gpu, &case, vec![u32::MAX; 5000])?;
        check_sort(gpu, &case, (0..5000).collect::<Vec<u32>>())?;
        check_sort(gpu, &case, (-2500..2500).rev().collect::<Vec<i32>>())
    });
}

/// Only an input this long makes one block count several tiles.
#[test]
fn millions_of_keys_are_sorted() {
    on_each_device(|gpu| {
        if gpu.backend() == Backend::Cpu {
            skip("sorting millions of keys takes too long on the CPU");
            return Ok(());
        }
        let mut case = Case::new::<u32>(2049 * TILE_BYTES / 4 - 7, 1);
        let values = case.draw(|rng| rng.u32(..));
        check_sort(gpu, &case, values)
    });
}

/// Sorts each key with a value that `tag` makes of its position.
fn check_by_key<K: Sample, V>(gpu: &Device, mut case: Case, tag: fn(u32) -> V) -> Result<()>
where
    V: Element + Copy + PartialEq,
{
    let keys = case.draw(K::any);
    let tags = Vec::from_iter((0..case.len as u32).map(tag));
    let mut placed = case.place(gpu, &keys, K::ONE)?;
    let mut values = case.place(gpu, &tags, tag(!0))?;
    sort_by_key(gpu, &mut placed.view_mut(), &mut values.view_mut())?;
    let mut pairs: Vec<_> = keys.into_iter().zip(tags).collect();
    pairs.sort_by(|a, b| a.0.order(&b.0));
    let (keys, tags): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    assert_same(&placed.read()?, &keys);
    assert!(values.read()? == tags, "the values are in another order");
    Ok(())
}

#[test]
fn values_follow_their_keys_and_equal_keys_keep_their_order() {
    on_each_device(|gpu| {
        cases::<f32>(TILE_BYTES).try_for_each(|case| check_by_key::<f32, _>(gpu, case, |at| at))?;
        check_by_key::<i64, _>(gpu, Case::new::<i64>(4500, 1), f64::from)?;
        check_by_key::<u32, _>(gpu, Case::new::<u32>(4500, 3), |at| {
            ([at, !at], at % 3 == 0)
        })
    });
}

#[test]
fn values_must_fit_their_keys() {
    on_each_device(|gpu| {
        let mut keys = gpu.zeros::<u32>(2)?;
        assert_eq!(
            refusal(sort_by_key(gpu, &mut keys, &mut gpu.zeros::<u32>(3)?)),
            "wrong arguments for `sort_by_key`: `keys` has 2 elements, but `values` has 3"
        );
        assert_eq!(
            refusal(sort_by_key(gpu, &mut keys, &mut gpu.zeros::<u16>(2)?)),
            "wrong arguments for `sort_by_key`: it moves elements whose size is a multiple of 4 \
             bytes, and that of `u16` is 2"
        );
        Ok(())
    });
}
