//! Writes, reads, copies and fills of any part of a buffer, and pinned memory.

use std::fmt::Debug;

use sarek_rt::{Backend, Device, Element, Error, Result};

use crate::kernels::saxpy;
use crate::on_devices;

/// Runs each transfer over ranges at every alignment, beside the same change to a vector.
fn ranges<T: Element + Copy + PartialEq + Debug>(gpu: &Device, make: fn(usize) -> T) -> Result<()> {
    let source: Vec<_> = (1..=24).map(make).collect();
    let on_device = gpu.upload(&source)?;
    let mut expected = Vec::new();
    let mut parts = Vec::new();
    for len in [0, 1, 2, 3, 4, 5, 8, 19] {
        for skip in 0..4 {
            // One part for each way of changing a buffer, with untouched elements before it.
            for _ in 0..3 {
                let start = expected.len().next_multiple_of(4) + 4 + skip;
                expected.resize(start + len, make(100));
                parts.push(start..start + len);
            }
        }
    }
    expected.extend([make(100); 5]);
    let mut buffer = gpu.upload(&expected)?;
    for (at, part) in parts.iter().enumerate() {
        let from = at % 5..at % 5 + part.len();
        let mut view = buffer.view_mut(part.clone())?;
        let expected = &mut expected[part.clone()];
        expected.copy_from_slice(&source[from.clone()]);
        match at % 3 {
            0 => view.write(&source[from])?,
            1 => view.copy_from(&on_device.view(from)?)?,
            _ => {
                view.fill(make(at))?;
                expected.fill(make(at));
            }
        }
    }
    assert_eq!(buffer.to_vec()?, expected);
    for part in parts.into_iter().step_by(3) {
        let mut out = vec![make(200); part.len() + 2];
        buffer.view(part.clone())?.read(&mut out[1..=part.len()])?;
        assert_eq!(out, [&[make(200)], &expected[part], &[make(200)]].concat());
    }
    Ok(())
}

#[test]
fn transfers_of_each_width_start_anywhere_and_spare_their_neighbours() {
    on_devices(|gpu| {
        ranges(gpu, |i| i as u8)?;
        ranges(gpu, |i| i % 3 == 0)?;
        ranges(gpu, |i| -(i as i16) - 300)?;
        ranges(gpu, |i| [i as u8, 1, 2])?;
        ranges(gpu, |i| [i as u8; 3])?;
        ranges(gpu, |i| i as f32 / 3.0)?;
        ranges(gpu, |i| [i as u16 + 300; 3])?;
        ranges(gpu, |i| i as f64 / 3.0)?;
        ranges(gpu, |i| (i as u8, i as f64, Some(i as u16)))?;
        ranges(gpu, |_| ())
    });
}

fn long_fill<T: Element + Copy + PartialEq>(
    gpu: &Device,
    len: usize,
    [old, new]: [T; 2],
) -> Result<()> {
    let mut expected = vec![old; len];
    let mut buffer = gpu.upload(&expected)?;
    buffer.view_mut(1..len - 1)?.fill(new)?;
    expected[1..len - 1].fill(new);
    assert!(buffer.to_vec()? == expected);
    Ok(())
}

#[test]
fn a_long_fill_is_whole() {
    on_devices(|gpu| {
        long_fill(gpu, 100_003, [1u8, 2])?;
        long_fill(gpu, 300_003, [1.5f64, -0.1])?;
        long_fill(gpu, 100_003, [[1u8, 2, 3], [4, 5, 6]])?;
        long_fill(gpu, 7, [[1u32; 5000], std::array::from_fn(|at| at as u32)])
    });
}

#[test]
fn a_long_copy_is_whole_at_any_alignment() {
    let source: Vec<u8> = (0..(1 << 20) + 20_000u32)
        .map(|i| (i % 251) as u8)
        .collect();
    on_devices(|gpu| {
        let on_device = gpu.upload(&source)?;
        for (from, to, len) in [
            (0, 0, 1 << 20),
            (20, 8, 1_060_001),
            (5, 1, 1_060_002),
            (2, 7, 1_060_003),
        ] {
            let mut expected = vec![255; source.len()];
            let mut buffer = gpu.upload(&expected)?;
            buffer
                .view_mut(to..to + len)?
                .copy_from(&on_device.view(from..from + len)?)?;
            expected[to..to + len].copy_from_slice(&source[from..from + len]);
            assert!(
                buffer.to_vec()? == expected,
                "{len} bytes from {from} to {to}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_copy_may_be_longer_than_one_binding() {
    on_devices(|gpu| {
        let len = (gpu.info().limits.binding_bytes / 4).min(1 << 27) as usize + 5000;
        if gpu.backend() != Backend::Vulkan || 4 * len as u64 > gpu.info().limits.buffer_bytes {
            return Ok(());
        }
        let mut source = gpu.zeros::<u32>(len)?;
        let mut copy = gpu.zeros::<u32>(len)?;
        let marks = (0..len).step_by(len / 16).chain([len - 3000, len - 1]);
        for at in marks.clone() {
            source.view_mut(at..=at)?.fill(at as u32 + 1)?;
        }
        copy.copy_from(&source)?;
        for at in marks {
            assert_eq!(copy.view(at..=at)?.to_vec()?, [at as u32 + 1]);
        }
        Ok(())
    });
}

#[test]
fn transfers_and_launches_take_effect_in_program_order() {
    on_devices(|gpu| {
        // Together the writes go round every staging ring, and each is followed by a change to
        // its source.
        let len = 20_000;
        let steps = 200;
        let mut x = gpu.zeros(len)?;
        let mut y = gpu.zeros(len)?;
        let mut total = gpu.zeros(len)?;
        let mut values = vec![0.0f32; len];
        for step in 1..=steps {
            values[0] = step as f32;
            values[len - 1] = -step as f32;
            x.write(&values)?;
            y.copy_from(&x)?;
            x.fill(1.0)?;
            saxpy(gpu, 1.0, &y, &mut x)?;
            saxpy(gpu, 1.0, &x, &mut total)?;
        }
        total.read(&mut values)?;
        assert_eq!(
            [values[0], values[1], values[len - 1]],
            [20_300.0, 200.0, -19_900.0]
        );
        Ok(())
    });
}

#[test]
fn a_copy_joins_two_halves_of_a_buffer_or_two_devices() {
    on_devices(|gpu| {
        let mut buffer = gpu.upload(&[1u8, 2, 3, 4, 5, 6, 7])?;
        let (front, mut back) = buffer.split_at_mut(3)?;
        back.view_mut(..3)?.copy_from(&front)?;
        assert_eq!(buffer.to_vec()?, [1, 2, 3, 1, 2, 3, 7]);
        for other in Device::all() {
            let source = other.upload(&[0, 8, 9])?;
            buffer.fill(1)?;
            buffer.view_mut(4..6)?.copy_from(&source.view(1..)?)?;
            assert_eq!(buffer.to_vec()?, [1, 1, 1, 1, 8, 9, 1]);
        }
        Ok(())
    });
}

#[test]
fn unequal_lengths_are_refused_and_change_nothing() {
    on_devices(|gpu| {
        let mut short = gpu.upload(&[1u32, 2])?;
        let long = gpu.upload(&[3u32, 4, 5])?;
        let error = Err(Error::Length { from: 3, to: 2 });
        assert_eq!(short.copy_from(&long), error);
        assert_eq!(short.write(&[3, 4, 5]), error);
        assert_eq!(long.read(&mut [0; 2]), error);
        assert_eq!(short.to_vec()?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_read_reports_a_fault() {
    on_devices(|gpu| {
        let x = gpu.zeros(1)?;
        let mut y = gpu.zeros(2)?;
        for len in [0, 2] {
            saxpy(gpu, 1.0, &x, &mut y)?;
            let read = y.view(..len)?.read(&mut gpu.pinned(len)?);
            assert!(matches!(read, Err(Error::Fault { .. })), "{read:?}");
        }
        Ok(())
    });
}

#[test]
fn any_part_of_pinned_memory_is_a_source_or_a_destination() {
    let values: Vec<u8> = (0..5_000_003u32).map(|i| (i % 251) as u8).collect();
    on_devices(|gpu| {
        let mut from = gpu.pinned::<u8>(values.len())?;
        let mut to = gpu.pinned::<u8>(values.len())?;
        let mut buffer = gpu.zeros::<u8>(values.len())?;
        for part in [0..values.len(), 3..values.len() - 5, 7..10] {
            let mut expected = vec![0; values.len()];
            assert!(*to == expected);
            from.copy_from_slice(&values);
            buffer.view_mut(..part.len())?.write(&from[part.clone()])?;
            from.copy_from_slice(&expected);
            buffer.view(..part.len())?.read(&mut to[part.clone()])?;
            expected[part.clone()].copy_from_slice(&values[part]);
            assert!(*to == expected);
            to = gpu.pinned(values.len())?;
        }
        from.copy_from_slice(&values);
        for other in Device::all() {
            other.upload(&from)?.read(&mut to)?;
            assert!(*to == values);
            to[0] = 1;
        }
        Ok(())
    });
}

#[test]
fn what_cannot_be_pinned_is_an_error() {
    on_devices(|gpu| {
        assert!(gpu.pinned::<f64>(0)?.is_empty());
        assert_eq!(gpu.pinned::<()>(3)?.len(), 3);
        assert!(matches!(gpu.pinned::<bool>(1), Err(Error::NotPlain(_))));
        assert!(matches!(
            gpu.pinned::<u64>(usize::MAX),
            Err(Error::Limit { .. })
        ));
        Ok(())
    });
}
