//! Makes inputs, and compares outputs with the host's.

use std::fmt::Debug;
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use rng::Rng;

/// `len` values, the same for the same seed.
pub fn draw<T>(seed: usize, len: usize, next: impl Fn(&mut Rng) -> T + Sync) -> Vec<T>
where
    T: Clone + Default + Send,
{
    let mut values = vec![T::default(); len];
    let chunks = values.par_chunks_mut(1 << 16).enumerate();
    chunks.for_each(|(stream, chunk)| {
        let mut rng = Rng::new(seed as u64, stream as u64);
        chunk.fill_with(|| next(&mut rng));
    });
    values
}

/// Numbers from -1 to 1, from one of three streams. Workloads share them, since making them takes
/// longer than most kernels are timed for.
pub fn random(stream: usize, len: usize) -> &'static [f32] {
    static STREAMS: Mutex<[&[f32]; 3]> = Mutex::new([&[]; 3]);
    let known = &mut STREAMS.lock().expect("drawing does not panic")[stream];
    if known.len() < len {
        *known = draw(stream, len, |rng| rng.within(-1.0..1.0)).leak();
    }
    &known[..len]
}

/// The values in fours.
pub fn quads<T>(values: &[T]) -> &[[T; 4]] {
    values.as_chunks().0
}

/// What `work` makes of `values`.
pub fn after<T>(mut values: Vec<T>, work: impl FnOnce(&mut [T])) -> Vec<T> {
    work(&mut values);
    values
}

/// Fails unless every element is the host's.
pub fn equal<T: Debug + PartialEq + Sync>(found: &[T], expected: &[T]) -> Result<()> {
    compare(found, expected, T::eq)
}

/// Fails unless every element is within `tolerance` of the host's. NaN never is.
pub fn close(found: &[f32], expected: &[f32], tolerance: f32) -> Result<()> {
    compare(found, expected, |a, b| (a - b).abs() <= tolerance)
}

fn compare<T: Debug + Sync>(
    found: &[T],
    expected: &[T],
    agree: impl Fn(&T, &T) -> bool + Sync,
) -> Result<()> {
    let (len, expected_len) = (found.len(), expected.len());
    ensure!(
        len == expected_len,
        "the output has {len} elements, not {expected_len}"
    );
    let pairs = found.par_iter().zip(expected);
    match pairs.position_first(|(found, expected)| !agree(found, expected)) {
        Some(i) => bail!(
            "element {i} is {:?}, but the host says {:?}",
            found[i],
            expected[i]
        ),
        None => Ok(()),
    }
}
