//! The interface between a workload and the timing code.
//!
//! A [`Workload`] has a closure for each kind of contender. The closure uploads the inputs and returns a
//! [`Trial`], which can be launched repeatedly and have its output read.

use anyhow::Result;
use sarek::{Buffer, Device, Element, SoaBuffer};

use crate::cuda::Module;

/// One algorithm with its inputs. Its contenders all write `T`s.
pub struct Workload<'a, T> {
    /// The problem's size, in words.
    pub size: String,
    /// What one launch gets done.
    pub work: Work,
    /// Uploads the inputs for Sarek's kernel.
    pub sarek: &'a Enter<'a, Device, T>,
    /// Uploads the inputs for the C++ kernel.
    pub cuda: &'a Enter<'a, Module, T>,
    /// The same algorithm by hand, if it has no barriers and its threads write their own elements.
    pub rayon: Option<&'a (dyn Fn() -> Trial<'a, T> + Sync)>,
    /// Checks the output of a trial's first launch.
    pub verify: &'a (dyn Fn(&[T]) -> Result<()> + Sync),
}

type Enter<'a, Place, T> = dyn Fn(&'static Place) -> Result<Trial<'a, T>> + Sync + 'a;

#[derive(Clone, Copy)]
pub enum Size {
    /// Quick on any device.
    Small,
    /// Milliseconds on a CPU.
    Cpu,
    /// Larger than a GPU's cache.
    Gpu,
}

impl Size {
    pub fn pick(self, small: usize, cpu: usize, gpu: usize) -> usize {
        match self {
            Self::Small => small,
            Self::Cpu => cpu,
            Self::Gpu => gpu,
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

/// What a contender writes.
pub trait Output {
    type Item;
    fn read(&self) -> Result<Vec<Self::Item>>;
}

impl<T: Element> Output for Buffer<T> {
    type Item = T;
    fn read(&self) -> Result<Vec<T>> {
        Ok(self.to_vec()?)
    }
}

impl<T: Element> Output for SoaBuffer<T> {
    type Item = T;
    fn read(&self) -> Result<Vec<T>> {
        Ok(self.to_vec()?)
    }
}

impl<T: Clone> Output for Vec<T> {
    type Item = T;
    fn read(&self) -> Result<Vec<T>> {
        Ok(self.clone())
    }
}

/// Several outputs read as one, end to end.
impl<B: Output, const N: usize> Output for [B; N] {
    type Item = B::Item;
    fn read(&self) -> Result<Vec<B::Item>> {
        let mut items = self[0].read()?;
        for part in &self[1..] {
            items.append(&mut part.read()?);
        }
        Ok(items)
    }
}

/// A contender, with its inputs in place.
pub type Trial<'a, T> = Box<dyn Run<T> + 'a>;

pub trait Run<T>: Send {
    fn launch(&mut self) -> Result<()>;
    fn output(&self) -> Result<Vec<T>>;
}

/// The trial in which `launch` writes `output`.
pub fn trial<'a, B, E>(
    output: B,
    launch: impl FnMut(&mut B) -> Result<(), E> + Send + 'a,
) -> Trial<'a, B::Item>
where
    B: Output + Send + 'a,
    anyhow::Error: From<E>,
{
    struct Writing<B, F>(B, F);

    impl<B: Output + Send, E, F: FnMut(&mut B) -> Result<(), E> + Send> Run<B::Item> for Writing<B, F>
    where
        anyhow::Error: From<E>,
    {
        fn launch(&mut self) -> Result<()> {
            Ok(self.1(&mut self.0)?)
        }

        fn output(&self) -> Result<Vec<B::Item>> {
            self.0.read()
        }
    }

    Box::new(Writing(output, launch))
}

/// The trial in which host code writes `output`.
pub fn on_host<'a, T: Clone + Send + 'a>(
    output: Vec<T>,
    work: impl Fn(&mut [T]) + Send + 'a,
) -> Trial<'a, T> {
    trial(output, move |output| {
        work(output);
        anyhow::Ok(())
    })
}

/// `trial`, with its output rearranged before it is verified.
pub fn converted<'a, T: 'a, U>(
    trial: Trial<'a, T>,
    convert: impl Fn(Vec<T>) -> Vec<U> + Send + 'a,
) -> Trial<'a, U> {
    struct Converted<'a, T, F>(Trial<'a, T>, F);

    impl<T, U, F: Fn(Vec<T>) -> Vec<U> + Send> Run<U> for Converted<'_, T, F> {
        fn launch(&mut self) -> Result<()> {
            self.0.launch()
        }

        fn output(&self) -> Result<Vec<U>> {
            self.0.output().map(&self.1)
        }
    }

    Box::new(Converted(trial, convert))
}
