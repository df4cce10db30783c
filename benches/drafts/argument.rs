//! A kernel's arguments. Each holds every contender's copy of itself, and checks what they wrote.

use std::slice;

use anyhow::{Context, Result, bail, ensure};
use cudarc::driver::{CudaSlice, DevicePtr};
use sarek::{Args, Buffer, Device, Element};

use crate::cuda::Module;
use crate::item::Item;

/// How many elements are read back at once, so that no check needs a second whole copy on the host.
const CHUNK: usize = 1 << 20;

/// A type that can be an argument or a buffer's element. It must also be `Element::PLAIN`.
pub trait Plain: Element + Copy + Send + Sync {}

impl<T: Element + Copy + Send + Sync> Plain for T {}

pub trait Argument: Send {
    /// Whether Sarek's kernel has a parameter for it.
    fn is_for_sarek(&self) -> bool {
        true
    }

    /// Puts a copy on the device, as argument `index`.
    fn bind(&mut self, gpu: &Device, args: &mut Args, index: usize) -> Result<()>;

    /// Makes the C++ kernel's copy, and gives the parameter in the low bytes of a word.
    fn bind_cpp(&mut self, module: &Module) -> Result<u64>;

    /// Ends the binding. What the reference has written is expected from now on. The reference is
    /// the C++ kernel if that was bound, and otherwise the last device.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// Restores what the device's copy held before any launch.
    fn reset(&mut self, _gpu: &Device) -> Result<()> {
        Ok(())
    }

    /// Fails unless the device's copy holds what is expected.
    fn check(&self, _gpu: &Device) -> Result<()> {
        Ok(())
    }
}

pub struct Value<T, Cpp> {
    pub sarek: Option<T>,
    pub cpp: Cpp,
}

impl<T: Plain, Cpp: Plain> Argument for Value<T, Cpp> {
    fn is_for_sarek(&self) -> bool {
        self.sarek.is_some()
    }

    fn bind(&mut self, _: &Device, args: &mut Args, index: usize) -> Result<()> {
        args.set_value(index, &self.sarek.context("only the C++ takes this value")?);
        Ok(())
    }

    fn bind_cpp(&mut self, _: &Module) -> Result<u64> {
        let mut word = [0; 8];
        word[..size_of::<Cpp>()].copy_from_slice(bytes(&[self.cpp]));
        Ok(u64::from_le_bytes(word))
    }
}

pub struct Input<T> {
    values: Vec<T>,
    cpp: Option<CudaSlice<u8>>,
}

impl<T> Input<T> {
    pub fn new(values: Vec<T>) -> Self {
        Self { values, cpp: None }
    }
}

impl<T: Plain> Argument for Input<T> {
    fn bind(&mut self, gpu: &Device, args: &mut Args, index: usize) -> Result<()> {
        let buffer = gpu.upload(&self.values)?;
        args.set_slice(index, &buffer);
        Ok(())
    }

    fn bind_cpp(&mut self, module: &Module) -> Result<u64> {
        let copy = module.upload(bytes(&self.values))?;
        Ok(address(self.cpp.insert(copy)))
    }

    fn settle(&mut self) -> Result<()> {
        self.values = Vec::new();
        Ok(())
    }
}

pub struct Written<T> {
    len: usize,
    /// What it holds before the first launch, if not zeros.
    start: Option<Vec<T>>,
    buffers: Vec<Buffer<T>>,
    cpp: Option<CudaSlice<u8>>,
    expected: Vec<T>,
    mean_magnitude: f64,
}

impl<T: Item> Written<T> {
    pub fn new(len: usize, start: Option<Vec<T>>) -> Self {
        Self {
            len,
            start,
            buffers: Vec::new(),
            cpp: None,
            expected: Vec::new(),
            mean_magnitude: 0.0,
        }
    }

    fn read_reference(&mut self) -> Result<Vec<T>> {
        let Some(cpp) = &self.cpp else {
            return Ok(self
                .buffers
                .pop()
                .context("there is no reference")?
                .to_vec()?);
        };
        let mut values = vec![T::default(); self.len];
        cpp.stream().memcpy_dtoh(cpp, bytes_mut(&mut values))?;
        cpp.stream().synchronize()?;
        Ok(values)
    }

    fn position(&self, gpu: &Device) -> Result<usize> {
        let found = self
            .buffers
            .iter()
            .position(|buffer| buffer.device() == gpu);
        found.context("the argument is not bound there")
    }

    /// NaN agrees with nothing.
    fn agrees(&self, found: T, expected: T) -> bool {
        found.distance(expected) <= T::TOLERANCE * (expected.magnitude() + self.mean_magnitude)
    }
}

impl<T: Item> Argument for Written<T> {
    fn bind(&mut self, gpu: &Device, args: &mut Args, index: usize) -> Result<()> {
        let mut buffer = gpu.zeros(self.len)?;
        args.set_slice_mut(index, &mut buffer);
        self.buffers.push(buffer);
        self.reset(gpu)
    }

    fn bind_cpp(&mut self, module: &Module) -> Result<u64> {
        let copy = match &self.start {
            Some(start) => module.upload(bytes(start))?,
            None => module.zeros(self.len * size_of::<T>())?,
        };
        Ok(address(self.cpp.insert(copy)))
    }

    fn settle(&mut self) -> Result<()> {
        self.expected = self.read_reference()?;
        let total: f64 = self.expected.iter().map(|value| value.magnitude()).sum();
        ensure!(
            total.is_normal(),
            "the magnitudes that the reference wrote add up to {total}"
        );
        self.mean_magnitude = total / self.len as f64;
        Ok(())
    }

    fn reset(&mut self, gpu: &Device) -> Result<()> {
        let at = self.position(gpu)?;
        match &self.start {
            Some(start) => Ok(self.buffers[at].write(start)?),
            None => Ok(self.buffers[at].fill(T::default())?),
        }
    }

    fn check(&self, gpu: &Device) -> Result<()> {
        let buffer = &self.buffers[self.position(gpu)?];
        let mut chunk = vec![T::default(); CHUNK.min(self.len)];
        for (first, expected) in (0..).step_by(CHUNK).zip(self.expected.chunks(CHUNK)) {
            let found = &mut chunk[..expected.len()];
            buffer.view(first..first + expected.len())?.read(found)?;
            if let Some(i) = (0..found.len()).find(|&i| !self.agrees(found[i], expected[i])) {
                bail!(
                    "element {} is {:?}, but the reference has {:?}",
                    first + i,
                    found[i],
                    expected[i]
                );
            }
        }
        Ok(())
    }
}

fn address(buffer: &CudaSlice<u8>) -> u64 {
    buffer.device_ptr(buffer.stream()).0
}

fn bytes<T: Plain>(values: &[T]) -> &[u8] {
    const { assert!(T::PLAIN) };
    // SAFETY: a `PLAIN` type has no padding.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

fn bytes_mut<T: Plain>(values: &mut [T]) -> &mut [u8] {
    const { assert!(T::PLAIN) };
    // SAFETY: a `PLAIN` type has no padding and no invalid bit pattern.
    unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}
