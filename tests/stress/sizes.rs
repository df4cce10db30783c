//! The smallest buffers, and those whose sizes and offsets pass 27, 31 and 32 bits.

use std::fmt::Debug;

use half::f16;
use sarek::prelude::*;
use sarek::{Backend, Element, Error, Result, Slice};

use crate::devices::skip;
use crate::harness::{
    assert_usable, is_host, memory_figure, on_each_device, passes_alone, watchdog,
};

#[kernel(instances(T = [bool, u8, f16, [u8; 3], u32, [i16; 3], f64, [f32; 4]]))]
fn reverse<T: Copy>(x: &[T], y: &mut [T]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = x[x.len() - 1 - i];
    }
}

/// Reverses `len` elements into a whole buffer, and into views between elements that must stay.
fn reverse_tiny<T: Element + Copy + PartialEq + Debug>(
    gpu: &Device,
    launch: impl Fn(Grid, &Slice<T>, &mut Slice<T>) -> Result<()>,
    make: fn(u8) -> T,
) -> Result<()> {
    for len in [0, 1, 3, 257] {
        let values: Vec<_> = (0..len).map(|i| make(i as u8 % 127 * 2 + 1)).collect();
        let x = gpu.upload(&values)?;
        for (before, behind) in [(0, 0), (0, 17), (1, 17), (3, 1), (16, 17)] {
            let mut expected = vec![make(254); before + len + behind];
            let mut y = gpu.upload(&expected)?;
            let part = before..before + len;
            launch(Grid::blocks(2), &x, &mut *y.view_mut(part.clone())?)?;
            expected.splice(part, values.iter().rev().copied());
            assert_eq!(y.to_vec()?, expected, "{len} elements after {before}");
        }
    }
    Ok(())
}

#[test]
fn tiny_buffers_of_every_width_spare_their_neighbours() {
    on_each_device(|gpu| {
        macro_rules! check {
            ($($make:expr),*) => {
                $(reverse_tiny(gpu, |grid, x, y| reverse::launch(gpu, grid, x, y), $make)?;)*
            };
        }
        check!(|n| n % 2 == 1, |n| n, f16::from, |n| [n, !n, n], u32::from);
        check!(|n| [-i16::from(n); 3], f64::from, |n| [f32::from(n); 4]);
        Ok(())
    });
}

/// What element `i` is given. No two that are a power of two apart get the same, and none gets zero.
#[device]
fn label(i: usize) -> u8 {
    (i % 251) as u8 + 1
}

/// Swaps the elements at `places` for their labels.
#[kernel(instances(T = [u8, u64]))]
fn mark<T: Copy + From<u8>>(#[each] place: usize, #[each] old: &mut T, y: &mut [T]) {
    *old = y[place];
    y[place] = T::from(label(place));
}

#[kernel(instances(T = [u8, u64]))]
fn label_all<T: From<u8>>(#[each] y: &mut T) {
    *y = T::from(label(global_id().x));
}

/// Adds the elements that do not have the label of their place after `shift` to `wrong`.
#[kernel(instances(T = [u8, u64]))]
fn count_wrong<T: PartialEq + From<u8>>(shift: usize, x: &[T], wrong: &[Atomic<u32>]) {
    let i = global_id().x;
    if i < x.len() && x[i] != T::from(label(i + shift)) {
        wrong[0].fetch_add(1);
    }
}

/// An element with an instance of each of those kernels.
trait Labelled: Element + Copy + From<u8> + PartialEq + Debug {
    const BYTES: u64 = size_of::<Self>() as u64;
    fn mark(places: &[usize], y: &mut Slice<Self>) -> Result<Vec<Self>>;
    fn label_all(y: &mut Slice<Self>) -> Result<()>;
    fn count_wrong(shift: usize, x: &Slice<Self>) -> Result<u32>;
}

macro_rules! labelled {
    ($($ty:ty),*) => {$(
        impl Labelled for $ty {
            fn mark(places: &[usize], y: &mut Slice<Self>) -> Result<Vec<Self>> {
                let gpu = &y.device().clone();
                let mut old = gpu.zeros(places.len())?;
                mark::launch(gpu, &gpu.upload(places)?, &mut old, y)?;
                old.to_vec()
            }

            fn label_all(y: &mut Slice<Self>) -> Result<()> {
                label_all::launch(&y.device().clone(), y)
            }

            fn count_wrong(shift: usize, x: &Slice<Self>) -> Result<u32> {
                let gpu = x.device();
                let mut wrong = x.device().zeros(1)?;
                count_wrong::launch(gpu, Grid::threads(x.len()), shift, x, &mut wrong)?;
                Ok(wrong.to_vec()?[0])
            }
        }
    )*};
}

labelled!(u8, u64);

const BOUNDARIES: [u64; 3] = [128 << 20, 2 << 30, 4 << 30];

/// Whether the host and the device have room for twice these bytes, with some to spare.
fn has_room(gpu: &Device, bytes: u64) -> bool {
    let host = memory_figure("meminfo", "MemAvailable").unwrap_or(1 << 30);
    let has_room = 3 * bytes <= host.min(gpu.info().memory.unwrap_or(u64::MAX));
    if !has_room {
        let gibibytes = bytes.div_ceil(1 << 30);
        skip(format!("up to {gibibytes} GiB on {gpu}: memory is short"));
    }
    has_room
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, what: &str) {
    let error = outcome.unwrap_err();
    let names_it = error.to_string().contains(what);
    assert!(matches!(error, Error::Limit { .. }) && names_it, "{error}");
}

/// Touches a few elements of a buffer: at its ends, and on either side of each boundary.
fn probe<T: Labelled>(gpu: &Device, len: usize) -> Result<()> {
    let limits = &gpu.info().limits;
    let bytes = len as u64 * T::BYTES;
    if len > u32::MAX as usize || bytes > limits.buffer_bytes {
        assert_refused(gpu.zeros::<T>(len), "in a buffer");
        return Ok(());
    }
    if !has_room(gpu, bytes) {
        return Ok(());
    }
    let mut y = gpu.zeros::<T>(len)?;
    let zero = T::from(0);
    let edges = BOUNDARIES.map(|bytes| (bytes / T::BYTES) as usize);
    let mut places: Vec<_> = edges.into_iter().flat_map(|at| [at - 1, at]).collect();
    places.retain(|&at| at < len - 1);
    places.extend([0, len - 1]);
    for &at in &places {
        assert_eq!(T::mark(&[0], &mut *y.view_mut(at..=at)?)?, [zero], "{at}");
        assert_eq!(y.view(at..=at)?.to_vec()?, [label(0).into()], "{at}");
        y.view_mut(at..=at)?.write(&[255.into()])?;
    }
    if bytes > limits.binding_bytes {
        assert_refused(T::mark(&places, &mut y), "bytes in argument `y`");
        return Ok(());
    }
    assert_eq!(T::mark(&places, &mut y)?, vec![255.into(); places.len()]);
    for &at in &places {
        let near = at.saturating_sub(2)..len.min(at + 3);
        let expected = |i| if places.contains(&i) { label(i) } else { 0 }.into();
        let expected: Vec<T> = near.clone().map(expected).collect();
        assert_eq!(y.view(near)?.to_vec()?, expected, "around {at} of {len}");
    }
    let fault = T::mark(&[len], &mut y).unwrap_err().to_string();
    let expected = format!("the len is {len} but the index is {len}");
    assert!(fault.ends_with(&expected), "{fault}");
    Ok(())
}

#[test]
fn buffers_on_either_side_of_128_mib_2_gib_and_4_gib() {
    on_each_device(|gpu| {
        for bytes in BOUNDARIES.map(|bytes| bytes as usize) {
            probe::<u8>(gpu, bytes - 1)?;
            probe::<u8>(gpu, bytes + 1)?;
            probe::<u64>(gpu, bytes / 8)?;
            probe::<u64>(gpu, bytes / 8 + 3)?;
        }
        Ok(())
    });
}

/// Passes over every element with kernels, a copy, a fill, and transfers each way.
fn sweep<T: Labelled>(gpu: &Device, bytes: u64) -> Result<()> {
    let limits = &gpu.info().limits;
    let bytes = bytes.min(limits.binding_bytes).min(limits.buffer_bytes);
    if !has_room(gpu, bytes) {
        return Ok(());
    }
    let len = (bytes / T::BYTES).min(u32::MAX.into()) as usize;
    let mut x = gpu.zeros::<T>(len)?;
    let mut y = gpu.zeros::<T>(len)?;
    T::label_all(&mut x)?;
    assert_eq!(T::count_wrong(0, &x)?, 0);
    y.view_mut(..len - 4)?.copy_from(&*x.view(4..)?)?;
    assert_eq!(T::count_wrong(4, &y)?, 4, "all but the last are copied");

    let values = x.to_vec()?;
    let mut sample = (0..len).step_by(65_537).chain([len - 1]);
    assert_eq!(sample.find(|&i| values[i] != label(i).into()), None);
    y.view_mut(..len - 1)?.write(&values[1..])?;
    assert_eq!(T::count_wrong(1, &y)?, 1, "all but the last are written");

    x.view_mut(1..len - 1)?.fill(255.into())?;
    let ends = [x.view(..2)?.to_vec()?, x.view(len - 2..)?.to_vec()?].concat();
    assert_eq!(ends, [label(0), 255, 255, label(len - 1)].map(T::from));
    Ok(())
}

#[test]
fn every_element_of_a_giant_buffer_is_reached() {
    on_each_device(|gpu| {
        if is_host(gpu) {
            return sweep::<u64>(gpu, BOUNDARIES[0] + 24);
        }
        sweep::<u8>(gpu, BOUNDARIES[2])?;
        sweep::<u64>(gpu, BOUNDARIES[2] + 24)
    });
}

#[test]
#[ignore = "another test runs it alone, since a driver may keep much memory for it"]
fn hold_large_arrays() -> Result<()> {
    #[kernel(block = 32, instances(T = [u8, u64], N = [1920, 3840, 4096, 8192, 262144]))]
    fn hold<T: Integer, const N: usize>(at: usize, #[each] y: &mut T) {
        let mut table = [T::ZERO; N];
        table[at] = *y;
        *y = table[N - 1] + table[at / 2 * 2] + T::ONE;
    }
    fn check<T: Integer + From<u8>>(
        gpu: &Device,
        len: usize,
        launch: fn(&Device, usize, &mut Slice<T>) -> Result<()>,
    ) -> Result<()> {
        let least = if gpu.backend() == Backend::Vulkan {
            4
        } else {
            1
        };
        let fits = (size_of::<T>().max(least) * len) as u64 <= gpu.info().limits.local_bytes;
        for (at, expected) in [(6, 41), (7, 1), (len - 1, 41)] {
            let mut y = gpu.upload(&[T::from(40)])?;
            let outcome = launch(gpu, at, &mut y).and_then(|()| y.to_vec());
            match fits {
                true => assert_eq!(outcome?, [T::from(expected)]),
                false => assert!(matches!(outcome, Err(Error::Limit { .. })), "{outcome:?}"),
            }
        }
        assert_usable(gpu)
    }
    let _watch = watchdog();
    let gpu = &Device::best()?;
    macro_rules! lens {
        ($($len:literal)*) => {$(
            check(gpu, $len, hold::<u8, $len>::launch)?;
            check(gpu, $len, hold::<u64, $len>::launch)?;
        )*};
    }
    lens!(1920 3840 4096 8192 262144);
    Ok(())
}

#[test]
fn the_largest_local_arrays_work_or_are_refused() {
    on_each_device(|gpu| passes_alone("sizes::hold_large_arrays", gpu, &[]));
}
