//! The tile configurations that are compiled for each element type: the tuner's candidates.
//!
//! All candidates for a float type must add their terms in the same order, or timing would decide results.

use half::{bf16, f16};

use super::padding::{Launch, Tile};
use super::{large, medium, tensor};
use crate::__private::{reinterpret, reinterpret_mut};
use crate::prelude::*;

pub type Instance<T, P> = (Tile, Launch<T, P>);

/// An instance of a kernel whose slices hold `[f32; 4]`.
macro_rules! by_quads {
    ($tile:expr, $launch:expr) => {
        ($tile, |gpu, grid, steps, a, b, c| {
            $launch(
                gpu,
                grid,
                steps,
                &*reinterpret(a)?,
                &*reinterpret(b)?,
                &mut *reinterpret_mut(c)?,
            )
        })
    };
}

pub const F32: [Instance<f32, f32>; 2] = [
    by_quads!(medium::TILE, medium::multiply_medium::launch),
    by_quads!(large::TILE, large::multiply_large::launch),
];

/// A four-stage pipeline, which needs 106 KiB of shared memory.
#[kernel(block = 256, instances(T = [f16, bf16]))]
fn halves_in_stages<T: MatrixInput + Default>(steps: u32, a: &[T], b: &[T], c: &mut [T::Sum]) {
    tensor::multiply_tile::<T, 16, 4, 128, 32, 40, 264, 4>(steps, a, b, c);
}

/// One stage. This kernel and the next fit the 48 KiB that every GPU with tensor cores has.
#[kernel(block = 256, instances(T = [f16, bf16]))]
fn halves<T: MatrixInput + Default>(steps: u32, a: &[T], b: &[T], c: &mut [T::Sum]) {
    tensor::multiply_tile::<T, 16, 4, 128, 32, 40, 264, 1>(steps, a, b, c);
}

#[kernel(block = 128, instances(T = [f16, bf16]))]
fn halves_in_small_tiles<T: MatrixInput + Default>(steps: u32, a: &[T], b: &[T], c: &mut [T::Sum]) {
    tensor::multiply_tile::<T, 16, 2, 64, 32, 40, 136, 3>(steps, a, b, c);
}

macro_rules! for_halves {
    ($half:ty) => {
        [
            ([128, 256, 32], halves_in_stages::<$half>::launch),
            ([128, 256, 32], halves::<$half>::launch),
            ([64, 128, 32], halves_in_small_tiles::<$half>::launch),
        ]
    };
}

pub const F16: [Instance<f16, f32>; 3] = for_halves!(f16);
pub const BF16: [Instance<bf16, f32>; 3] = for_halves!(bf16);

/// For CUDA, where NVIDIA's `i8` fragments have K = 16. Three stages need 57 KiB of shared memory.
#[kernel(block = 128)]
#[inline]
fn bytes_in_stages(steps: u32, a: &[i8], b: &[i8], c: &mut [i32]) {
    tensor::multiply_tile::<i8, 16, 4, 128, 64, 80, 144, 3>(steps, a, b, c);
}

/// For Vulkan, where NVIDIA's `i8` fragments have K = 32.
#[kernel(block = 128)]
#[inline]
fn bytes(steps: u32, a: &[i8], b: &[i8], c: &mut [i32]) {
    tensor::multiply_tile::<i8, 32, 4, 128, 64, 80, 144, 1>(steps, a, b, c);
}

pub const I8: [Instance<i8, i32>; 2] = [
    ([128, 128, 64], bytes_in_stages::launch),
    ([128, 128, 64], bytes::launch),
];

#[cfg(test)]
mod tests {
    use super::super::padding::in_tiles;
    use super::*;
    use crate::algorithms::devices::{on_each_device, skip};
    use crate::{Element, Error, Result};

    /// Runs the instances that the device accepts, and says whether there was one. A tuner would run
    /// only the fastest, and no tensor-core instance on the CPU.
    fn check<T: Element, P: Number>(
        gpu: &Device,
        instances: &[Instance<T, P>],
        entry: fn(i8) -> T,
    ) -> Result<bool> {
        // With this many terms, every instance fills one of its stages a second time.
        let ([m, n, k], random) = ([130, 129, 200], &mut fastrand::Rng::with_seed(1));
        let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| random.i8(..))));
        let product = |at| {
            (0..k)
                .map(|term| f64::from(a[at / n * k + term]) * f64::from(b[term * n + at % n]))
                .sum()
        };
        let expected = Vec::from_iter((0..m * n).map(product).map(P::from_f64));
        let [a, b] =
            [a, b].map(|values| gpu.upload(&Vec::from_iter(values.into_iter().map(entry))));
        let (a, b, mut any_ran) = (a?, b?, false);
        for &instance in instances {
            let mut c = gpu.zeros(m * n)?;
            match in_tiles(gpu, instance, [m, n, k], (&a, &b), &mut c) {
                Err(Error::Matrices { .. } | Error::Limit { .. })
                    if gpu.backend() != crate::Backend::Cpu =>
                {
                    continue;
                }
                other => other?,
            }
            assert!(c.to_vec()? == expected, "{:?} on {gpu}", instance.0);
            any_ran = true;
        }
        Ok(any_ran)
    }

    #[test]
    fn padding_keeps_the_sign_of_a_zero() -> Result<()> {
        let gpu = Device::named("cpu")?;
        let (a, b) = (gpu.upload(&[1e-30f32])?, gpu.upload(&[-1e-30f32])?);
        for instance in F32 {
            let mut c = gpu.zeros(1)?;
            in_tiles(&gpu, instance, [1; 3], (&a, &b), &mut c)?;
            assert_eq!(
                c.to_vec()?[0].to_bits(),
                1e-30f32.mul_add(-1e-30, 0.0).to_bits()
            );
        }
        Ok(())
    }

    #[test]
    fn every_instance_is_right() {
        on_each_device(|gpu| {
            assert!(check(gpu, &F32, f32::from)?, "{gpu} refused every tile");
            let has_lanes = gpu.info().subgroup_size.threads as usize == tensor::LANES;
            for (ty, ran) in [
                ("f16", has_lanes && check(gpu, &F16, f16::from)?),
                ("bf16", has_lanes && check(gpu, &BF16, bf16::from)?),
                ("i8", has_lanes && check(gpu, &I8, i8::from)?),
            ] {
                if !ran {
                    assert_ne!(gpu.backend(), crate::Backend::Cpu);
                    skip(format!("{gpu} takes no tensor-core tile of `{ty}`"));
                }
            }
            Ok(())
        });
    }
}
