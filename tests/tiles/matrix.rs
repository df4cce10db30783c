//! Matrices on the host, and the ways to lay one out in a buffer.

use half::{bf16, f16};
use sarek::prelude::*;
use sarek::{Element, Result};

/// A number type that a test can make and read.
pub trait Entry: Element + Copy {
    /// The entry nearest to `value`.
    fn of(value: f64) -> Self;
    fn value(self) -> f64;
    /// What a float from -1 to 1 is multiplied by, to make a random entry.
    const RANGE: f64;
}

macro_rules! entries {
    (floats: $($float:ident)*; primitives: $($primitive:ident $range:literal)*) => {
        $(impl Entry for $float {
            fn of(value: f64) -> Self {
                Self::from_f32(value as f32)
            }
            fn value(self) -> f64 {
                self.to_f32().into()
            }
            const RANGE: f64 = 1.0;
        })*
        $(impl Entry for $primitive {
            fn of(value: f64) -> Self {
                value as Self
            }
            fn value(self) -> f64 {
                self as f64
            }
            const RANGE: f64 = $range;
        })*
    };
}

entries! {
    floats: f16 bf16 f8e4m3 f8e5m2;
    primitives: f32 1.0 f64 1.0 i8 128.0 u8 256.0 i16 3e4 i32 1e9 u32 4e9
}

/// What lies between and around a matrix's entries. It spoils any sum that reads it.
const GAP: f64 = 96.0;

/// How a matrix lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// Row-major, with each row at a multiple of 16 bytes.
    Rows,
    /// The same for columns.
    Columns,
    /// Row-major, with an odd start and an odd stride.
    OddRows,
    /// With a gap after every entry.
    Scattered,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub shape: [usize; 2],
    values: Vec<f64>,
}

impl Matrix {
    pub fn from_fn(shape: [usize; 2], mut f: impl FnMut(usize, usize) -> f64) -> Self {
        let values = (0..shape[0] * shape[1]).map(|at| f(at / shape[1], at % shape[1]));
        let values = values.collect();
        Self { shape, values }
    }

    /// Values that `T` holds exactly.
    pub fn random<T: Entry>(shape: [usize; 2], seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self::from_fn(shape, |_, _| {
            T::of((rng.f64() * 2.0 - 1.0) * T::RANGE).value()
        })
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.get(row, column).expect("the matrix has the entry")
    }

    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        let exists = row < self.shape[0] && column < self.shape[1];
        exists.then(|| self.values[row * self.shape[1] + column])
    }

    pub fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self::from_fn(self.shape, |i, j| f(self.at(i, j)))
    }

    pub fn t(&self) -> Self {
        Self::from_fn([self.shape[1], self.shape[0]], |i, j| self.at(j, i))
    }

    pub fn times(&self, right: &Self) -> Self {
        let entry =
            |i, j| (0..self.shape[1]).fold(0.0, |sum, k| sum + self.at(i, k) * right.at(k, j));
        Self::from_fn([self.shape[0], right.shape[1]], entry)
    }

    /// Panics unless each entry is within `tolerance(row, column)` of the expected one.
    #[track_caller]
    pub fn assert_near(
        &self,
        expected: &Self,
        tolerance: impl Fn(usize, usize) -> f64,
        what: &str,
    ) {
        assert_eq!(self.shape, expected.shape, "{what}");
        for (at, (found, expected)) in self.values.iter().zip(&expected.values).enumerate() {
            let (i, j) = (at / self.shape[1], at % self.shape[1]);
            assert!(
                found == expected || (found - expected).abs() <= tolerance(i, j),
                "{what}: entry [{i}, {j}] of {:?} is {found}, and should be {expected}",
                self.shape
            );
        }
    }

    #[track_caller]
    pub fn assert_is(&self, expected: &Self, what: &str) {
        self.assert_near(expected, |_, _| 0.0, what);
    }

    pub fn upload<T: Entry>(&self, gpu: &Device, placement: Placement) -> Result<Placed<T>> {
        let [rows, columns] = self.shape;
        let (start, strides) = match placement {
            Placement::Rows => (0, [(columns + 1).next_multiple_of(16), 1]),
            Placement::Columns => (0, [1, (rows + 1).next_multiple_of(16)]),
            Placement::OddRows => (1, [(columns + 1) | 1, 1]),
            Placement::Scattered => (3, [2, 2 * rows + 3]),
        };
        let mut memory = vec![T::of(GAP); start + rows * strides[0] + columns * strides[1] + 64];
        let view = &mut memory[start..];
        let mut array = ArrayMut::from_slice_with_strides(view, self.shape, strides);
        array.write(&Vec::from_iter(self.values.iter().map(|it| T::of(*it))))?;
        Ok(Placed {
            buffer: gpu.upload(&memory)?,
            start,
            shape: self.shape,
            strides,
        })
    }
}

/// A matrix on a device.
pub struct Placed<T: Entry> {
    buffer: Buffer<T>,
    start: usize,
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<T: Entry> Placed<T> {
    /// A matrix for a kernel to overwrite.
    pub fn output(gpu: &Device, shape: [usize; 2], placement: Placement) -> Result<Self> {
        Matrix::from_fn(shape, |_, _| GAP).upload(gpu, placement)
    }

    /// A shape and strides whose last axis counts the entries before the matrix.
    fn axes(&self) -> ([usize; 3], [usize; 3]) {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        ([rows, columns, 2], [down, across, self.start])
    }

    pub fn array(&self) -> Array<'_, T, 2> {
        let (shape, strides) = self.axes();
        let both = Array::with_strides(&self.buffer, shape, strides);
        both.expect("the buffer holds it").at(2, 1)
    }

    /// Calls `launch` with the matrix, and then reads it. Panics if anything around it has changed.
    pub fn after(
        mut self,
        launch: impl FnOnce(ArrayMut<'_, T, 2>) -> Result<()>,
    ) -> Result<Matrix> {
        let mut view = self.buffer.view_mut(self.start..)?;
        launch(ArrayMut::with_strides(&mut view, self.shape, self.strides)?)?;
        let mut memory = Vec::from_iter(self.buffer.to_vec()?.into_iter().map(T::value));
        let matrix = Matrix::from_fn(self.shape, |i, j| {
            let at = self.start + i * self.strides[0] + j * self.strides[1];
            std::mem::replace(&mut memory[at], GAP)
        });
        let written = memory.iter().position(|value| *value != GAP);
        assert_eq!(written, None, "a store has left the array");
        Ok(matrix)
    }
}
