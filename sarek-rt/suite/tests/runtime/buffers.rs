//! Transfers, views and the lifetime of device memory.

use std::fmt::Debug;
use std::ops::Bound;

use sarek_rt::{Args, Device, Element, Error, Grid, Result};

use crate::kernels::{copy, named, saxpy};
use crate::on_devices;

const LENS: [usize; 4] = [0, 1, 3, 257];

fn round_trip<T: Element + PartialEq + Debug>(gpu: &Device, make: fn(usize) -> T) -> Result<()> {
    for len in LENS {
        let values: Vec<_> = (0..len).map(make).collect();
        let buffer = gpu.upload(&values)?;
        assert_eq!((buffer.len(), buffer.is_empty()), (len, len == 0));
        assert_eq!(buffer.to_vec()?, values);
        assert_eq!(buffer.view(len / 3..)?.to_vec()?, values[len / 3..]);
    }
    Ok(())
}

#[test]
fn every_kind_of_element_comes_back() {
    on_devices(|gpu| {
        round_trip(gpu, |i| i as u8)?;
        round_trip(gpu, |i| -(i as i16))?;
        round_trip(gpu, |i| i as f32 / 3.0)?;
        round_trip(gpu, |i| usize::MAX - i)?;
        round_trip(gpu, |i| i % 3 == 0)?;
        round_trip(gpu, |i| [i as u8, 1, 2])?;
        round_trip(gpu, |i| (i as u8, i as f64, [true; 3]))?;
        round_trip(gpu, |i| (i % 2 == 0).then_some((i as u16, i.cmp(&1))))?;
        round_trip(gpu, |_| ())?;
        round_trip(gpu, |_| [0u64; 0])
    });
}

fn copy_between_views<T>(gpu: &Device, make: fn(usize) -> T) -> Result<()>
where
    T: Element + Copy + PartialEq + Debug,
{
    let kernel = copy::<T>();
    for len in LENS {
        for (from, to) in [(0, 0), (1, 3), (35, 17)] {
            let source: Vec<_> = (0..from + len).map(make).collect();
            let mut expected = vec![make(999); to + len + 9];
            let x = gpu.upload(&source)?;
            let mut y = gpu.upload(&expected)?;
            let x = x.view(from..)?;
            let mut part = y.view_mut(to..to + len)?;
            kernel.launch_each(
                gpu,
                Args::new().set_slice(0, &x).set_slice_mut(1, &mut part),
            )?;
            expected[to..to + len].copy_from_slice(&source[from..]);
            assert_eq!(y.to_vec()?, expected, "{len} elements from {from} to {to}");
        }
    }
    Ok(())
}

#[test]
fn views_of_each_width_start_anywhere_and_spare_their_neighbours() {
    on_devices(|gpu| {
        copy_between_views(gpu, |i| i as u8)?;
        copy_between_views(gpu, |i| -(i as i16))?;
        copy_between_views(gpu, |i| i as f32 + 0.5)?;
        copy_between_views(gpu, |i| u64::MAX - i as u64)
    });
}

#[test]
fn a_large_transfer_is_whole() {
    let values: Vec<u32> = (0..5_000_003).collect();
    on_devices(|gpu| {
        let buffer = gpu.upload(&values)?;
        assert!(buffer.view(1..)?.to_vec()? == values[1..]);
        Ok(())
    });
}

#[test]
fn zeros_are_zero_in_reused_memory() {
    on_devices(|gpu| {
        drop(gpu.upload(&[u8::MAX; 4099])?);
        gpu.sync()?;
        assert_eq!(gpu.zeros::<u8>(4099)?.to_vec()?, [0; 4099]);
        assert_eq!(gpu.zeros::<Option<bool>>(2)?.to_vec()?, [None; 2]);
        Ok(())
    });
}

#[test]
fn ranges_are_checked_and_views_nest() {
    on_devices(|gpu| {
        let mut buffer = gpu.upload(&[0u16, 1, 2, 3, 4, 5])?;
        assert_eq!(buffer.view(1..=4)?.view(1..)?.view(..2)?.to_vec()?, [2, 3]);
        assert_eq!(buffer.view(6..)?.to_vec()?, []);
        let error = buffer.view(2..7).unwrap_err();
        assert_eq!(
            error.to_string(),
            "range 2..7 is out of bounds for a slice of length 6"
        );
        assert!(
            buffer
                .view((Bound::Included(4), Bound::Excluded(3)))
                .is_err()
        );
        assert!(buffer.view(..=usize::MAX).is_err());
        assert!(
            buffer
                .view((Bound::Excluded(usize::MAX), Bound::Unbounded))
                .is_err()
        );
        assert!(buffer.view(..3)?.view(..4).is_err());
        assert!(buffer.split_at_mut(7).is_err());
        Ok(())
    });
}

#[test]
fn the_halves_of_a_buffer_serve_one_launch() {
    on_devices(|gpu| {
        let mut buffer = gpu.upload(&[9.0f32, 1.0, 2.0, 3.0, 10.0, 20.0, 30.0])?;
        let mut tail = buffer.view_mut(1..)?;
        let (x, mut y) = tail.split_at_mut(3)?;
        saxpy(gpu, 2.0, &x, &mut y)?;
        assert_eq!(buffer.to_vec()?, [9.0, 1.0, 2.0, 3.0, 12.0, 24.0, 36.0]);
        Ok(())
    });
}

#[test]
fn buffers_may_be_dropped_in_flight() {
    on_devices(|gpu| {
        let mut total = gpu.zeros::<f32>(100)?;
        for step in 1..=1000u16 {
            saxpy(gpu, 1.0, &gpu.upload(&[f32::from(step); 100])?, &mut total)?;
        }
        assert_eq!(total.to_vec()?, [500_500.0; 100]);
        Ok(())
    });
}

#[test]
fn absurd_buffers_are_errors_and_the_device_goes_on() {
    on_devices(|gpu| {
        let error = gpu.zeros::<u8>(1 << 32).unwrap_err().to_string();
        assert_eq!(
            error,
            "too many elements in a buffer: 4294967296, where the limit is 4294967295"
        );
        let error = gpu.zeros::<[u64; 1 << 20]>(1 << 31).unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { .. } | Error::Limit { .. }),
            "{error}"
        );
        assert_eq!(gpu.upload(&[7u8])?.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn a_struct_of_arrays_has_one_array_for_each_field() {
    on_devices(|gpu| {
        for len in LENS {
            let before: Vec<_> = (0..len)
                .map(|i| (i as u8, i as f64, -(i as i32) * 7))
                .collect();
            let after: Vec<_> = before
                .iter()
                .map(|&(a, b, c)| (a, b, c + i32::from(a)))
                .collect();
            let mut buffer = gpu.upload_soa(&before)?;
            assert_eq!((buffer.len(), buffer.to_vec()?), (len, before));
            named("advance").launch(
                gpu,
                Grid::threads(len),
                Args::new().set_soa_mut(0, &mut buffer),
            )?;
            assert_eq!(buffer.to_vec()?, after);
        }
        assert!(matches!(gpu.upload_soa(&[1u8]), Err(Error::NotFlat(_))));
        let nested = [(Some(1u8), [(2u64, false); 2]), (None, [(3, true); 2])];
        assert_eq!(gpu.upload_soa(&nested)?.to_vec()?, nested);
        Ok(())
    });
}
