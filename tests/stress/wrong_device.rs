//! One device's buffers and pinned memory, given to another.

use sarek::prelude::*;
use sarek::{Error, Result};

use crate::devices::skip;
use crate::harness::{advance, next, on_each_device};

fn on_each_pair(test: impl Fn(&Device, &Device) -> Result<()>) {
    if Device::all().len() < 2 {
        skip("mixing devices up, which takes two");
    }
    on_each_device(|gpu| {
        let mut others = Device::all().into_iter().filter(|other| other != gpu);
        others.try_for_each(|other| test(gpu, &other))
    });
}

#[track_caller]
fn assert_names<T>(owner: &Device, outcome: Result<T>) {
    let error = outcome.err().expect("it is refused").to_string();
    assert!(error.contains(&owner.to_string()), "{error}");
}

#[test]
fn a_launch_or_transfer_names_the_owner_and_changes_nothing() {
    #[kernel]
    fn first_fields(#[soa] pairs: &[(u32, u8)], #[each] y: &mut u32) {
        *y = pairs[global_id().x].0;
    }
    on_each_pair(|gpu, other| {
        let mut own = gpu.upload(&[1; 4])?;
        let mut theirs = other.upload(&[2; 4])?;
        let stream = gpu.stream()?;
        let pairs = other.upload_soa(&[(3, 3); 4])?;
        assert_names(other, advance::launch(gpu, 1, &theirs, &mut own));
        assert_names(other, advance::launch(&stream, 1, &own, &mut theirs));
        assert_names(other, first_fields::launch(gpu, &pairs, &mut own));
        let none = theirs.view(..0)?;
        let mut nowhere = gpu.zeros(0)?;
        assert_names(other, advance::launch(gpu, 1, &none, &mut nowhere));
        assert_names(
            other,
            gpu.record(|| advance::launch(gpu, 1, &theirs, &mut own)),
        );
        let read = stream.read_async(&theirs, gpu.pinned(4)?);
        assert_names(other, read.map_err(Error::from));
        let written = stream.write_async(&mut own, other.pinned(4)?);
        assert_names(other, written.map_err(Error::from));
        assert_eq!([own.to_vec()?, theirs.to_vec()?], [[1; 4], [2; 4]]);
        Ok(())
    });
}

#[test]
fn blocking_transfers_take_any_devices_memory() {
    on_each_pair(|gpu, other| {
        let mut pinned = other.pinned::<u32>(99_999)?;
        let mut theirs = other.zeros(99_999)?;
        pinned.fill(5);
        let x = gpu.upload(&pinned)?;
        let mut y = gpu.zeros(99_999)?;
        advance::launch(gpu, 1, &x, &mut y)?;
        theirs.copy_from(&y)?;
        y.read(&mut pinned)?;
        assert!(*pinned == [next(5); 99_999] && theirs.to_vec()? == *pinned);
        Ok(())
    });
}

#[test]
#[cfg(feature = "algorithms")]
fn the_algorithms_name_the_owner() {
    use sarek::algorithms::{inclusive_scan, matmul, sort, sum};
    on_each_pair(|gpu, other| {
        let own = gpu.upload(&[1f32; 4])?;
        let mut theirs = other.upload(&[4f32, 3., 2., 1.])?;
        assert_names(other, sum(gpu, &theirs));
        assert_names(other, sort(gpu, &mut theirs));
        assert_names(other, inclusive_scan(gpu, &own, &mut theirs));
        assert_names(other, matmul(gpu, (2, 2, 2), &own, &own, &mut theirs));
        assert_eq!(theirs.to_vec()?, [4., 3., 2., 1.]);
        Ok(())
    });
}
