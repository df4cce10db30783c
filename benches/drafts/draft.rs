//! Declares a kernel's grid and arguments once, for Sarek and for CUDA C++.
//!
//! ```text
//! Draft::threads(scale::compiled(), n)    // fn scale(n: usize, a: f32, x: &[f32], y: &mut [f32])
//!     .ints([n])                          // void scale(int n, float a, const float* x, float* y)
//!     .values([0.5f32])
//!     .input(n, signed)
//!     .output::<f32>(n)
//! ```

use std::array;

use fastrand::Rng;
use rayon::prelude::*;
use sarek::{Compiled, Extent};

use crate::argument::{Argument, Input, Plain, Value, Written};
use crate::item::Item;

/// A kernel in both languages.
pub struct Entry {
    pub name: &'static str,
    pub cpp: &'static str,
    pub draft: fn(Scale) -> Draft,
}

/// The entries for modules that have a `draft` function, and beside them a `.cu` file whose kernel
/// has their name.
macro_rules! entries {
    ($($name:ident,)*) => {
        &[$(Entry {
            name: stringify!($name),
            cpp: include_str!(concat!(stringify!($name), ".cu")),
            draft: $name::draft,
        }),*]
    };
}
pub(crate) use entries;

#[derive(Clone, Copy)]
pub enum Scale {
    /// Quick on the checked device.
    Small,
    /// From about 50 µs to 2 ms for the C++ on an H200.
    Full,
}

impl Scale {
    pub fn pick<T>(self, small: T, full: T) -> T {
        match self {
            Self::Small => small,
            Self::Full => full,
        }
    }
}

/// A launch, with its arguments in the order of the parameters.
///
/// The C++ is trusted to have those parameters, and to index as the Rust kernel does.
pub struct Draft {
    pub kernel: &'static Compiled,
    pub blocks: [usize; 3],
    pub arguments: Vec<Box<dyn Argument>>,
}

impl Draft {
    pub fn blocks(kernel: &'static Compiled, blocks: impl Extent) -> Self {
        Self {
            kernel,
            blocks: blocks.axes(),
            arguments: Vec::new(),
        }
    }

    /// Launches enough blocks to cover this many threads.
    pub fn threads(kernel: &'static Compiled, threads: impl Extent) -> Self {
        let (threads, block) = (threads.axes(), kernel.signature().block);
        let [x, y, z] = array::from_fn(|axis| threads[axis].div_ceil(block[axis] as usize));
        Self::blocks(kernel, (x, y, z))
    }

    /// Sizes that are `usize` in Rust, and `int` or `unsigned` in C++.
    pub fn ints<const N: usize>(self, values: [usize; N]) -> Self {
        values.into_iter().fold(self, |draft, value| {
            draft.with(Value {
                sarek: Some(value),
                cpp: int(value),
            })
        })
    }

    /// An `int` that only the C++ takes, where Rust asks a slice for its length.
    pub fn len_for_cpp(self, len: usize) -> Self {
        self.with(Value {
            sarek: None::<usize>,
            cpp: int(len),
        })
    }

    /// Scalars that have the same type in both languages.
    pub fn values<T: Plain, const N: usize>(self, values: [T; N]) -> Self {
        values.into_iter().fold(self, |draft, value| {
            draft.with(Value {
                sarek: Some(value),
                cpp: value,
            })
        })
    }

    /// A buffer of random elements that the kernel only reads.
    pub fn input<T: Plain>(self, len: usize, element: impl Fn(&mut Rng) -> T + Sync) -> Self {
        self.indexed(len, |_, rng| element(rng))
    }

    /// An input whose elements depend on their index.
    pub fn indexed<T: Plain>(
        self,
        len: usize,
        element: impl Fn(usize, &mut Rng) -> T + Sync,
    ) -> Self {
        let values = self.generate(len, element);
        self.with(Input::new(values))
    }

    /// A buffer that the kernel updates. Its values must stay ordinary over thousands of launches.
    pub fn in_place<T: Item>(self, len: usize, element: impl Fn(&mut Rng) -> T + Sync) -> Self {
        let start = self.generate(len, |_, rng| element(rng));
        self.with(Written::new(len, Some(start)))
    }

    /// A buffer of zeros that the kernel writes.
    pub fn output<T: Item>(self, len: usize) -> Self {
        self.with(Written::<T>::new(len, None))
    }

    fn with(mut self, argument: impl Argument + 'static) -> Self {
        self.arguments.push(Box::new(argument));
        self
    }

    /// The next argument's elements, which are the same in every run.
    fn generate<T: Plain>(
        &self,
        len: usize,
        element: impl Fn(usize, &mut Rng) -> T + Sync,
    ) -> Vec<T> {
        let seed = Rng::with_seed(self.arguments.len() as u64).u64(..);
        let at = |i: usize| {
            let mut rng = Rng::with_seed(seed.wrapping_add(i as u64)).fork();
            element(i, &mut rng)
        };
        (0..len)
            .into_par_iter()
            .with_min_len(1 << 16)
            .map(at)
            .collect()
    }
}

fn int(value: usize) -> i32 {
    value.try_into().expect("a size fits an `int`")
}
