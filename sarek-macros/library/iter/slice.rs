//! The iterator over a slice's elements. `R` is the reference that it gives, shared or mutable.

impl<T> [T] {
    pub fn iter(&self) -> Iter<T, &T> {
        Iter {
            slice: self,
            indices: 0..self.len(),
        }
    }
    pub fn iter_mut(&mut self) -> Iter<T, &mut T> {
        retype(self.iter())
    }
}

pub struct Iter<T, R> {
    slice: &[T],
    indices: Range<usize>,
}

pub type slice_Iter<T> = Iter<T, &T>;
pub type slice_IterMut<T> = Iter<T, &mut T>;

impl<T> Iter<T, &mut T> {
    pub fn into_slice(self) -> &mut [T] {
        retype(self.as_slice())
    }
}

impl<T, R> Iter<T, R> {
    pub fn as_slice(&self) -> &[T] {
        window(self.slice, self.indices.start, self.indices.len())
    }
    fn reference_at(&self, index: usize) -> R {
        retype(element(self.slice, index))
    }
}

impl<T> Clone for Iter<T, &T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Default for Iter<T, &T> {
    fn default() -> Self {
        <&[T]>::default().iter()
    }
}

impl<T> Default for Iter<T, &mut T> {
    fn default() -> Self {
        <&mut [T]>::default().iter_mut()
    }
}

impl<T, R> Iterator for Iter<T, R> {
    type Item = R;

    const __PROPERTIES: u32 = INDEXED;

    fn next(&mut self) -> Option<R> {
        let index = self.indices.next()?;
        Some(self.reference_at(index))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
    fn __item_at(&mut self, index: usize) -> R {
        self.reference_at(self.indices.start + index)
    }
    fn __advance(&mut self, n: usize) -> usize {
        self.indices.__advance(n)
    }
    fn nth(&mut self, n: usize) -> Option<R> {
        let index = self.indices.nth(n)?;
        Some(self.reference_at(index))
    }
    fn count(self) -> usize {
        self.indices.count()
    }
    fn last(mut self) -> Option<R> {
        self.next_back()
    }
}

impl<T, R> DoubleEndedIterator for Iter<T, R> {
    fn next_back(&mut self) -> Option<R> {
        let index = self.indices.next_back()?;
        Some(self.reference_at(index))
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.indices.__advance_back(n)
    }
    fn nth_back(&mut self, n: usize) -> Option<R> {
        let index = self.indices.nth_back(n)?;
        Some(self.reference_at(index))
    }
}

impl<T, R> ExactSizeIterator for Iter<T, R> {}
