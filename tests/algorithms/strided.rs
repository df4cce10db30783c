//! Random arrays with awkward strides, each with its entries as `f64`s for a reference.

use std::array::from_fn;

use fastrand::Rng;
use sarek::{Array, ArrayMut, Buffer, Device, Element, Result};

/// How an array lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    RowMajor,
    /// The last two axes are exchanged.
    ColumnMajor,
    /// It starts one element in, and no two entries are neighbours.
    Scattered,
}

/// An entry's conversions from and to `f64`.
pub trait Entry: Element + Copy {
    /// The greatest relative error of rounding to the type.
    const ROUNDING: f64;
    fn rounded(value: f64) -> Self;
    fn exact(self) -> f64;
}

macro_rules! entries {
    ($($ty:ty: $bits:literal),*) => {$(
        impl Entry for $ty {
            const ROUNDING: f64 = 1.0 / (1u64 << $bits) as f64;
            fn rounded(value: f64) -> Self {
                #[allow(unused_imports, reason = "some types have such methods of their own")]
                use sarek::Number;
                Self::from_f32(value as f32)
            }
            fn exact(self) -> f64 {
                #[allow(unused_imports, reason = "as above")]
                use sarek::Number;
                self.to_f32().into()
            }
        }
    )*};
}

entries!(f32: 24, half::f16: 11, half::bf16: 8, sarek::f8e4m3: 4, sarek::f8e5m2: 3);
entries!(i8: 63, u8: 63, i32: 63, u32: 63);

pub struct Strided<T, const N: usize> {
    buffer: Buffer<T>,
    /// What was uploaded.
    values: Vec<f64>,
    start: usize,
    shape: [usize; N],
    strides: [usize; N],
}

/// Each index of a shape, in row-major order.
pub fn indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let step = move |axis: usize| shape[axis + 1..].iter().product::<usize>();
    (0..shape.iter().product()).map(move |at: usize| from_fn(|axis| at / step(axis) % shape[axis]))
}

impl<T: Entry, const N: usize> Strided<T, N> {
    /// Has entries from `-bound` to `bound`, as has the rest of its buffer.
    pub fn random(
        gpu: &Device,
        shape: [usize; N],
        order: Order,
        bound: f64,
        seed: u64,
    ) -> Result<Self> {
        let gap = usize::from(matches!(order, Order::Scattered));
        let mut axes: [usize; N] = from_fn(|axis| N - 1 - axis);
        if matches!(order, Order::ColumnMajor) && N > 1 {
            axes.swap(0, 1);
        }
        let (mut strides, mut len) = ([0; N], 1 + gap);
        for axis in axes {
            strides[axis] = len;
            len = len * shape[axis].max(1) + gap;
        }
        let mut random = Rng::with_seed(seed);
        let entries = (0..=len).map(|_| T::rounded(bound * (2.0 * random.f64() - 1.0)));
        let entries = Vec::from_iter(entries);
        Ok(Self {
            buffer: gpu.upload(&entries)?,
            values: entries.into_iter().map(T::exact).collect(),
            start: gap,
            shape,
            strides,
        })
    }

    fn position(&self, index: [usize; N]) -> usize {
        self.start
            + (0..N)
                .map(|axis| index[axis] * self.strides[axis])
                .sum::<usize>()
    }

    /// The entry that was uploaded.
    pub fn at(&self, index: [usize; N]) -> f64 {
        self.values[self.position(index)]
    }

    /// Replaces each entry for which `new` gives a value.
    pub fn replace(&mut self, new: impl Fn([usize; N]) -> Option<f64>) -> Result<()> {
        for index in indices(self.shape) {
            let at = self.position(index);
            self.values[at] = new(index).map_or(self.values[at], |new| T::rounded(new).exact());
        }
        (self.buffer).write(&Vec::from_iter(self.values.iter().copied().map(T::rounded)))
    }

    pub fn view(&self) -> Result<Viewed<'_, T, N>> {
        Ok(Viewed(self.buffer.view(self.start..)?, self))
    }

    /// Lets `write` change the array, and checks that each entry is then within `slack` and a rounding of
    /// what is `expected`, and that the rest of the buffer is unchanged.
    #[track_caller]
    pub fn check(
        &mut self,
        case: &str,
        write: impl FnOnce(ArrayMut<T, N>) -> Result<()>,
        slack: f64,
        expected: impl Fn([usize; N], f64) -> f64,
    ) -> Result<()> {
        let mut view = self.buffer.view_mut(self.start..)?;
        write(ArrayMut::with_strides(&mut view, self.shape, self.strides)?)?;
        let mut found = Vec::from_iter(self.buffer.to_vec()?.into_iter().map(T::exact));
        let case = format!(
            "{case} of {} on {}",
            std::any::type_name::<T>(),
            self.buffer.device()
        );
        for index in indices(self.shape) {
            let at = self.position(index);
            let (found, expected) = (
                std::mem::replace(&mut found[at], self.values[at]),
                expected(index, self.values[at]),
            );
            let is_near = (found - expected).abs() <= slack + T::ROUNDING * expected.abs();
            assert!(
                is_near,
                "{case}: {index:?} is {found}, and should be {expected}"
            );
        }
        let is_kept = |(found, old): (&f64, &f64)| found.to_bits() == old.to_bits();
        assert!(
            found.iter().zip(&self.values).all(is_kept),
            "{case} wrote between entries"
        );
        Ok(())
    }
}

/// A view from an array's first entry on.
pub struct Viewed<'a, T, const N: usize>(sarek::View<'a, T>, &'a Strided<T, N>);

impl<T, const N: usize> Viewed<'_, T, N> {
    pub fn array(&self) -> Result<Array<'_, T, N>> {
        Array::with_strides(&self.0, self.1.shape, self.1.strides)
    }
}
