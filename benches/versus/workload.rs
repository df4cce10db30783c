//! What a workload provides. Never knows how it is timed.

use std::fmt::Display;

use anyhow::{Result, bail, ensure};
use cudarc::driver::{CudaSlice, DeviceRepr, DriverError};
use rayon::prelude::*;
use rng::Rng;
use sarek::{Buffer, Device, Element};

use crate::nvcc::Module;

/// One algorithm, written for Sarek and in CUDA C++, with its inputs and its right answer.
pub trait Workload {
    /// An element of the buffer that the algorithm writes.
    type Output: Element + DeviceRepr;

    const NAME: &str;

    /// The CUDA C++, whose kernels are `extern "C"`.
    const CUDA: &str;

    /// Makes the inputs, and works out the answer on the host.
    fn new(size: Size) -> Self;

    /// The problem's size, in words.
    fn describe(&self) -> String;

    /// What one launch gets done.
    fn work(&self) -> Work;

    /// Uploads the inputs for Sarek's kernel.
    fn sarek(&self, gpu: &Device) -> Result<SarekTrial<Self::Output>>;

    /// Uploads the inputs for the C++ kernel.
    fn cuda(&self, module: &Module) -> Result<CudaTrial<Self::Output>>;

    /// Checks the output of a trial's first launch.
    fn verify(&self, output: &[Self::Output]) -> Result<()>;
}

#[derive(Clone, Copy)]
pub enum Size {
    /// Quick on any device.
    Small,
    /// Larger than a GPU's cache.
    Full,
}

impl Size {
    pub fn pick(self, small: usize, full: usize) -> usize {
        match self {
            Self::Small => small,
            Self::Full => full,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Work {
    /// The fewest bytes that must be read and written.
    Bytes(usize),
    /// Floating-point operations, of which a fused multiply-add is two.
    Flops(usize),
}

pub type SarekTrial<T> = Trial<Buffer<T>, sarek::Error>;
pub type CudaTrial<T> = Trial<CudaSlice<T>, DriverError>;

type Launch<B, E> = Box<dyn FnMut(&mut B) -> Result<(), E>>;

/// A kernel with its inputs on a device, and the buffer that it writes.
pub struct Trial<B, E> {
    pub output: B,
    launch: Launch<B, E>,
}

impl<B, E> Trial<B, E> {
    pub fn new(output: B, launch: impl FnMut(&mut B) -> Result<(), E> + 'static) -> Self {
        let launch = Box::new(launch);
        Self { output, launch }
    }

    pub fn launch(&mut self, times: u32) -> Result<(), E> {
        (0..times).try_for_each(|_| (self.launch)(&mut self.output))
    }
}

/// Numbers from -1 to 1, the same for the same seed.
pub fn random(seed: u64, len: usize) -> Vec<f32> {
    let mut values = vec![0.0; len];
    values
        .par_chunks_mut(1 << 16)
        .enumerate()
        .for_each(|(stream, chunk)| {
            let mut rng = Rng::new(seed, stream as u64);
            chunk.fill_with(|| rng.within(-1.0..1.0));
        });
    values
}

/// Fails unless every element is within `tolerance` of the host's. NaN never is.
pub fn compare<T>(found: &[T], expected: &[T], tolerance: f64) -> Result<()>
where
    T: Copy + Display + Into<f64>,
{
    let (len, expected_len) = (found.len(), expected.len());
    ensure!(
        len == expected_len,
        "the output has {len} elements, not {expected_len}"
    );
    let is_close = |&i: &usize| (found[i].into() - expected[i].into()).abs() <= tolerance;
    match (0..len).find(|i| !is_close(i)) {
        Some(i) => bail!(
            "element {i} is {}, but the host says {}",
            found[i],
            expected[i]
        ),
        None => Ok(()),
    }
}
