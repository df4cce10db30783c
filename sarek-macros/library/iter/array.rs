//! The iterator that owns an array.

pub struct ArrayIter<T, const N: usize> {
    array: [T; N],
    indices: Range<usize>,
}

pub type array_IntoIter<T, const N: usize> = ArrayIter<T, N>;

impl<T, const N: usize> ArrayIter<T, N> {
    pub fn as_slice(&self) -> &[T] {
        window(&self.array, self.indices.start, self.indices.len())
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        retype(self.as_slice())
    }
    fn element_at(&self, index: usize) -> T {
        *element(&self.array, index)
    }
}

impl<T: Clone, const N: usize> Clone for ArrayIter<T, N> {
    /// Clones only the items that are left.
    fn clone(&self) -> ArrayIter<T, N> {
        let mut copy = *self;
        if !T::__IS_TRIVIAL {
            for index in self.indices {
                *element(&mut copy.array, index) = T::clone(element(&self.array, index));
            }
        }
        copy
    }
}

impl<T, const N: usize> Default for ArrayIter<T, N> {
    fn default() -> ArrayIter<T, N> {
        ArrayIter {
            array: uninitialized(),
            indices: 0..0,
        }
    }
}

impl<T, const N: usize> Iterator for ArrayIter<T, N> {
    type Item = T;

    const __PROPERTIES: u32 =
        INDEXED & !RANDOM_ACCESS | FOLD_ACCESS | if N <= 1 { ONE_SHOT } else { 0 };

    fn next(&mut self) -> Option<T> {
        let index = self.indices.next()?;
        Some(self.element_at(index))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
    fn __item_at(&mut self, index: usize) -> T {
        self.element_at(self.indices.start + index)
    }
    fn __advance(&mut self, n: usize) -> usize {
        self.indices.__advance(n)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        let index = self.indices.nth(n)?;
        Some(self.element_at(index))
    }
    fn count(self) -> usize {
        self.indices.count()
    }
    fn last(mut self) -> Option<T> {
        self.next_back()
    }
}

impl<T, const N: usize> DoubleEndedIterator for ArrayIter<T, N> {
    fn next_back(&mut self) -> Option<T> {
        let index = self.indices.next_back()?;
        Some(self.element_at(index))
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.indices.__advance_back(n)
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        let index = self.indices.nth_back(n)?;
        Some(self.element_at(index))
    }
}

impl<T, const N: usize> ExactSizeIterator for ArrayIter<T, N> {}
