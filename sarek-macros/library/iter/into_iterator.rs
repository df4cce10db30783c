//! `IntoIterator`, for iterators, arrays and slices.

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;

    /// The number of items, if the type fixes it.
    const __LEN: Option<usize> = None;

    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = ArrayIter<T, N>;

    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> ArrayIter<T, N> {
        ArrayIter {
            array: self,
            indices: 0..N,
        }
    }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    type IntoIter = Iter<T, &T>;

    fn into_iter(self) -> Iter<T, &T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    type IntoIter = Iter<T, &mut T>;

    fn into_iter(self) -> Iter<T, &mut T> {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = Iter<T, &T>;

    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> Iter<T, &T> {
        self.iter()
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = Iter<T, &mut T>;

    const __LEN: Option<usize> = Some(N);

    fn into_iter(self) -> Iter<T, &mut T> {
        self.iter_mut()
    }
}
