//! Seeded inputs, placed in views between margins that reveal a write outside the view.

use std::any::type_name;
use std::cmp::Ordering;

use fastrand::Rng;
use sarek::algorithms::Scalar;
use sarek::{Buffer, Device, Element, Result, View, ViewMut};

/// What the host does with each of the six types.
pub trait Sample: Scalar {
    /// The values at the type's edges.
    const SPECIAL: &[Self];
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn order(&self, other: &Self) -> Ordering;
    fn plus(self, other: Self) -> Self;
    /// A value whose sums do not depend on the order of the additions.
    fn summand(rng: &mut Rng) -> Self;

    /// Any bits, often those of a special value.
    fn any(rng: &mut Rng) -> Self {
        match rng.u8(..4) {
            0 => Self::SPECIAL[rng.usize(..Self::SPECIAL.len())],
            _ => Self::from_bits(rng.u64(..)),
        }
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            const SPECIAL: &[Self] = &[0, 1, !0, Self::MIN, Self::MAX];
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
            fn bits(self) -> u64 {
                self as u64
            }
            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            fn summand(rng: &mut Rng) -> Self {
                Self::any(rng)
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            const SPECIAL: &[Self] = &[
                0.0, -0.0, Self::from_bits(1), -Self::from_bits(1), Self::MIN, Self::MAX,
                Self::INFINITY, Self::NEG_INFINITY, Self::NAN, -Self::NAN,
                Self::from_bits(!0), Self::from_bits(!0 >> 1),
            ];
            fn from_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
            fn order(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn summand(rng: &mut Rng) -> Self {
                rng.i8(-7..=8).into()
            }
        }
    )*};
}

integers!(u32 i32 u64 i64);
floats!(f32 f64);

/// One length, and where the view that has it starts.
pub struct Case {
    pub len: usize,
    offset: usize,
    rng: Rng,
}

/// Lengths to test: empty, small, around the edges of a tile of `tile_bytes`, and a few tiles. Every
/// other case starts at an odd offset, and lengths of whole tiles come both aligned and misaligned.
pub fn cases<T>(tile_bytes: usize) -> impl Iterator<Item = Case> {
    let tile = tile_bytes / size_of::<T>();
    let some = Rng::with_seed(tile as u64).usize(2 * tile..3 * tile);
    let lengths = [0, 1, 2, 33, tile - 1, tile, tile + 1, some, 2 * tile];
    let case = |(at, len)| Case::new::<T>(len, at % 2 * (at % 4));
    lengths.into_iter().enumerate().map(case)
}

impl Case {
    pub fn new<T>(len: usize, offset: usize) -> Self {
        eprintln!("{len} of {} from {offset}", type_name::<T>());
        let rng = Rng::with_seed(len as u64);
        Self { len, offset, rng }
    }

    pub fn draw<T>(&mut self, mut next: impl FnMut(&mut Rng) -> T) -> Vec<T> {
        (0..self.len).map(|_| next(&mut self.rng)).collect()
    }

    /// Uploads `values` between two margins.
    pub fn place<T>(&self, gpu: &Device, values: &[T], margin: T) -> Result<Placed<T>>
    where
        T: Element + Copy + PartialEq,
    {
        let whole = [&vec![margin; self.offset], values, &[margin; 5]].concat();
        Ok(Placed {
            buffer: gpu.upload(&whole)?,
            part: self.offset..self.offset + values.len(),
            margin,
        })
    }

    /// Room for an output, which starts as `margin` too.
    pub fn room<T>(&self, gpu: &Device, margin: T) -> Result<Placed<T>>
    where
        T: Element + Copy + PartialEq,
    {
        self.place(gpu, &vec![margin; self.len], margin)
    }
}

/// Part of a buffer, whose other elements must not change.
pub struct Placed<T> {
    buffer: Buffer<T>,
    part: std::ops::Range<usize>,
    margin: T,
}

impl<T: Element + PartialEq> Placed<T> {
    pub fn view(&self) -> View<'_, T> {
        self.buffer.view(self.part.clone()).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.view_mut(self.part.clone()).unwrap()
    }

    #[track_caller]
    pub fn read(&self) -> Result<Vec<T>> {
        let mut margins = self.buffer.to_vec()?;
        let part = margins.drain(self.part.clone()).collect();
        let is_intact = margins.iter().all(|value| *value == self.margin);
        assert!(is_intact, "an element outside the view has changed");
        Ok(part)
    }
}

/// Names the first element whose bits differ.
#[track_caller]
pub fn assert_same<T: Sample>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_same = found.bits() == expected.bits();
        assert!(is_same, "element {at} is {found:?}, not {expected:?}");
    }
}
