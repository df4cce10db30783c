//! The sum, scan, histogram and sorts beside CUB's: each one's random input, launch and expected output.

use anyhow::{Context, Result};
use cudarc::driver::{DeviceRepr, ValidAsZeroBits};
use rayon::prelude::*;
use rng::Rng;
use sarek::{Device, Element, Slice, algorithms};

use crate::cub::Cub;
use crate::data::{close, draw, equal};
use crate::measure::{Race, Row};
use crate::workload::{Output, Work, Workload, trial};

const NO_CPP: &str = "the algorithm has no C++";

type Algorithm<I, O> = fn(&Device, &Slice<I>, &mut Slice<O>) -> sarek::Result<()>;

/// Measures an algorithm that only queues work. Its input has `len` elements of the type named `ty`.
fn queued<I, O>(
    (race, cub): (&Race, Option<&Cub>),
    (len, ty): (usize, &str),
    (input, expected): (&[I], &[O]),
    verify: fn(&[O], &[O]) -> Result<()>,
    algorithm: Algorithm<I, O>,
) -> Result<Row>
where
    I: Element + DeviceRepr + Send + Sync,
    O: Element + DeviceRepr + ValidAsZeroBits + Send + Sync,
{
    race.run(Workload {
        size: format!("2^{} {ty}", len.ilog2()),
        work: Work::Bytes(size_of_val(input) + size_of_val(expected)),
        sarek: &|gpu| {
            let input = gpu.upload(input)?;
            let output = gpu.zeros(expected.len())?;
            Ok(trial(output, move |output| algorithm(gpu, &input, output)))
        },
        cuda: &|module| {
            // SAFETY: each caller has the buffers that its file of C++ expects.
            let call = unsafe { cub.context(NO_CPP)?.prepare(module, input, len)? };
            Ok(trial(module.zeros(expected.len())?, call))
        },
        rayon: None,
        verify: &|found| verify(found, expected),
    })
}

/// Measures three sizes: one that launch overhead dominates, one that fits a GPU's cache, and one that
/// does not.
fn at_each_size(race: &Race, row: impl Fn(usize) -> Result<Row>) -> Result<Vec<Row>> {
    let powers = [
        race.size.pick(10, 14, 14),
        race.size.pick(15, 20, 20),
        race.size.pick(16, 23, 27),
    ];
    powers.into_iter().map(|power| row(1 << power)).collect()
}

fn summands(len: usize) -> (Vec<f32>, [f32; 1]) {
    let values = draw(0, len, Rng::unit);
    let total: f64 = values.par_iter().map(|&value| f64::from(value)).sum();
    (values, [total as f32])
}

fn nearly(found: &[f32], total: &[f32]) -> Result<()> {
    close(found, total, total[0] * 2e-6)
}

pub fn sum_into(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let (values, total) = summands(len);
        queued(
            (race, cub),
            (len, "f32"),
            (&values, &total),
            nearly,
            algorithms::sum_into,
        )
    })
}

/// Both sides bring each total to the host.
pub fn sum(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let (values, total) = summands(len);
        race.run(Workload {
            size: format!("2^{} f32", len.ilog2()),
            work: Work::Bytes(4 * len),
            sarek: &|gpu| {
                let values = gpu.upload(&values)?;
                Ok(trial(Vec::new(), move |found| {
                    algorithms::sum(gpu, &values).map(|total| *found = vec![total])
                }))
            },
            cuda: &|module| {
                // SAFETY: the C++ adds that many floats into one.
                let call = unsafe { cub.context(NO_CPP)?.prepare(module, &values, len)? };
                let mut total = module.zeros(1)?;
                Ok(trial(Vec::new(), move |found| {
                    call(&mut total)?;
                    total.read().map(|total| *found = total)
                }))
            },
            rayon: None,
            verify: &|found| nearly(found, &total),
        })
    })
}

pub fn inclusive_scan(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let values = draw(1, len, Rng::next_u32);
        let mut sum = 0u32;
        let running = values.iter().map(|&value| {
            sum = sum.wrapping_add(value);
            sum
        });
        let sums: Vec<_> = running.collect();
        queued(
            (race, cub),
            (len, "u32"),
            (&values, &sums),
            equal,
            algorithms::inclusive_scan,
        )
    })
}

pub fn byte_histogram(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let bytes = draw(2, len, |rng| rng.next_u32() as u8);
        let mut counts = [0; 256];
        bytes
            .iter()
            .for_each(|&byte| counts[usize::from(byte)] += 1);
        queued(
            (race, cub),
            (len, "u8"),
            (&bytes, &counts),
            equal,
            algorithms::byte_histogram,
        )
    })
}

/// Sorted keys would be quicker to sort again, so each call starts from a copy of the input.
pub fn sort(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let keys = draw(3, len, Rng::next_u32);
        let mut sorted = keys.clone();
        sorted.par_sort_unstable();
        queued(
            (race, cub),
            (len, "u32"),
            (&keys, &sorted),
            equal,
            |gpu, input, keys| {
                keys.copy_from(input)?;
                algorithms::sort(gpu, keys)
            },
        )
    })
}

/// Both buffers hold the keys and then the values, which start as the keys' positions.
pub fn sort_by_key(race: &Race, cub: Option<&Cub>) -> Result<Vec<Row>> {
    at_each_size(race, |len| {
        let mut input = draw(4, len, Rng::next_u32);
        let pair = |(at, &key): (usize, &u32)| u64::from(key) << 32 | at as u64;
        let mut pairs: Vec<_> = input.par_iter().enumerate().map(pair).collect();
        pairs.par_sort_unstable();
        let halves = |shift: u32| pairs.par_iter().map(move |pair| (pair >> shift) as u32);
        let sorted: Vec<_> = halves(32).chain(halves(0)).collect();
        input.par_extend(0..len as u32);
        queued(
            (race, cub),
            (len, "u32 pairs"),
            (&input, &sorted),
            equal,
            |gpu, input, both| {
                both.copy_from(input)?;
                let (mut keys, mut values) = both.split_at_mut(input.len() / 2)?;
                algorithms::sort_by_key(gpu, &mut keys, &mut values)
            },
        )
    })
}
